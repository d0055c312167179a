"""Sets tables side by side and keeps their first principal components.

The tables are folded in a few at a time, and after each fold the result is cut back to twice its
final width. That scores as well as cutting once at the end, and no table need be kept.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from w2v.base.matrix import mean_length

BLOCK_ROWS = 2**13
SAY = 0.75  # a word's say in the components is its count to this power
CONSTANT = 0.3  # of the mean length


class Part(NamedTuple):
    table: np.ndarray  # a row for each word
    weight: float  # its mean length, once it is centred
    doubt: float = 0  # a word that was seen this often counts half
    shared: np.ndarray | None = None  # the rows of its subwords, which are taken over


class Components:
    """For words with these counts. A fold is an affine map, so the rows that words share (those of
    n-grams and features) can follow by the same map. They are many, so they wait until the end."""

    def __init__(self, counts: np.ndarray, dim: int) -> None:
        self._counts, self._dim = counts.astype(np.float32)[:, None], dim
        self._says = self._counts ** (SAY / 2)
        self._words = np.zeros((len(counts), 2 * dim), np.float32)  # times their says
        self._is_trained = np.zeros(len(counts), bool)
        self._shared: list[np.ndarray] = []
        self._maps = np.empty((0, dim, 2 * dim), np.float32)
        self._shift = np.zeros(2 * dim, np.float32)

    def fold(self, parts: Sequence[Part], untrained: np.ndarray) -> None:
        """Each part is centred on the mean token. The `untrained` rows count as zero."""
        counts = self._counts.copy()
        counts[untrained] = 0
        self._is_trained |= (is_trained := counts[:, 0] > 0)
        means = [counts[:, 0] @ part.table / counts.sum() for part in parts]
        scales = [
            part.weight / _mean_distance(part.table, mean, is_trained)
            for part, mean in zip(parts, means, strict=True)
        ]
        factors = [
            scale * self._says * counts / (self._counts + part.doubt)
            for part, scale in zip(parts, scales, strict=True)
        ]

        def joined(rows: slice) -> np.ndarray:
            each = zip(parts, means, factors, strict=True)
            added = ((part.table[rows] - mean) * factor[rows] for part, mean, factor in each)
            return np.hstack([self._words[rows], *added])

        blocks = list(_blocks(len(counts)))
        products = sum((block.T @ block for block in map(joined, blocks)), np.float64(0))
        axes = np.linalg.eigh(products)[1][:, ::-1][:, : 2 * self._dim].astype(np.float32)
        for rows in blocks:
            np.matmul(joined(rows), axes, out=self._words[rows])

        onward, maps = axes[: 2 * self._dim], np.vsplit(axes[2 * self._dim :], len(parts))
        self._maps, self._shift = self._maps @ onward, self._shift @ onward
        for part, mean, scale, its_map in zip(parts, means, scales, maps, strict=True):
            if part.shared is not None:
                self._shared.append(part.shared)
                self._maps = np.append(self._maps, [scale * its_map], axis=0)
                self._shift -= mean @ self._maps[-1]

    def finish(self, length: float) -> np.ndarray:
        """The words, at about that mean length.

        The last component gives way to a constant. Output vectors need that for their bias, as
        nearly all pairs are negatives.
        """
        words = self._words[:, : self._dim] / self._says
        self._maps, self._shift = self._maps[..., : self._dim], self._shift[: self._dim]
        words[:, -1] = self._maps[..., -1] = 0
        scale = length / mean_length(words)
        for array in (words, self._maps, self._shift):
            array *= scale
        words[self._is_trained, -1] = self._shift[-1] = CONSTANT * length
        return words

    def finish_shared(self) -> None:
        """After `finish`: writes the blend's shared rows over the last that were given."""
        for rows in _blocks(len(self._shared[-1]) if self._shared else 0):
            pairs = zip(self._shared, self._maps, strict=True)
            self._shared[-1][rows] = sum((table[rows] @ its for table, its in pairs), self._shift)


def _blocks(rows: int) -> Iterator[slice]:
    return (slice(first, first + BLOCK_ROWS) for first in range(0, rows, BLOCK_ROWS))


def _mean_distance(table: np.ndarray, point: np.ndarray, among: np.ndarray) -> float:
    squares = np.vecdot(table, table) - 2 * (table @ point) + point @ point
    return float(np.sqrt(squares[among].clip(0)).mean()) or 1.0
