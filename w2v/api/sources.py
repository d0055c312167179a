"""A corpus as a model is given it: read once where that can be, and shared among ranks."""

import dataclasses
import os
from collections.abc import Iterable, Iterator

import numpy as np

from w2v.base.keys import Key, as_integer
from w2v.corpus.corpus import Corpus
from w2v.corpus.given import Given
from w2v.corpus.key_lists import ArrayKeys
from w2v.corpus.reading import Reading
from w2v.devices.ranks import ALONE, MpiRanks, Ranks
from w2v.model.network import Network
from w2v.vectors.keyed_vectors import KeyedVectors


class Source(Given):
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

    def read(self, reading: Reading, workers: int, documents: bool, ranks: Ranks = ALONE) -> Corpus:
        """With the phrases of `reading` joined. Each rank reads its share."""

        def read_share(partition: tuple[int, int]) -> Corpus:
            return self.read_share(reading, workers, documents, partition).joined(reading.phrases)

        if not (isinstance(ranks, MpiRanks) and ranks.count > 1):
            return read_share((0, 1))
        from w2v.training.distributed.partition import read_together

        return read_together(self.paths, read_share, ranks)


def with_integers(corpus: Corpus, network: Network) -> Corpus:
    """A file can only spell an integer. Where a model has integer keys, digits stand for them."""
    if corpus.tokenizer and int in map(type, network.words):
        tokens = iter(corpus.keys)
        keys = ArrayKeys(np.array(_as_keys_of(network.words, tokens), object))
        corpus = dataclasses.replace(corpus, keys=keys)
    tags = corpus.tags
    if corpus.tokenizer and tags and not tags.numbered and int in map(type, network.tags):
        tags = dataclasses.replace(tags, keys=_as_keys_of(network.tags, tags.keys))
        corpus = dataclasses.replace(corpus, tags=tags)
    return corpus


def _as_keys_of(vectors: KeyedVectors, tokens: Iterable[Key]) -> list[Key]:
    return [as_integer(token) if vectors.find_exactly(token) is None else token for token in tokens]
