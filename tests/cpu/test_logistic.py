"""The vectorised sigmoid and loss, against the reference in float64."""

import numba
import numpy as np
import pytest

from tests import reference
from w2v.cpu.logistic import logistic_step
from w2v.cpu.simd import LANES, load, store, zeros
from w2v.cpu.structs import Floats, Struct


class Case(Struct):
    scores: Floats
    steps: Floats
    losses: Floats


@numba.njit
def evaluate(case, count, label, is_node):
    lanes = zeros(LANES)
    for at in range(0, count, LANES):
        scores = load(case.scores + at, LANES)
        step, loss = logistic_step(scores, lanes + label, lanes + (1 - label), lanes + is_node)
        store(case.steps + at, step)
        store(case.losses + at, loss)


@pytest.mark.parametrize("is_node", [0, 1])
@pytest.mark.parametrize("label", [0, 1])
def test_steps_are_as_exact_as_float32(label, is_node):
    sizes = [*np.linspace(0, 8, 153), 1e-9, 1e-4, np.nextafter(np.float32(6), 0), 6, 29, 100, 1e9]
    scores = np.array([*sizes, *np.negative(sizes)], np.float32)
    case = Case(scores=scores, steps=len(scores), losses=len(scores))

    evaluate(case, len(scores), label, is_node)

    expected = np.array([reference.logistic_step(x, label, is_node) for x in scores.tolist()])
    np.testing.assert_allclose(case.steps, expected[:, 0], rtol=1e-6)
    np.testing.assert_allclose(case.losses, expected[:, 1], rtol=1e-4, atol=1e-12)
