"""Finds a model's words in new documents.

A token that is unknown as it stands may be raw prose, such as "Berlin," for a model of prepared
text. It is split, and then phrases are joined. `words_of` is the definition, and `Words` must agree
with it.
"""

import functools
import itertools
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeVar

import numpy as np

from w2v.base.jit import jit
from w2v.base.job import SENTENCE_START
from w2v.base.keys import Key
from w2v.base.messages import log
from w2v.base.resources import in_order
from w2v.corpus import Corpus
from w2v.corpus.key_lists import BATCH, ArrayKeys, ExtendedKeys, Keys, TextKeys
from w2v.corpus.string_table import MISSING, StringTable, pack, pack_lines
from w2v.corpus.tokenizers import DOTTED_I, normal_form, spelled_words
from w2v.errors import CorpusError
from w2v.vectors.splitting import spells_key
from w2v.vectors.store import VectorStore

BATCH_SIZE = 2**18
DOCUMENT_TOKENS = 64  # take about the room of its vector

Pieces = dict[int, list[str]]  # what the token at each of these places is split into
Result = TypeVar("Result")


class Found(NamedTuple):
    """Document d is `rows[offsets[d] : offsets[d + 1]]`. -1 is a word with no vector, and rows
    past the table's end are in `composed`."""

    rows: np.ndarray  # int32
    offsets: np.ndarray  # int64
    composed: np.ndarray  # from the subwords of unknown words


def words_of(vectors: VectorStore, tokens: list[Key]) -> list[Key]:
    """One document in the model's own terms, known or not."""
    return _joined(vectors, tokens, _find(vectors, tokens)[1])


def _joined(vectors: VectorStore, tokens: list[Key], pieces: Pieces) -> list[Key]:
    words = (word for place, token in enumerate(tokens) for word in pieces.get(place, [token]))
    return vectors.reading.phrases.join(words)


def look_up(vectors: VectorStore, documents: Iterable[list[Key]]) -> Found:
    """For a few documents, which are not worth making a corpus of."""
    words, offsets, rows = list[Key](), [0], []
    for tokens in documents:
        found, pieces = _find(vectors, tokens)
        if pieces or vectors.reading.phrases.passes:
            found = vectors.find_rows(tokens := _joined(vectors, tokens, pieces))
        words += tokens
        offsets.append(len(words))
        rows.append(found)
    return _composed(
        vectors, np.concatenate(rows), np.array(offsets), lambda at: ([words[i] for i in at], None)
    )


class Words:
    """A corpus in the model's own terms, which is handed out a batch of documents at a time."""

    keys: Keys  # the corpus's, and then the pieces of those that were split

    def __init__(self, vectors: VectorStore, corpus: Corpus, workers: int) -> None:
        self._vectors, self._workers, phrases = vectors, workers, vectors.reading.phrases
        if corpus.phrases.size > phrases.size or not phrases.agrees_with(corpus.phrases):
            raise CorpusError(
                "the corpus has other phrases than the model. Leave out with_phrases: a model "
                "joins its own in whatever it is given"
            )
        self._read(corpus, _find)
        if phrases.size:
            split = self._as_corpus() if (self._firsts >= len(corpus.keys)).any() else corpus
            self._read(split.joined(phrases), lambda vectors, keys: (vectors.find_rows(keys), {}))

    def _read(self, corpus: Corpus, find: Callable[..., tuple[np.ndarray, Pieces]]) -> None:
        count, new = len(corpus.keys), list[str]()
        self._firsts, self._sizes = np.arange(count, dtype=np.int32), np.ones(count, np.int32)
        rows, unsettled = _find_quickly(self._vectors, corpus.keys)
        for first in range(0, len(unsettled), BATCH):
            places = unsettled[first : first + BATCH]
            rows[places], pieces = find(self._vectors, corpus.keys.take(places))
            for place, split in zip(places[list(pieces)], pieces.values(), strict=True):
                self._firsts[place], self._sizes[place] = count + len(new), len(split)
                new += split
        vars(self).pop("_distinct", None)
        self._rows = np.append(rows, self._vectors.find_rows(new))
        self.keys = ExtendedKeys(corpus.keys, new, np.arange(len(self._rows)))
        self._corpus, self._offsets = corpus, np.append(0, np.cumsum(corpus.sentence_lengths()))

    def _as_corpus(self) -> Corpus:
        from w2v.corpus.builder import CorpusBuilder

        builder, (numbers, renumbering) = CorpusBuilder(), self._distinct
        for ids, offsets in self.each(self.ids):
            builder.add(ids.view(np.uint32), offsets[1:])
        keys = ArrayKeys(np.array(list(numbers), object))
        return Corpus(**vars(builder.finish(keys, self._workers, renumbering)))

    def __len__(self) -> int:
        return len(self._offsets) - 1

    @functools.cached_property
    def _distinct(self) -> tuple[dict[Key, int], np.ndarray]:
        """A number for each word, and that of each key. A piece may repeat another key."""
        numbers: dict[Key, int] = {}
        renumbering = [numbers.setdefault(key, len(numbers)) for key in self.keys]
        return numbers, np.array(renumbering, np.uint32)

    def spelling(self, word: Key) -> np.ndarray:
        """The places of the keys that are this word."""
        if (row := self._vectors.get_index(word, -1)) >= 0:
            return np.flatnonzero(self._rows == row)
        numbers, renumbering = self._distinct
        return np.flatnonzero(renumbering == numbers.get(word, len(numbers)))

    def batches(self, size: int) -> list[slice]:
        """Of about so many tokens, where each document counts for some more."""
        numbers = (self._offsets[:-1] + DOCUMENT_TOKENS * np.arange(len(self))) // size
        cuts = [*np.flatnonzero(np.diff(numbers, prepend=-1)).tolist(), len(self)]
        return list(map(slice, cuts, cuts[1:]))

    def each(self, work: Callable[[slice], Result]) -> Iterator[Result]:
        """`work` on each batch, side by side."""
        batches = self.batches(BATCH_SIZE)
        return in_order(work, batches, min(self._workers, len(batches)), slow_start=False)

    def ids(self, batch: slice) -> tuple[np.ndarray, np.ndarray]:
        """Each word's place in `keys`, and where the documents begin."""
        offsets = self._offsets[batch.start : batch.stop + 1] - self._offsets[batch.start]
        tokens = np.empty(offsets[-1], np.uint32)
        self._corpus.tokens.read_into(self._offsets[batch.start], tokens)
        return _split_up(tokens, offsets, self._firsts, self._sizes), offsets

    def found(self, batch: slice) -> Found:
        def spell(places: np.ndarray) -> tuple[list[Key], np.ndarray]:
            distinct, numbers = np.unique(ids[places], return_inverse=True)
            return self.keys.take(distinct), numbers

        ids, offsets = self.ids(batch)
        return _composed(self._vectors, self._rows.take(ids), offsets, spell)


class Unknown:
    """Counts what is left out, to report it once."""

    def __init__(self) -> None:
        self._tokens = self._unknown = self._documents = self._empty = 0

    def count(self, rows: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        self._tokens += len(rows)
        self._unknown += int(np.count_nonzero(rows < 0))
        self._documents += len(vectors)
        self._empty += int(np.count_nonzero(np.isnan(vectors[:, 0])))
        return vectors

    def report(self) -> None:
        if self._unknown:
            counts, share = f"{self._unknown:,} of {self._tokens:,}", self._unknown / self._tokens
            log.info("Unknown, and left out: %s tokens (%.1f%%)", counts, 100 * share)
        if self._empty:
            warnings.warn(
                f"{self._empty:,} of {self._documents:,} documents have no word that the model "
                "knows. Their rows are NaN",
                stacklevel=4,
            )


@jit
def _split_up(
    tokens: np.ndarray, offsets: np.ndarray, firsts: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """Key k becomes `sizes[k]` numbers from `firsts[k]` on. The offsets are changed to match."""
    total = 0
    for token in tokens:
        total += sizes[token & (SENTENCE_START - 1)]
    ids, filled, start = np.empty(total, np.int32), 0, 0
    for document in range(1, len(offsets)):
        for token in tokens[start : offsets[document]]:
            key = token & (SENTENCE_START - 1)
            for piece in range(sizes[key]):
                ids[filled] = firsts[key] + piece
                filled += 1
        start, offsets[document] = offsets[document], filled
    return ids


def _composed(
    vectors: VectorStore,
    rows: np.ndarray,
    offsets: np.ndarray,
    spell: Callable[[np.ndarray], tuple[list[Key], np.ndarray | None]],
) -> Found:
    """`spell` gives the words at some places; or the distinct ones, and which stands at each."""
    if not (vectors.subwords and len(places := np.flatnonzero(rows < 0))):
        return Found(rows, offsets, np.empty((0, vectors.vector_size), np.float32))
    words, numbers = spell(places)
    composed = vectors.subwords.compose(words)
    new_rows = np.where(composed.any(axis=1), len(vectors) + np.arange(len(words)), -1)
    rows[places] = new_rows if numbers is None else new_rows[numbers]
    return Found(rows, offsets, composed)


def _find_quickly(vectors: VectorStore, keys: Keys) -> tuple[np.ndarray, np.ndarray]:
    """Each key's row, and the places for which `_find` must say. Most of a large text's keys are
    settled as bytes: those that are known as they stand, and plain rare words."""
    if not isinstance(keys, TextKeys) or 2 * len(keys) <= len(vectors):
        return np.empty(len(keys), np.int32), np.arange(len(keys))
    table, (text, spans) = StringTable(), pack_lines(b"".join(keys.encoded_batches()))
    spelled = [key if type(key) is str and key.isprintable() else "\0" for key in vectors]
    numbers, rows = table.add(*pack(spelled)), np.full(len(spelled) + 2, -1, np.int32)
    rows[numbers[: len(spelled)]] = np.arange(len(spelled))
    found = table.find(text, spans)
    starts, is_odd = spans[:, 0], (text - ord("a") >= 26) & (text != ord("\n")) & (text != 0)
    is_plain = ~np.logical_or.reduceat(is_odd, starts) & (text[starts] != ord("i"))
    return rows.take(found, mode="clip"), np.flatnonzero((found == MISSING) & ~is_plain)


def _find(vectors: VectorStore, tokens: list[Key]) -> tuple[np.ndarray, Pieces]:
    """Each token's row, and the unknown ones that are other words as raw prose."""
    pieces = Pieces()
    rows = np.fromiter(map(vectors.key_to_index.get, tokens, itertools.repeat(-1)), np.int32)
    doubtful = [  # most unknown tokens are rare words, which can be read in no other way
        place
        for place in (rows < 0).nonzero()[0].tolist()
        if not (type(t := tokens[place]) is str and t.isalpha() and t.islower() and t.isascii())
        or t[0] == "i"
    ]
    if not doubtful:
        return rows, pieces
    rows[doubtful] = found = vectors.find_rows(map(tokens.__getitem__, doubtful))
    if vectors.reading.kind != "text":  # items and nodes are never split
        return rows, pieces
    for place in itertools.compress(doubtful, (found < 0).tolist()):
        if not isinstance(token := tokens[place], str):
            continue
        if token.isalnum() and (token.islower() or token.isdigit()):
            split = [_dotted(vectors, token)]
        elif _is_word(vectors, token):
            continue
        else:
            split = [_as_known(vectors, spelling) for spelling in spelled_words(token)]
        if split != [token]:
            pieces[place] = split
    return rows, pieces


def _is_word(vectors: VectorStore, token: str) -> bool:
    """Hong has no vector if it only ever stood in Hong_Kong."""
    return token in vectors.reading.phrase_words or spells_key(vectors, token)


def _as_known(vectors: VectorStore, spelling: str) -> str:
    """A vocabulary may keep its case."""
    if _is_word(vectors, spelling):
        return spelling
    word = normal_form(spelling, "words")
    return word if _is_word(vectors, word) else _dotted(vectors, word)


def _dotted(vectors: VectorStore, word: str) -> str:
    """A vocabulary may have İstanbul as `str.lower` leaves it."""
    is_dotted = word[0] == "i" and DOTTED_I + word[1:] in vectors.key_to_index
    return DOTTED_I + word[1:] if is_dotted else word
