"""The exchange between words and their shared rows, on each device, against the reference."""

import numpy as np
import pytest

from tests import reference
from tests.kernels.jobs import CBOW, SKIPGRAM, random_job, random_weights
from tests.kernels.test_rounds import deal, read_planes, start
from w2v.base.job import Composition, Window

CASES = {
    "skipgram": (SKIPGRAM, True),
    "cbow": (CBOW._replace(dim=128), True),
    "one-sided": (SKIPGRAM._replace(window=Window(4, 4, 0, False), dim=100), True),
    "single-windows": (SKIPGRAM._replace(window=Window(9, 1, 3, True), dim=300), False),
}


def random_composition(job):
    """Some words have no shared row, some have over a warp's worth, and some have one twice."""
    rng, words = np.random.default_rng(2), job.tables[0].stop_row
    sizes = rng.choice([0, 1, 4, 12, 70], words)
    members = (rng.zipf(1.15, sizes.sum()) % 900).astype(np.int32)
    own, shared = (
        np.rint(rng.normal(size=(rows, job.objective.dim)) * 64).astype(np.float32) / 64
        for rows in (words, 900)
    )
    return Composition(np.append(0, np.cumsum(sizes)), members, own, shared, (0.4, 0.05))


def means(rows):
    groups = np.split(rows.shared[rows.members], rows.offsets[1:-1])
    return np.array(
        [
            (own + group.sum(axis=0)) / (1 + len(group))
            for own, group in zip(rows.own, groups, strict=True)
        ]
    )


@pytest.mark.parametrize(("objective", "tiled"), CASES.values(), ids=CASES)
def test_a_period_matches_the_reference(device, objective, tiled):
    job, tokens, chunk = random_job(objective, tiled=tiled)
    rows, weights = random_composition(job), random_weights(job)
    words, free = len(rows.own), ~job.locked[: len(rows.own)]
    weights[:words] = means(rows)
    backend, kept = start(job, chunk, device, weights)
    rounds, moves = deal(job, kept, length=5), random_weights(job, seed=3)[:words] / 8
    text = reference.subsample(job, tokens, chunk, 2**63 + 5)
    used, seen, own, shared = reference.exchange(job, rows, *text, rounds, 2, 4, moves)
    assert 0.3 < len(used) / free.sum() < 1 or not tiled

    exchange = backend.open_exchange(rows)
    exchange.compose(rounds, 2, 4)
    composed = read_planes(backend, job)[0]
    assert composed[used] == pytest.approx(seen, abs=2e-5)
    composed[used] += moves[used]
    backend.write_rows(0, 0, composed)
    exchange.spread()
    exchange.finish()

    assert rows.shared == pytest.approx(shared, abs=3e-3)
    assert rows.own == pytest.approx(own, abs=5e-3)
    finished = read_planes(backend, job)[0, :words]
    assert finished[free] == pytest.approx(means(rows)[free], abs=2e-5)
    assert (finished[~free] == weights[:words][~free]).all()


def test_own_rows_are_fitted_to_edited_vectors(device):
    job, _, chunk = random_job(SKIPGRAM, tiled=True)
    rows, weights = random_composition(job), random_weights(job)
    words, untouched = len(rows.own), rows.own[::2].copy()
    weights[:words:2] = means(rows)[::2]
    backend, _ = start(job, chunk, device, weights)
    backend.open_exchange(rows).finish()
    assert read_planes(backend, job)[0] == pytest.approx(weights, abs=4e-5)
    assert (rows.own[::2] == untouched).all()
