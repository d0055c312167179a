"""Vectors with n-grams: gensim's class for them, and those that fastText has saved."""

from typing import Any

import numpy as np

from w2v.base.keys import Key, PathLike
from w2v.base.matrix import Matrix
from w2v.base.ngrams import NGrams
from w2v.formats.fasttext_file import FastTextFile, read_fasttext
from w2v.vectors.keyed_vectors import KeyedVectors
from w2v.vectors.subwords import Subwords


class _ByNGrams(type):
    def __instancecheck__(cls, vectors: Any) -> bool:
        if cls is FastTextKeyedVectors and isinstance(vectors, KeyedVectors) and vectors.bucket:
            return True
        return super().__instancecheck__(vectors)


class FastTextKeyedVectors(KeyedVectors, metaclass=_ByNGrams):
    """Any `KeyedVectors` may have n-grams, and then counts as an instance of this."""

    def __init__(
        self, vector_size: int, min_n: int = 0, max_n: int = 0, bucket: int = 0, **other: Any
    ) -> None:
        super().__init__(vector_size, **other)
        if ngrams := NGrams(min_n, max_n, bucket):
            self.subwords = Subwords(vector_size, ngrams)


def load_facebook_vectors(path: PathLike, encoding: str = "utf-8") -> KeyedVectors:
    """The vectors in fastText's .bin file, for unknown words too."""
    return vectors_of(read_fasttext(path, encoding))


def vectors_of(file: FastTextFile) -> KeyedVectors:
    words: list[Key] = list(file.words)
    own, buckets = np.split(file.inputs, [len(words)])
    if not (ngrams := NGrams(file.header.minn, file.header.maxn, file.header.bucket)):
        return KeyedVectors.from_table(words, Matrix(own.copy()), file.counts)
    subwords = Subwords.from_buckets(ngrams, buckets)
    means, sizes = subwords.sums(file.spellings)
    means += own
    means /= sizes + 1
    vectors = KeyedVectors.from_table(words, Matrix(means), file.counts)
    vectors.subwords = subwords
    return vectors
