"""The merge rule: what one process would have done to a row, given what each rank did to it.

Along a direction in which the loss has curvature c, n steps at rate alpha take a row 1 - exp(-x)
of the way to its best value, with x = alpha × c × n. If m ranks take n / m steps each, the sum of
their changes goes m × (1 - exp(-x / m)) of the way. So that sum is scaled by

    (1 - exp(-x)) / (m × (1 - exp(-x / m))),

which leaves it whole for a rare row, and makes it the mean for a frequent one.

A step's curvature is sigmoid' × v vᵀ, where v is the row's partner in the dot product. Partners
have much in common, so a few directions are up to a hundred times as stiff as the rest. One scale
for the whole row would overshoot along those, or else hold back all the others.
"""

from typing import Any, NamedTuple

import numpy as np

from w2v.base.job import WEIGHT_LIMIT

# Measured: see docs/distributed.md.
SLOPE = 0.14  # sigmoid', on average
DIRECTIONS = 16
SAMPLE_ROWS = 512
OVERSHOOT = 1.8  # above 2, a swing grows
FREE_LENGTH = 1.0


class Curvature(NamedTuple):
    directions: Any  # float32[stride, DIRECTIONS], orthonormal
    stiffness: Any  # float32[DIRECTIONS + 1]: along each, and last along all others


def sample_by(weights: np.ndarray) -> np.ndarray:
    """Indices at evenly spaced quantiles."""
    totals = np.cumsum(weights)
    return np.searchsorted(totals, (np.arange(SAMPLE_ROWS) + 0.5) / SAMPLE_ROWS * totals[-1])


def measure_curvature(partners: np.ndarray, pooled: int = 1, mean: bool = True) -> Curvature:
    """For one pair, from a sample of rows. In CBOW, `pooled` pairs make one step, whose partner is
    the mean or the sum of so many rows."""
    # A run that has exploded must get as far as the check that says so.
    partners = np.where(np.abs(partners) < WEIGHT_LIMIT, partners, 0)
    centre = partners.mean(axis=0)
    partners = centre + (partners - centre) / pooled**0.5

    basis = partners[:: SAMPLE_ROWS // DIRECTIONS].T
    for _ in range(2):  # subspace iteration
        basis, _ = np.linalg.qr(partners.T @ (partners @ basis))
    projected = partners @ basis
    values, turn = np.linalg.eigh(projected.T @ projected / len(partners))
    values *= SLOPE / pooled if mean else SLOPE * pooled
    stiffness = np.maximum(np.append(values, values[0] / 2), 1e-12)
    return Curvature(basis @ turn, stiffness.astype(np.float32))


def merged_change(xp: Any, changes: Any, total_rate: Any, spread: Any, curvature: Curvature) -> Any:
    """`changes` is [ranks, rows, stride]. `total_rate` (alpha × n) and `spread` (m) are
    columns. `xp` is NumPy or CuPy."""
    summed = changes.sum(axis=0)
    exponent = -total_rate * curvature.stiffness
    scales = xp.expm1(exponent) / (xp.expm1(exponent / spread) * spread)
    along, elsewhere = scales[:, :-1], scales[:, -1:]
    corrections = (summed @ curvature.directions) * (along - elsewhere)
    merged = summed * elsewhere
    merged += corrections @ curvature.directions.T
    merged *= _restraint(xp, merged, summed, changes)
    return merged


def _restraint(xp: Any, merged: Any, summed: Any, changes: Any) -> Any:
    """Counts cannot tell that a rare word always stands in the same formula. Each rank then takes
    it all the way, and their sum would swing ever wider. So a long change may go only a little
    further than the ranks did, to the extent that they went the same way."""

    def dot(a: Any, b: Any) -> Any:
        products = np.vecdot(a, b) if xp is np else (a * b).sum(axis=-1)  # CuPy has no vecdot
        return products[..., None] + 1e-12

    allowed = OVERSHOOT * dot(changes, changes).sum(axis=0) / dot(merged, summed)
    harmless = FREE_LENGTH / xp.sqrt(dot(merged, merged))
    return xp.minimum(xp.maximum(allowed, harmless), 1.0)
