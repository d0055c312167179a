"""A matrix of weights that users may edit in place, and what is derived from it."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np

Derived = TypeVar("Derived")


class Matrix:
    """Float32 rows, with a cache for norms and copies on the card.

    An edit to a NumPy array cannot be noticed. So once the array is in a user's hands, nothing
    derived from it is kept.
    """

    def __init__(self, values: np.ndarray, exposed: bool = False) -> None:
        self._values = values
        self._exposed = exposed
        self._derived: dict[Hashable, Any] = {}
        self._view: np.ndarray | None = None
        self._room: np.ndarray | None = None  # of which the values are the first rows

    def __len__(self) -> int:
        return len(self._values)

    def __getstate__(self) -> dict[str, Any]:
        """A copy must not need this process's GPU."""
        return {**vars(self), "_derived": {}, "_room": None, "_view": None}

    def read(self) -> np.ndarray:
        """A read-only view."""
        if self._view is None:
            self._view = self._values.view()
            self._view.flags.writeable = False
        return self._view

    def is_zero(self) -> bool:
        """A few rows are tried first, since they nearly always settle it."""
        return not (self._values[:: 1 + len(self) // 16].any() or self.derived("any", np.any))

    def write(self) -> np.ndarray:
        """The array, for w2v's own code to change now and not to keep."""
        self._derived.clear()
        if not self._values.flags.writeable:  # as joblib hands a large array to its workers
            self._values, self._view = np.array(self._values), None
        return self._values

    def append(self, rows: np.ndarray) -> None:
        """Takes over `rows` if it has none yet. Room doubles, so that one at a time is cheap."""
        old, new = len(self), len(self) + len(rows)
        if not old:
            self._room = rows
        else:
            if self._room is None or new > len(self._room):
                self._room = np.empty((max(new, 2 * old), *rows.shape[1:]), rows.dtype)
                self._room[:old], self._exposed = self._values, False
            self._room[old:new] = rows
        self._values, self._view = self._room[:new], None
        self._derived.clear()

    @property
    def is_exposed(self) -> bool:
        return self._exposed

    def forget_derived(self) -> None:
        self._derived.clear()

    def expose(self) -> np.ndarray:
        """The array, for a user to keep and change at any time."""
        self._exposed = True
        return self.write()

    def derived(self, name: Hashable, build: Callable[[np.ndarray], Derived]) -> Derived:
        """`build(values)`, kept under `name` for as long as it is sure to be current."""
        if self._exposed:
            return build(self.read())
        if name not in self._derived:
            self._derived[name] = build(self.read())
        return self._derived[name]


def lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.vecdot(vectors, vectors))


def mean_length(vectors: np.ndarray) -> float:
    """Of the rows that are not zero; 1 if there is none."""
    found = lengths(vectors)
    return float(found[found > 0].mean()) if found.any() else 1.0


def divisors(norms: np.ndarray) -> np.ndarray:
    """The norms, with 1 for 0: a zero vector then has cosine 0 with everything."""
    return np.where(norms == 0, np.float32(1), norms)


def unit(vectors: np.ndarray) -> np.ndarray:
    """A vector, or each row of a matrix, scaled to length 1."""
    return vectors / divisors(lengths(vectors))[..., None]


def rotation(moving: np.ndarray, fixed: np.ndarray) -> np.ndarray:
    """The orthogonal R for which `moving @ R` is nearest to `fixed` (Procrustes)."""
    left, _, right = np.linalg.svd((moving.T @ fixed).astype(np.float64))
    return (left @ right).astype(np.float32)


def row_norms(table: Matrix) -> np.ndarray:
    return table.derived("norms", lengths)


def row_divisors(table: Matrix) -> np.ndarray:
    return table.derived("divisors", lambda _: divisors(row_norms(table)))
