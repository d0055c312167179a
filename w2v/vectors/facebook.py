"""The vectors of a model that fastText has saved."""

import numpy as np

from w2v.formats.fasttext_file import read_fasttext
from w2v.keys import Key, PathLike
from w2v.ngrams import NGrams
from w2v.vectors.keyed_vectors import KeyedVectors
from w2v.vectors.matrix import Matrix
from w2v.vectors.subwords import Subwords


def load_facebook_vectors(path: PathLike, encoding: str = "utf-8") -> KeyedVectors:
    """The vectors in fastText's .bin file, for unknown words too."""
    header, words, counts, _, inputs, _ = read_fasttext(path, encoding)
    ngrams = NGrams(header.minn, header.maxn, header.bucket)
    return vectors_from_rows(list(words), counts, ngrams, *np.split(inputs, [len(words)]))


def vectors_from_rows(
    words: list[Key], counts: np.ndarray, ngrams: NGrams, own: np.ndarray, buckets: np.ndarray
) -> KeyedVectors:
    if not ngrams:
        return KeyedVectors.from_table(words, Matrix(own.copy()), counts)
    subwords = Subwords.from_buckets(ngrams, buckets)
    means, sizes = subwords.sums(words)
    means += own
    means /= sizes + 1
    vectors = KeyedVectors.from_table(words, Matrix(means), counts)
    vectors.subwords = subwords
    return vectors
