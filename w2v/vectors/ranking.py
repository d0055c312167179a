"""Exact search for the best rows of a matrix, on either device."""

import sys
import warnings
from collections.abc import Iterator

import numpy as np

from w2v.base.device import Device
from w2v.base.job import Search
from w2v.base.matrix import Matrix, divisors, lengths, row_divisors
from w2v.cpu.device import CPU
from w2v.cpu.search import contenders
from w2v.devices.choice import choose_device, requested_gpu
from w2v.errors import DeviceError, SettingError

NO_ROW = -1
MAX_GPU_TOPN = 1024  # a warp keeps its list in shared memory

# The rows that each query must not return, end to end, and how many each has.
Barred = tuple[np.ndarray, np.ndarray]

_SCAN_WORTH_WEIGHTS = 2**19  # below this, NumPy's second pass is too short to import Numba for
_BARRED_AT_ONCE = 2**24
_GPU_WORTH_PRODUCTS = 10**8  # below this, the CPU is as quick as a GPU that is running
_START_WORTH_PRODUCTS = 5 * 10**10  # and below this, it has answered before one has started


def check_topn(topn: int) -> None:
    if not isinstance(topn, int | np.integer):
        raise SettingError(f"topn must be a whole number, not {topn!r}")


def cosines_with(table: Matrix, direction: np.ndarray, rows: slice) -> np.ndarray:
    """Of each of `rows` with a vector of length 1."""
    values = table.read()[rows]
    if not table.is_exposed:
        return values @ direction / row_divisors(table)[rows]
    if values.size < _SCAN_WORTH_WEIGHTS:
        return values @ direction / divisors(lengths(values))
    from w2v.cpu.cosines import scan_cosines

    return scan_cosines(values, direction)


def best_of(scores: np.ndarray, topn: int) -> np.ndarray:
    """The places of the `topn` highest scores, best and then earliest first. NaN is left out."""
    places = np.flatnonzero(contenders(scores, topn))
    return places[np.argsort(-scores[places], kind="stable")[:topn]]


def top_rows(
    table: Matrix,
    queries: np.ndarray,
    topn: int,
    *,
    cosine: bool,
    among: np.ndarray | None = None,
    exclude: Barred | None = None,
    device: str = "auto",
) -> tuple[np.ndarray, np.ndarray]:
    """The best rows for each query, by cosine or by dot product; of equals, the earliest.

    `queries` is (n, dim). `among` lists the rows that may be returned. The rows (int64) and scores
    (float32) are (n, min(topn, candidates)). A place that nothing fills holds NO_ROW and NaN.
    """
    check_topn(topn)
    if topn < 1:
        raise SettingError(f"topn must be at least 1, not {topn}")
    queries = np.asarray(queries, np.float32)
    dim = table.read().shape[1]
    if queries.ndim != 2 or queries.shape[1] != dim:
        raise SettingError(f"queries must have shape (n, {dim}), not {queries.shape}")
    candidates = np.arange(len(table)) if among is None else _checked_rows(among, len(table))
    topn = min(int(topn), len(candidates))
    chosen = _search_device(device, topn, queries.size * len(candidates))
    places = np.empty((len(queries), topn), np.int64)
    scores = np.empty((len(queries), topn), np.float32)
    if not places.size:
        return places, scores

    for batch, barred in _barred_places(candidates, exclude, len(queries)):
        search = Search(table, candidates, queries[batch], barred, topn, cosine)
        try:
            with chosen.in_use():
                places[batch], scores[batch] = chosen.search(search)
        except DeviceError as error:
            if device != "auto":
                raise
            warnings.warn(f"using the CPU: {error}", stacklevel=2)
            places[batch], scores[batch] = (chosen := CPU).search(search)
    if queries.size * len(candidates) >= _GPU_WORTH_PRODUCTS:  # small searches keep their blocks
        chosen.release_memory()
    scores[places == NO_ROW] = np.nan
    return places if _are_first_rows(candidates) else np.append(candidates, NO_ROW)[places], scores


def _are_first_rows(candidates: np.ndarray) -> bool:
    """Then a place is a row."""
    return bool(candidates[-1] < len(candidates))


def device_for_one_search(setting: str, products: int) -> str:
    """Where no more searches will follow, to share the second that a GPU takes to start."""
    is_started = "w2v.cuda.device" in sys.modules
    pays = is_started or products >= _START_WORTH_PRODUCTS
    return "cpu" if setting == "auto" and not pays else setting


def _checked_rows(among: np.ndarray, row_count: int) -> np.ndarray:
    rows = np.asarray(among, np.int64)
    rows = rows if (rows[1:] > rows[:-1]).all() else np.unique(rows)
    if len(rows) and (rows[0] < 0 or rows[-1] >= row_count):
        raise SettingError(f"among must hold rows from 0 to {row_count - 1}")
    return rows


def _search_device(setting: str, topn: int, products: int) -> Device:
    if setting == "auto" and (topn > MAX_GPU_TOPN or products < _GPU_WORTH_PRODUCTS):
        return CPU
    if topn > MAX_GPU_TOPN and requested_gpu(setting) is not None:
        raise SettingError(f"topn is at most {MAX_GPU_TOPN:,} on a GPU. Use device cpu for more")
    return choose_device(setting)


def _barred_places(
    candidates: np.ndarray, exclude: Barred | None, queries: int
) -> Iterator[tuple[slice, np.ndarray]]:
    """Batches of queries, with their places among the sorted `candidates`, padded with NO_ROW."""
    rows, sizes = exclude or (np.empty(0, np.int64), np.zeros(queries, np.int64))
    places = rows if _are_first_rows(candidates) else np.searchsorted(candidates, rows)
    places = places.clip(0, len(candidates) - 1)
    places = np.where(candidates[places] == rows, places, NO_ROW)
    offsets, height = np.append(0, np.cumsum(sizes)), max(1, _BARRED_AT_ONCE // (sizes.max() + 1))
    for top in range(0, queries, height):
        some = sizes[top : top + height]
        barred = np.full((len(some), max(some.max(), 1)), NO_ROW, np.int32)
        is_filled = np.arange(barred.shape[1]) < some[:, None]
        barred[is_filled] = places[offsets[top] : offsets[top + len(some)]]
        yield slice(top, top + height), barred
