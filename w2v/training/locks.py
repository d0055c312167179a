"""Starting from known vectors, and holding rows fixed."""

import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np

from w2v.aliases import Key
from w2v.errors import SettingError
from w2v.job import WEIGHT_LIMIT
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
    index = source.key_to_index
    spelled = {str(key): key for key in index}  # a file cannot tell the integer 7 from "7"
    names = [key if key in index else spelled.get(str(key)) for key in words]
    rows = [row for row, name in enumerate(names) if name is not None]
    if not rows:
        raise SettingError("the starting vectors have no word in common with the vocabulary")
    vectors = np.asarray(source[[names[row] for row in rows]], np.float32)
    if not (usable := (np.abs(vectors) < WEIGHT_LIMIT).all(axis=1)).all():
        raise SettingError(
            f"the starting vector of {names[rows[usable.argmin()]]!r} has a value that is not a "
            f"number between ±{WEIGHT_LIMIT:g}"
        )
    words.table.write()[rows] = vectors
    if lock:
        words.vectors_lockf[rows] = 0
    if len(rows) == len(words):
        words.untrained = None
    return len(rows)
