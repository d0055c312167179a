"""Exact search on the CPU: BLAS scores a block at a time, and the best are merged in."""

import numpy as np

from w2v.base.job import Search
from w2v.base.matrix import row_divisors, unit

_BLOCK_QUERIES = 1024
_BLOCK_SCORES = 1 << 21
_BLOCK_WEIGHTS = 1 << 22
_GROUPS = 512


def search_on_cpu(search: Search) -> tuple[np.ndarray, np.ndarray]:
    """Each query's best places in `candidates`, and their scores."""
    table, candidates, queries, barred, topn, cosine = search
    matrix = table.read()
    norms = row_divisors(table) if cosine else None
    height = max(1, min(len(queries), _BLOCK_QUERIES, _BLOCK_SCORES // (16 * topn)))
    width = max(1, min(_BLOCK_SCORES // height, _BLOCK_WEIGHTS // matrix.shape[1]))
    places = np.full((len(queries), topn), -1)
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


def contenders(scores: np.ndarray, topn: int) -> np.ndarray:
    """True for the `topn` best of each row and their equals, and for a few more. Never for NaN.

    The columns are dealt into groups, and the bar is the `topn`th best of the groups' maxima.
    """
    *rows, columns = scores.shape
    groups = min(columns, max(_GROUPS, 16 * topn))
    if topn >= groups:
        return scores >= -np.inf
    dealt = scores[..., : columns - columns % groups].reshape(*rows, -1, groups)
    maxima = np.fmax.reduce(dealt, axis=-2, initial=-np.inf)
    maxima.partition(-topn)
    return scores >= maxima[..., -topn, None]


def _merge(places: np.ndarray, best: np.ndarray, scores: np.ndarray, first: int) -> None:
    """Fold a block of scores, whose columns start at place `first`, into the sorted lists."""
    queries, topn = best.shape
    entering = scores > best[:, -1:]  # after the first block, hardly any
    if np.count_nonzero(entering) > 8 * best.size:
        entering &= contenders(scores, topn)
    new_owners, columns = np.divmod(np.flatnonzero(entering), scores.shape[1])

    owners = np.concatenate([np.repeat(np.arange(queries), topn), new_owners])
    all_places = np.concatenate([places.ravel(), first + columns])
    all_scores = np.concatenate([best.ravel(), scores[new_owners, columns]])
    order = np.lexsort((-all_scores, owners))  # stable, so equals stay in the order of their rows
    kept = order[np.searchsorted(owners[order], np.arange(queries))[:, None] + np.arange(topn)]
    places[:], best[:] = all_places[kept], all_scores[kept]
