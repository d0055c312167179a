"""Keys in their order: how they are found, and what is kept beside each of them."""

import functools
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from w2v.base.gensims import is_replaced
from w2v.base.keys import Key, cell_key, composed, has_one_spelling, respelled
from w2v.base.matrix import Matrix
from w2v.errors import SettingError, UnknownKeyError

_INTEGERS = (int, np.integer)
KEY_TYPES = (str, *_INTEGERS)

# What is kept beside each row, and what a key that is added by hand gets.
COLUMNS: dict[str, np.generic] = {
    "counts": np.int64(0),
    "lock_factors": np.float32(1),
    "start_marks": np.uint32(0),  # of an untrained row's values
    "digests": np.uint32(0),  # of a numbered line's words
}
_DIGIT = re.compile(r"\d")
_SCANS = 16
_SUGGESTIONS = 3


def plain_key(key: Any) -> Key:
    """The Python string or integer that equals `key`."""
    if not isinstance(key, KEY_TYPES):
        raise SettingError(f"a key must be a string or an integer, not {key!r:.60}")
    return str(key) if isinstance(key, str) else int(key)


def former_rows(before: list[Key], now: list[Key]) -> np.ndarray:
    """Where each key was before an edit by hand, or -1. A key in a lost one's place is renamed."""
    index = dict(zip(before, itertools.count()))
    rows = np.fromiter((index.get(key, -1) for key in now), np.int64, len(now))
    if len(before) == len(now):
        renamed = np.setdiff1d(np.flatnonzero(rows < 0), rows)
        rows[renamed] = renamed
    return rows


def rows_at(array: np.ndarray, rows: np.ndarray, fill: Any = 0) -> np.ndarray:
    """`array[rows]`, with `fill` for the rows that it does not have."""
    taken = np.zeros((len(rows), *array.shape[1:]), array.dtype)  # whose pages cost nothing yet
    if fill:
        taken[:] = fill
    there = (rows >= 0) & (rows < len(array))
    taken[there] = array[rows[there]]
    return taken


class _UnknownKey:
    """A message that searches for spellings only when shown: `except KeyError` must stay cheap."""

    def __init__(self, key: Any, keys: list[Key]) -> None:
        self._key, self._keys = key, keys

    def __str__(self) -> str:
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        texts = (str(key).lower() for key in self._keys)
        word, scorer = str(self._key).lower()[:200], OSA.normalized_similarity
        found = process.extract(word, texts, scorer=scorer, limit=_SUGGESTIONS, score_cutoff=0.6)
        closest = ", ".join(repr(self._keys[row]) for *_, row in found)
        advice = f". Closest spellings: {closest}" if found else ""
        return f"{self._key!r} is not in the vocabulary{advice}"

    def __repr__(self) -> str:
        return repr(str(self))

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return str, (str(self),)  # a worker process sends the words, not the vocabulary


class KeyIndex:
    """Integers are keys like any other. Only a query has a rule of its own for them: `_asked`."""

    def __init__(self) -> None:
        self._keys: list[Key] = []
        self._aligned_keys: list[Key] = []  # the keys in whose order the columns are
        self._keys_replaced = False
        self.columns: dict[str, Matrix] = {}
        self._scanned: dict[Key, int | None] = {}
        self._indexed: dict[Key, int] = {}  # `key_to_index`, once that has been built

    def __len__(self) -> int:
        return len(self.index_to_key)

    def __iter__(self) -> Iterator[Key]:
        return iter(self.index_to_key)

    def has_index_for(self, key: Any) -> bool:
        if key in self._indexed:
            return True
        if self._indexed and has_one_spelling(key):
            return False
        is_exact = isinstance(key, _INTEGERS) and is_replaced()  # there 7 is a row, and not "7"
        return (self.find_exactly(key) if is_exact else self._find(key)) is not None

    @property
    def index_to_key(self) -> list[Key]:
        return self._keys

    @index_to_key.setter
    def index_to_key(self, keys: Iterable[Key]) -> None:
        self._keys, self._keys_replaced = keys if isinstance(keys, list) else list(keys), True
        self._forget_lookups()

    @property
    def key_to_index(self) -> dict[Key, int]:
        if not self._indexed:
            self._indexed.update(zip(self._keys, itertools.count()))
        return self._indexed

    @key_to_index.setter
    def key_to_index(self, index: dict[Key, int]) -> None:
        self._indexed = index

    @functools.cached_property
    def _decomposed_keys(self) -> dict[Key, int]:
        """The rows of the keys that are not in NFC, by their NFC."""
        pairs = reversed(list(enumerate(self._keys)))
        return {composed(key): row for row, key in pairs if composed(key) != key}

    @functools.cached_property
    def _are_words(self) -> bool:
        """Whether most keys have no digit."""
        sample = self._keys[:: 1 + len(self) // 1000]
        return 2 * sum(not _DIGIT.search(str(key)) for key in sample) > len(sample)

    def reads_words(self) -> bool:
        """False where the keys are ids, whatever they look like."""
        return True

    def _forget_lookups(self) -> None:
        self._scanned.clear()
        self._indexed = {}
        for name in ("_decomposed_keys", "_are_words"):
            vars(self).pop(name, None)

    def aligned_keys(self, thorough: bool = True) -> list[Key]:
        """Users cut, sort and rename the keys and vectors by hand; this makes the columns follow.

        The list that it returns is a new one after each such edit. Unless `thorough`, one that
        keeps `index_to_key` and its length may go unnoticed.
        """
        suspect = thorough or self._keys_replaced or len(self._keys) != len(self._aligned_keys)
        if suspect and self._keys != self._aligned_keys:
            keys = list(map(plain_key, self._keys))
            if len(set(keys)) < len(keys):
                [(key, _)] = Counter(keys).most_common(1)
                raise SettingError(f"index_to_key has {key!r:.60} more than once")
            rows = former_rows(self._aligned_keys, keys)
            for name, column in self.columns.items():
                self.columns[name] = Matrix(rows_at(column.read(), rows, COLUMNS[name]))
            self._keys[:], self._aligned_keys = keys, keys
            self._forget_lookups()
        self._keys_replaced = False
        return self._aligned_keys

    def column(self, name: str) -> np.ndarray:
        """One of COLUMNS, writable."""
        size = len(self.aligned_keys(thorough=False))
        if name not in self.columns:
            self.columns[name] = Matrix(np.full(size, COLUMNS[name]))
        if missing := size - len(self.columns[name]):
            self.columns[name].append(np.full(missing, COLUMNS[name]))
        return self.columns[name].write()

    def set_column(self, name: str, values: ArrayLike) -> None:
        array = np.asarray(values, COLUMNS[name].dtype)
        if array.shape != (len(self.aligned_keys()),):
            raise SettingError(f"{name} needs {len(self):,} values, one for each key")
        self.columns[name] = Matrix(array)

    def _find(self, key: Any) -> int | None:
        row = self.find_exactly(key)
        return self._find_respelled(key) if row is None else row

    def _find_respelled(self, key: Any) -> int | None:
        if not isinstance(key, KEY_TYPES):
            return self._find(key) if isinstance(key := cell_key(key), KEY_TYPES) else None
        other = respelled(plain_key(key))
        row = None if other == key else self.find_exactly(other)
        if row is None and isinstance(other, str) and not other.isascii():
            return self._decomposed_keys.get(other)
        return row

    def _asked(self, key: Any) -> int | None:
        """The row that a query means by what is not exactly a key."""
        if not isinstance(key, _INTEGERS):
            return self._find_respelled(key)
        number = int(key)
        if is_replaced():
            return number if 0 <= number < len(self) else None
        row = self.find_exactly(respelled(number))
        if row is not None and number >= 0 and self._are_words and self.reads_words():
            raise UnknownKeyError(
                f"{key} may mean the word '{key}' or row {key}. For the word, write '{key}'; for "
                f"the row, as in gensim, index_to_key[{key}]"
            )
        return row

    def find_rows(self, keys: Iterable[Key], asked: bool = False) -> np.ndarray:
        """Each key's row, or -1. They are tokens of a corpus, unless they are `asked` about."""
        find = self._asked if asked else self._find_respelled
        index, listed = self.key_to_index, keys.tolist() if hasattr(keys, "tolist") else list(keys)
        rows = np.fromiter(map(index.get, listed, itertools.repeat(-1)), np.int32, len(listed))
        for place in np.flatnonzero(rows < 0).tolist() if index else ():
            key = listed[place]
            if not has_one_spelling(key) and (row := find(key)) is not None:
                rows[place] = row
        return rows

    def find_exactly(self, key: Any) -> int | None:
        """Indexing a million keys takes half a second, so the first few lookups scan instead."""
        if self._indexed or len(self._scanned) >= _SCANS:
            return self.key_to_index.get(key)
        if key not in self._scanned:
            try:
                plain = key.item() if isinstance(key, np.generic) else key
                self._scanned[key] = self.index_to_key.index(plain)
            except ValueError:
                self._scanned[key] = None
        return self._scanned[key]

    def get_index(self, key: Key, default: int | None = None) -> int:
        """The key's row."""
        if (row := self.find_exactly(key)) is not None or (row := self._asked(key)) is not None:
            return row
        if default is None:
            raise UnknownKeyError(_UnknownKey(key, self._keys))
        return default

    def get_indices(self, keys: Iterable[Key]) -> np.ndarray:
        """The keys' rows."""
        listed = keys.tolist() if isinstance(keys, np.ndarray) else keys
        return np.fromiter(map(self.get_index, listed), np.int64)

    def _append_keys(self, keys: list[Key]) -> None:
        if "_decomposed_keys" in vars(self) and any(composed(key) != key for key in keys):
            del self._decomposed_keys
        if len(self):  # else it is built when first needed
            self.key_to_index.update(zip(keys, itertools.count(len(self))))
        self._scanned.clear()
        vars(self).pop("_are_words", None)
        self._keys += keys
        self._aligned_keys += keys
