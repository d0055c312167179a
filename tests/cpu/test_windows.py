"""Explicit batches of windows, against the reference."""

import numpy as np
import pytest

from tests import reference
from tests.kernels.jobs import CBOW, SKIPGRAM
from w2v.base.job import Windows
from w2v.cpu.windows import step_windows


@pytest.mark.parametrize("objective", [SKIPGRAM, CBOW, CBOW._replace(mean=False, dim=100)])
@pytest.mark.parametrize(("size", "tolerance"), [(0.05, 1e-7), (1.5, 1e-4)])
def test_a_batch_matches_the_reference(objective, size, tolerance):
    rng = np.random.default_rng(0)
    weights = np.zeros((400, objective.stride), np.float32)
    weights[:, : objective.dim] = rng.uniform(-size, size, (400, objective.dim))
    locked = rng.random(400) < 0.2
    inputs, outputs = rng.integers(0, 200, (9, 70)), rng.integers(400, 800, (9, 11))
    inputs[rng.random(inputs.shape) < 0.1] = outputs[rng.random(outputs.shape) < 0.3] = -1
    inputs[2] = outputs[4] = -1
    rates = rng.uniform(0.01, 0.05, 9).astype(np.float32)
    windows = Windows(inputs.astype(np.int32), outputs.astype(np.int32), rates)
    before = weights.copy()

    step_windows(objective, 300, weights, locked, windows)

    expected = reference.step_windows(objective, 300, before, locked, windows)
    assert np.abs(expected - before).max() > 1000 * tolerance
    np.testing.assert_allclose(weights, expected, atol=tolerance, rtol=0)
    assert weights[locked].tobytes() == before[locked].tobytes()
