"""Gathers a few hundred candidates for each history, and scores them by their features."""

import functools
import math
from typing import NamedTuple

import numpy as np

from w2v.base.jit import inner, lean
from w2v.model.recommender import FEATURES, Pairs
from w2v.model.recommending import heap

PRODUCT, COSINE, POPULARITY, AFTER, CHANCE, NEAR, IS_REPEAT, TIMES, RECENCY, IS_LAST = range(10)
# An item's notes are its features before their logarithms, with two marks in place of the first.
IS_NOTED, IS_SETTLED = PRODUCT, COSINE

LONGEST = 1000  # events of a history that are looked at
FADING = 0.7  # an event's weight, against the next one's
LEADING = 16  # the latest distinct items, whose vectors and partners count
FROM_HISTORY, FROM_COUNTS, FROM_VECTORS = 100, 100, 50


class Knowledge(NamedTuple):
    """Of the model. A row of `targets` times a query's vector is input × output."""

    inputs: np.ndarray
    targets: np.ndarray
    centre: np.ndarray
    counts: np.ndarray
    following: Pairs
    nearby: Pairs
    weights: np.ndarray
    is_allowed: np.ndarray


class Queries(NamedTuple):
    events: np.ndarray  # rows; -1 for an unknown item, and past the last for one with only n-grams
    event_offsets: np.ndarray
    barred: np.ndarray
    barred_offsets: np.ndarray
    searches: np.ndarray  # which of the following is each query's
    vectors: np.ndarray
    found: np.ndarray  # the best rows by input × output


def score(
    known: Knowledge, queries: Queries, first: int, best: tuple, describes_all: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Fills the rows and scores of `best`, for as many queries from `first` on. Returns the
    candidates, filled up with -1, and their features: of use only if it `describes_all`."""
    following, found = known.following.counts.shape[1], queries.found.shape[1]
    shape = len(best[0]) if describes_all else 1, FROM_HISTORY + FROM_COUNTS + following + found
    described = np.full(shape, -1, np.int32), np.zeros((*shape, len(FEATURES)), np.float32)
    most = LONGEST + LEADING * known.nearby.counts.shape[1] + shape[1]
    notes = np.zeros((len(known.inputs), len(FEATURES)), np.float32)
    scratch = np.empty(most, np.int64), np.empty(most, np.int64), np.empty_like(known.centre)
    _score(known, queries, first, *best, *described, notes, *scratch)
    return described


@lean
def _score(
    known: Knowledge,
    queries: Queries,
    first: int,
    rows: np.ndarray,
    scores: np.ndarray,
    candidates: np.ndarray,
    features: np.ndarray,
    notes: np.ndarray,
    noted: np.ndarray,
    entries: np.ndarray,
    taste: np.ndarray,
) -> None:
    for at in range(len(rows)):
        query, search = first + at, queries.searches[first + at]
        events = queries.events[queries.event_offsets[query] : queries.event_offsets[query + 1]]
        barred = queries.barred[queries.barred_offsets[query] : queries.barred_offsets[query + 1]]
        chosen, described = candidates[at % len(features)], features[at % len(features)]
        _settle(notes, barred, 1)
        distinct, is_empty = _note_history(notes, noted, events)
        count = _note_partners(known, notes, noted, distinct)
        size = _choose(
            known, notes, noted[:count], distinct, queries.found[search], entries, chosen
        )
        _find_taste(known, notes, noted[: min(distinct, LEADING)], taste)
        for place in range(size):
            row, values = chosen[place], described[place]
            _describe(known, notes[row], row, queries.vectors[search], taste, values)
            total = values[POPULARITY] if is_empty else _product(values, known.weights)
            entries[place] = heap.entry(-math.inf if math.isnan(total) else total, row)
        best = entries[: heap.select(entries[:size], rows.shape[1])]
        heap.sort(best)
        for place, each in enumerate(best):
            rows[at, place], scores[at, place] = heap.row_of(each), heap.score_of(each)
        for row in noted[:count]:
            for feature in range(notes.shape[1]):
                notes[row, feature] = 0
        _settle(notes, barred, 0)
        _settle(notes, chosen[:size], 0)


@inner
def _settle(notes: np.ndarray, rows: np.ndarray, mark: int) -> None:
    for row in rows:
        if 0 <= row < len(notes):
            notes[row, IS_SETTLED] = mark


@inner
def _note(notes: np.ndarray, noted: np.ndarray, count: int, row: int) -> int:
    is_new = notes[row, IS_NOTED] == 0
    noted[count], notes[row, IS_NOTED] = row, 1
    return count + is_new


@inner
def _note_history(notes: np.ndarray, noted: np.ndarray, events: np.ndarray) -> tuple[int, bool]:
    """How many distinct items it has, which are noted latest first; and whether none is known."""
    count, weight, total = 0, 1.0, 0.0
    for at in range(len(events) - 1, max(len(events) - LONGEST, 0) - 1, -1):
        row = events[at]
        if row < 0:
            continue
        if row < len(notes):
            count = _note(notes, noted, count, row)
            notes[row, TIMES] += 1
            notes[row, RECENCY] += weight
            notes[row, IS_LAST] += total == 0
        total += weight
        weight = max(weight * FADING, 1e-9)  # smaller floats are slow
    for row in noted[:count]:
        notes[row, RECENCY] /= total
    return count, total == 0


@inner
def _note_partners(known: Knowledge, notes: np.ndarray, noted: np.ndarray, distinct: int) -> int:
    count = distinct
    for row in noted[: min(distinct, LEADING)]:
        if row < len(known.nearby.counts):
            count = _deal(known.nearby, row, notes[row, RECENCY], NEAR, notes, noted, count)
        if notes[row, IS_LAST] and row < len(known.following.counts):
            count = _deal(known.following, row, notes[row, IS_LAST], CHANCE, notes, noted, count)
            for at, other in enumerate(known.following.partners[row]):
                if 0 <= other < len(notes):
                    notes[other, AFTER] = known.following.counts[row, at]
    return count


@inner
def _deal(
    pairs: Pairs,
    row: int,
    amount: float,
    feature: int,
    notes: np.ndarray,
    noted: np.ndarray,
    count: int,
) -> int:
    """Shares an amount among an item's partners, by their counts."""
    total = np.float32(1e-9)
    for times in pairs.counts[row]:
        total += times
    for at, other in enumerate(pairs.partners[row]):
        if 0 <= other < len(notes):
            count = _note(notes, noted, count, other)
            notes[other, feature] += amount / total * pairs.counts[row, at]
    return count


@inner
def _choose(
    known: Knowledge,
    notes: np.ndarray,
    noted: np.ndarray,
    distinct: int,
    found: np.ndarray,
    entries: np.ndarray,
    chosen: np.ndarray,
) -> int:
    """The latest items, the last one's followers, the best by vectors, and the best by counts."""
    size = others = 0
    for row in found:
        size = _add(known, notes, chosen, size, row)
    for at, row in enumerate(noted):
        if at < min(distinct, FROM_HISTORY) or notes[row, AFTER] > 0:
            size = _add(known, notes, chosen, size, row)
        elif known.is_allowed[row] and not notes[row, IS_SETTLED]:
            entries[others] = heap.entry(notes[row, NEAR], row)
            others += 1
    for each in entries[: heap.select(entries[:others], FROM_COUNTS)]:
        size = _add(known, notes, chosen, size, heap.row_of(each))
    return size


@inner
def _add(known: Knowledge, notes: np.ndarray, chosen: np.ndarray, size: int, row: int) -> int:
    if row < 0 or notes[row, IS_SETTLED] or not known.is_allowed[row]:
        return size
    chosen[size], notes[row, IS_SETTLED] = row, 1
    return size + 1


@inner
def _find_taste(known: Knowledge, notes: np.ndarray, rows: np.ndarray, taste: np.ndarray) -> None:
    """The direction of the items' centred unit vectors, each weighted by its recency."""
    for at in range(len(taste)):
        taste[at] = 0
    for row in rows:
        scale = notes[row, RECENCY] / _centred(known.inputs[row], known.centre, taste)[1]
        for at in range(len(taste)):
            taste[at] += scale * (known.inputs[row, at] - known.centre[at])
    length = math.sqrt(_product(taste, taste)) + np.float32(1e-9)
    for at in range(len(taste)):
        taste[at] /= length


@inner
def _describe(
    known: Knowledge,
    notes: np.ndarray,
    row: int,
    vector: np.ndarray,
    taste: np.ndarray,
    values: np.ndarray,
) -> None:
    along, length = _centred(known.inputs[row], known.centre, taste)
    values[PRODUCT], values[COSINE] = _product(known.targets[row], vector), along / length
    values[POPULARITY] = math.log(np.float32(known.counts[row]))
    values[AFTER], values[CHANCE] = _log1p(notes[AFTER]), _log1p(100 * notes[CHANCE])
    values[NEAR] = _log1p(100 * notes[NEAR])
    values[IS_REPEAT], values[TIMES] = notes[TIMES] > 0, _log1p(notes[TIMES] - 1)
    values[RECENCY], values[IS_LAST] = notes[RECENCY], notes[IS_LAST]


@inner
def _log1p(value: float) -> float:
    """Most are 0."""
    return math.log(np.float32(1 + value)) if value > 0 else np.float32(0)  # type: ignore[return-value]


_in_any_order = functools.partial(inner, fastmath={"reassoc", "contract"})  # sums are vectorised


@_in_any_order
def _product(first: np.ndarray, second: np.ndarray) -> np.float32:
    total = np.float32(0)
    for at in range(len(first)):
        total += first[at] * second[at]
    return total


@_in_any_order
def _centred(vector: np.ndarray, centre: np.ndarray, other: np.ndarray) -> tuple:
    """Of `vector - centre`: its product with another, and its length."""
    along = square = np.float32(0)
    for at in range(len(vector)):
        along += (vector[at] - centre[at]) * other[at]
        square += (vector[at] - centre[at]) ** 2
    return along, math.sqrt(square) + np.float32(1e-9)
