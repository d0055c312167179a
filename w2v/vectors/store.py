"""Each key's vector: looking it up, and adding to them."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from w2v.base.job import GRID
from w2v.base.keys import Key, has_one_spelling
from w2v.base.matrix import Matrix, row_norms, unit
from w2v.base.resources import available_cores, in_order
from w2v.corpus.reading import Reading, TextReading
from w2v.corpus.tokenizers import CUSTOM, check_tokenizer
from w2v.errors import SettingError, UnknownKeyError, UntrainedError
from w2v.vectors.key_index import KeyIndex, plain_key, rows_at
from w2v.vectors.subwords import Subwords

_MARKED_COLUMNS = 16
_MARKED_ROWS = 8192  # at a time, which stay in the cache
_MARK_FACTORS = np.cumprod(np.full(_MARKED_COLUMNS, 0x01000193), dtype=np.uint32)


def require_float32(name: str, dtype: DTypeLike) -> None:
    if np.dtype(dtype) != np.float32:
        raise SettingError(f"{name}={np.dtype(dtype)} is not supported: vectors are float32")


def _marks(vectors: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """A hash of each row's first values, as the GPU rounds them. It is never 0."""

    def mark(first: int) -> np.ndarray:
        values = vectors[rows[first : first + _MARKED_ROWS], :_MARKED_COLUMNS]
        with np.errstate(invalid="ignore"):
            steps = np.rint(values * np.float32(1 / GRID)).astype(np.int32).view(np.uint32)
        return 2 * (steps @ _MARK_FACTORS[: steps.shape[1]]) + 1

    firsts = range(0, len(rows) or 1, _MARKED_ROWS)
    return np.concatenate([*in_order(mark, firsts, min(available_cores(), len(firsts) // 4))])


def _attribute(attr: str, given: Any) -> Any:
    """`given` as a value that the model file can hold."""
    value = given.item() if isinstance(given, np.generic) else given
    if not isinstance(value, int | float if attr == "count" else int | float | str):
        raise SettingError(f"attribute {attr!r} cannot hold {given!r:.60}")
    return value


class VectorStore(KeyIndex):
    """A row of float32 for each key."""

    def __init__(self, vector_size: int, count: int = 0, dtype: DTypeLike = np.float32) -> None:
        """`count` reserves rows in gensim. Here adding rows one by one is cheap without it."""
        if not isinstance(vector_size, int | np.integer) or vector_size < 1:
            raise SettingError(f"vector_size must be at least 1, not {vector_size!r}")
        require_float32("dtype", dtype)
        super().__init__()
        self.refusal: str | None = None  # why none of these vectors may even be looked up
        self.are_tags = False  # then the rows' order is the documents', and an export keeps it
        self.table = Matrix(np.empty((0, vector_size), np.float32))
        self.subwords: Subwords | None = None  # by which unknown keys have vectors too
        self.reading: Reading = TextReading()  # how the data behind the keys was read
        self.source: str | None = None  # the model file that they were read from
        self.cut_tokens = 0  # the counts of the keys that an export left out
        self.attributes: dict[str, dict[Key, Any]] = {}

    @classmethod
    def from_table(cls, keys: list[Key], table: Matrix, counts: np.ndarray | None = None) -> Self:
        """Vectors over `table` itself, with no copy. The keys must be distinct."""
        store = cls(table.read().shape[1])
        store._keys, store._aligned_keys = list(keys), list(keys)
        store.table, store.counts = table, counts
        return store

    @property
    def vector_size(self) -> int:
        return self.table.read().shape[1]

    @property
    def counts(self) -> np.ndarray | None:
        """How often each key was seen in training, if known. Keys added by hand count 0."""
        return self.column("counts") if "counts" in self.columns else None

    @counts.setter
    def counts(self, counts: np.ndarray | None) -> None:
        if counts is None:
            self.columns.pop("counts", None)
        else:
            self.set_column("counts", counts)

    def frequencies(self, rows: np.ndarray) -> np.ndarray:
        """These keys' shares of all tokens. Without counts, by Zipf's law from their order."""
        if "counts" in self.columns and len(self.columns["counts"]) != len(self):
            self.column("counts")  # which catches up with the keys
        counts = self.columns.get("counts")
        if counts and (total := counts.derived("total", np.sum)):
            return counts.read()[rows] / (total + self.cut_tokens)
        return 1 / ((rows + 1) * (np.log(len(self) or 1) + np.euler_gamma))

    def attribute_lists(self) -> dict[str, list[Any]]:
        return {attr: [it.get(key, 0) for key in self] for attr, it in self.attributes.items()}

    @property
    def expandos(self) -> Mapping[str, np.ndarray]:
        """The counts and other attributes as gensim keeps them, for reading."""
        arrays = {"count": np.arange(len(self), 0, -1) if self.counts is None else self.counts}
        for attr, values in self.attribute_lists().items():
            has_text = any(isinstance(value, str) for value in values)
            arrays[attr] = np.array(values, object if has_text else None)
        return MappingProxyType(arrays)

    @property
    def vectors(self) -> np.ndarray:
        """The matrix itself. An edit takes effect, so from now on no call keeps its norms."""
        return self.table.expose()

    @vectors.setter
    def vectors(self, values: ArrayLike) -> None:
        matrix = np.require(values, np.float32, ["C", "W", "E"])
        if matrix.ndim != 2 or not matrix.shape[1]:
            raise SettingError(f"vectors must have a row for each key, not shape {matrix.shape}")
        self.table = Matrix(matrix, exposed=True)

    @property
    def vectors_lockf(self) -> np.ndarray:
        """The locks, as gensim spells them: 0 for a row that training leaves alone, else 1."""
        return self.column("lock_factors")

    @vectors_lockf.setter
    def vectors_lockf(self, values: ArrayLike) -> None:
        factors = np.require(values, np.float32, "W").reshape(-1)
        if len(factors) not in (1, len(self)):
            raise SettingError(f"vectors_lockf needs one value, or {len(self):,}: one for each key")
        if len(factors) == 1:
            factors = factors.repeat(len(self))
        self.set_column("lock_factors", factors)

    @property
    def locked(self) -> np.ndarray:
        """A read-only flag for each row."""
        flags = self.vectors_lockf == 0
        if not (flags | (self.vectors_lockf == 1)).all():
            raise SettingError("vectors_lockf may hold only 0 and 1: a row is locked or it is free")
        flags.flags.writeable = False
        return flags

    def mark_untrained(self, rows: np.ndarray) -> None:
        """These rows count as untrained until training, or an edit, changes their values."""
        self.column("start_marks")[rows] = _marks(self.table.read(), rows)
        self.table.forget_derived()

    @property
    def untrained_rows(self) -> np.ndarray:
        """The rows that hold no more than their start, in order."""

        def unchanged(vectors: np.ndarray) -> np.ndarray:
            marks = self.column("start_marks")
            rows = np.flatnonzero(marks)
            marks[rows] *= _marks(vectors, rows) == marks[rows]
            return rows[marks[rows] > 0]

        if "start_marks" not in self.columns:
            return np.empty(0, np.int64)
        table = self.whole_table()  # which realigns the marks, if it must, as a new column
        return table.derived(("untrained", self.columns["start_marks"]), unchanged)

    def is_untrained(self, row: int) -> bool:
        is_marked = "start_marks" in self.columns and len(self) and self.column("start_marks")[row]
        return bool(is_marked and self.are_untrained(np.array([row]))[0])

    def are_untrained(self, rows: np.ndarray) -> np.ndarray:
        """Whether each holds no more than its start. Row -1 may get either answer."""
        if "start_marks" not in self.columns or not len(self):
            return np.zeros(len(rows), bool)
        marks = self.column("start_marks")[rows]
        return marks == _marks(self.table.read(), rows) if marks.any() else marks > 0

    def trained_table(self) -> Matrix:
        """The table, for a query or an export."""
        if self.refusal and len(self.untrained_rows) == len(self):
            raise UntrainedError(self.refusal)
        return self.whole_table()

    def exported_matrix(self) -> np.ndarray:
        """For another tool, which would take a random start for a vector: those rows are zero."""
        matrix, untrained = self.trained_table().read(), self.untrained_rows
        if matrix[untrained].any():
            matrix = matrix.copy()
            matrix[untrained] = 0
        return matrix

    def whole_table(self) -> Matrix:
        if len(self.table) != len(self.aligned_keys(thorough=False)):
            raise SettingError(f"there are {len(self):,} keys but {len(self.table):,} vectors")
        return self.table

    def __repr__(self) -> str:
        return f"{type(self).__name__}<vector_size={self.vector_size}, {len(self)} keys>"

    @property
    def tokenize(self) -> Any:
        """How its text is split. A file cannot hold a function, so assign that again."""
        return getattr(self.reading, "tokenize", None) or "whitespace"

    @tokenize.setter
    def tokenize(self, tokenizer: Any) -> None:
        if not (callable(tokenizer) or tokenizer == CUSTOM):
            check_tokenizer(tokenizer)
        self.reading = self.reading.as_text(tokenizer)

    # Looking up

    def reads_words(self) -> bool:
        return self.reading.kind == "text" and not self.are_tags

    def __contains__(self, key: Any) -> bool:
        """With n-grams, as in gensim, every string has a vector."""
        if key in self._indexed:
            return True
        if not (self._indexed and has_one_spelling(key)) and self.get_index(key, -1) >= 0:
            return True
        return self.subwords is not None and self.subwords.covers(key)

    def row_of(self, key: Key) -> int:
        """The key's row, or -1 if its vector is composed of subwords alone."""
        row = self.get_index(key, -1)
        return row if row >= 0 or key in self else self.get_index(key)

    def key_for(self, key: Key) -> Key:
        """As the vocabulary spells it, if it is there."""
        return self._keys[row] if (row := self.row_of(key)) >= 0 else key

    def _compose(self, keys: list[Key]) -> np.ndarray:
        assert self.subwords
        return self.subwords.compose(keys)

    def vector_from_features(self, features: Any) -> np.ndarray:
        """For an item that training has not seen: the mean of those features that it has seen."""
        if not (self.subwords and self.subwords.feature_count):
            raise SettingError("this model has no features. Train one with features= or --features")
        return self.subwords.mean_of_features(features)

    def __getitem__(self, keys: Key | Iterable[Key]) -> np.ndarray:
        """One key's vector, or a matrix for several keys."""
        if type(keys) is str and keys in self._indexed and not self.refusal:
            table = self.table.read()  # users call this in loops, so the usual case is kept short
            if len(table) == len(self._keys) == len(self._aligned_keys):  # none was cut by hand
                return table[self._indexed[keys]]
        if isinstance(keys, Iterable) and not isinstance(keys, str):
            if self.subwords is None:
                return self.trained_table().read()[self.get_indices(keys)]
            listed = list(keys)
            rows = np.fromiter(map(self.row_of, listed), np.int64)
            vectors = rows_at(self.trained_table().read(), rows)
            if (rows < 0).any():
                vectors[rows < 0] = self._compose(list(itertools.compress(listed, rows < 0)))
            return vectors
        return self.get_vector(keys)

    def get_vector(self, key: Key, norm: bool = False) -> np.ndarray:
        """The key's vector, read-only; with `norm`, scaled to length 1."""
        table, row = self.trained_table().read(), self.row_of(key)
        vector = table[row] if row >= 0 else self._compose([key])[0]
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
        if attr not in self.attributes:
            raise UnknownKeyError(f"no attribute {attr!r} has been set")
        return self.attributes[attr].get(self._keys[row], 0)

    # Changing

    def set_vecattr(self, key: Key, attr: str, val: Any) -> None:
        """Keep a number or a string with the key. It is saved in the model file."""
        row, value = self.get_index(key), _attribute(attr, val)
        if attr == "count":
            self.column("counts")[row] = value
        else:
            self.attributes.setdefault(attr, {})[self._keys[row]] = value

    def extend(self, keys: list[Key], vectors: np.ndarray, counts: np.ndarray | None) -> None:
        """Append new, untrained keys, taking over `vectors`. `counts` covers all keys."""
        self._append(keys, np.require(vectors, np.float32, ["C", "W"]))
        self.mark_untrained(np.arange(len(self) - len(keys), len(self)))
        self.counts = counts

    def _append(self, keys: list[Key], vectors: np.ndarray) -> None:
        if keys:
            self.whole_table().append(vectors)
            self._append_keys(keys)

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

        places = dict(zip(listed, itertools.count()))
        if not replace and len(places) < len(listed):  # the first of a repeated key's counts
            places.update(reversed(list(zip(listed, itertools.count()))))
        known = list(filter(self.has_index_for, places)) if len(self) else []
        new = places.copy() if replace else places
        known_places = list(map(new.pop, known))
        if replace and known:
            self.table.write()[self.get_indices(known)] = vectors[known_places]
        self._append(list(new), vectors[list(new.values())])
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
        untrained = self.untrained_rows
        self.table.write()[:] = self.get_normed_vectors()
        self.mark_untrained(untrained)

    def vectors_for_all(
        self, keys: Iterable[Key], allow_inference: bool = True, copy_vecattrs: bool = False
    ) -> Self:
        """New vectors for those of `keys` that are known, in the order given."""
        is_known = self.__contains__ if allow_inference else self.has_index_for
        known = list(map(plain_key, filter(is_known, dict.fromkeys(keys))))
        subset, rows = (
            self.from_table(known, Matrix(self[known])),
            self.find_rows(known, asked=True),
        )
        subset.reading = self.reading
        subset.mark_untrained(np.flatnonzero(np.isin(rows, self.untrained_rows)))
        if copy_vecattrs:
            subset.counts = rows_at(self.expandos["count"], rows)
            indexed = list(filter(self.has_index_for, known))
            for attr in self.attributes:
                subset.attributes[attr] = {key: self.get_vecattr(key, attr) for key in indexed}
        return subset
