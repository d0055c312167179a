"""The tree for hierarchical softmax, held as one step from each word and node to its parent.

A step is 2 × node + code. Inner nodes are numbered from 0 to V - 2, and are the rows of `syn1`.
Whole paths are not stored: they would take V × depth entries, and a kernel can walk up instead.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

ROOT = -1  # the step of whatever has no parent
MAX_WORDS = 2**30  # steps are int32


@dataclass
class HuffmanTree:
    leaf_steps: np.ndarray  # int32[V]: the step from each word's parent to it
    node_steps: np.ndarray  # int32[V - 1]: the same for each inner node
    depths: np.ndarray  # int32[V]: the length of each word's path

    @classmethod
    def from_steps(cls, leaf_steps: np.ndarray, node_steps: np.ndarray) -> Self:
        """A tree from stored steps. Raises ValueError unless they make one full binary tree."""
        if leaf_steps.ndim != 1 or node_steps.shape != (len(leaf_steps) - 1,):
            raise ValueError("a Huffman tree must have one node fewer than it has words")
        steps = np.concatenate([leaf_steps, node_steps])
        if steps.dtype.kind != "i" or steps.min() < ROOT or steps.max() >= 2 * len(node_steps):
            raise ValueError("a step of the Huffman tree is out of range")
        taken = np.zeros(len(steps), bool)
        taken[steps] = True
        if not taken.all() or (len(node_steps) and ROOT in leaf_steps):
            raise ValueError("the Huffman tree must have one root, and two children at each node")
        depths = np.append(_node_depths(node_steps) + 1, 0)[leaf_steps >> 1]
        return cls(*(array.astype(np.int32) for array in (leaf_steps, node_steps, depths)))


def huffman_tree(counts: np.ndarray) -> HuffmanTree:
    """The tree with the least mean path length. Ties fall as they do in the original word2vec."""
    from w2v.model.tree_loops import merge_lightest

    counts = np.asarray(counts, np.int64)
    words = len(counts)
    if not 1 <= words <= MAX_WORDS:
        raise ValueError(f"a Huffman tree takes from 1 to {MAX_WORDS:,} words, not {words:,}")
    rarest_first = np.argsort(-counts, kind="stable")[::-1]
    steps = np.full(2 * words - 1, ROOT, np.int32)
    depths = np.zeros(2 * words - 1, np.int32)
    merge_lightest(np.append(counts[rarest_first], np.zeros(words - 1, np.int64)), steps, depths)
    tree = HuffmanTree(np.empty(words, np.int32), steps[words:], np.empty(words, np.int32))
    tree.leaf_steps[rarest_first] = steps[:words]
    tree.depths[rarest_first] = depths[:words]
    return tree


def graft(tree: HuffmanTree, counts: np.ndarray) -> HuffmanTree:
    """Adds the words of `counts` that `tree` lacks. Each old node still parts the same old words.

    The new words get a Huffman tree of their own, which shares a new node with an old subtree.
    """
    counts = np.asarray(counts, np.int64)
    old_words = len(tree.leaf_steps)
    if len(counts) == old_words:
        return tree
    branch = huffman_tree(counts[old_words:])
    joint = len(counts) - 2  # the last node

    old = np.concatenate([tree.leaf_steps, tree.node_steps])
    sibling = _cheapest_sibling(tree, counts[:old_words], int(counts[old_words:].sum()))
    joint_step, old[sibling] = old[sibling], 2 * joint
    new = np.concatenate([branch.leaf_steps, branch.node_steps])
    new = np.where(new == ROOT, 2 * joint + 1, new + 2 * len(tree.node_steps))
    new_words = len(branch.leaf_steps)
    return HuffmanTree.from_steps(
        np.concatenate([old[:old_words], new[:new_words]]),
        np.concatenate([old[old_words:], new[new_words:], [joint_step]]),
    )


def rearranged(
    tree: HuffmanTree, rows: np.ndarray, counts: np.ndarray
) -> tuple[HuffmanTree, np.ndarray]:
    """The tree for words that were at `rows`, or -1 if new; and the old nodes that it begins with.

    A node goes when one of its sides has no word left.
    """
    is_old = (rows >= 0) & (rows < len(tree.leaf_steps))
    if not is_old.any():
        return huffman_tree(counts), np.empty(0, np.int64)
    leaf_steps = climbing = tree.leaf_steps[rows[is_old]]
    taken = np.zeros(2 * len(tree.node_steps), bool)
    while len(climbing := climbing[climbing != ROOT]):
        taken[climbing] = True
        climbing = np.unique(tree.node_steps[climbing >> 1])
    stays = np.append(taken[::2] & taken[1::2], True)  # the last stands for the root's parent
    steps = np.concatenate([leaf_steps, tree.node_steps[stays[:-1]]])
    while (gone := ~stays[steps >> 1]).any():
        steps[gone] = tree.node_steps[steps[gone] >> 1]
    steps = np.where(steps == ROOT, ROOT, 2 * (np.cumsum(stays) - 1)[steps >> 1] + steps % 2)

    order = np.argsort(~is_old, kind="stable")
    grown = graft(HuffmanTree.from_steps(*np.split(steps, [len(leaf_steps)])), counts[order])
    in_rows = HuffmanTree.from_steps(grown.leaf_steps[np.argsort(order)], grown.node_steps)
    return in_rows, np.flatnonzero(stays[:-1])


def _cheapest_sibling(tree: HuffmanTree, counts: np.ndarray, new_weight: int) -> int:
    """Which old word or node, counting words first, the new ones should be hung beside.

    Its words go one step deeper and the new ones take on its depth, so the total path length grows
    by weight + depth × new weight. That is least at a subtree about as heavy as the new one.
    """
    from w2v.model.tree_loops import weigh_nodes

    node_depths = _node_depths(tree.node_steps)
    deepest_first = np.argsort(-node_depths, kind="stable")
    node_weights = weigh_nodes(counts, tree.leaf_steps, tree.node_steps, deepest_first)
    weights = np.concatenate([counts, node_weights])
    depths = np.concatenate([tree.depths, node_depths]).astype(np.int64)
    return int(np.argmin(weights + depths * max(new_weight, 1)))


def _node_depths(node_steps: np.ndarray) -> np.ndarray:
    """By pointer doubling: after k rounds, each node knows its ancestor 2^k steps up."""
    ancestors = np.append(node_steps >> 1, ROOT)  # index -1 stays at -1
    depths = (ancestors != ROOT).astype(np.int32)
    for _ in range(len(ancestors).bit_length() + 1):
        if ancestors.max() == ROOT:
            return depths[:-1]
        depths += depths[ancestors]
        ancestors = ancestors[ancestors]
    raise ValueError("the Huffman tree has a cycle")
