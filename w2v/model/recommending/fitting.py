"""Fits the weights of a softmax over each history's candidates, by Newton's method."""

import numpy as np

RIDGE = 1.0
MOST_STEPS = 30
SETTLED = 0.01  # nats over all the events: a step that gains less is the last
DECIMALS = 2  # more would show in what order a processor adds


def fit_weights(
    features: np.ndarray, is_candidate: np.ndarray, is_next: np.ndarray, usual: np.ndarray
) -> np.ndarray:
    """`features` is [histories, candidates, features]. A history counts if its next item is among
    its candidates. What those say nothing about keeps its `usual` weight."""
    counts = (is_next & is_candidate).any(axis=1)
    if not counts.any():
        return usual
    is_candidate = is_candidate & counts[:, None]
    sizes = is_candidate.sum(axis=1)[counts]
    starts = np.cumsum(sizes) - sizes
    # Measured from the next item's, whose score is then 0.
    columns = features[is_candidate] - features[is_next & is_candidate].repeat(sizes, axis=0)
    columns = np.ascontiguousarray(columns.T)

    def loss_and_chances(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = weights.astype(np.float32) @ columns
        highest = np.maximum.reduceat(scores, starts)
        odds = np.exp(np.maximum(scores - highest.repeat(sizes), -30))
        totals = np.add.reduceat(odds, starts)
        loss = np.sum(highest + np.log(totals), dtype=np.float64)
        return loss + RIDGE / 2 * np.sum((weights - usual) ** 2), odds / totals.repeat(sizes)

    weights = usual.astype(np.float64)
    loss, chances = loss_and_chances(weights)
    for _ in range(MOST_STEPS):
        weighted = columns * chances
        means = np.add.reduceat(weighted, starts, axis=1).astype(np.float64)
        gradient = means.sum(axis=1) + RIDGE * (weights - usual)
        curvature = weighted @ columns.T - means @ means.T + RIDGE * np.eye(len(usual))
        step = np.linalg.solve(curvature, gradient)
        while (tried := loss_and_chances(weights - step))[0] > loss + SETTLED:
            step /= 2
        weights, gain, (loss, chances) = weights - step, loss - tried[0], tried
        if gain < SETTLED:
            break
    return weights.round(DECIMALS).astype(np.float32) + 0  # which turns -0 into 0
