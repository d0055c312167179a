"""Three real ranks train one model. The functions that are not tests run on each rank."""

import contextlib
import signal

import networkx as nx
import numpy as np
import pytest

import w2v
from tests.distributed.test_ranks_reading import assert_all_raise
from tests.models import planted, test_recommending
from tests.models.planted import LEARNED, MODES, SHAPE, each, saved
from tests.training.breaks import Crash, at_step, crash, signal_self, train_through_crashes
from w2v import CallbackAny2Vec, Corpus, Doc2Vec, Word2Vec
from w2v.base.job import OPTIMIZERS
from w2v.devices.ranks import join
from w2v.errors import SettingError, TrainingError
from w2v.training.distributed import timetable

THIRDS = [0, 100, 200, 300]


def untrained(device="cpu", cuts=THIRDS, order=None, **settings):
    timetable.TICKS_IN_RUN, timetable.FEWEST_TICKS = 32, 4  # a tick takes longer than this work
    kind = Doc2Vec if "dm" in settings else Word2Vec
    model = kind(device=device, distributed=True, **SHAPE | {"workers": 1} | settings)
    corpus = sorted(planted.corpus_for(settings), key=order or (lambda _: 0))
    model.build_vocab(corpus[cuts[model.rank] : cuts[model.rank + 1]])
    return model


def trained(*arguments, **settings):
    model = untrained(*arguments, **settings)
    model.train()
    return model


def the_one(models):
    assert len(set(map(saved, models))) == 1
    return models[0]


def assert_as_good_as_alone(model, device, **settings):
    alone = planted.trained(device, workers=1, **settings)
    assert model.loss_history[-1] == pytest.approx(alone.loss_history[-1], rel=0.15)
    assert (model.report.words, model.report.kept) == (alone.report.words, alone.report.kept)
    if "dm" in settings:
        assert planted.document_purity(model.dv.vectors) > LEARNED
    else:
        assert planted.word_purity(model) == 1


@each(MODES, "cbow-ns", "skipgram-ns", "cbow-hs", "skipgram-hs", "dm", "dbow")
def test_each_mode_learns_as_one_process_does(team, device, mode):
    assert_as_good_as_alone(the_one(team(trained, device, **mode)), device, **mode)


@pytest.mark.parametrize("optimizer", list(OPTIMIZERS)[1:])
def test_each_optimizer_learns_as_in_one_process(team, device, optimizer):
    model = the_one(team(trained, device, optimizer=optimizer))
    assert_as_good_as_alone(model, device, optimizer=optimizer)


@pytest.mark.parametrize("cuts", [[0, 290, 299, 300], [0, 0, 150, 300], [0, 0, 300, 300]])
def test_unequal_and_empty_shares_stay_in_step(team, device, cuts):
    assert_as_good_as_alone(the_one(team(trained, device, cuts, dm=0)), device, dm=0)


def test_each_rank_may_have_topics_of_its_own(team, device):
    assert_as_good_as_alone(the_one(team(trained, device, order=min, sg=1)), device, sg=1)


def test_the_seed_decides_the_bytes_and_the_workers_do_not(team, device):
    first, again, other = (
        saved(the_one(team(trained, device, epochs=1, **settings)))
        for settings in ({}, {"workers": 2}, {"seed": 2})
    )
    assert first == again != other


def with_locks(device):
    model = untrained(device, epochs=1)
    model.wv.vectors[:] = np.random.default_rng(0).normal(0, 0.1, model.wv.vectors.shape)
    model.lock(model.wv.index_to_key[::2])
    before = model.wv.vectors.copy()
    model.train()
    return (model.wv.vectors == before).all(axis=1).tolist()


def test_locked_rows_keep_every_bit(team, device):
    assert team(with_locks, device) == [[True, False] * 30] * 3


class Shrinker(CallbackAny2Vec):
    def __init__(self, ranks):
        self.ranks = ranks

    def on_epoch_end(self, model):
        if model.rank in self.ranks:
            model.wv.vectors *= 0.9


def crashed_and_not(device, path, callbacks, **settings):
    def make_model():
        return untrained(device, [0, 200, 280, 300], epochs=2, **settings)

    model, crashes = train_through_crashes(make_model, path, 5, callbacks=callbacks)
    alone = make_model()
    alone.train(callbacks=callbacks)
    return crashes, saved(model), saved(alone)


@pytest.mark.parametrize(
    ("callbacks", "settings"),
    [
        ([], {"dm": 1, "hs": 1, "optimizer": "adadelta"}),
        ([Shrinker([0, 1, 2])], {"optimizer": "adagrad"}),
    ],
)
def test_a_checkpoint_resumes_all_ranks(team, device, tmp_path, callbacks, settings):
    results = team(crashed_and_not, device, tmp_path / "progress", callbacks, **settings)
    crashes, resumed, alone = results[0]
    assert crashes >= 3
    assert resumed == alone
    assert results == [results[0]] * 3


def disturbed(path, action):
    """Something befalls rank 1 alone."""
    model = untrained(epochs=2)
    mishap = {"Ctrl-C": signal_self(signal.SIGINT), "crash": crash}.get(action)
    with at_step(9, mishap) if mishap and model.rank == 1 else contextlib.nullcontext():
        model.train(checkpoint=path)
    return saved(model)


def test_a_signal_to_one_rank_saves_and_stops_all(team, tmp_path):
    path = tmp_path / "progress"
    assert_all_raise(team.attempt(disturbed, path, "Ctrl-C"), KeyboardInterrupt, "")
    assert len(Word2Vec.load(path).loss_history) == 0
    assert team(disturbed, path, None) == team(disturbed, None, None)
    with pytest.raises(TrainingError, match="it had ranks 3, not 1"):
        planted.untrained("cpu", epochs=2).train(checkpoint=path)


def test_one_ranks_exception_is_raised_on_all(team):
    first, second, third = team.attempt(disturbed, None, "crash")
    assert isinstance(second, Crash)
    assert_all_raise([first, third], TrainingError, "rank 1: Crash")


def test_an_explosion_is_the_usual_error(team):
    assert_all_raise(
        team.attempt(trained, optimizer="rmsprop", alpha=10), TrainingError, "Lower alpha"
    )


def seeded_by_rank():
    trained(seed=join().rank)


def edited_on_one_rank():
    untrained(epochs=2).train(callbacks=[Shrinker([0])])


def test_ranks_that_differ_are_refused(team):
    assert_all_raise(team.attempt(seeded_by_rank), SettingError, "ranks 0 and 1 differ in seed")
    assert_all_raise(team.attempt(edited_on_one_rank), SettingError, "their starting weights")


def trained_on_walks(device):
    timetable.TICKS_IN_RUN, timetable.FEWEST_TICKS = 32, 4
    corpus = Corpus.from_graph(nx.connected_caveman_graph(6, 8))
    return Word2Vec(corpus, vector_size=16, device=device, distributed=True, workers=1)


def test_ranks_divide_a_graphs_start_nodes(team, device):
    model = the_one(team(trained_on_walks, device))
    assert model.report.kept == model.report.words == 48 * 10 * 80
    assert planted.purity(model.wv[range(48)], [node // 8 for node in range(48)]) == 1


def trained_on_log(path, device):
    timetable.TICKS_IN_RUN, timetable.FEWEST_TICKS = 32, 4
    options = {"session": "user", "item": "item", "distributed": True, "workers": 1}
    return w2v.train(path, device=device, **options | test_recommending.SMALL)


def test_every_rank_ends_with_the_counts_of_the_whole_log(team, device, tmp_path):
    test_recommending.log_of(sessions := test_recommending.FEW_ITEMS).to_csv(tmp_path / "log.csv")
    model = the_one(team(trained_on_log, tmp_path / "log.csv", device))
    test_recommending.assert_counts(model, sessions)
    assert model.network.recommender.fitted_on > 150
