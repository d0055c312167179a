"""Chooses the words that get vectors, and gives each key of a corpus its row."""

import reprlib
from dataclasses import dataclass

import numpy as np

from w2v.base.keys import Key
from w2v.corpus import Corpus
from w2v.errors import EmptyCorpusError
from w2v.vectors.ranking import NO_ROW
from w2v.vectors.store import VectorStore


@dataclass
class Vocabulary:
    keys: list[Key]
    counts: np.ndarray  # int64

    def __len__(self) -> int:
        return len(self.keys)


def build_vocabulary(
    corpus: Corpus, min_count: int, max_final_vocab: int | None
) -> tuple[Vocabulary, np.ndarray]:
    """The vocabulary, by falling count and then first appearance, and each corpus key's row."""
    nothing, rows = Vocabulary([], corpus.counts[:0]), np.full(len(corpus.keys), NO_ROW, np.int32)
    vocabulary, rows = extend_vocabulary(nothing, corpus, rows, min_count, max_final_vocab)
    if len(vocabulary) < 2:
        raise EmptyCorpusError(_why_too_few_words(corpus, min_count, max_final_vocab))
    return vocabulary, rows


def extend_vocabulary(
    old: Vocabulary, corpus: Corpus, rows: np.ndarray, min_count: int, max_final_vocab: int | None
) -> tuple[Vocabulary, np.ndarray]:
    """Old words keep their rows and add their new counts. New words follow, while there is room.

    `rows` is each corpus key's old row, or -1, and is completed.
    """
    known = rows != NO_ROW
    counts = old.counts.astype(np.int64)
    np.add.at(counts, rows[known], corpus.counts[known])

    room = None if max_final_vocab is None else max(0, max_final_vocab - len(old))
    eligible = np.flatnonzero(~known & (corpus.counts >= min_count))
    chosen = eligible[_by_falling(corpus.counts[eligible])[:room]]
    rows[chosen] = len(old) + np.arange(len(chosen))
    keys = corpus.keys.take(chosen)
    keys[:0] = old.keys
    return Vocabulary(keys, np.concatenate([counts, corpus.counts[chosen]])), rows


def _by_falling(counts: np.ndarray) -> np.ndarray:
    """A stable order. NumPy sorts 16 bits in linear time, and few counts need more."""
    clipped = np.minimum(counts, 2**16 - 1).astype(np.uint16)
    order = np.argsort(~clipped, kind="stable")
    largest = order[: np.count_nonzero(clipped == 2**16 - 1)]
    largest[:] = largest[np.argsort(-counts[largest], kind="stable")]
    return order


def match_vocabulary(words: VectorStore, corpus: Corpus) -> np.ndarray:
    """Each corpus key's row in a vocabulary that exists, or -1."""
    return np.concatenate([np.empty(0, np.int32), *map(words.find_rows, corpus.keys.batches())])


def _why_too_few_words(corpus: Corpus, min_count: int, max_final_vocab: int | None) -> str:
    if not len(corpus.keys):
        cause = "its sentences have no tokens"
        if not corpus.sentence_count:
            cause = "it has no sentences (a generator or a pipe can be read only once)"
        return f"the corpus is empty: {cause}"
    commonest = corpus.counts.argmax()
    word = reprlib.repr(corpus.keys.take(np.array([commonest]))[0])
    if len(corpus.keys) == 1:
        return f"the corpus has only one distinct word, {word}, and training needs two"
    frequent = np.count_nonzero(corpus.counts >= min_count)
    if frequent == 0:
        return (
            f"no word reaches min_count ({min_count}): the most frequent, {word}, has a count of "
            f"{corpus.counts[commonest]:,}. Lower min_count (--min-count), or give more text"
        )
    if frequent == 1:
        return (
            f"only one distinct word, {word}, reaches min_count ({min_count}), and training needs "
            "two. Lower min_count (--min-count), or give more text"
        )
    return f"max_final_vocab is {max_final_vocab}, and training needs at least two words"
