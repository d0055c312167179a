"""Blends: that they beat one model, and that the result is a model like any other."""

import io
import json

import networkx as nx
import numpy as np
import pytest
from gensim.models.fasttext import load_facebook_vectors

import w2v
from tests.models.planted import (
    FEATURES,
    SENTENCES,
    SHAPE,
    STEMS,
    TEXT,
    UNSEEN,
    prose,
    purity,
    saved,
    shared_neighbours,
    write_lines,
)
from tests.vectors.samples import run
from w2v.base.matrix import unit
from w2v.errors import SettingError
from w2v.studies import blending, components, runs
from w2v.studies.components import Components, Part

SMALL = {"vector_size": 16, "epochs": 5, "bucket": 5000}


def test_folds_give_the_principal_components_and_map_shared_rows_alike(monkeypatch):
    monkeypatch.setattr(components, "BLOCK_ROWS", 64)
    rng = np.random.default_rng(0)
    counts, facts = rng.integers(1, 100, 300), rng.normal(size=(300, 12)) * 0.8 ** np.arange(12)
    tables = [np.float32(5 + n * facts @ rng.normal(size=(12, 8))) for n in (1, 20, 3)]
    weights, blend = [1, 0.5, 2], Components(counts, 8)
    shared = [table[:100].copy() for table in tables]  # a row that is like a word must stay so
    for table, weight, rows in zip(tables, weights, shared, strict=True):
        blend.fold([Part(table, weight, shared=rows)], untrained=np.array([299]))
    words = blend.finish(length=3)
    blend.finish_shared()

    counts[299] = 0
    centred = [(table - np.average(table, 0, counts))[:299] for table in tables]
    scales = [w / np.linalg.norm(c, axis=1).mean() for w, c in zip(weights, centred, strict=True)]
    joined = np.hstack([each * scale for each, scale in zip(centred, scales, strict=True)])
    axes = np.linalg.svd(joined * counts[:299, None] ** (components.SAY / 2))[2][:7]
    expected = joined @ axes.T
    expected *= 3 / np.linalg.norm(expected, axis=1).mean()
    assert np.abs(words[:299, :7]) == pytest.approx(np.abs(expected), abs=2e-3)
    assert words[:299, 7] == pytest.approx(3 * components.CONSTANT)
    assert not words[299].any()
    assert shared[-1] == pytest.approx(words[:100], abs=1e-3)


def test_a_doubted_part_counts_less_for_rare_words():
    rng, blend = np.random.default_rng(0), Components(np.repeat([10**4, 10], 200), 40)
    blend.fold([Part(np.float32(rng.normal(size=(400, 40))), 1, doubt=10)], np.empty(0, int))
    frequent, rare = np.linalg.norm(blend.finish(1)[:, :-1], axis=1).reshape(2, -1).mean(axis=1)
    assert rare / frequent == pytest.approx(0.5, abs=0.03)


def test_it_is_steadier_than_one_model(device):
    corpus, shape = (
        w2v.Corpus.from_tokens(prose(1500)),
        {"vector_size": 24, "epochs": 10, "negative": 5},
    )
    blends, singles = (
        [train(corpus, seed=seed, device=device, **shape).wv for seed in (1, 2)]
        for train in (w2v.blend, w2v.FastText)
    )
    assert shared_neighbours(*blends) > shared_neighbours(*singles) + 0.05


def test_the_result_is_an_ordinary_model(device, tmp_path):
    w2v.blend(TEXT, device=device, **SMALL).save(tmp_path / "m")
    model = w2v.load(tmp_path / "m", device=device)
    wv, stems = model.wv, [word[:4] for word in model.wv]
    assert type(model) is w2v.FastText
    assert purity(wv[wv.index_to_key], stems) == 1
    for word in UNSEEN:
        assert {key[:4] for key, _ in wv.most_similar(word, topn=5)} == {word[:4]}
    for stem in STEMS.values():
        assert {key[:4] for key, _ in model.predict_output_word([f"{stem}1"], 5)} == {stem}
    assert purity(model.infer_vectors(TEXT[:60]), [words[0][:4] for words in TEXT[:60]]) == 1

    w2v.save_facebook_model(model, tmp_path / "m.bin")
    theirs, keys = load_facebook_vectors(tmp_path / "m.bin"), [*wv, *UNSEEN]
    assert theirs[keys] == pytest.approx(wv[keys], abs=1e-4)

    before, more = wv[wv.index_to_key], [["walk1", "walk2", "hike", "walk3"]] * 20
    model.lock(["walk1"])
    model.build_vocab(more, update=True)
    model.train(more)
    assert (wv["walk1"] == before[wv.get_index("walk1")]).all()
    assert np.vecdot(unit(before), unit(wv.vectors[: len(before)])).min() > 0.95
    assert wv.most_similar("hike")[0][0].startswith("walk")


def test_a_new_item_gets_a_vector_from_its_features(device):
    wv = w2v.blend(SENTENCES, features=FEATURES, max_n=0, device=device, **SMALL).wv
    for topic in STEMS:
        assert {key[0] for key, _ in wv.most_similar(f"{topic}10", topn=5)} == {topic}


def test_a_seed_repeats_by_either_entrance(device, tmp_path):
    options = [f"--{name.replace('_', '-')}={value}" for name, value in SMALL.items()]
    text = write_lines(tmp_path / "text", TEXT)
    printed = run(
        "train", text, "--blend", *options, "--device", device, "-o", tmp_path / "m", "--json"
    )
    assert json.loads(printed.stdout)["objective"] == "a blend"
    first, other = (w2v.blend(text, seed=seed, device=device, **SMALL) for seed in (1, 2))
    assert (tmp_path / "m").read_bytes() == saved(first)
    assert not np.array_equal(first.wv.vectors, other.wv.vectors)


def test_given_settings_hold_for_every_member(monkeypatch):
    train, seen = w2v.Word2Vec.train, []

    def watched(model, *arguments, **keywords):
        seen.append(model.settings)
        return train(model, *arguments, **keywords)

    monkeypatch.setattr(w2v.api.base.Model, "train", watched)
    model = w2v.blend(TEXT, hs=1, negative=0, min_n=4, device="cpu", **SMALL | SHAPE)
    assert {(s.window, s.epochs, s.hs, s.negative, s.min_n) for s in seen} == {(5, 5, 1, 0, 4)}
    assert len({s.seed for s in seen}) == len(seen) == 5
    assert {s.sg for s in seen} == {0, 1}
    assert model.epochs == 5
    assert purity(model.infer_vectors(TEXT[:60]), [words[0][:4] for words in TEXT[:60]]) == 1
    with pytest.raises(SettingError, match="at least 2"):
        w2v.blend(TEXT, vector_size=1)


def test_epochs_follow_the_size():
    sizes = [10, 10**4, 250_000, 10**6, 18 * 10**6, 2 * 10**8, 5 * 10**9]
    found = list(map(blending.for_size, sizes))
    assert [each["epochs"] for each in found] == pytest.approx([100, 100, 20, 10, 10, 5, 1])
    assert [each["sample"] for each in found] == pytest.approx([0.01, 0.01, 4e-4, *[1e-4] * 4])


def test_one_bar_runs_from_start_to_end(monkeypatch):
    from tqdm import tqdm

    bars, places = [], []

    class Bar(tqdm):
        def __init__(self, **style):
            super().__init__(file=io.StringIO(), **style)
            bars.append(self)

        def update(self, n):
            super().update(n)
            places.append(self.n)

    monkeypatch.setattr("tqdm.tqdm", Bar)
    monkeypatch.setattr("w2v.training.monitor.POLL_SECONDS", 0)
    for module in runs, w2v.training.monitor:
        monkeypatch.setattr(module, "has_display", lambda: True)
    w2v.blend(TEXT, progress=True, device="cpu", **SMALL)
    assert len(bars) == 1
    assert places == sorted(places)
    assert len(set(places)) > 15
    assert places[-1] == bars[0].total


def test_a_graph_keeps_its_communities_and_heeds_its_weights(device):
    """Every node has edges to all others, so only the weights tell the communities apart."""
    graph = nx.complete_graph(36)
    for a, b, edge in graph.edges(data=True):
        edge["weight"] = 200 if a // 6 == b // 6 else 1
    corpus = w2v.Corpus.from_graph(graph, weight="weight")
    model = w2v.blend(corpus, vector_size=16, device=device)
    assert type(model) is w2v.Word2Vec
    vectors, groups = unit(model.wv[list(graph)]), np.arange(36) // 6
    cosines, is_same = vectors @ vectors.T, groups[:, None] == groups
    assert cosines[is_same].min() > 0.9
    assert cosines[~is_same].mean() < 0.1


def test_its_outputs_find_their_bias(device):
    """Without it they rank a directed graph's links badly."""
    rng = np.random.default_rng(0)
    edges = np.c_[np.arange(12_000) % 600, (600 * rng.random(12_000) ** 4).astype(int)]
    corpus = w2v.Corpus.from_graph(edges, directed=True, walk_length=20)
    model, single = (
        train(corpus, vector_size=16, device=device) for train in (w2v.blend, w2v.Word2Vec)
    )
    scores = [(each.wv.vectors @ each.syn1neg.T).mean() for each in (model, single)]
    assert scores[0] == pytest.approx(scores[1], abs=0.25)


def test_a_node_moves_half_way_to_its_neighbours():
    edges = nx.Graph([(0, 1, {"w": 3}), (0, 2, {"w": 1}), (2, 3, {"w": 1}), (4, 3, {"w": 1})])
    corpus = w2v.Corpus.from_graph(edges, weight="w")
    rows = np.array([[0, 1, 2, -1, 3][int(key)] for key in corpus.keys.take(np.arange(5))])
    moved = blending._with_neighbours(np.eye(4, dtype=np.float32), rows, corpus)
    expected = [[4, 3, 1, 0], [4, 4, 0, 0], [4, 0, 4, 0], [0, 0, 0, 8]]  # node 3 has no vector
    assert 8 * moved == pytest.approx(np.array(expected))
