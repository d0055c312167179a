"""Rows that keys share: those of n-grams, and of items' features. Both are called subwords here.

A known key's vector is the mean of its own row and its subwords' rows. An unknown key has only the
latter. A subword gets a row when training first needs it, and counts as zero until then.
"""

import functools
import itertools
import json
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from w2v.base.features import feature_names
from w2v.base.keys import Key, cell_key, composed
from w2v.base.matrix import Matrix
from w2v.base.ngrams import NGrams
from w2v.errors import SettingError, UnknownKeyError
from w2v.formats.model_file import ModelFile

BATCH_KEYS = 2**17


class Subwords:
    """An n-gram's id is its bucket. Features are numbered on from the last bucket."""

    def __init__(self, dim: int, ngrams: NGrams) -> None:
        self.ngrams = ngrams
        self.ids = np.empty(0, np.int64)  # in order, one for each row
        self.table = Matrix(np.empty((0, dim), np.float32))
        self._saved_features = b"{}"

    @classmethod
    def from_buckets(cls, ngrams: NGrams, buckets: np.ndarray) -> Self:
        """Another tool leaves noise in the buckets that no word uses. That is kept, as it is part
        of that tool's vectors for unknown words."""
        subwords = cls(buckets.shape[1], ngrams)
        subwords.ids = ids = np.flatnonzero(buckets.any(axis=1))
        subwords.table = Matrix(buckets if len(ids) == len(buckets) else buckets[ids])
        return subwords

    @functools.cached_property
    def _features(self) -> dict[str, dict[str, Any]]:
        """Each feature's id, and each item's ids. A query for a known key never parses them."""
        return {"ids": {}, "items": {}} | json.loads(self._saved_features)

    @property
    def feature_count(self) -> int:
        return len(self._features["ids"])

    def add_features(self, features: Mapping[Key, Any]) -> None:
        """Replaces those of each item that is named."""
        if not hasattr(features, "items") or hasattr(features, "columns"):
            raise SettingError(
                f"features must be a dict such as {{item: [brand, category]}}, not {features!r:.60}"
            )
        named = {_text(key): feature_names(given) for key, given in features.items()}
        ids, items = self._features["ids"], self._features["items"]
        for key, names in named.items():
            items[key] = [ids.setdefault(name, self.ngrams.bucket + len(ids)) for name in names]

    def has_features(self, key: Any) -> bool:
        return bool(self._features["items"].get(_text(key)))

    def featured_keys(self) -> list[Key]:
        """As text."""
        return [key for key, ids in self._features["items"].items() if ids]

    def covers(self, key: Any) -> bool:
        """Whether a vector can be composed for this key."""
        if isinstance(key, str) and self.ngrams:
            return True
        return isinstance(cell_key(key), str | int) and self.has_features(key)

    def ids_of(self, keys: Sequence[Key]) -> tuple[np.ndarray, np.ndarray]:
        """For each subword of each key in turn: the key's place, and the subword's id."""
        owners, ids = self.ngrams.of(keys)
        if items := self._features["items"]:
            lists = [items.get(_text(key), ()) for key in keys]
            owners = np.append(owners, np.repeat(np.arange(len(keys)), list(map(len, lists))))
            ids = np.append(ids, np.fromiter(itertools.chain.from_iterable(lists), np.int64))
        order = np.argsort(owners, kind="stable")
        return owners[order], ids[order]

    def rows_of(self, ids: np.ndarray) -> np.ndarray:
        """-1 for a subword that has none."""
        if not len(self.ids):
            return np.full(len(ids), -1)
        if 32 * len(ids) > self.ids[-1]:  # so many searches take longer than making an index
            index = np.full(self.ids[-1] + 2, -1, np.int32)
            index[self.ids] = np.arange(len(self.ids))
            return index.take(ids, mode="clip")
        rows = np.searchsorted(self.ids, ids).clip(max=len(self.ids) - 1)
        return np.where(self.ids[rows] == ids, rows, -1)

    def add_rows(self, ids: np.ndarray) -> np.ndarray:
        """Gives zeros to those of these sorted ids that have no row. Returns the rows of all."""
        if len(new := ids[self.rows_of(ids) < 0]):
            all_ids = np.sort(np.append(self.ids, new))
            table = np.zeros((len(all_ids), self.table.read().shape[1]), np.float32)
            table[np.searchsorted(all_ids, self.ids)] = self.table.read()
            self.ids, self.table = all_ids, Matrix(table)
        return self.rows_of(ids)

    def sums(
        self, keys: Sequence[Key], with_features: bool = True
    ) -> tuple[np.ndarray, np.ndarray]:
        """The sum of each key's subwords' rows, and how many they are, as a column."""
        from scipy.sparse import csr_array

        table = self.table.read()
        sums = np.empty((len(keys), table.shape[1]), np.float32)
        counts = np.empty((len(keys), 1), np.float32)
        for first in range(0, len(keys), BATCH_KEYS):
            batch = keys[first : (stop := first + BATCH_KEYS)]
            owners, ids = self.ids_of(batch) if with_features else self.ngrams.of(batch)
            found = (rows := self.rows_of(ids)) >= 0
            ones = np.ones(np.count_nonzero(found), np.float32), (owners[found], rows[found])
            sums[first:stop] = csr_array(ones, (len(batch), len(table))) @ table
            counted = found | (ids < self.ngrams.bucket)  # in fastText, every bucket has a row
            counts[first:stop, 0] = np.bincount(owners[counted], minlength=len(batch))
        return sums, counts

    def compose(self, keys: Sequence[Key]) -> np.ndarray:
        """Vectors for unknown keys."""
        sums, counts = self.sums(keys)
        return sums / np.maximum(counts, 1)

    def mean_of_features(self, features: Any) -> np.ndarray:
        names, known = feature_names(features), self._features["ids"]
        rows = self.rows_of(np.array([known[name] for name in names if name in known], np.int64))
        if not (rows >= 0).any():
            raise UnknownKeyError(
                f"none of the features {names!r:.80} has been trained. The model's are such as "
                f"{list(itertools.islice(known, 3))}"
            )
        return self.table.read()[rows[rows >= 0]].mean(axis=0)

    def to_tensors(self, prefix: str) -> dict[str, np.ndarray]:
        features = json.dumps(self._features, separators=(",", ":")).encode()
        return {
            f"{prefix}.ngrams": np.array(self.ngrams, np.int64),
            f"{prefix}.features": np.frombuffer(features, np.uint8),
            f"{prefix}.ids": self.ids,
            f"{prefix}.vectors": self.table.read(),
        }

    @classmethod
    def from_model_file(cls, file: ModelFile, prefix: str, dim: int) -> Self:
        subwords = cls(dim, NGrams(*file.tensor(f"{prefix}.ngrams", np.int64, (3,)).tolist()))
        subwords.ids = ids = file.tensor(f"{prefix}.ids", np.int64, (None,))
        subwords.table = Matrix(file.vectors(f"{prefix}.vectors", (len(ids), dim)))
        subwords._saved_features = file.tensor(f"{prefix}.features", np.uint8, (None,)).tobytes()
        return subwords


def _text(cell: Any) -> str:
    key = cell_key(cell)
    return str(composed(cell if key is None else key))
