"""Launches document_vectors.cu, in slices well within the two seconds that a display allows."""

from collections.abc import Iterator

import cupy
import numpy as np

from w2v.base.job import Documents, FrozenModel
from w2v.cuda.arguments import (
    blocks_for,
    multiprocessors,
    sampling_struct,
    struct,
)
from w2v.cuda.compiler import load_kernel
from w2v.cuda.shapes import objective_defines

WARPS = 2  # in a block, which lives as long as its longest document
# In rows of 128 floats: the most that a launch reads for one document, and on each multiprocessor.
DOCUMENT_ROWS, MULTIPROCESSOR_ROWS = 2**18, 2**21


def infer(model: FrozenModel, documents: Documents) -> np.ndarray:
    """A vector for each document. The model's arrays are on the card already."""
    objective, epochs = model.objective, len(documents.alphas)
    path = -(-model.longest_path // 16) * 16
    defines = objective_defines(objective)
    kernel = load_kernel("document_vectors.cu", "infer", **defines, PATH=path, WARPS=WARPS)
    lengths = np.diff(documents.offsets)
    context = min(objective.window.neighbours, lengths.max(initial=0)) * objective.cbow
    step_rows = (1 + objective.negative + path / 2 + context) * max(1, objective.dim / 128)
    longest_first = np.argsort(-lengths).astype(np.int32)  # so that a launch's documents are alike

    words, offsets = _send(documents.words), _send(documents.offsets)
    alphas, order = _send(documents.alphas), _send(longest_first)
    kept, kept_counts = cupy.empty_like(words), cupy.empty_like(order)
    vectors = cupy.empty((len(lengths), objective.dim), cupy.float32)
    fixed = (
        struct(model.words, model.outputs, model.nodes),
        sampling_struct(model.sampling),
        struct(words, offsets, kept, kept_counts, alphas, np.uint64(documents.key), epochs),
    )
    most_for_one = max(1, int(DOCUMENT_ROWS / step_rows))
    most_in_all = max(1, int(MULTIPROCESSOR_ROWS * multiprocessors() / step_rows))
    for first, stop, *steps in slices(lengths[longest_first] * epochs, most_for_one, most_in_all):
        part = struct(order[first:stop], *map(np.int64, steps), stop - first)
        kernel(blocks_for(stop - first, WARPS), (32 * WARPS,), (*fixed, part, vectors))
    return vectors.get()


def _send(array: np.ndarray) -> cupy.ndarray:
    """`cupy.asarray` would first pin a copy, which takes longer than sending it."""
    there = cupy.empty(array.shape, array.dtype)
    there.set(array)
    return there


def slices(
    steps: np.ndarray, most_for_one: int, most_in_all: int
) -> Iterator[tuple[int, int, int, int]]:
    """(first document, stop, first step, stop) for documents of so many steps, in falling order."""
    first, ends = 0, np.concatenate([[0], np.cumsum(steps.clip(1, most_for_one))])
    while first < len(steps):
        stop = max(first + 1, int(np.searchsorted(ends, ends[first] + most_in_all, "right")) - 1)
        for step in range(0, max(1, int(steps[first])), most_for_one):
            yield first, stop, step, step + most_for_one
        first = stop
