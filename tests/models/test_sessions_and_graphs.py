"""From a log or a graph to an answer: defaults, one-sided windows, recommend, and the commands."""

import json
import signal

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from tests.models.planted import purity, saved
from tests.training.breaks import at_step, signal_self
from tests.vectors.samples import run
from w2v import Corpus, Doc2Vec, Word2Vec
from w2v.errors import CombinationError, SettingError
from w2v.training import trainer

# Each session counts upward for a while. "end" only ever comes last.
SESSIONS = [[*(f"i{(start + step) % 30}" for step in range(6)), "end"] for start in range(600)]
LOG = pd.DataFrame(
    [(user, item, at) for user, items in enumerate(SESSIONS) for at, item in enumerate(items)],
    columns=["user", "item", "at"],
).sample(frac=1, random_state=0)
CAVES = nx.connected_caveman_graph(6, 8)
CAVES.add_node(48)


@pytest.fixture(scope="module")
def sessions():
    return Corpus.from_events(LOG, "user", "item", "at")


def keys(model, rows):
    return [[model.wv.index_to_key[row] for row in each if row >= 0] for each in rows]


def test_a_corpus_brings_defaults_for_what_was_not_chosen(sessions):
    model = Word2Vec(negative=5, alpha=0.01)
    model.epochs = 5
    model.build_vocab(sessions)
    expected = {"sg": 1, "min_count": 1, "sample": 0} | {"negative": 5, "epochs": 5, "alpha": 0.01}
    assert expected.items() <= vars(model.settings).items()
    assert Word2Vec(sessions, vector_size=16, device="cpu").alpha == Word2Vec(sg=1).alpha


@pytest.mark.parametrize("sg", [0, 1])
@pytest.mark.parametrize(("context", "step"), [("before", 1), ("after", -1)])
def test_a_one_sided_window_knows_the_direction(device, sessions, sg, context, step):
    model = Word2Vec(sessions, context=context, window=1, sg=sg, vector_size=16, device=device)
    items = [[f"i{number}"] for number in range(30)]
    predicted, _ = model.predict_output_words(items, topn=1)
    assert keys(model, predicted) == [items[(number + step) % 30] for number in range(30)]
    assert keys(model, model.recommend(items, topn=1)[0]) == [*items[1:], items[0]]


def test_a_model_of_what_came_before_recommends_what_comes_next(device, sessions):
    model = Word2Vec(sessions, context="after", window=1, vector_size=16, device=device)
    rows, _ = model.recommend([["i9", "i3", "unknown"], []], topn=2)
    after, popular = keys(model, rows)
    assert (after, popular[0]) == (["i4", "end"], "end")


def test_each_line_of_histories_gets_its_own_answer(tmp_path, sessions):
    (model := Word2Vec(sessions, vector_size=16, device="cpu")).save(tmp_path / "m")
    result = run("recommend", tmp_path / "m", "--json", stdin="\ni1\t\ti2 \t\n \t\r\ni7\n")
    answers = [[each["item"] for each in json.loads(line)] for line in result.stdout.splitlines()]
    assert answers == keys(model, model.recommend([[], ["i1", "i2"], [], ["i7"]])[0])
    assert (result.exit_code, result.stderr) == (0, "")


def test_lists_have_no_counts_and_recommend_by_their_vectors(device):
    settings = {"context": "before", "window": 1, "sg": 1, "sample": 0, "negative": 15}
    model = Word2Vec(SESSIONS, epochs=10, vector_size=16, device=device, **settings)
    histories = [["i3"], ["i20", "i4", "unknown", "i3", "unknown"], [], ["end"]]
    rows, scores = model.recommend(histories, topn=31, device=device)
    alone, long, empty, ended = keys(model, rows)
    assert alone[:2] == ["i4", "end"]
    assert long == [item for item in alone if item not in ("i20", "i4")]
    assert (empty[0], len(empty), len(ended)) == ("end", 31, 30)
    assert np.isnan(scores[rows < 0]).all()
    assert scores[0, 0] - scores[0, 1] == pytest.approx(2 * np.log(5), abs=0.5)  # 5:1 and 1:5
    rows, _ = model.recommend([["i3"]], among=["i3", "i9", "end"], device=device)
    assert keys(model, rows) == [["end", "i9"]]
    with pytest.raises(SettingError, match="list of items"):
        model.recommend(["i3"])


def test_nearest_leaves_out_what_each_query_excludes(device, sessions, monkeypatch):
    monkeypatch.setattr("w2v.vectors.ranking._BARRED_AT_ONCE", 9)
    model = Word2Vec(sessions, vector_size=16, device=device)
    queries = ["i1", "i9", "i20"]
    every = keys(model, model.wv.nearest(queries, 30)[0])
    exclude = [every[0][:3], [], ["unknown", every[2][1]]]
    found = keys(model, model.wv.nearest(queries, 5, exclude=exclude, device=device)[0])
    assert found == [[k for k in a if k not in b][:5] for a, b in zip(every, exclude, strict=True)]
    with pytest.raises(SettingError, match="one for each query"):
        model.wv.nearest(queries, exclude=queries)


def test_a_graphs_communities_are_learned_and_every_node_has_a_key(device):
    wv = Word2Vec(Corpus.from_graph(CAVES), vector_size=16, device=device).wv
    assert purity(wv[range(48)], [node // 8 for node in range(48)]) == 1
    assert not wv[48].any()
    tree = nx.balanced_tree(2, 4, nx.DiGraph)
    wv = Word2Vec(Corpus.from_graph(tree), vector_size=16, device=device).wv
    assert all(map(wv.has_learned, tree))


def test_walks_resume_to_the_same_bytes(device, tmp_path, monkeypatch):
    def train(corpus, **options):
        model = Word2Vec(vector_size=16, epochs=3, device=device)
        model.build_vocab(corpus)
        model.train(**options)
        return model

    corpus, path = Corpus.from_graph(CAVES, q=0.5), tmp_path / "saved"
    monkeypatch.setattr(trainer, "POLL_SECONDS", 0)
    with at_step(1200, signal_self(signal.SIGINT)), pytest.raises(KeyboardInterrupt):
        train(corpus, checkpoint=path)
    assert 0 < len(Word2Vec.load(path).loss_history) < 3
    with pytest.raises(RuntimeError, match="another run"):
        train(Corpus.from_graph(CAVES, q=2), checkpoint=path)
    assert saved(train(corpus, checkpoint=path)) == saved(train(corpus))


def test_walks_are_neither_documents_nor_phrases():
    for use in Doc2Vec, Corpus.with_phrases:
        with pytest.raises(CombinationError, match="walks change"):
            use(Corpus.from_graph(CAVES))


def test_the_commands_do_what_the_library_does(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    LOG.to_csv("log.csv", index=False)
    nx.write_edgelist(CAVES, "edges", data=False)
    usual = ["-o", "m", "--device", "cpu", "--vector-size", 16]
    run("train", "edges", "--graph", "--walks", 3, "--p", 2, *usual)
    model = Word2Vec(Corpus.from_graph("edges", walks=3, p=2), vector_size=16, device="cpu")
    assert (tmp_path / "m").read_bytes() == saved(model)

    assert "--session" in run("train", "log.csv", *usual).stderr
    columns = ["--session", "user", "--item", "item", "--time", "at", "--context", "before"]
    assert "4,200 tokens in 600 sessions" in run("train", "log.csv", *columns, *usual).stdout
    model = Word2Vec(
        Corpus.from_events("log.csv", "user", "item", "at"),
        context="before",
        vector_size=16,
        device="cpu",
    )
    assert (tmp_path / "m").read_bytes() == saved(model)
    [expected] = keys(model, model.recommend([["i1", "i2"]])[0])
    assert run("recommend", "m", "i1", "i2").stdout.split()[::2] == expected
    result = run("recommend", "m", "--json", stdin="i1\ti2\nnothing\n")
    assert [[each["item"] for each in json.loads(line)] for line in result.stdout.splitlines()] == [
        expected,
        [],
    ]
    assert (result.exit_code, "line 2: 'nothing' is not" in result.stderr) == (1, True)
