"""`tune` finds better settings, reports honestly, and can be repeated."""

import itertools
import json
import shlex
import tracemalloc

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import w2v
from tests.models.planted import SENTENCES, saved, write_lines
from tests.vectors.samples import run
from w2v import Corpus, Word2Vec, tune
from w2v.corpus.graphs.walks import walk_rule
from w2v.errors import CorpusError, SettingError, Terminated, TrainingError
from w2v.studies import hidden_links, holdouts, next_item, tuner
from w2v.vectors.scoring import read_tests

SMALL = {"vector_size": 16, "epochs": 5, "negative": 5}
OPTIONS = ["--vector-size", 16, "--epochs", 5, "--negative", 5, "--device", "cpu", "--trials", 6]
CAVES = nx.relaxed_caveman_graph(20, 8, 0.1, seed=0)


def log_of(sessions):
    rows = [(user, f"i{item}") for user, items in enumerate(sessions) for item in items]
    return pd.DataFrame(rows, columns=["user", "item"])


def ring_walks():
    """Each item is followed by one of eight others. Counting gets all of those."""
    rng = np.random.default_rng(0)
    followers, sessions = rng.integers(0, 200, (200, 8)), [rng.integers(0, 200, 1500)]
    for _ in range(5):
        sessions.append(followers[sessions[-1], rng.integers(0, 8, 1500)])
    return np.transpose(sessions)


LOG = log_of(ring_walks())


@pytest.fixture(scope="module")
def sessions():
    return Corpus.from_events(LOG, "user", "item")


def test_sessions(device, sessions):
    result = tune(sessions, 12, device=device, **SMALL)
    rates = {name: scores["HR@10"] for name, scores in result.scores.items()}
    assert (
        rates["popularity"].high
        < rates["defaults"].low
        < rates["defaults"].high
        < rates["best"].low
    )
    assert rates["counts of the next item"].value > 0.85
    assert len(result.trials) == 12
    assert not any(SMALL.keys() & trial.settings.keys() for trial in result.trials)
    assert saved(result.model) == saved(Word2Vec(sessions, **result.settings))
    assert tune(sessions, 12, device=device, **SMALL).trials == result.trials


def test_no_test_item_is_trained_on():
    """Each session ends with an item of its own, which nothing could foresee."""
    log = log_of([[0, 1, 2, 100 + number, 100 + number] for number in range(200)])
    holdout = next_item.NextItem(Corpus.from_events(log, "user", "item"), np.random.default_rng(0))
    assert list(holdout.corpus) == [["i0", "i1", "i2"]] * 200


@pytest.mark.parametrize("directed", [False, True])
def test_hidden_links_and_their_baseline(directed):
    corpus = Corpus.from_graph(np.array(CAVES.edges), directed)
    holdout = hidden_links.HiddenLinks(corpus, np.random.default_rng(0))
    offsets, targets, _ = holdout.corpus.tokens.edges
    left = nx.DiGraph(
        zip(
            np.repeat(np.arange(len(offsets) - 1), np.diff(offsets)).tolist(),
            targets.tolist(),
            strict=True,
        )
    )
    assert len(targets) == pytest.approx(0.9 * len(corpus.tokens.edges.targets), rel=0.01)
    pairs = holdout._pairs[holdouts.REPORT].reshape(-1, 2).tolist()
    assert not any(left.has_edge(*pair) for pair in pairs)
    indices = np.array([index for *_, index in nx.adamic_adar_index(nx.Graph(left), pairs)]).round(
        9
    )
    margins = indices[::2, None] - indices[1::2]
    expected = np.mean(margins > 0) + np.mean(margins == 0) / 2
    assert holdout.baselines()["Adamic–Adar"]["AUC"].value == pytest.approx(expected, abs=0.005)


def test_the_baselines_do_not_copy_a_hubs_neighbours_for_each_pair():
    spokes = np.arange(1, 4001)
    edges = np.r_[np.c_[spokes * 0, spokes], np.c_[spokes[1:], spokes[:-1]]]
    holdout = hidden_links.HiddenLinks(Corpus.from_graph(edges), np.random.default_rng(0))
    tracemalloc.start()
    holdout.baselines()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100 * len(edges)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    LOG.to_csv("a log.csv", index=False)
    nx.write_edgelist(CAVES, "edges", data=False)
    write_lines(tmp_path / "text", SENTENCES)
    pairs = [
        [f"a{n}", f"{topic}{(n + 1) % 10}", 9 * (topic == "a")]
        for n in range(10)
        for topic in "abcd"
    ]
    write_lines(tmp_path / "pairs", pairs)
    return tmp_path


@pytest.mark.parametrize(
    ("data", "baseline"),
    [
        (["a log.csv", "--session", "user", "--item", "item"], "popularity"),
        (["edges", "--graph", "--walks", 2, "--walk-length", 20], "Adamic–Adar"),
        (["text", "--pairs", "pairs", "--sample", 0], "defaults"),
    ],
)
def test_the_printed_command_gives_the_same_model(folder, data, baseline):
    result = run("tune", *data, *OPTIONS, "-o", "m", "--json")
    report, tuned = json.loads(result.stdout), (folder / "m").read_bytes()
    assert {"best", baseline} <= report["scores"].keys()
    (folder / "m").unlink()
    assert run(*shlex.split(report["command"])[1:]).exit_code == 0
    assert (folder / "m").read_bytes() == tuned
    assert report["command"] in run("tune", *data, *OPTIONS, "-o", "m").stdout


def test_an_explosion_is_a_bad_trial_and_an_interrupt_keeps_the_best(sessions, monkeypatch):
    train, calls = Word2Vec.train, iter(range(99))

    def troubled(model, *arguments, **keywords):
        if error := {2: TrainingError, 5: KeyboardInterrupt}.get(next(calls)):
            raise error
        return train(model, *arguments, **keywords)

    monkeypatch.setattr(Word2Vec, "train", troubled)
    result = tune(sessions, 50, device="cpu", **SMALL)
    assert [trial.score is None for trial in result.trials] == [False, False, True, False, False]
    assert (
        max(result.trials, key=tuner._merit).settings.items() <= vars(result.model.settings).items()
    )
    assert result.model.corpus_total_words == len(LOG)


def test_what_tuning_needs(folder):
    assert "--pairs" in run("tune", "text", "-o", "m").stderr
    with pytest.raises(SettingError, match="too few lines"):
        tune([["a0", "a1"]] * 9, pairs="pairs", device="cpu")
    with pytest.raises(CorpusError, match="sessions of three or more"):
        tune(Corpus.from_events(log_of([[1, 2]] * 99), "user", "item"))


@pytest.mark.parametrize("kind", ["sessions", "graph", "pairs"])
def test_the_report_is_on_tests_that_the_search_never_saw(folder, sessions, kind):
    """Spoiling the search's half changes its score, and leaves the report as it was."""
    corpus = {"sessions": sessions, "graph": Corpus.from_graph("edges", walks=2)}.get(kind)
    corpus = corpus or Corpus.from_files("text")
    model = Word2Vec(corpus, sample=0, device="cpu", **SMALL)
    holdout = tuner._holdout(corpus, model, read_tests(None, "pairs" if kind == "pairs" else None))
    score, report = holdout.score(model), holdout.report(model)
    if kind == "sessions":
        holdout._search.targets[:] = 0
    elif kind == "graph":
        holdout._pairs[holdouts.SEARCH] = holdout._pairs[holdouts.SEARCH, ::-1].copy()
    else:
        items = holdout._halves[0][holdouts.SEARCH.start].items
        items[:] = [pair._replace(rating=-pair.rating) for pair in items]
    assert holdout.score(model) < score / 2
    assert holdout.report(model) == report


@pytest.mark.parametrize("tests", [{}, {"pairs": "nodes"}])
def test_each_trial_walks_with_its_own_p_and_q(folder, monkeypatch, tests):
    write_lines(folder / "nodes", [[a, a + step, 9 - step] for a in range(40) for step in (1, 9)])
    rules, train = [], Word2Vec.train

    def spy(model, *arguments, **keywords):
        rules.append(model._latest[1].corpus.tokens.rule)
        return train(model, *arguments, **keywords)

    monkeypatch.setattr(Word2Vec, "train", spy)
    walking = {"graph": True, "walks": 2, "walk_length": 20, "device": "cpu"}
    result = tune("edges", 5, **walking, **tests, **SMALL)
    biases = [(trial.settings.get("p", 1), trial.settings.get("q", 1)) for trial in result.trials]
    assert rules[:5] == [walk_rule(2, 20, *each) for each in biases]
    assert len(set(rules)) > 2
    assert saved(result.model) == saved(w2v.train("edges", **result.settings))
    rules.clear()
    tune(
        Corpus.from_graph("edges", walks=2, walk_length=20), 2, q=4, device="cpu", **tests, **SMALL
    )
    assert set(rules) == {walk_rule(2, 20, 1, 4)}


def test_directed_links_are_scored_by_input_times_output():
    """Each layer leads only to the next, so nodes that are linked are not alike."""
    rng = np.random.default_rng(0)
    sources = rng.integers(0, 120, 1500)
    edges = np.c_[sources, (sources // 20 + 1) % 6 * 20 + rng.integers(0, 20, 1500)]
    corpus = Corpus.from_graph(edges, directed=True, walk_length=20)
    result = tune(corpus, 1, window=1, context="before", device="cpu", **SMALL)
    assert result.scores["best"]["AUC"].low > 0.8


def test_analogies_guide_the_search(folder):
    topics = list(itertools.permutations("abcdef", 2))
    questions = [
        [f"{x}{n}", f"{y}{n}", f"{x}{n + 1}", f"{y}{n + 1}"] for x, y in topics for n in range(8)
    ]
    write_lines(folder / "questions", [[":", "topics"], *questions])
    result = tune("text", 2, analogies="questions", sample=0, device="cpu", **SMALL)
    halves = result._holdout._halves[0]
    for half, score in (
        (0, max(map(tuner._merit, result.trials))),
        (1, result.scores["best"]["accuracy on questions"].value),
    ):
        write_lines(folder / "half", [[":", "topics"], *halves[half].items])
        assert 0 < score == pytest.approx(result.model.wv.evaluate_word_analogies("half")[0])


def test_sigterm_leaves_the_old_model_and_failing_baselines_cost_nothing(folder, monkeypatch):
    def failing(error):
        def fail(*_):
            raise error

        return fail

    command = "tune", "edges", "--graph", "--walks", 2, *OPTIONS, "-o", "m"
    Word2Vec().save("m")
    with monkeypatch.context() as patch:
        patch.setattr(tuner, "_search", failing(Terminated))
        assert run(*command).exit_code == 143
    assert (folder / "m").read_bytes() == saved(Word2Vec())
    for error, status in (MemoryError, 0), (KeyboardInterrupt, 130):
        Word2Vec().save("m")
        monkeypatch.setattr(hidden_links.HiddenLinks, "baselines", failing(error))
        assert run(*command).exit_code == status
        assert len(Word2Vec.load("m").wv) == len(CAVES)
