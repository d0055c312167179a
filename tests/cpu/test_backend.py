"""What the CPU back end does beyond the suite that both devices share."""

import multiprocessing
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.kernels.jobs import CBOW, SKIPGRAM, random_job, random_weights
from tests.kernels.test_rounds import assert_matches_reference, deal, start
from tests.reference import path_outputs
from w2v.base.job import NODE_TABLE, Window
from w2v.cpu.paths import list_paths

SHAPES = {
    "cbow-window-500": CBOW._replace(window=Window.around(500), dim=7, tags=1),
    "skipgram-window-60": SKIPGRAM._replace(window=Window.around(60), hs=True, negative=0, dim=40),
    "many-tags": SKIPGRAM._replace(tags=40, window=Window.around(1), negative=1),
    "pv-dbow-both": SKIPGRAM._replace(tags=3, window=Window.around(0), hs=True),
    "pv-dm-tags-alone": CBOW._replace(tags=3, window=Window.around(0), hs=True, mean=False),
}


@pytest.mark.parametrize("name", SHAPES)
def test_tiles_take_any_window_and_any_number_of_tags(name):
    job, tokens, chunk = random_job(SHAPES[name], tiled=True, shared_negatives=5, sentences=30)
    assert_matches_reference(job, tokens, chunk, "cpu", random_weights(job), 0, 1, 1e-4)


def test_listed_paths_are_the_trees():
    job, _, _ = random_job(CBOW._replace(hs=True), tiled=True, sentences=600, kinds=3000)
    starts, paths, lots = list_paths(job).values()
    for word in range(len(job.sampling.depths)):
        path = paths[starts[word] : starts[word + 1]].tolist()
        assert path[::-1] == [2 * row + label for row, label, *_ in path_outputs(job, word)]
        sixteenths = {lots[code // 2 - job.first_row(NODE_TABLE)] // 16 for code in path[4:]}
        assert len(sixteenths) <= 1, "the lower part of a path goes to one shard"
    assert len(set(lots // 16)) > 8  # the commonest words take up the others


def trained_bytes(workers):
    job, _, chunk = random_job(CBOW._replace(hs=True), tiled=True, sentences=2000)
    backend, kept = start(job, chunk, "cpu", random_weights(job) / 3, workers)
    backend.train(deal(job, kept, length=20)._replace(alpha_step=-1e-3), 0, 20)
    return backend.planes.tobytes()


def test_several_threads_may_each_train_with_more_workers_than_cores():
    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(trained_bytes, [3, 16, 100])) == {trained_bytes(1)}


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_trains_as_its_parent_does():
    expected = trained_bytes(2)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(trained_bytes, [2]).get(timeout=120) == expected
