"""The tables behind the two random choices: which tokens to keep, and which words are noise.

Both hold thresholds for a uniform 32-bit draw, which passes when it is at most the threshold.
"""

import numpy as np

DRAWS = 2**32


def keep_thresholds(counts: np.ndarray, sample: float) -> np.ndarray:
    """A word of count c is kept with probability (√(c/t) + 1) × t/c.

    As in gensim, t is `sample` times the sum of the counts, and 0 keeps every word. From 1 up,
    `sample` is a count, and t is 2.618 times that. But t is at least 1: however small the corpus,
    a word that it has once or twice is not frequent.
    """
    counts = np.asarray(counts, np.float64)
    t = sample * counts.sum() if sample < 1 else np.floor(sample * (3 + 5**0.5) / 2)
    chance = np.ones(len(counts))
    if t > 0:
        ratio = max(t, 1) / np.maximum(counts, max(t, 1))
        chance = np.minimum(np.sqrt(ratio) + ratio, 1)
    return (np.ceil(chance * DRAWS) - 1).clip(0).astype(np.uint32)


def noise_table(counts: np.ndarray, exponent: float) -> np.ndarray:
    """An alias table, uint32[V, 2] of (threshold, alias), for drawing words by count^exponent.

    Pick a column uniformly: the word is that column's own if a draw passes, else its alias.

    This is Vose's method as a sweep, which needs no loop. Lay the light words' shortfalls end to
    end, and the heavy words' surpluses beside them. A shortfall is filled by the heavy word beside
    its start. That may overdraw the heavy word, whose own column the next one then fills.
    """
    masses = _masses(np.asarray(counts), exponent)
    light, heavy = np.flatnonzero(masses < DRAWS), np.flatnonzero(masses >= DRAWS)
    shortfalls = np.concatenate([[0], np.cumsum(DRAWS - masses[light])])
    surpluses = np.cumsum(masses[heavy] - DRAWS)
    overdrafts = shortfalls[np.searchsorted(shortfalls, surpluses)] - surpluses

    table = np.empty((len(masses), 2), np.uint32)
    table[light, 0] = masses[light] - 1
    table[light, 1] = heavy[np.searchsorted(surpluses, shortfalls[:-1], side="right")]
    table[heavy, 0] = DRAWS - overdrafts - 1
    table[heavy, 1] = np.append(heavy[1:], heavy[-1])
    return table


def _masses(counts: np.ndarray, exponent: float) -> np.ndarray:
    """Each word's share of the V × 2³² outcomes, as positive integers with exactly that sum."""
    seen = counts > 0
    weights = np.zeros(len(counts)) if seen.any() else np.ones(len(counts))
    if seen.any():
        likeliest = counts.max() if exponent >= 0 else counts[seen].min()
        weights[seen] = (counts[seen] / likeliest) ** exponent  # at most 1, so nothing overflows
    words = len(counts)
    masses = 1 + (weights * (words * (DRAWS - 2) / weights.sum())).astype(np.int64)
    each, extra = divmod(words * DRAWS - int(masses.sum()), words)
    masses += each
    masses[:extra] += 1
    return masses
