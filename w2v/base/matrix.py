"""A matrix of weights that users may edit in place, and what is derived from it."""

import functools
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np

Derived = TypeVar("Derived")

_CACHED_WEIGHTS = 1 << 21  # so many are still in the processor's cache for a second product


class Matrix:
    """Float32 rows, with a cache for norms and copies on the card.

    An edit to a NumPy array cannot be noticed. So once the array is in a user's hands, nothing
    derived from it is kept, but for norms that `cosines` checks at each use.
    """

    def __init__(self, values: np.ndarray, exposed: bool = False) -> None:
        self._values = values
        self._exposed = exposed
        self._derived: dict[Hashable, Any] = {}
        self._checked: dict[int, tuple[bytes, np.ndarray]] = {}  # by block: checksums, divisors
        self._view: np.ndarray | None = None
        self._room: np.ndarray | None = None  # of which the values are the first rows

    def __len__(self) -> int:
        return len(self._values)

    def __getstate__(self) -> dict[str, Any]:
        """A copy must not need this process's GPU."""
        return {**vars(self), "_derived": {}, "_checked": {}, "_room": None, "_view": None}

    def read(self) -> np.ndarray:
        """A read-only view."""
        if self._view is None:
            self._view = self._values.view()
            self._view.flags.writeable = False
        return self._view

    def is_zero(self) -> bool:
        """A few rows are tried first, since they nearly always settle it."""
        return not (self._values[:: 1 + len(self) // 16].any() or self._values.any())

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

    def cosines(self, direction: np.ndarray, rows: slice) -> np.ndarray:
        """Of each of `rows` with a unit vector."""
        values = self.read()[rows]
        if not self._exposed:
            return values @ direction / row_divisors(self)[rows]
        scores = np.empty(len(values), np.float32)
        height = max(1, _CACHED_WEIGHTS // values.shape[1])
        for top in range(0, len(values), height):
            block = values[top : top + height]
            np.divide(block @ direction, self._checked_divisors(top, block), scores[top:][:height])
        return scores

    def _checked_divisors(self, top: int, block: np.ndarray) -> np.ndarray:
        """BLAS has no threaded call for norms, but it has one for a checksum of each row: its
        product with a random vector. An edit of a share e of a row's length has one chance in
        10^7 e or less of leaving that as it was, which on average is less than rounding does."""
        checksums = (block @ _probe(block.shape[1])).tobytes()
        kept = self._checked.get(top)
        if kept is None or kept[0] != checksums:
            kept = self._checked[top] = checksums, divisors(lengths(block))
        return kept[1]


@functools.cache
def _probe(dim: int) -> np.ndarray:
    """No entry is small, so that every column counts."""
    rng = np.random.default_rng(dim)
    return (rng.uniform(0.5, 1, dim) * rng.choice([-1, 1], dim)).astype(np.float32)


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
