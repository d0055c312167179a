"""Pearson's and Spearman's correlations, with their two-sided p-values."""

import math
from typing import NamedTuple

import numpy as np

from w2v.vectors.search import lengths


class Correlation(NamedTuple):
    """Reads like SciPy's results."""

    statistic: float
    pvalue: float

    @property
    def correlation(self) -> float:
        return self.statistic


def pearson(first: np.ndarray, second: np.ndarray) -> Correlation:
    """NaN where either side is constant."""
    if not (np.ptp(first) > 0 and np.ptp(second) > 0):
        return Correlation(math.nan, math.nan)
    x, y = (side - side.mean(dtype=np.float64) for side in (first, second))
    r = float(np.clip(x @ y / (lengths(x) * lengths(y)), -1, 1))
    # Student's t test with n - 2 degrees of freedom, in terms of r.
    freedom = len(first) - 2
    return Correlation(r, _incomplete_beta(freedom / 2, 0.5, 1 - r * r) if freedom else 1.0)


def spearman(first: np.ndarray, second: np.ndarray) -> Correlation:
    return pearson(_ranks(first), _ranks(second))


def _ranks(values: np.ndarray) -> np.ndarray:
    """Equal values share the mean of their ranks. NaN has none."""
    _, groups, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return np.where(np.isnan(values), np.nan, (np.cumsum(sizes) - (sizes - 1) / 2)[groups])


def _incomplete_beta(a: float, b: float, x: float) -> float:
    """The regularised I_x(a, b) = x^a (1-x)^b / (a B(a, b)) × Σ_n x^n (a+b)_n / (a+1)_n."""
    if x <= 0:
        return 0.0
    if x > (a + 1) / (a + b + 2):  # the terms would grow at first; those of the mirror image fall
        return 1 - _incomplete_beta(b, a, 1 - x)
    total, term, n = 0.0, 1.0, 0
    while term > 1e-16 * total:
        total += term
        term *= x * (a + b + n) / (a + 1 + n)
        n += 1
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    return math.exp(a * math.log(x) + b * math.log1p(-x) - log_beta) * total / a
