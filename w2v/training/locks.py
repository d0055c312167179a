"""Starting from known vectors, and holding rows fixed."""

import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np

from w2v.corpus import Key
from w2v.errors import SettingError
from w2v.job import WEIGHT_LIMIT
from w2v.training.network import Network


def set_locks(network: Network, table: str, keys: Iterable[Key], locked: bool) -> None:
    """`table` is "words" or "tags". An unknown key is an error, and then nothing has changed."""
    if isinstance(keys, str) or not isinstance(keys, Iterable):
        raise SettingError(f"the {table} must be given as a list: write [{keys!r}]")
    network.locked[table][getattr(network, table).get_indices(keys)] = locked


def locked_keys(network: Network, table: str) -> list[Key]:
    return list(itertools.compress(getattr(network, table), network.locked[table]))


def adopt_vectors(network: Network, source: Any, lock: bool) -> int:
    """Copy the vector of each word that `source` has too. Returns how many there are."""
    words = network.words
    if source.vector_size != words.vector_size:
        raise SettingError(
            f"the starting vectors have {source.vector_size} columns, and vector_size is "
            f"{words.vector_size}. Make it {source.vector_size}"
        )
    # A word2vec file cannot tell the integer 7 from the word "7".
    index = source.key_to_index
    names = [key if key in index else str(key) for key in words]
    rows = [row for row, name in enumerate(names) if name in index]
    if not rows:
        raise SettingError("the starting vectors have no word in common with the vocabulary")
    vectors = np.asarray(source[[names[row] for row in rows]], np.float32)
    if not (usable := (np.abs(vectors) < WEIGHT_LIMIT).all(axis=1)).all():
        raise SettingError(
            f"the starting vector of {names[rows[usable.argmin()]]!r} has a value that is not a "
            f"number between ±{WEIGHT_LIMIT:g}"
        )
    words.table.write()[rows] = vectors
    network.locked["words"][rows] |= lock
    return len(rows)


def take_gensim_locks(network: Network) -> None:
    """gensim's users lock rows by setting `vectors_lockf`: 0 for a locked row, 1 for a free one."""
    for table in ("words", "tags"):
        vectors = getattr(network, table)
        if (factors := getattr(vectors, "vectors_lockf", None)) is None:
            continue
        if np.size(factors) not in (1, len(vectors)) or not np.isin(factors, (0, 1)).all():
            raise SettingError(f"vectors_lockf must hold a 0 or a 1 for each of the {table}")
        network.locked[table][:] = np.ravel(factors) == 0
