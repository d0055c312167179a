"""Ranks the items that may come next in a session."""

import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np

from w2v.base.keys import Key
from w2v.base.matrix import Matrix
from w2v.errors import SettingError
from w2v.model.network import Network
from w2v.model.prediction import require_outputs
from w2v.model.sampling import keep_thresholds
from w2v.model.settings import Settings
from w2v.vectors import KeyedVectors
from w2v.vectors.ranking import Barred, top_rows
from w2v.vectors.terms import rows_among


def recommend(
    network: Network,
    settings: Settings,
    histories: Iterable[Iterable[Key]],
    topn: int,
    among: Any,
    device: str,
) -> tuple[np.ndarray, np.ndarray]:
    listed, phrases = list(map(_items, histories)), network.words.reading.phrases
    if phrases.passes:  # the items themselves are still left out
        listed = [[*items, *phrases.join(items)] for items in listed]
    items = list(itertools.chain.from_iterable(listed))
    rows = network.words.find_rows(items), np.fromiter(map(len, listed), np.int64)
    return rank_next(network, settings, rows, items, topn, among, device)


def rank_next(
    network: Network,
    settings: Settings,
    histories: Barred,
    items: list[Key] | None,
    topn: int,
    among: Any,
    device: str,
) -> tuple[np.ndarray, np.ndarray]:
    """For histories of rows. If their `items` are given, one with no row may have features."""
    require_outputs(network, settings)
    words = network.words
    if settings.context == "after":
        # An item predicts those before it, so the next is the one that best predicts the latest.
        # By Bayes' rule, that is weighed by its count. One that never follows has no input vector.
        hidden = _latest_outputs(network.outputs, *histories)
        table, popularity = words.table, np.log(network.counts()).astype(np.float32)
        candidates = words.candidate_rows(among)
    else:
        hidden = _latest_inputs(words, items, *histories)
        table, popularity = network.outputs, _popularity(network, settings)
        candidates = rows_among(words, among)
    queries = np.column_stack([hidden, np.ones(len(hidden), np.float32)])
    scored = table.derived(
        ("with popularity", popularity.tobytes()),
        lambda vectors: Matrix(np.column_stack([vectors, popularity])),
    )
    return top_rows(
        scored, queries, topn, cosine=False, among=candidates, exclude=histories, device=device
    )


def _items(history: Any) -> list[Key]:
    if isinstance(history, str) or not isinstance(history, Iterable):
        raise SettingError(f"each history must be a list of items: write [[{history!r}]]")
    items = history.tolist() if hasattr(history, "tolist") else list(history)
    if items and type(items[-1]) not in (str, int):  # Arrow's scalars, or ids that became floats
        items = [item.as_py() if hasattr(item, "as_py") else item for item in items]
        return [int(it) if isinstance(it, float) and it.is_integer() else it for it in items]
    return items


def _popularity(network: Network, settings: Settings) -> np.ndarray:
    """Input × output learns an item's log odds after a context, in the subsampled text, less the
    log of its chance as noise. Adding this leaves the log odds, but for a constant."""
    counts = network.counts()
    kept = (keep_thresholds(counts, settings.sample) + 1.0) / 2**32
    return (settings.ns_exponent * np.log(counts) - np.log(kept)).astype(np.float32)


def _latest_inputs(
    words: KeyedVectors, items: list[Key] | None, rows: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """For each history, its last item that has a vector, or zeros. Mixing in earlier items helps
    baskets a little, and harms clicks more."""
    is_trained = np.ones(len(words) + 1, bool)
    is_trained[words.untrained_rows] = is_trained[-1] = False
    has_vector = is_trained[rows]
    if items and words.subwords:
        has_vector[rows < 0] = list(map(words.has_learned, itertools.compress(items, rows < 0)))
    has_one, latest = _latest(has_vector, sizes)
    vectors = np.zeros((len(sizes), words.vector_size), np.float32)
    found = words[[items[at] for at in latest]] if items else words.table.read()[rows[latest]]
    vectors[has_one] = found
    return vectors


def _latest_outputs(outputs: Matrix, rows: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    is_trained = outputs.derived("is trained", lambda table: np.append(table.any(axis=1), False))
    has_one, latest = _latest(is_trained[rows], sizes)
    vectors = np.zeros((len(sizes), outputs.read().shape[1]), np.float32)
    vectors[has_one] = outputs.read()[rows[latest]]
    return vectors


def _latest(has_vector: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which histories have an item with a vector, and the place of the last such in each."""
    places = np.flatnonzero(has_vector)
    stops = np.searchsorted(places, np.cumsum(sizes))
    has_one = np.diff(stops, prepend=0) > 0
    return has_one, places[stops[has_one] - 1]
