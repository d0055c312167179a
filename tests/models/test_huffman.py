"""The Huffman tree is optimal, survives a model file, and grows without changing its old nodes."""

import heapq
import itertools
import json

import numpy as np
import pytest

from w2v.model.huffman import HuffmanTree, graft, huffman_tree


def least_total_length(counts):
    heap, total = sorted(map(int, counts)), 0
    while len(heap) > 1:
        weight = heapq.heappop(heap) + heapq.heappop(heap)
        heapq.heappush(heap, weight)
        total += weight
    return total


def paths_of(tree):
    """Each word's (node, code) pairs, root first."""
    paths, above = [], tree.node_steps.tolist()
    for step, depth in zip(tree.leaf_steps.tolist(), tree.depths.tolist(), strict=True):
        upwards = []
        for _ in range(depth):
            upwards.append(divmod(step, 2))
            step = above[step // 2]
        paths.append(upwards[::-1])
    return paths


def assert_is_a_full_prefix_code(tree):
    paths = paths_of(tree)
    codes = sorted("".join(str(code) for _, code in path) for path in paths)
    assert not any(b.startswith(a) for a, b in itertools.pairwise(codes))
    assert {step for path in paths for step in path} == set(
        itertools.product(range(len(paths) - 1), (0, 1))
    )
    loaded = HuffmanTree.from_steps(tree.leaf_steps, tree.node_steps)
    assert loaded.depths.tolist() == tree.depths.tolist()
    assert tree.leaf_steps.dtype == tree.node_steps.dtype == tree.depths.dtype == np.int32


def test_a_small_tree_by_hand():
    assert paths_of(huffman_tree([5, 1, 2])) == [[(1, 1)], [(1, 0), (0, 0)], [(1, 0), (0, 1)]]


@pytest.mark.parametrize("seed", range(20))
def test_random_counts_get_an_optimal_code(seed):
    rng = np.random.default_rng(seed)
    counts = rng.integers(0, rng.choice([2, 10, 10**12]), 1 + seed**2 // 2)
    tree = huffman_tree(counts)
    assert tree.depths @ counts == least_total_length(counts)
    assert_is_a_full_prefix_code(tree)


def test_a_real_models_counts(shared):
    case = json.loads(shared("conformance/huffman_counts.json").read_text())
    assert (
        huffman_tree(case["counts"]).depths @ case["counts"] == case["optimal_weighted_code_length"]
    )


def test_no_path_is_too_long():
    tree = huffman_tree(2 ** np.arange(60))
    assert tree.depths.max() == 59
    assert_is_a_full_prefix_code(tree)


@pytest.mark.parametrize(
    ("leaf_steps", "node_steps", "message"),
    [
        ([0, 1, 2], [-1], "one node fewer"),
        ([], [], "one node fewer"),
        ([0, 2], [-1], "out of range"),
        ([0, -2], [-1], "out of range"),
        ([0.0, 1.0], [-1], "out of range"),
        ([0, 0], [-1], "two children"),
        ([0, 1, 2], [-1, -1], "one root"),
        ([-1, 0], [1], "one root"),
        ([0, 1, 2], [-1, 3], "cycle"),
        ([0, 1, 2, 4], [-1, 5, 3], "cycle"),
    ],
)
def test_damaged_steps_are_refused(leaf_steps, node_steps, message):
    with pytest.raises(ValueError, match=message):
        HuffmanTree.from_steps(np.array(leaf_steps), np.array(node_steps))


@pytest.mark.parametrize("old_words", [1, 2, 50])
@pytest.mark.parametrize("new_counts", [[], [1], [0, 0], [40, 3, 9], [10**9] * 5])
def test_a_graft_keeps_what_the_old_nodes_mean(old_words, new_counts):
    counts = (1000 // np.arange(1, old_words + 1)).tolist()
    old = huffman_tree(counts)
    new = graft(old, counts + new_counts)
    assert_is_a_full_prefix_code(new)
    assert len(new.depths) == old_words + len(new_counts)
    for before, after in zip(paths_of(old), paths_of(new), strict=False):
        assert [step for step in after if step[0] < old_words - 1] == before
        assert len(after) <= len(before) + 1


@pytest.mark.parametrize("old_counts_grow", [False, True])
def test_paths_stay_short_after_hundreds_of_grafts(old_counts_grow):
    rng = np.random.default_rng(0)
    counts = 1000 // np.arange(1, 101)
    tree = huffman_tree(counts)
    for _ in range(400):
        counts += rng.poisson(500 * counts / counts.sum()) * old_counts_grow
        counts = np.append(counts, rng.integers(5, 30, rng.integers(1, 10)))
        tree = graft(tree, counts)
    best = huffman_tree(counts)
    assert np.average(tree.depths - best.depths, weights=counts) < 0.5
    assert tree.depths.max() <= best.depths.max() + 6
