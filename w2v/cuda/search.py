"""Exact search on a GPU: launches search.cu for each batch of queries and span of candidates."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import cupy
import numpy as np

from w2v.base.device import Device
from w2v.base.job import Search
from w2v.cuda.arguments import blocks_for, struct
from w2v.cuda.compiler import load_kernel
from w2v.errors import DeviceError

WARPS, QUERIES, TILES, TILE_ROWS = 4, 64, 16, 128
SHAPE = {"WARPS": WARPS, "QUERIES": QUERIES, "TILES": TILES, "TILE_ROWS": TILE_ROWS}

_BLOCK_QUERIES = 1 << 15
_BLOCK_MARKS = 1 << 31  # bits: 256 MB
_BLOCK_WEIGHTS = 1 << 25  # the most that is packed, or sent, at once
_ENTRY = np.dtype([("score", np.float32), ("place", np.int32)])
_VACANCY = np.array((-np.inf, -1), _ENTRY).view(np.int64).item()
_NULL = np.uint64(0)


def search_on_gpu(device: Device, search: Search) -> tuple[np.ndarray, np.ndarray]:
    """Each query's best places in `candidates`, or -1, and their scores."""
    table, candidates, queries, barred, topn, cosine = search
    best = np.empty((len(queries), topn), _ENTRY)
    height = max(1, min(_BLOCK_QUERIES, _BLOCK_WEIGHTS // queries.shape[1]))
    try:
        name = "search", device.gpu, cosine
        matrix, longest = table.derived(name, lambda values: _upload_table(values, cosine))
        rows = None if len(candidates) == len(table) else cupy.asarray(candidates.astype(np.int32))
        for top in range(0, len(queries), height):
            batch = slice(top, top + height)
            vectors, lengths = _upload(queries[batch], cosine)
            _rank(best[batch], matrix, longest, rows, vectors, lengths, barred[batch])
    except cupy.cuda.memory.OutOfMemoryError as error:
        free, total = cupy.cuda.runtime.memGetInfo()
        raise DeviceError(
            f"the search needs {table.read().nbytes / 1e9:.1f} GB for the vectors and up to "
            f"1 GB to work in, but {device} has {free / 1e9:.1f} of {total / 1e9:.1f} GB free"
        ) from error
    return best["place"], best["score"]


def _launch(name: str, dim: int, warps: int, *arguments: Any, slices: int = 1, **more: int) -> None:
    kernel = load_kernel("search.cu", name, DIM=dim, **SHAPE)
    typed = (np.int32(each) if isinstance(each, int) else each for each in arguments)
    kernel((*blocks_for(warps, WARPS), slices), (32 * WARPS,), tuple(typed), **more)


def _upload(values: np.ndarray, normalise: bool) -> tuple[Any, Any]:
    """A copy on the card, made in pieces so that neither side holds a second, and its lengths."""
    count, dim = values.shape
    matrix, lengths = cupy.empty((count, dim), np.float32), cupy.empty(count, np.float32)
    height = max(1, _BLOCK_WEIGHTS // dim)
    for top in range(0, count, height):
        matrix[top : top + height].set(np.ascontiguousarray(values[top : top + height], np.float32))
    _launch("measure", dim, count, matrix, lengths, count, int(normalise))
    return matrix, lengths


def _upload_table(values: np.ndarray, normalise: bool) -> tuple[Any, np.float32]:
    matrix, lengths = _upload(values, normalise)
    return matrix, lengths.get().max()


def _room_to_pack(rows: int, dim: int) -> Any:
    return cupy.empty((_tiles(rows) * TILE_ROWS // 16, -(-dim // 16), 16, 16), np.float16)


def _tiles(rows: int) -> int:
    return -(-rows // TILE_ROWS)


def _scattering_step(places: int) -> int:
    """Steps of this size visit every place once, and spread evenly from the start. In their own
    order, as when documents are sorted by topic, a whole span might beat all that came before."""
    golden = round(places * (math.sqrt(5) - 1) / 2)
    return next(step for step in itertools.count(golden) if math.gcd(step, places) == 1)


def _spans(places: int, widest: int) -> Iterator[tuple[int, int]]:
    """None is longer than all before it, so each has about `topn` that beat those, or fewer."""
    first = 0
    while first < places:
        stop = min(places, first + min(max(first, TILE_ROWS), widest))
        yield first, stop
        first = stop


def _rank(
    best: np.ndarray,
    matrix: Any,
    longest: np.float32,
    rows: Any,
    vectors: Any,
    lengths: Any,
    barred: np.ndarray,
) -> None:
    """Fill `best` from `rows` of the matrix, or from all of it if that is None."""
    (count, topn), dim = best.shape, matrix.shape[1]
    places, rows = (len(matrix), _NULL) if rows is None else (len(rows), rows)
    most_tiles = max(1, min(_BLOCK_MARKS // count, _BLOCK_WEIGHTS // dim, places) // TILE_ROWS)
    marks = cupy.zeros((count, most_tiles, TILE_ROWS // 8), np.uint8)
    barred_on_card = cupy.asarray(np.ascontiguousarray(barred, np.int32))
    ranked = cupy.full(best.shape, _VACANCY, np.int64)
    sizes = count, barred.shape[1], topn, most_tiles
    queries = struct(vectors, lengths, barred_on_card, ranked, marks, *sizes)
    left, right = _room_to_pack(count, dim), _room_to_pack(most_tiles * TILE_ROWS, dim)
    in_order = struct(vectors, _NULL, count, 1, 0, count)
    _launch("pack", dim, len(left), in_order, lengths, longest, left, len(left))

    step, teams = _scattering_step(places), -(-count // QUERIES)
    for first, stop in _spans(places, most_tiles * TILE_ROWS):
        span, tiles = struct(matrix, rows, places, step, first, stop), _tiles(stop - first)
        blocks, slices = tiles * TILE_ROWS // 16, -(-tiles // TILES)
        _launch("pack", dim, blocks, span, _NULL, longest, right, blocks)
        _launch("screen", dim, teams, queries, left, right, tiles, longest, slices=slices)
        _launch("rescore", dim, count, queries, span, tiles, shared_mem=WARPS * best[0].nbytes)
    ranked.get(out=best.view(np.int64))
