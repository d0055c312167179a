"""Assembles a `Corpus` from batches of token ids. Files, iterables and arrays all end here."""

from collections.abc import Callable, Sequence

import numpy as np

from w2v.corpus.corpus import Corpus
from w2v.corpus.documents import Tags
from w2v.corpus.keys import Keys
from w2v.corpus.memory import require_memory
from w2v.corpus.parallel import in_order
from w2v.corpus.segments import SegmentCutter
from w2v.corpus.store import BLOCK_TOKENS, SENTENCE_START, TokenStore
from w2v.jit import jit

COUNTERS = 2**25  # for all threads together, so a huge vocabulary is counted by fewer of them


class CorpusBuilder:
    def __init__(self, keep_lengths: bool, longest_sentence: int | None = None) -> None:
        """With `longest_sentence`, longer ones are cut up and empty ones are not counted."""
        self.sentence_count = 0
        self._tokens = TokenStore()
        self._cutter = SegmentCutter()
        self._longest = longest_sentence
        self._unfinished = 0  # tokens of the sentence that the last batch left open
        self._keep_lengths = keep_lengths
        self._lengths = [np.empty(0, np.int64)]

    def add(self, ids: np.ndarray, ends: np.ndarray) -> None:
        """Sentences end before the positions `ends`. What follows the last goes on next time."""
        bounds = np.concatenate([[-self._unfinished], ends, [len(ids)]])
        lengths = np.diff(bounds)
        starts = bounds[:-1][lengths > 0]
        if self._longest is not None and lengths.max() > self._longest:
            starts = _cut_up(starts, lengths[lengths > 0], self._longest)
        starts = starts[starts >= 0]
        ids[starts] |= np.uint32(SENTENCE_START)

        self._cutter.add(len(self._tokens) + starts)
        self._tokens.append(ids)
        self._unfinished = int(lengths[-1])
        self.sentence_count += len(ends)
        if self._keep_lengths:
            self._lengths.append(lengths[:-1])

    def finish(
        self,
        keys: Keys,
        workers: int,
        tags_for: Callable[[np.ndarray], Tags] | None = None,
        renumbering: np.ndarray | None = None,
    ) -> Corpus:
        """`tags_for` takes the documents' lengths. Id i stands for key `renumbering[i]`."""
        lengths = np.concatenate(self._lengths)
        return Corpus(
            keys=keys,
            counts=_count(self._tokens, len(keys), renumbering, workers),
            tokens=self._tokens,
            sentence_count=self._cutter.sentences if self._longest else self.sentence_count,
            segments=self._cutter.finish(len(self._tokens)),
            tags=tags_for(lengths) if tags_for else None,
            empty_documents=np.flatnonzero((lengths == 0) & (self._longest is None)),
        )


def _cut_up(starts: np.ndarray, lengths: np.ndarray, longest: int) -> np.ndarray:
    """The starts of the pieces, when each sentence is cut every `longest` tokens."""
    pieces = -(-lengths // longest)
    earlier_pieces = np.cumsum(pieces) - pieces
    return np.repeat(starts - earlier_pieces * longest, pieces) + np.arange(pieces.sum()) * longest


def _count(
    tokens: TokenStore, keys: int, renumbering: np.ndarray | None, workers: int
) -> np.ndarray:
    """Renumbers the tokens where that is asked for, and counts them, in one pass."""
    new_ids = np.empty(0, np.uint32) if renumbering is None else renumbering

    def count_blocks(starts: Sequence[int]) -> np.ndarray:
        counts = np.zeros(keys, np.int64)
        for start in starts:
            block = tokens.block(start)
            _tally(block, new_ids, counts)
            if renumbering is not None:
                tokens.keep_edits(start, block)
        return counts

    lanes = max(1, min(workers, COUNTERS // (keys + 1), len(tokens) // BLOCK_TOKENS))
    require_memory(8 * keys * lanes, keys)
    starts = tokens.block_starts()
    shares = [starts[lane::lanes] for lane in range(lanes)]
    tallies = in_order(count_blocks, shares, lanes, slow_start=False)
    total = next(tallies)
    for counts in tallies:
        total += counts
    return total


@jit
def _tally(tokens: np.ndarray, new_ids: np.ndarray, counts: np.ndarray) -> None:
    for i in range(len(tokens)):
        key = tokens[i] & (SENTENCE_START - 1)
        if len(new_ids):
            key = new_ids[key]
            tokens[i] = key | tokens[i] & SENTENCE_START
        counts[key] += 1
