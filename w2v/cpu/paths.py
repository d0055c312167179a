"""Tables that save the kernels from walking the Huffman tree, which is a chain of cache misses."""

import numpy as np

from w2v.base.jit import jit
from w2v.base.job import NODE_TABLE, Job

LOT_BITS = 8


def list_paths(job: Job) -> dict[str, np.ndarray]:
    """Those fields of a `Model`. Without hierarchical softmax they are empty."""
    sampling, first_node = job.sampling, job.first_row(NODE_TABLE)
    starts = np.append(0, np.cumsum(sampling.depths, dtype=np.int64))
    paths, lots = np.empty(starts[-1], np.int32), np.zeros(len(sampling.node_steps), np.uint8)
    if job.objective.hs:
        _walk(sampling.leaf_steps, sampling.node_steps, first_node, starts, paths, lots)
    return {"path_starts": starts, "paths": paths, "lots": lots}


@jit
def _walk(
    leaf_steps: np.ndarray,
    node_steps: np.ndarray,
    first_node: int,
    starts: np.ndarray,
    paths: np.ndarray,
    lots: np.ndarray,
) -> None:
    for word in range(len(leaf_steps)):
        step = leaf_steps[word]
        for at in range(starts[word + 1] - 1, starts[word] - 1, -1):
            paths[at] = 2 * first_node + (step ^ 1)  # label = 1 - code
            step = node_steps[step >> 1]
        leftmost, half = 0, 1 << LOT_BITS - 1
        for at in range(starts[word], starts[word + 1]):
            lots[(paths[at] >> 1) - first_node] = leftmost + half
            leftmost, half = leftmost + half * (paths[at] & 1), half >> 1
