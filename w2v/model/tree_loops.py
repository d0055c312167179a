"""The two loops over a Huffman tree that NumPy cannot express."""

import numpy as np

from w2v.base.jit import jit


@jit
def merge_lightest(weights: np.ndarray, steps: np.ndarray, depths: np.ndarray) -> None:
    """Fills `steps` and `depths`. Each array has the words, rarest first, and then the nodes.

    Nodes are made in order of weight too, so the lightest of all heads one of those two queues.
    """
    words = (len(weights) + 1) // 2
    next_word, next_node = 0, words
    for node in range(words, len(weights)):
        for code in range(2):
            if next_word < words and (next_node == node or weights[next_word] < weights[next_node]):
                child, next_word = next_word, next_word + 1
            else:
                child, next_node = next_node, next_node + 1
            weights[node] += weights[child]
            steps[child] = 2 * (node - words) + code
    for child in range(len(weights) - 2, -1, -1):
        depths[child] = depths[words + steps[child] // 2] + 1


@jit
def weigh_nodes(
    counts: np.ndarray, leaf_steps: np.ndarray, node_steps: np.ndarray, deepest_first: np.ndarray
) -> np.ndarray:
    """The sum of the counts below each node."""
    weights = np.zeros(len(node_steps), np.int64)
    for word in range(len(counts) if len(node_steps) else 0):
        weights[leaf_steps[word] // 2] += counts[word]
    for node in deepest_first[:-1]:  # the last is the root
        weights[node_steps[node] // 2] += weights[node]
    return weights
