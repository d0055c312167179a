"""Histories as rows of a model: from lists of items, or from the sessions of a log."""

import itertools
import warnings
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, Self

import numpy as np

from w2v.base.job import SENTENCE_START
from w2v.base.keys import Key
from w2v.corpus import Corpus
from w2v.errors import SettingError
from w2v.model.vocabulary import match_vocabulary
from w2v.vectors import KeyedVectors
from w2v.vectors.ranking import Barred


class Lists(NamedTuple):
    """Lists of rows, end to end."""

    rows: np.ndarray  # int32
    offsets: np.ndarray  # int64

    @classmethod
    def of(cls, rows: np.ndarray, sizes: Any) -> Self:
        offsets = np.zeros(len(sizes) + 1, np.int64)
        np.cumsum(sizes, out=offsets[1:])
        return cls(rows.astype(np.int32, copy=False), offsets)

    @classmethod
    def empty(cls, count: int) -> Self:
        return cls(np.empty(0, np.int32), np.zeros(count + 1, np.int64))

    @classmethod
    def of_sessions(cls, corpus: Corpus, rows: np.ndarray) -> Self:
        """`rows` has one for each of its keys."""
        blocks = (rows[block % SENTENCE_START] for block in corpus.tokens.blocks())
        return cls.of(np.concatenate([rows[:0], *blocks]), corpus.sentence_lengths())

    @property
    def sizes(self) -> np.ndarray:
        return np.diff(self.offsets)

    def between(self, starts: np.ndarray, stops: np.ndarray) -> "Lists":
        sizes = stops - starts
        places = np.repeat(stops - np.cumsum(sizes), sizes) + np.arange(sizes.sum())
        return Lists.of(self.rows[places], sizes)

    def take(self, lists: np.ndarray) -> "Lists":
        return self.between(self.offsets[lists], self.offsets[lists + 1])

    def joined(self, other: "Lists") -> "Lists":
        """Each list with the other's of that place."""
        if not len(other.rows):
            return self
        rows = np.insert(self.rows, np.repeat(self.offsets[1:], other.sizes), other.rows)
        return Lists(rows, self.offsets + other.offsets)

    def as_barred(self) -> Barred:
        return self.rows, self.sizes


class Histories(NamedTuple):
    events: Lists  # with phrases joined. -1 is an unknown item, and `composed` follow the last row
    parts: Lists  # the items that those phrases were made of, which count as repeats too
    composed: np.ndarray  # vectors of unknown items, from their subwords

    @property
    def count(self) -> int:  # type: ignore[override]
        return len(self.events.offsets) - 1

    def take(self, lists: np.ndarray) -> "Histories":
        return Histories(self.events.take(lists), self.parts.take(lists), self.composed)

    def warn_if_unknown(self) -> None:
        """As when a log's ids are spelled in another way than the model's."""
        rows = self.events.rows
        if 2 * (unknown := np.count_nonzero(rows < 0)) > len(rows):
            warnings.warn(
                f"{unknown:,} of {len(rows):,} events are of items that the model does not know",
                stacklevel=4,
            )

    @classmethod
    def of_rows(cls, words: KeyedVectors, events: Lists) -> Self:
        none = np.empty((0, words.vector_size), np.float32)
        return cls(events, Lists.empty(len(events.offsets) - 1), none)

    @classmethod
    def of_items(cls, words: KeyedVectors, histories: Iterable[Iterable[Key]]) -> Self:
        listed, phrases = [items_in(each, "history") for each in histories], words.reading.phrases
        parts = lists_of(words, listed) if phrases.passes else Lists.empty(len(listed))
        listed = list(map(phrases.join, listed)) if phrases.passes else listed
        events = lists_of(words, listed)
        return cls(events, parts, _compose(words, itertools.chain(*listed), events.rows))

    @classmethod
    def of_log(cls, words: KeyedVectors, corpus: Corpus) -> Self:
        """One for each session, in the corpus's order."""
        joined, parts = corpus.joined(words.reading.phrases), Lists.empty(len(corpus))
        if joined is not corpus:
            parts = Lists.of_sessions(corpus, match_vocabulary(words, corpus))
        composed = _compose(words, iter(joined.keys), rows := match_vocabulary(words, joined))
        return cls(Lists.of_sessions(joined, rows), parts, composed)


def lists_of(words: KeyedVectors, lists: list[list[Key]]) -> Lists:
    rows = words.find_rows(itertools.chain.from_iterable(lists))
    return Lists.of(rows, np.fromiter(map(len, lists), np.int64))


def excluded(words: KeyedVectors, exclude: Any, count: int) -> Lists | None:
    if exclude is None:
        return None
    if len(lists := [items_in(each, "entry of exclude") for each in exclude]) != count:
        raise SettingError(f"exclude needs {count:,} lists of items, one for each history")
    return lists_of(words, lists)


def items_in(given: Any, role: str) -> list[Key]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise SettingError(f"each {role} must be a list of items: write [[{given!r}]]")
    items = given.tolist() if hasattr(given, "tolist") else list(given)
    if items and type(items[-1]) not in (str, int):  # Arrow's scalars, or ids that became floats
        items = [item.as_py() if hasattr(item, "as_py") else item for item in items]
        return [int(it) if isinstance(it, float) and it.is_integer() else it for it in items]
    return items


def _compose(words: KeyedVectors, keys: Iterator[Key], rows: np.ndarray) -> np.ndarray:
    """Vectors for those keys that have no row but have subwords. They get rows past the last."""
    if not words.subwords:
        return np.empty((0, words.vector_size), np.float32)
    unknown = list(itertools.compress(keys, rows < 0))
    covered = list(filter(words.subwords.covers, dict.fromkeys(unknown)))
    learned = np.flatnonzero((vectors := words.subwords.compose(covered)).any(axis=1))
    numbers = {covered[at]: row for row, at in enumerate(learned.tolist(), len(words))}
    rows[rows < 0] = [numbers.get(key, -1) for key in unknown]
    return vectors[learned]
