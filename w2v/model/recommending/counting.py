"""Counts which items follow which, and which come near which, in memory of a fixed size.

A log is taken a chunk at a time. An item's pairs in the chunk are added exactly to those that it
has, and the commonest are kept. So the result does not depend on the number of threads.
"""

import functools
from collections.abc import Iterable, Iterator

import numpy as np

from w2v.base.jit import jit
from w2v.base.job import SENTENCE_START
from w2v.base.prefetch import prefetch
from w2v.base.resources import MAX_THREADS, in_order
from w2v.model.recommender import Pairs
from w2v.model.recommending import heap

# An event is its item's row, with these flags and SENTENCE_START.
COUNTED = 2**30  # a pair of two such has been counted before
ROW = NO_ITEM = COUNTED - 1
REACH = 10


def as_events(tokens: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`rows` has each key's row, or NO_ITEM."""
    return rows.take(tokens & np.uint32(SENTENCE_START - 1)) | tokens & np.uint32(SENTENCE_START)


def chunks_of(blocks: Iterable[np.ndarray], size: int) -> Iterator[np.ndarray]:
    """Each chunk begins with the end of the one before, so that no pair is lost between them."""
    held, room = [np.empty(0, np.uint32)], size
    for block in blocks:
        while len(block) >= room:
            yield (chunk := np.concatenate([*held, block[:room]]))
            held, block, room = [chunk[-REACH:] | np.uint32(COUNTED)], block[room:], size
        held.append(block)
        room -= len(block)
    if room < size:
        yield np.concatenate(held)


def add_pairs(following: Pairs, nearby: Pairs, events: np.ndarray, workers: int) -> np.ndarray:
    """In place. Returns how many events come after another, and how many of those are repeats."""
    size = len(following.counts)
    shares = 1 << (min(workers, MAX_THREADS, 1 + len(events) // 2**15) - 1).bit_length()

    def count(share: int) -> None:
        places, offsets = _places(events, size, share, shares)
        sums, entries = np.zeros(size), np.empty(size + 1, np.int64)
        for pairs, before, after in (following, 0, 1), (nearby, REACH, REACH):
            _count(events, places, offsets, before, after, *pairs, sums, entries)

    tasks = [functools.partial(_repeats, events, size)]
    tasks += [functools.partial(count, share) for share in range(shares)]
    threads = shares + 1 if shares > 1 else 1
    repeats, *_ = in_order(lambda task: task(), tasks, threads, slow_start=False)
    return np.array(repeats)


@jit
def _repeats(events: np.ndarray, size: int) -> tuple[int, int]:
    latest = np.zeros(size, np.int32)  # the session in which each item was seen
    session, followers, repeats = 1, 0, 0
    for event in events:
        session += event >= SENTENCE_START
        row = event & ROW
        if row != NO_ITEM:
            is_next = event < COUNTED
            followers += is_next
            repeats += is_next & (latest[row] == session)
            latest[row] = session
    return followers, repeats


@jit
def _places(
    events: np.ndarray, size: int, share: int, shares: int
) -> tuple[np.ndarray, np.ndarray]:
    """Where the events of one share of the items are, item by item. `shares` is a power of 2."""
    offsets = np.zeros(size + 2, np.int32)
    for event in events:
        if event & (shares - 1) == share and event & ROW != NO_ITEM:
            offsets[(event & ROW) + 2] += 1
    for row in range(size):
        offsets[row + 2] += offsets[row + 1]
    places = np.zeros(offsets[-1], np.int32)
    for place, event in enumerate(events):
        if event & (shares - 1) == share and event & ROW != NO_ITEM:
            places[offsets[(event & ROW) + 1]] = place
            offsets[(event & ROW) + 1] += 1
    return places, offsets


@jit
def _count(
    events: np.ndarray,
    places: np.ndarray,
    offsets: np.ndarray,
    before: int,
    after: int,
    partners: np.ndarray,
    counts: np.ndarray,
    sums: np.ndarray,
    entries: np.ndarray,
) -> None:
    """Adds 1 ÷ distance for each other item within reach. `sums` is zero, and is left so."""
    for row in range(len(partners)):
        if offsets[row] == offsets[row + 1]:
            continue
        found = 0
        for at in range(partners.shape[1]):
            other = partners[row, at]
            if 0 <= other < len(sums) and counts[row, at] > 0 and sums[other] == 0:
                entries[found], sums[other] = other, counts[row, at]
                found += 1
        for at in range(offsets[row], offsets[row + 1]):
            ahead = places[min(at + 8, len(places) - 1)]
            prefetch(events, ahead - before)
            prefetch(events, ahead + after)
            first = last = place = places[at]
            while first > max(place - before, 0) and events[first] < SENTENCE_START:
                first -= 1
            while last < min(place + after, len(events) - 1) and events[last + 1] < SENTENCE_START:
                last += 1
            for near in range(first, last + 1):
                other = events[near] & ROW
                if other != row and other != NO_ITEM and not events[near] & events[place] & COUNTED:
                    entries[found] = other
                    found += sums[other] == 0
                    sums[other] += 1 / abs(near - place)
        for at in range(found):
            other = entries[at]
            entries[at], sums[other] = heap.entry(sums[other], other), 0
        if found > partners.shape[1]:
            found = heap.select(entries[:found], partners.shape[1])
        for at in range(found):
            partners[row, at], counts[row, at] = (
                heap.row_of(entries[at]),
                heap.score_of(entries[at]),
            )
        partners[row, found:], counts[row, found:] = -1, 0
