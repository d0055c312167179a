"""Exact search for the best rows of a table, as blocked matrix products on either device."""

import warnings

import numpy as np

from w2v.devices import CPU, Device, choose_device, requested_gpu
from w2v.errors import DeviceError, SettingError
from w2v.table import Table

NO_ROW = -1
MAX_GPU_TOPN = 1024  # a warp keeps its list in shared memory

_BLOCK_QUERIES = 1024
_BLOCK_SCORES = 1 << 21
_BLOCK_WEIGHTS = 1 << 22
_GPU_WORTH_PRODUCTS = 10**8  # below this, the CPU has answered before a GPU has started


def lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.vecdot(vectors, vectors))


def divisors(norms: np.ndarray) -> np.ndarray:
    """The norms, with 1 for 0: a zero vector then has cosine 0 with everything."""
    return np.where(norms == 0, np.float32(1), norms)


def unit(vectors: np.ndarray) -> np.ndarray:
    """A vector, or each row of a matrix, scaled to length 1."""
    return vectors / divisors(lengths(vectors))[..., None]


def row_norms(table: Table) -> np.ndarray:
    return table.derived("norms", lengths)


def check_topn(topn: int) -> None:
    if not isinstance(topn, int | np.integer):
        raise SettingError(f"topn must be a whole number, not {topn!r}")


def best_of(scores: np.ndarray, topn: int) -> np.ndarray:
    """The places of the `topn` highest scores, best and then earliest first. NaN is left out."""
    places = np.flatnonzero(_contenders(scores, topn) & ~np.isnan(scores))
    return places[np.argsort(-scores[places], kind="stable")[:topn]]


def top_rows(
    table: Table,
    queries: np.ndarray,
    topn: int,
    *,
    cosine: bool,
    among: np.ndarray | None = None,
    exclude: np.ndarray | None = None,
    device: str | Device = "auto",
) -> tuple[np.ndarray, np.ndarray]:
    """The best rows for each query, by cosine or by dot product; of equals, the earliest.

    `queries` is (n, dim). `among` lists the rows that may be returned. `exclude` is (n, k): rows
    that each query must not return, padded with NO_ROW. The rows (int64) and scores (float32)
    are (n, min(topn, candidates)). A place that nothing fills holds NO_ROW and NaN.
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
    if not topn or not len(queries):
        return np.empty((len(queries), topn), np.int64), np.empty((len(queries), topn), np.float32)

    barred = _places_among(candidates, exclude, len(queries))
    search = (table, candidates, queries, barred, topn, cosine)
    if chosen.gpu is None:
        places, scores = _search_on_cpu(*search)
    else:
        from w2v.cuda.search import search_on_gpu

        try:
            places, scores = search_on_gpu(chosen, *search)
        except DeviceError as error:
            if device != "auto":
                raise
            warnings.warn(f"using the CPU: {error}", stacklevel=2)
            places, scores = _search_on_cpu(*search)
    unfilled = places == NO_ROW
    scores[unfilled] = np.nan
    return np.where(unfilled, NO_ROW, candidates[places]), scores


def _checked_rows(among: np.ndarray, row_count: int) -> np.ndarray:
    rows = np.asarray(among, np.int64)
    rows = rows if (rows[1:] > rows[:-1]).all() else np.unique(rows)
    if len(rows) and (rows[0] < 0 or rows[-1] >= row_count):
        raise SettingError(f"among must hold rows from 0 to {row_count - 1}")
    return rows


def _search_device(setting: str | Device, topn: int, products: int) -> Device:
    if setting == "auto" and (topn > MAX_GPU_TOPN or products < _GPU_WORTH_PRODUCTS):
        return CPU
    if topn > MAX_GPU_TOPN and requested_gpu(str(setting)) is not None:
        raise SettingError(f"topn is at most {MAX_GPU_TOPN:,} on a GPU. Use device cpu for more")
    return setting if isinstance(setting, Device) else choose_device(setting)


def _places_among(candidates: np.ndarray, rows: np.ndarray | None, queries: int) -> np.ndarray:
    """Where each of `rows` is in the sorted `candidates`, or NO_ROW."""
    if rows is None:
        return np.full((queries, 1), NO_ROW)
    if np.ndim(rows) != 2 or len(rows) != queries:
        raise SettingError(f"exclude must have shape ({queries}, k), not {np.shape(rows)}")
    places = np.searchsorted(candidates, rows).clip(max=len(candidates) - 1)
    return np.where(candidates[places] == rows, places, NO_ROW)


def _search_on_cpu(
    table: Table,
    candidates: np.ndarray,
    queries: np.ndarray,
    barred: np.ndarray,
    topn: int,
    cosine: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """Each query's best places in `candidates`, and their scores."""
    matrix = table.read()
    norms = divisors(row_norms(table)) if cosine else None
    height = max(1, min(len(queries), _BLOCK_QUERIES, _BLOCK_SCORES // (16 * topn)))
    width = max(1, min(_BLOCK_SCORES // height, _BLOCK_WEIGHTS // matrix.shape[1]))
    places = np.full((len(queries), topn), NO_ROW)
    best = np.full((len(queries), topn), -np.inf, np.float32)

    for top in range(0, len(queries), height):
        batch = slice(top, top + height)
        vectors = unit(queries[batch]) if cosine else queries[batch]
        for first in range(0, len(candidates), width):
            rows = _as_slice(candidates[first : first + width])
            scores = _score(vectors, matrix[rows], None if norms is None else norms[rows])
            _bar(scores, barred[batch] - first)
            _merge(places[batch], best[batch], scores, first)
    return places, best


def _score(queries: np.ndarray, rows: np.ndarray, norms: np.ndarray | None) -> np.ndarray:
    """Dot products over the rows' norms. Whichever of rows and scores is smaller is divided."""
    if norms is None:
        return queries @ rows.T
    if len(queries) > rows.shape[1]:
        return queries @ (rows / norms[:, None]).T
    return queries @ rows.T / norms


def _as_slice(rows: np.ndarray) -> slice | np.ndarray:
    """Consecutive rows as a slice, which NumPy does not copy."""
    return slice(rows[0], rows[-1] + 1) if rows[-1] - rows[0] < len(rows) else rows


def _bar(scores: np.ndarray, columns: np.ndarray) -> None:
    inside = (columns >= 0) & (columns < scores.shape[1])
    scores[np.nonzero(inside)[0], columns[inside]] = -np.inf


def _contenders(scores: np.ndarray, topn: int) -> np.ndarray:
    """True for each score that is not under the `topn`th best of its row."""
    if topn >= scores.shape[-1]:
        return np.ones(scores.shape, bool)
    negated = -scores  # partition puts NaN last
    negated.partition(topn - 1)
    return ~(scores < -negated[..., topn - 1 : topn])


def _merge(places: np.ndarray, best: np.ndarray, scores: np.ndarray, first: int) -> None:
    """Fold a block of scores, whose columns start at place `first`, into the sorted lists."""
    queries, topn = best.shape
    entering = scores > best[:, -1:]  # after the first block, hardly any
    if np.count_nonzero(entering) > 8 * best.size:
        entering &= _contenders(scores, topn)
    new_owners, columns = np.divmod(np.flatnonzero(entering), scores.shape[1])

    owners = np.concatenate([np.repeat(np.arange(queries), topn), new_owners])
    all_places = np.concatenate([places.ravel(), first + columns])
    all_scores = np.concatenate([best.ravel(), scores[new_owners, columns]])
    order = np.lexsort((-all_scores, owners))  # stable, so equals stay in the order of their rows
    kept = order[np.searchsorted(owners[order], np.arange(queries))[:, None] + np.arange(topn)]
    places[:], best[:] = all_places[kept], all_scores[kept]
