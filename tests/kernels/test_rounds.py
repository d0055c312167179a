"""Training rounds on each device, against the reference under the same draws."""

import dataclasses
import itertools

import numpy as np
import pytest

from tests import reference
from tests.kernels.jobs import CBOW, SKIPGRAM, open_backend, random_job, random_weights
from w2v.base.job import OPTIMIZERS, TILE, Rounds, Window

OBJECTIVES = {
    "skipgram": SKIPGRAM,
    "skipgram-hs": SKIPGRAM._replace(negative=0, hs=True),
    "skipgram-both-fixed-window": SKIPGRAM._replace(
        hs=True, window=Window.around(2, False), dim=100
    ),
    "skipgram-wide": SKIPGRAM._replace(window=Window.around(15), negative=9, dim=128),
    "cbow": CBOW._replace(dim=128),
    "cbow-hs": CBOW._replace(negative=0, hs=True),
    "cbow-both-sum": CBOW._replace(hs=True, mean=False, dim=300, window=Window.around(3)),
    "skipgram-before": SKIPGRAM._replace(window=Window(5, 5, 0, True)),
    "skipgram-uneven": SKIPGRAM._replace(window=Window(9, 1, 3, True), hs=True),
    "skipgram-baskets": SKIPGRAM._replace(window=Window(999_999, 16, 16, True)),
    "cbow-radius-40": CBOW._replace(window=Window.around(40)),
    "pv-dm-300": CBOW._replace(tags=1, dim=300),
    "cbow-after": CBOW._replace(window=Window(5, 0, 5, True)),
    "pv-dm": CBOW._replace(tags=2),
    "pv-dbow": SKIPGRAM._replace(tags=1, window=Window.around(0), dim=1),
    "pv-dbow-words": SKIPGRAM._replace(tags=2, hs=True, dim=200, window=Window.around(1)),
    "skipgram-512": SKIPGRAM._replace(dim=512, window=Window.around(1)),
    "skipgram-both-600": SKIPGRAM._replace(dim=600, window=Window.around(1), hs=True),
    "skipgram-1024": SKIPGRAM._replace(dim=1024, window=Window.around(2)),
    "cbow-hs-1000": CBOW._replace(dim=1000, negative=0, hs=True),
}
HUGE = {
    "window-500": CBOW._replace(window=Window.around(500), dim=7),
    "dim-1030": SKIPGRAM._replace(dim=1030, window=Window.around(2), hs=True),
    "many-tags": SKIPGRAM._replace(tags=40, negative=35, window=Window.around(1)),
}


def deal(job, kept, length, alpha=0.05):
    units = -(-kept // TILE) if job.tiled else kept
    return Rounds(length, -(-units // length), key=2**63 + 9, alpha=alpha, alpha_step=-alpha / 9)


def start(job, chunk, device, weights, workers=2):
    backend = open_backend(job, device, workers)
    backend.write_rows(0, 0, weights)
    backend.weights_changed()
    return backend, backend.subsample(chunk, 2**63 + 5)


def read_planes(backend, job):
    planes = np.empty((len(backend.planes), job.rows, job.objective.dim), np.float32)
    for index, plane in enumerate(planes):
        backend.read_rows(index, 0, plane)
    return planes


def assert_matches_reference(job, tokens, chunk, device, weights, first, stop, tolerance):
    backend, kept = start(job, chunk, device, weights)
    words, sentences = reference.subsample(job, tokens, chunk, 2**63 + 5)
    assert kept == len(words)
    assert 0.3 < kept / len(tokens) < 0.9
    rounds = deal(job, kept, length=4)
    before = read_planes(backend, job)
    expected = before.astype(np.float64)
    loss, predictions = reference.train(job, expected, words, sentences, rounds, first, stop)

    backend.train(rounds, first, stop)
    after = read_planes(backend, job)

    change = np.linalg.norm(expected - before, axis=2)
    error = np.linalg.norm(after - expected, axis=2)
    rounding = 1e-4 * job.objective.dim**0.5
    assert np.median(change[0][change[0] > 0]) > 30 * rounding, "the test must have teeth"
    assert (error <= tolerance * change + rounding).all()
    assert (after[change == 0] == before[change == 0]).all(), "locked and untouched rows"
    assert not backend.planes[:, :, job.objective.dim :].any(), "padding"
    assert np.array(backend.take_loss()) / 2**16 == pytest.approx([loss, predictions], rel=2e-3)
    assert backend.take_loss() == (0, 0)
    assert backend.largest_weight() == np.abs(after[0, ~job.locked]).max()


@pytest.mark.parametrize("tiled", [True, False], ids=["tiles", "windows"])
@pytest.mark.parametrize("name", OBJECTIVES)
def test_one_round(device, name, tiled):
    # The reference takes long over each window of the wide shape.
    sizes = {"shared_negatives": 70, "sentences": 20} if name == "skipgram-wide" else {}
    job, tokens, chunk = random_job(OBJECTIVES[name], tiled=tiled, **sizes)
    # Round 0 holds the chunk's first position, and the others in turn its last.
    for index in range(4):
        weights = random_weights(job)
        assert_matches_reference(job, tokens, chunk, device, weights, index, index + 1, 0.01)


@pytest.mark.parametrize("name", HUGE)
def test_one_round_of_windows_too_large_for_tiles(device, name):
    job, tokens, chunk = random_job(HUGE[name], tiled=False)
    assert_matches_reference(job, tokens, chunk, device, random_weights(job), 1, 2, 0.01)


@pytest.mark.parametrize("name", HUGE)
def test_one_round_of_tiles_too_large_for_the_gpu(name):
    job, tokens, chunk = random_job(HUGE[name], tiled=True)
    assert_matches_reference(job, tokens, chunk, "cpu", random_weights(job), 1, 2, 0.01)


@pytest.mark.parametrize("tiled", [True, False], ids=["tiles", "windows"])
@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_each_round_builds_on_the_last(device, optimizer, tiled):
    job, tokens, chunk = random_job(SKIPGRAM._replace(hs=True), tiled=tiled, optimizer=optimizer)
    weights = random_weights(job) / 4  # far from ±6, where a node's step jumps to nothing
    assert_matches_reference(job, tokens, chunk, device, weights, 0, 4, 0.01)


@pytest.mark.parametrize("name", ["skipgram", "cbow-hs", "pv-dm", "pv-dbow-words"])
def test_a_row_is_current_whether_one_tile_has_it_or_many(device, name):
    """The GPU reads the two kinds from different copies, and here rows keep changing sides. A
    back end that starts afresh for each round can have no stale copy."""
    job, _, chunk = random_job(OBJECTIVES[name], tiled=True, sentences=6000, kinds=20_000)
    weights = random_weights(job) / 3
    backend, kept = start(job, chunk, device, weights)
    rounds = deal(job, kept, length=4)
    assert rounds.width > 600, "more tiles than the GPU holds at once"
    backend.train(rounds, 0, 4)
    for index in range(4):
        fresh, _ = start(job, chunk, device, weights)
        fresh.train(rounds, index, index + 1)
        weights = read_planes(fresh, job)[0]
    assert read_planes(backend, job)[0].tobytes() == weights.tobytes()


@pytest.mark.parametrize("tiled", [True, False], ids=["tiles", "windows"])
@pytest.mark.parametrize(
    ("name", "rule"),
    [("skipgram", "sgd"), ("skipgram", "adagrad"), ("cbow-hs", "sgd"), ("pv-dm", "sgd")],
)
def test_bytes_depend_on_neither_workers_nor_pauses(device, name, rule, tiled):
    objective = OBJECTIVES[name]
    job, _, chunk = random_job(objective, tiled=tiled, optimizer=rule, sentences=3000, kinds=3000)
    results = []
    for workers, pauses in [(1, [0, 12]), (2, [0, 12]), (5, [0, 1, 8, 12])]:
        backend, kept = start(job, chunk, device, random_weights(job) / 3, workers)
        for first, stop in itertools.pairwise(pauses):
            backend.train(deal(job, kept, length=12)._replace(alpha_step=-1e-3), first, stop)
        results.append((read_planes(backend, job).tobytes(), backend.take_loss()))
    assert results[0] == results[1] == results[2]


@pytest.mark.parametrize("tiled", [True, False], ids=["tiles", "windows"])
def test_locked_rows_keep_every_bit(device, tiled):
    job, _, chunk = random_job(SKIPGRAM, tiled=tiled)
    weights = random_weights(job) / np.float32(3)
    weights[:, 0] = -0.0
    backend, kept = start(job, chunk, device, weights)
    backend.train(deal(job, kept, length=4), 0, 4)
    after = read_planes(backend, job)[0]
    assert after[job.locked].tobytes() == weights[job.locked].tobytes()
    assert np.abs(after - weights)[~job.locked].max() > 0.05


def test_a_chunk_with_nothing_kept(device):
    job, _, chunk = random_job(SKIPGRAM, tiled=True)
    job = dataclasses.replace(job, words=np.full_like(job.words, -1))
    assert start(job, chunk, device, random_weights(job))[1] == 0


def test_largest_weight_reports_nan(device):
    job, _, chunk = random_job(SKIPGRAM, tiled=True)
    weights = random_weights(job)
    weights[np.flatnonzero(~job.locked)[3], 5] = np.nan
    assert np.isnan(start(job, chunk, device, weights)[0].largest_weight())
