"""Merges the replicas' rows, with NumPy or CuPy.

Each batch of rows is cut into a part for each rank. That rank keeps the values last agreed on,
receives every replica's version, merges them, and sends the result to all.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from w2v.training.distributed.links import HostLink
from w2v.training.distributed.merging import Curvature, merged_change
from w2v.training.distributed.timetable import Batch
from w2v.training.preparation import EPSILON


@dataclass
class DeviceBatch:
    """A batch on the device."""

    batch: Batch
    padded_rows: Any  # [ranks, part]; the last row is repeated to fill it
    rows: Any
    pairs: Any  # [part, 1], for this rank's part, as are the next two
    spread: Any
    agreed: list[Any]  # [part, stride] for each plane


class Merger:
    def __init__(self, planes: Any, batches: Iterable[Batch], link: HostLink) -> None:
        self._planes, self._link = planes, link
        self._batches = [self._pack(batch) for batch in batches]
        self.bytes_sent = 0  # by this rank
        self.remember()

    def _pack(self, batch: Batch) -> DeviceBatch:
        xp, ranks = self._link.xp, self._link.ranks

        def parts(values: np.ndarray) -> np.ndarray:
            return np.pad(values, (0, -len(values) % ranks.count), "edge").reshape(ranks.count, -1)

        def own_column(values: np.ndarray) -> Any:
            return xp.asarray(parts(values)[ranks.rank, :, None].astype(np.float32))

        padded = xp.asarray(parts(batch.rows))
        rows = padded.reshape(-1)[: len(batch.rows)]
        pairs, spread = own_column(batch.pairs), own_column(batch.spread)
        return DeviceBatch(batch, padded, rows, pairs, spread, agreed=[])

    def remember(self) -> None:
        """Take the present values, which must be the same on all ranks, as agreed."""
        for placed in self._batches:
            own_rows = placed.padded_rows[self._link.ranks.rank]
            placed.agreed = [plane.take(own_rows, axis=0) for plane in self._planes]

    def merge_weights(
        self, tick: int, alpha: float, alpha_step: float, curvatures: dict[bool, Curvature]
    ) -> None:
        """Merge the rows whose periods end with `tick`. `alpha` is the rate by then, and changes
        by `alpha_step` in a tick. `curvatures` are by whether rows are inputs."""
        for placed in self._batches:
            if tick % placed.batch.period == 0:
                mean_alpha = max(alpha - alpha_step * placed.batch.period / 2, 1e-12)
                changes, total_rate = self._changes_and_total_rate(placed, mean_alpha)
                curvature = curvatures[placed.batch.are_inputs]
                change = merged_change(self._link.xp, changes, total_rate, placed.spread, curvature)
                self._agree_on(placed, 0, change)

    def merge_state(self) -> None:
        """At the end of a cycle, an optimizer's running means are averaged."""
        for plane in range(1, len(self._planes)):
            for placed in self._batches:
                changes = self._changes(placed, plane)
                self._agree_on(placed, plane, changes.sum(axis=0) / float(len(changes)))

    def _changes_and_total_rate(self, placed: DeviceBatch, alpha: float) -> tuple[Any, Any]:
        return self._changes(placed, 0), placed.pairs * alpha

    def _changes(self, placed: DeviceBatch, plane: int) -> Any:
        """What each rank has done to this rank's part."""
        versions = self._link.deal(self._planes[plane].take(placed.padded_rows, axis=0))
        versions -= placed.agreed[plane]
        return versions

    def _agree_on(self, placed: DeviceBatch, plane: int, change: Any) -> None:
        placed.agreed[plane] += change
        merged = self._link.collect(placed.agreed[plane])
        self._planes[plane][placed.rows] = merged.reshape(-1, merged.shape[2])[: len(placed.rows)]
        self.bytes_sent += 2 * (len(merged) - 1) * change.nbytes


class AdagradMerger(Merger):
    """Each rank has divided its steps by the root of only its own squared gradients. While their
    sum grows from a to b, steps are divided by (√a + √b) / 2 on average. So the sums travel with
    the weights, and each rank's change is restated for the sum of all."""

    def __init__(self, planes: Any, batches: Iterable[Batch], link: HostLink, dim: int) -> None:
        super().__init__(planes, batches, link)
        self._dim = dim

    def merge_state(self) -> None:
        """It has been merged with the weights."""

    def _changes_and_total_rate(self, placed: DeviceBatch, alpha: float) -> tuple[Any, Any]:
        def root(squares: Any) -> Any:
            return self._link.xp.sqrt(squares + EPSILON["adagrad"])

        added = self._changes(placed, 1)
        before, after_each = root(placed.agreed[1]), root(placed.agreed[1] + added)
        self._agree_on(placed, 1, added.sum(axis=0))
        changes = self._changes(placed, 0)
        changes *= (before + after_each) / (before + root(placed.agreed[1]))
        typical = root(placed.agreed[1].sum(axis=-1)[:, None] / float(self._dim))
        return changes, placed.pairs * alpha / typical
