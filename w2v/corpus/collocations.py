"""Finds phrases and joins them, on a corpus's ids.

Pairs are counted exactly, in bounded memory: a thread takes a range of first words, lists what
follows each in one scan of the corpus, and counts each list in an array over the vocabulary.
"""

import dataclasses
import itertools
from collections.abc import Iterator
from typing import TypeVar

import numpy as np

from w2v.base.jit import jit
from w2v.base.job import SENTENCE_START
from w2v.base.keys import Key
from w2v.base.resources import MAX_THREADS, available_cores, free_memory, in_order
from w2v.base.token_store import BLOCK_TOKENS, SegmentCutter, TokenStore
from w2v.corpus.builder import COUNTERS
from w2v.corpus.key_lists import BATCH, ExtendedKeys
from w2v.corpus.phrases import Pairs, Phrases, pair_score, pairs_of
from w2v.corpus.token_ids import TokenIds
from w2v.cpu.walk import first_at_least

Ids = TypeVar("Ids", bound=TokenIds)

LISTED_TOKENS = 2**27  # by all threads together, or an eighth of the free memory
ID_BITS = SENTENCE_START - 1
NONE = 0xFFFFFFFF


def with_new_pairs(corpus: Ids, min_count: int, threshold: float) -> Ids:
    ids = _find_pairs(corpus, min_count, threshold)
    pairs = pairs_of(corpus.keys.take(ids.ravel()))
    if len(pairs) < len(ids):  # 7 and "7" are both keys
        return with_pairs(corpus, pairs)
    return _joined(corpus, pairs, ids, list(pairs.values()))


def with_pairs(corpus: Ids, pairs: Pairs) -> Ids:
    keys = iter(corpus.keys)
    sought = set(itertools.chain(*pairs))
    numbers = {key: number for number, key in enumerate(map(str, keys)) if key in sought}
    present = [pair for pair in pairs if pair[0] in numbers and pair[1] in numbers]
    ids = np.fromiter(map(numbers.__getitem__, itertools.chain(*present)), np.int64)
    return _joined(corpus, pairs, ids.reshape(-1, 2), [pairs[pair] for pair in present])


def _find_pairs(corpus: TokenIds, min_count: int, threshold: float) -> np.ndarray:
    """The ids of those whose score is above the threshold."""
    counts, size = corpus.counts, len(corpus.keys)
    threads = min(available_cores(), MAX_THREADS)
    lanes = max(1, min(threads, COUNTERS // (size + 1), len(corpus.tokens) // BLOCK_TOKENS))
    room = int(min(LISTED_TOKENS, free_memory() / 32, 1.1 * len(corpus.tokens))) // lanes + 1
    most_distinct = size + min(len(corpus.tokens), size**2)

    def scores(found: np.ndarray, distinct: int) -> np.ndarray:
        first, second, together = found.T
        return pair_score(counts[first], counts[second], together, distinct, min_count)

    def count(words: range) -> tuple[int, np.ndarray]:
        distinct, found = _count_followers(corpus, words, room, min_count)
        return distinct, found[scores(found, most_distinct) > threshold]

    results = list(in_order(count, _ranges(counts, room), lanes, slow_start=False))
    found = np.concatenate([np.empty((0, 3), np.int64), *(found for _, found in results)])
    found = found[scores(found, size + sum(distinct for distinct, _ in results)) > threshold]
    return found[np.lexsort((found[:, 1], found[:, 0])), :2]


def _ranges(counts: np.ndarray, room: int) -> Iterator[range]:
    """Runs of words with at most `room` tokens in all, or single words with more."""
    ends, first = np.cumsum(counts), 0
    while first < len(counts):
        stop = int(np.searchsorted(ends, ends[first] - counts[first] + room, side="right"))
        yield range(first, max(stop, first + 1))
        first = max(stop, first + 1)


def _count_followers(
    corpus: TokenIds, words: range, room: int, min_count: int
) -> tuple[int, np.ndarray]:
    """How many distinct pairs begin with these words, and (a, b, count) for the frequent ones."""
    counts, previous = corpus.counts[words.start : words.stop], NONE
    tallies = np.zeros(len(corpus.keys), np.int64)
    if counts[0] > room:  # one word, which needs no list of its own
        for block in corpus.tokens.blocks():
            listed, ends = np.empty(len(block), np.uint32), np.zeros(1, np.int64)
            previous = _list_followers(block, previous, words.start, ends, listed)
            np.add.at(tallies, listed[: ends[0]], 1)
        seconds = np.flatnonzero(tallies > min_count)
        found = [np.full(len(seconds), words.start), seconds, tallies[seconds]]
        return int(np.count_nonzero(tallies)), np.stack(found, axis=1)

    starts = np.cumsum(counts) - counts
    listed, ends = np.empty(counts.sum(), np.uint32), starts.copy()
    for block in corpus.tokens.blocks():
        previous = _list_followers(block, previous, words.start, ends, listed)
    frequent = np.empty((len(listed) // (min_count + 1), 3), np.int64)  # few pages are touched
    distinct, filled = _tally_lists(listed, starts, ends, words.start, min_count, tallies, frequent)
    return distinct, frequent[:filled]


@jit
def _list_followers(
    tokens: np.ndarray, previous: int, first_word: int, ends: np.ndarray, listed: np.ndarray
) -> int:
    for token in tokens:
        place = np.uint64(previous - first_word)
        if place < len(ends) and token < SENTENCE_START:
            listed[ends[place]] = token
            ends[place] += 1
        previous = token & ID_BITS
    return previous


@jit
def _tally_lists(
    listed: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    first_word: int,
    min_count: int,
    tallies: np.ndarray,
    frequent: np.ndarray,
) -> tuple[int, int]:
    distinct = filled = 0
    for place in range(len(starts)):
        followers = listed[starts[place] : ends[place]]
        for word in followers:
            tallies[word] += 1
        for word in followers:
            distinct += tallies[word] > 0
            if tallies[word] > min_count:
                frequent[filled, 0], frequent[filled, 1] = first_word + place, word
                frequent[filled, 2] = tallies[word]
                filled += 1
            tallies[word] = 0
    return distinct, filled


def _joined(corpus: Ids, pairs: Pairs, ids: np.ndarray, names: list[str]) -> Ids:
    """The corpus that its text would give, had these pairs of ids been joined in it."""
    new_keys, table = _pair_table(corpus, ids, names)
    size = len(corpus.keys) + len(new_keys)
    offsets = np.searchsorted(table[:, 0], np.arange(len(corpus.keys) + 1))
    seconds, phrases = (table[:, column].astype(np.uint32) for column in (1, 2))
    is_second = np.bincount(seconds, minlength=len(corpus.keys)) > 0

    def look_up(start: int) -> tuple[np.ndarray, np.ndarray]:
        block = np.empty(min(BLOCK_TOKENS + 1, len(corpus.tokens) - start), np.uint32)
        corpus.tokens.read_into(start, block)
        found = np.full(min(len(block), BLOCK_TOKENS), NONE, np.uint32)
        _find_phrases(block, is_second, offsets, seconds, phrases, found)
        return block, found

    numbers, counts = np.full(size, NONE, np.uint32), np.zeros(size, np.int64)
    tokens, cutter, skip, numbered = TokenStore(), SegmentCutter(), 0, 0
    starts = range(0, len(corpus.tokens), BLOCK_TOKENS)
    for block, found in in_order(look_up, starts, available_cores(), slow_start=False):
        length, skip, numbered = _join(block, found, skip, numbers, numbered, counts)
        cutter.add(len(tokens) + np.flatnonzero(block[:length] >= SENTENCE_START))
        tokens.append(block[:length])

    order = np.argsort(numbers)[:numbered]
    joined = dataclasses.replace(
        corpus,
        keys=ExtendedKeys(corpus.keys, new_keys, order),
        counts=counts[order],
        tokens=tokens,
        segments=cutter.finish(len(tokens)),
        reading=corpus.reading.changed(phrases=Phrases((*corpus.phrases.passes, pairs))),
    )
    if corpus.tags:
        joined.tags = corpus.tags.recounted(joined.sentence_lengths())
    return joined


def _pair_table(
    corpus: TokenIds, ids: np.ndarray, names: list[str]
) -> tuple[list[str], np.ndarray]:
    """The phrases that are not keys yet, and sorted rows of ids: (first, second, phrase)."""
    new = dict.fromkeys(names)
    numbers: dict[Key, int] = {}
    for first, keys in zip(itertools.count(0, BATCH), corpus.keys.batches()):
        if not new.keys().isdisjoint(keys):
            numbers |= {key: first + place for place, key in enumerate(keys) if key in new}
    new_keys = [name for name in new if name not in numbers]
    numbers.update(zip(new_keys, itertools.count(len(corpus.keys))))
    table = np.column_stack([ids, np.fromiter(map(numbers.__getitem__, names), np.int64)])
    return new_keys, table[np.lexsort((table[:, 1], table[:, 0]))]


@jit
def _find_phrases(
    tokens: np.ndarray,
    is_second: np.ndarray,
    offsets: np.ndarray,
    seconds: np.ndarray,
    phrases: np.ndarray,
    found: np.ndarray,
) -> None:
    """The phrase that could begin at each token."""
    for at in range(len(tokens) - 1):
        first, second = tokens[at] & ID_BITS, tokens[at + 1]
        if second < SENTENCE_START and is_second[second]:
            stop = offsets[first + 1]
            place = first_at_least(seconds, offsets[first], stop, second)
            if place < stop and seconds[place] == second:
                found[at] = phrases[place]


@jit
def _join(
    tokens: np.ndarray,
    found: np.ndarray,
    at: int,
    numbers: np.ndarray,
    numbered: int,
    counts: np.ndarray,
) -> tuple[int, int, int]:
    """Rewrites the tokens from `at` in place, and numbers keys as they first appear. Returns their
    new length, where to begin in the next block, and how many keys have been numbered."""
    length = 0
    while at < len(found):
        is_phrase = found[at] != NONE
        key = np.int64(found[at]) if is_phrase else tokens[at] & ID_BITS
        if not counts[key]:
            numbers[key] = numbered
            numbered += 1
        counts[key] += 1
        tokens[length] = numbers[key] | tokens[at] & SENTENCE_START
        length += 1
        at += 1 + is_phrase
    return length, at - len(found), numbered
