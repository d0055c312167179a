"""Starting from known vectors, and holding rows fixed."""

import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np

from w2v.base.job import WEIGHT_LIMIT
from w2v.base.keys import Key
from w2v.base.matrix import Matrix
from w2v.errors import SettingError
from w2v.vectors import KeyedVectors


def set_locks(vectors: KeyedVectors, keys: Iterable[Key], locked: bool) -> None:
    """An unknown key is an error, and then nothing has changed."""
    if isinstance(keys, str) or not isinstance(keys, Iterable):
        raise SettingError(f"the keys must be given as a list: write [{keys!r}]")
    vectors.vectors_lockf[vectors.get_indices(keys)] = not locked


def locked_keys(vectors: KeyedVectors) -> list[Key]:
    return list(itertools.compress(vectors, vectors.locked))


def adopt_vectors(words: KeyedVectors, source: Any, lock: bool) -> int:
    """Copy the vector of each word that `source` has too. Returns how many there are."""
    if not hasattr(source, "key_to_index"):
        raise SettingError(
            f"the starting vectors must be KeyedVectors, not a {type(source).__name__}. Give a "
            "model's .wv, or KeyedVectors.load_word2vec_format(path)"
        )
    if source.vector_size != words.vector_size:
        raise SettingError(
            f"the starting vectors have {source.vector_size} columns, and vector_size is "
            f"{words.vector_size}. Make it {source.vector_size}"
        )
    if not isinstance(source, KeyedVectors):
        source = KeyedVectors.from_table(source.index_to_key, Matrix(source.vectors))
    matrix, their_rows = source.trained_table().read(), source.find_rows(words)
    rows = np.flatnonzero((their_rows >= 0) & ~np.isin(their_rows, source.untrained_rows))
    if not len(rows):
        raise SettingError("the starting vectors have no word in common with the vocabulary")
    vectors = np.asarray(matrix[their_rows[rows]], np.float32)
    if not (usable := (np.abs(vectors) < WEIGHT_LIMIT).all(axis=1)).all():
        raise SettingError(
            f"the starting vector of {words.index_to_key[rows[usable.argmin()]]!r} has a value "
            f"that is not a number between ±{WEIGHT_LIMIT:g}"
        )
    words.table.write()[rows] = vectors
    if lock:
        words.vectors_lockf[rows] = 0
    return len(rows)
