"""A score on a set of test items, with its 95% interval."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

RESAMPLES = 400
NORMAL_95 = 1.96


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def hit_rate(hits: np.ndarray) -> Estimate:
    """Wilson's interval, which holds near 0 and 1 too."""
    rate, pull = float(np.mean(hits)), NORMAL_95**2 / len(hits)
    half = (pull * rate * (1 - rate) + pull**2 / 4) ** 0.5
    return Estimate(rate, *((rate + pull / 2 + side * half) / (1 + pull) for side in (-1, 1)))


def mean_of(values: np.ndarray) -> Estimate:
    """Of values from 0 to 1."""
    mean, half = float(values.mean()), NORMAL_95 * float(values.std()) / len(values) ** 0.5
    return Estimate(mean, max(mean - half, 0.0), min(mean + half, 1.0))


def bootstrapped(statistic: Callable[[np.ndarray], float], rows: np.ndarray) -> Estimate:
    rng = np.random.default_rng(0)
    values = np.array(
        [statistic(rows[rng.integers(0, len(rows), len(rows))]) for _ in range(RESAMPLES)]
    )
    values = values[~np.isnan(values)]
    low, high = np.quantile(values, [0.025, 0.975]) if len(values) else (np.nan, np.nan)
    return Estimate(statistic(rows), float(low), float(high))


def _ranks(values: np.ndarray) -> np.ndarray:
    """Equal values share their mean rank."""
    ordered = np.sort(values)
    return (np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")) / 2


def spearman(rows: np.ndarray) -> float:
    """Between two columns; NaN if one of them is constant."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return float(np.corrcoef(_ranks(rows[:, 0]), _ranks(rows[:, 1]))[0, 1])


def auc(rows: np.ndarray) -> float:
    """The chance that a score of the first column is above one of the second."""
    return float((_ranks(rows.T.ravel())[: len(rows)].mean() - len(rows) / 2) / len(rows))
