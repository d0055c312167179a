"""Keys, their vectors and their counts: looking them up, adding to them, and storing them."""

import functools
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from w2v.aliases import Key
from w2v.errors import SettingError, UnknownKeyError, W2VError
from w2v.formats.keys import decode_keys, encode_keys
from w2v.formats.model_file import ModelFile
from w2v.table import Table
from w2v.vectors.search import row_norms, unit
from w2v.vectors.spelling import unknown_key

KEY_TYPES = (str, int, np.integer)

_SCANS = 16


def plain_key(key: Any) -> Key:
    """The Python string or integer that equals `key`."""
    if not isinstance(key, KEY_TYPES):
        raise SettingError(f"a key must be a string or an integer, not {key!r:.60}")
    return str(key) if isinstance(key, str) else int(key)


def require_float32(name: str, dtype: DTypeLike) -> None:
    if np.dtype(dtype) != np.float32:
        raise SettingError(f"{name}={np.dtype(dtype)} is not supported: vectors are float32")


def _attribute(attr: str, given: Any) -> Any:
    """`given` as a value that the model file can hold."""
    value = given.item() if isinstance(given, np.generic) else given
    if not isinstance(value, int | float if attr == "count" else int | float | str):
        raise SettingError(f"attribute {attr!r} cannot hold {given!r:.60}")
    return value


class VectorStore:
    """A row of float32 for each key. Integers are keys like any other, never row numbers."""

    def __init__(self, vector_size: int, count: int = 0, dtype: DTypeLike = np.float32) -> None:
        """`count` reserves rows in gensim. Here adding rows one by one is cheap without it."""
        if not isinstance(vector_size, int | np.integer) or vector_size < 1:
            raise SettingError(f"vector_size must be at least 1, not {vector_size!r}")
        require_float32("dtype", dtype)
        self.index_to_key: list[Key] = []
        self.untrained: str | None = None  # why these vectors must not be queried
        self.are_tags = False  # then the rows' order is the documents', and an export keeps it
        self._table = Table(np.empty((0, vector_size), np.float32))
        self._appended: list[np.ndarray] = []  # rows that join the table when it is next used
        self._counts: np.ndarray | None = None
        self._lock_factors = np.ones(0, np.float32)
        self._attributes: dict[str, dict[Key, Any]] = {}
        self._scanned: dict[Key, int | None] = {}

    @classmethod
    def from_table(cls, keys: list[Key], table: Table, counts: np.ndarray | None = None) -> Self:
        """Vectors over `table` itself, with no copy. The keys must be distinct."""
        store = cls(table.read().shape[1])
        store.index_to_key, store.table, store.counts = list(keys), table, counts
        return store

    @functools.cached_property
    def key_to_index(self) -> dict[Key, int]:
        return dict(zip(self.index_to_key, range(len(self)), strict=True))

    @property
    def vector_size(self) -> int:
        return self._table.read().shape[1]

    @property
    def table(self) -> Table:
        if self._appended:
            parts = [self._table.read()] * bool(len(self._table)) + self._appended
            self.table = Table(np.concatenate(parts) if len(parts) > 1 else parts[0])
        return self._table

    @table.setter
    def table(self, table: Table) -> None:
        self._table, self._appended = table, []

    @property
    def counts(self) -> np.ndarray | None:
        """How often each key was seen in training, if known. Keys added by hand count 0."""
        if self._counts is not None and len(self._counts) < len(self):
            self._counts = np.pad(self._counts, (0, len(self) - len(self._counts)))
        return self._counts

    @counts.setter
    def counts(self, counts: np.ndarray | None) -> None:
        self._counts = None if counts is None else np.asarray(counts, np.int64)

    @property
    def vectors(self) -> np.ndarray:
        """The matrix itself. An edit takes effect, so from now on no call keeps its norms."""
        return self.table.expose()

    @vectors.setter
    def vectors(self, values: ArrayLike) -> None:
        matrix = np.require(values, np.float32, ["C", "W", "E"])
        if matrix.ndim != 2 or not matrix.shape[1]:
            raise SettingError(f"vectors must have a row for each key, not shape {matrix.shape}")
        self.table = Table(matrix, exposed=True)

    @property
    def vectors_lockf(self) -> np.ndarray:
        """The locks, as gensim spells them: 0 for a row that training leaves alone, else 1."""
        if (missing := len(self) - len(self._lock_factors)) > 0:
            self._lock_factors = np.pad(self._lock_factors, (0, missing), constant_values=1)
        return self._lock_factors

    @vectors_lockf.setter
    def vectors_lockf(self, values: ArrayLike) -> None:
        factors = np.require(values, np.float32, "W").reshape(-1)
        if len(factors) not in (1, len(self)):
            raise SettingError(f"vectors_lockf needs one value, or {len(self):,}: one for each key")
        self._lock_factors = factors if len(factors) == len(self) else factors.repeat(len(self))

    @property
    def locked(self) -> np.ndarray:
        """A read-only flag for each row."""
        flags = self.vectors_lockf == 0
        if not (flags | (self.vectors_lockf == 1)).all():
            raise SettingError("vectors_lockf may hold only 0 and 1: a row is locked or it is free")
        flags.flags.writeable = False
        return flags

    def trained_table(self) -> Table:
        """The table, for a query or an export."""
        if self.untrained:
            raise W2VError(self.untrained)
        return self._whole_table()

    def _whole_table(self) -> Table:
        if len(self.table) != len(self):
            raise SettingError(f"there are {len(self):,} keys but {len(self.table):,} vectors")
        return self.table

    def __repr__(self) -> str:
        return f"{type(self).__name__}<vector_size={self.vector_size}, {len(self)} keys>"

    # Looking up

    def __len__(self) -> int:
        return len(self.index_to_key)

    def __iter__(self) -> Iterator[Key]:
        return iter(self.index_to_key)

    def __contains__(self, key: Any) -> bool:
        return self._find(key) is not None

    def __getitem__(self, keys: Key | Iterable[Key]) -> np.ndarray:
        """One key's vector, or a matrix for several keys."""
        if isinstance(keys, Iterable) and not isinstance(keys, str):
            return self.trained_table().read()[self.get_indices(keys)]
        return self.get_vector(keys)

    def _find(self, key: Any) -> int | None:
        """Indexing a million keys takes half a second, so the first few lookups scan instead."""
        if "key_to_index" in vars(self) or len(self._scanned) >= _SCANS:
            return self.key_to_index.get(key)
        if key not in self._scanned:
            try:
                plain = key.item() if isinstance(key, np.generic) else key
                self._scanned[key] = self.index_to_key.index(plain)
            except ValueError:
                self._scanned[key] = None
        return self._scanned[key]

    def has_index_for(self, key: Key) -> bool:
        return key in self

    def get_index(self, key: Key, default: int | None = None) -> int:
        """The key's row."""
        row = self._find(key)
        if row is not None:
            return row
        if default is None:
            raise unknown_key(key, self.index_to_key)
        return default

    def get_indices(self, keys: Iterable[Key]) -> np.ndarray:
        """The keys' rows."""
        listed = keys.tolist() if isinstance(keys, np.ndarray) else keys
        return np.fromiter(map(self.get_index, listed), np.int64)

    def get_vector(self, key: Key, norm: bool = False) -> np.ndarray:
        """The key's vector, read-only; with `norm`, scaled to length 1."""
        vector = self.trained_table().read()[self.get_index(key)]
        return unit(vector) if norm else vector

    def get_normed_vectors(self) -> np.ndarray:
        """A copy of the matrix with rows of length 1."""
        return unit(self.trained_table().read())

    @property
    def norms(self) -> np.ndarray:
        """The length of each vector."""
        return row_norms(self.table).copy()

    @norms.setter
    def norms(self, value: None) -> None:
        if value is not None:  # None is how gensim's users clear stale norms; ours never are
            raise SettingError("norms follow the vectors and cannot be set")

    def fill_norms(self, force: bool = False) -> None:
        """Compute the lengths ahead of the first query. They are never stale, forced or not."""
        row_norms(self.table)

    def get_vecattr(self, key: Key, attr: str) -> Any:
        """The key's "count", or what `set_vecattr` stored.

        Vectors without counts give, as in gensim, a stand-in that falls from len(self) to 1.
        """
        row = self.get_index(key)
        if attr == "count":
            return len(self) - row if self.counts is None else self.counts[row]
        if attr not in self._attributes:
            raise UnknownKeyError(f"no attribute {attr!r} has been set")
        return self._attributes[attr].get(key, 0)

    # Changing

    def set_vecattr(self, key: Key, attr: str, val: Any) -> None:
        """Keep a number or a string with the key. It is saved in the model file."""
        row, value = self.get_index(key), _attribute(attr, val)
        if attr == "count":
            counts = np.zeros(len(self), np.int64) if self.counts is None else self.counts
            counts[row] = value
            self.counts = counts
        else:
            self._attributes.setdefault(attr, {})[key] = value

    def extend(self, keys: list[Key], vectors: np.ndarray, counts: np.ndarray | None) -> None:
        """Append keys that are all new, taking over `vectors`. `counts` covers all keys."""
        self._append(keys, np.require(vectors, np.float32, ["C", "W"]))
        self.counts = counts

    def _append(self, keys: list[Key], vectors: np.ndarray) -> None:
        if keys:
            if len(self) or "key_to_index" in vars(self):  # else it is built when first needed
                self.key_to_index.update(zip(keys, itertools.count(len(self))))
            self._scanned.clear()
            self.index_to_key.extend(keys)
            self._appended.append(vectors)

    def add_vectors(
        self,
        keys: Key | Iterable[Key],
        weights: ArrayLike,
        extras: Mapping[str, Sequence[Any]] | None = None,
        replace: bool = False,
    ) -> None:
        """Add a vector for each new key. A known key keeps its vector unless `replace`."""
        if isinstance(keys, str) or not isinstance(keys, Iterable):
            keys = [keys]
        listed = [plain_key(key) for key in keys]
        vectors = np.atleast_2d(np.asarray(weights, np.float32))
        if vectors.shape != (len(listed), self.vector_size) and (listed or vectors.size):
            raise SettingError(
                f"{len(listed):,} keys need vectors of shape {(len(listed), self.vector_size)}, "
                f"not {vectors.shape}"
            )
        attributes = {
            attr: [_attribute(attr, value) for value in values]
            for attr, values in (extras or {}).items()
        }
        if any(len(values) != len(listed) for values in attributes.values()):
            raise SettingError("each of extras needs one value for each key")

        places: dict[Key, int] = {}
        for place, key in enumerate(listed):
            if replace or (key not in places and key not in self):
                places[key] = place
        if known := [key for key in places if key in self]:
            self.table.write()[self.get_indices(known)] = vectors[[places[key] for key in known]]
        new = [key for key in places if key not in self]
        self._append(new, vectors[[places[key] for key in new]])
        for attr, values in attributes.items():
            for key, place in places.items():
                self.set_vecattr(key, attr, values[place])

    def add_vector(self, key: Key, vector: ArrayLike) -> int:
        """Add one vector, and return its row."""
        self.add_vectors([key], vector)
        return self.get_index(key)

    def __setitem__(self, keys: Key | Iterable[Key], weights: ArrayLike) -> None:
        self.add_vectors(keys, weights, replace=True)

    def unit_normalize_all(self) -> None:
        """Scale every vector to length 1, in place."""
        self.table.write()[:] = self.get_normed_vectors()

    def vectors_for_all(
        self, keys: Iterable[Key], allow_inference: bool = True, copy_vecattrs: bool = False
    ) -> Self:
        """New vectors for those of `keys` that are known, in the order given."""
        known = [plain_key(key) for key in dict.fromkeys(keys) if key in self]
        subset = self.from_table(known, Table(self[known]))
        if copy_vecattrs:
            subset.counts = None if self.counts is None else self.counts[self.get_indices(known)]
            subset._attributes = {
                attr: {key: values[key] for key in known if key in values}
                for attr, values in self._attributes.items()
            }
        return subset

    # The model file

    def to_tensors(self, prefix: str) -> dict[str, np.ndarray]:
        tensors = {"keys": encode_keys(self.index_to_key), "vectors": self._whole_table().read()}
        if self.counts is not None:
            tensors["counts"] = self.counts
        return {f"{prefix}.{name}": tensor for name, tensor in tensors.items()}

    def to_meta(self) -> dict[str, Any]:
        attributes = {
            attr: [values.get(key, 0) for key in self] for attr, values in self._attributes.items()
        }
        return {"untrained": self.untrained, "attributes": attributes, "are_tags": self.are_tags}

    @classmethod
    def from_model_file(cls, file: ModelFile, prefix: str) -> Self:
        """The vectors that `to_tensors(prefix)` and `to_meta`, under `prefix`, put in `file`."""
        keys = decode_keys(file.tensor(f"{prefix}.keys", np.uint8, (None,)))
        if keys is None:
            raise file.damaged(f"{prefix}.keys is not a list of keys")
        vectors = file.tensor(f"{prefix}.vectors", np.float32, (len(keys), None))
        try:
            store = cls.from_table(keys, Table(vectors))
            meta = file.meta[prefix]
            store.untrained = meta["untrained"]
            store.are_tags = meta.get("are_tags", prefix == "tags")
            for attr, values in meta["attributes"].items():
                store._attributes[attr] = dict(zip(keys, values, strict=True))
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise file.damaged(f"its description of the {prefix} cannot be read") from error
        if f"{prefix}.counts" in file.tensors:
            store.counts = file.tensor(f"{prefix}.counts", np.int64, (len(keys),))
        return store
