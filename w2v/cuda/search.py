"""Exact search on a GPU: cuBLAS scores a block at a time, and top_scores.cu keeps the best."""

from typing import Any

import cupy
import numpy as np

from w2v.base.device import Device
from w2v.base.job import Search
from w2v.cuda.compiler import load_kernel
from w2v.errors import DeviceError

WARPS = 4

_BLOCK_QUERIES = 4096  # a warp each: enough to keep the card's memory busy
_BLOCK_SCORES = 1 << 27  # 512 MB
_BLOCK_WEIGHTS = 1 << 25  # the most that is gathered, or sent, at once
_ENTRY_BYTES = 8


def search_on_gpu(device: Device, search: Search) -> tuple[np.ndarray, np.ndarray]:
    """Each query's best places in `candidates`, or -1, and their scores."""
    table, candidates, queries, barred, topn, cosine = search
    places = np.empty((len(queries), topn), np.int64)
    scores = np.empty((len(queries), topn), np.float32)
    try:
        name = "search", device.gpu, cosine
        matrix = table.derived(name, lambda values: _upload(values, cosine))
        rows = None if len(candidates) == len(table) else cupy.asarray(candidates)
        for top in range(0, len(queries), _BLOCK_QUERIES):
            batch = slice(top, top + _BLOCK_QUERIES)
            vectors = _upload(queries[batch], cosine)
            places[batch], scores[batch] = _search_batch(matrix, rows, vectors, barred[batch], topn)
    except cupy.cuda.memory.OutOfMemoryError as error:
        free, total = cupy.cuda.runtime.memGetInfo()
        raise DeviceError(
            f"the search needs {table.read().nbytes / 1e9:.1f} GB for the vectors and about "
            f"1 GB to work in, but {device} has {free / 1e9:.1f} of {total / 1e9:.1f} GB free"
        ) from error
    return places, scores


def _upload(values: np.ndarray, normalise: bool) -> Any:
    """A copy on the card, made in pieces so that neither side holds a second one."""
    matrix = cupy.empty(values.shape, np.float32)
    height = max(1, _BLOCK_WEIGHTS // values.shape[1])
    for top in range(0, len(values), height):
        piece = matrix[top : top + height]
        piece.set(np.ascontiguousarray(values[top : top + height], np.float32))
        if normalise:
            norms = cupy.sqrt((piece * piece).sum(axis=1, keepdims=True))
            piece /= norms + (norms == 0)  # a zero vector stays zero
    return matrix


def _search_batch(
    matrix: Any, rows: Any, queries: Any, barred: np.ndarray, topn: int
) -> tuple[np.ndarray, np.ndarray]:
    """Search `rows` of the matrix, or all of it if that is None."""
    kernel = load_kernel("top_scores.cu", "merge_top_scores", WARPS=WARPS)
    barred_on_card = cupy.asarray(np.ascontiguousarray(barred, np.int32))
    best_scores = cupy.full((len(queries), topn), -np.inf, np.float32)
    best_places = cupy.full((len(queries), topn), -1, np.int32)

    width = min(_BLOCK_SCORES // len(queries), _BLOCK_WEIGHTS // matrix.shape[1])
    width = max(32, width - width % 32)  # each query's scores then start on a cache line
    for first in range(0, len(matrix if rows is None else rows), width):
        span = slice(first, first + width)
        block = matrix[span] if rows is None else matrix[rows[span]]
        scores = cupy.ascontiguousarray(queries.dot(block.T))
        sizes = (len(queries), len(block), first, barred.shape[1], topn)
        kernel(
            (-(-len(queries) // WARPS),),
            (WARPS * 32,),
            (scores, barred_on_card, best_scores, best_places, *map(np.int32, sizes)),
            shared_mem=WARPS * topn * _ENTRY_BYTES,
        )
        del scores  # the next block takes its memory
    return best_places.get(), best_scores.get()
