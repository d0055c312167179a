"""Assembles a `TokenIds` from batches of token ids. Files, iterables and arrays all end here."""

from collections.abc import Sequence

import numpy as np

from w2v.base.jit import lean
from w2v.base.job import SENTENCE_START
from w2v.base.resources import free_memory, in_order, require_memory
from w2v.base.token_store import BLOCK_TOKENS, SegmentCutter, TokenStore
from w2v.corpus.key_lists import Keys
from w2v.corpus.token_ids import TokenIds

COUNTERS = 2**25  # that all threads together may always have


class CorpusBuilder:
    def __init__(self, longest_sentence: int | None = None) -> None:
        """With `longest_sentence`, longer ones are cut up and empty ones are dropped."""
        self._sentences = 0
        self._tokens = TokenStore()
        self._cutter = SegmentCutter()
        self._longest = longest_sentence
        self.unfinished = 0  # tokens of the sentence that the last batch left open
        self._empty = [np.empty(0, np.int64)]

    @property
    def sentences_begun(self) -> int:
        return self._cutter.sentences

    def add(self, ids: np.ndarray, ends: np.ndarray) -> None:
        """Sentences end before the positions `ends`. What follows the last goes on next time."""
        bounds = np.concatenate([[-self.unfinished], ends, [len(ids)]])
        lengths = np.diff(bounds)
        starts = bounds[:-1][lengths > 0]
        if self._longest is not None and lengths.max() > self._longest:
            starts = _cut_up(starts, lengths[lengths > 0], self._longest)
        starts = starts[starts >= 0]
        ids[starts] |= np.uint32(SENTENCE_START)

        self._cutter.add(len(self._tokens) + starts)
        self._tokens.append(ids)
        self.unfinished = int(lengths[-1])
        if self._longest is None:
            self._empty.append(self._sentences + np.flatnonzero(lengths[:-1] == 0))
        self._sentences += len(ends)

    def finish(self, keys: Keys, workers: int, renumbering: np.ndarray | None = None) -> TokenIds:
        """Id i stands for key `renumbering[i]`."""
        return TokenIds(
            keys=keys,
            counts=renumber_and_count(self._tokens, len(keys), renumbering, workers),
            tokens=self._tokens,
            segments=self._cutter.finish(len(self._tokens)),
            sentence_count=self._sentences,
            empty_sentences=np.concatenate(self._empty),
        )


def without(
    values: np.ndarray, is_padding: np.ndarray, ends: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The other values, and where the sentences that ended at `ends` end among them."""
    return values[~is_padding], ends - np.searchsorted(np.flatnonzero(is_padding), ends)


def _cut_up(starts: np.ndarray, lengths: np.ndarray, longest: int) -> np.ndarray:
    """The starts of the pieces, when each sentence is cut every `longest` tokens."""
    pieces = -(-lengths // longest)
    earlier_pieces = np.cumsum(pieces) - pieces
    return np.repeat(starts - earlier_pieces * longest, pieces) + np.arange(pieces.sum()) * longest


def counting_lanes(tokens: int, keys: int, workers: int) -> int:
    """How many threads to count with. Each has a counter for every key, which it must earn."""
    lanes = min(workers, tokens // BLOCK_TOKENS)
    if lanes * keys > COUNTERS:
        lanes = min(lanes, int(max(COUNTERS, min(tokens / 4, free_memory() / 64))) // keys)
    return max(1, lanes)


def renumber_and_count(
    tokens: TokenStore, keys: int, renumbering: np.ndarray | None, workers: int
) -> np.ndarray:
    """Both in one pass, in place."""
    new_ids = np.empty(0, np.uint32) if renumbering is None else renumbering

    def count_blocks(starts: Sequence[int]) -> np.ndarray:
        counts = np.zeros(keys, np.int64)
        for start in starts:
            block = tokens.block(start)
            _tally(block, new_ids, counts)
            if renumbering is not None:
                tokens.keep_edits(start, block)
        return counts

    lanes = counting_lanes(len(tokens), keys, workers)
    require_memory(8 * keys * lanes, keys)
    starts = tokens.block_starts()
    portions = [starts[lane::lanes] for lane in range(lanes)]
    tallies = in_order(count_blocks, portions, lanes, slow_start=False)
    total = next(tallies)
    for counts in tallies:
        total += counts
    return total


@lean
def _tally(tokens: np.ndarray, new_ids: np.ndarray, counts: np.ndarray) -> None:
    for i in range(len(tokens)):
        key = tokens[i] & (SENTENCE_START - 1)
        if len(new_ids):
            key = new_ids[key]
            tokens[i] = key | tokens[i] & SENTENCE_START
        counts[key] += 1
