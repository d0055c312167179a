"""The two arguments by which a model is given a corpus."""

import dataclasses
import itertools
import os
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from w2v.base.keys import Key, PathLike, as_integer
from w2v.corpus.corpus import Corpus
from w2v.corpus.key_lists import ArrayKeys
from w2v.corpus.reading import Reading, TextReading
from w2v.corpus.text.line_sentence import LineSentence
from w2v.devices.ranks import ALONE, MpiRanks, Ranks
from w2v.errors import UnsupportedError
from w2v.model.network import Network
from w2v.vectors.keyed_vectors import KeyedVectors


class Source(NamedTuple):
    iterable: Any = None
    file: Any = None  # a path, or several

    def remembered(self) -> "Source":
        """Only what cannot have changed, or cannot be read again. A list or a file is read anew."""
        is_stream = isinstance(self.file, str | os.PathLike) and not (
            os.path.isfile(path := os.path.expanduser(self.file)) or os.path.isdir(path)
        )
        return self if is_stream or isinstance(self.iterable, Iterator | Corpus) else Source()

    def stands_for(self, earlier: "Source") -> bool:
        if self.iterable is None and self.file is None:
            return True
        return self.iterable is earlier.iterable and self.file == earlier.file

    @property
    def paths(self) -> list[PathLike] | None:
        """The files that can be read in parallel."""
        if (self.iterable is None) == (self.file is None):
            cause = "there is no corpus" if self.file is None else "give one corpus, and not both"
            raise UnsupportedError(f"{cause}: an iterable of token lists, a Corpus or corpus_file")
        if type(lines := self.iterable) is LineSentence:  # a subclass may iterate in its own way
            is_whole_file = isinstance(lines.source, str | os.PathLike) and lines.limit is None
            return [lines.source] if is_whole_file else None  # type: ignore[list-item]
        if self.file is None:
            return None
        paths = list(self.file) if isinstance(self.file, list | tuple) else [self.file]
        if not all(isinstance(path, str | os.PathLike) for path in paths):
            raise UnsupportedError("corpus_file must be a path or a list of paths")
        return paths

    def read(self, reading: Reading, workers: int, documents: bool, ranks: Ranks = ALONE) -> Corpus:
        """With the phrases of `reading` joined. Each rank reads its share."""

        def read_share(partition: tuple[int, int]) -> Corpus:
            return self._read(reading, workers, documents, partition).joined(reading.phrases)

        if not (isinstance(ranks, MpiRanks) and ranks.count > 1):
            return read_share((0, 1))
        from w2v.training.distributed.partition import read_together

        return read_together(self.paths, read_share, ranks)

    def _read(
        self, reading: Reading, workers: int, documents: bool, partition: tuple[int, int]
    ) -> Corpus:
        given, paths = self.iterable, self.paths
        if is_lines := type(given) is LineSentence:
            reading = given.as_read_by(reading)
        if isinstance(given, Corpus):
            corpus = given
        elif not isinstance(reading, TextReading) or (
            paths is not None and not (documents and is_lines)
        ):
            corpus = Corpus.read(given if paths is None else paths, reading, workers, partition)
        else:
            sentences = given.sentences(reading) if is_lines else given
            options: dict[str, Any] = {"padding": reading.padding, "workers": workers}
            corpus = Corpus.from_tokens(sentences, tagged=documents, **options)
            corpus.reading = TextReading(tokenize=reading.tokenize if is_lines else None)
        return corpus.as_documents() if documents else dataclasses.replace(corpus, tags=None)


def as_corpus_if_texts(documents: Any, tokenizer: Any, workers: int) -> Any:
    """Strings, in a list or a column, are raw texts. Anything else is left as it is."""
    if isinstance(documents, str | Corpus | LineSentence) or not isinstance(documents, Iterable):
        return documents
    first = list(itertools.islice(items := iter(documents), 1))
    if not hasattr(documents, "__len__"):  # it may be readable only once
        documents = itertools.chain(first, items)
    items = (item.as_py() if hasattr(item, "as_py") else item for item in first)  # Arrow's scalars
    if any(
        isinstance(item, str | float | None) or type(item).__name__ == "NAType" for item in items
    ):
        return Corpus.from_texts(documents, tokenize=tokenizer, workers=workers, unspaced=True)
    return documents


def with_integers(corpus: Corpus, network: Network) -> Corpus:
    """A file can only spell an integer. Where a model has integer keys, digits stand for them."""
    if corpus.tokenizer and int in map(type, network.words):
        tokens = itertools.chain.from_iterable(corpus.keys.batches())
        keys = ArrayKeys(np.array(_as_keys_of(network.words, tokens), object))
        corpus = dataclasses.replace(corpus, keys=keys)
    tags = corpus.tags
    if corpus.tokenizer and tags and not tags.numbered and int in map(type, network.tags):
        tags = dataclasses.replace(tags, keys=_as_keys_of(network.tags, tags.keys))
        corpus = dataclasses.replace(corpus, tags=tags)
    return corpus


def _as_keys_of(vectors: KeyedVectors, tokens: Iterable[Key]) -> list[Key]:
    return [as_integer(token) if vectors.find_exactly(token) is None else token for token in tokens]
