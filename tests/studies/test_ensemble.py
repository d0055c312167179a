"""Ensembles, alignment and intervals."""

import json

import numpy as np
import pytest
from scipy.stats import ortho_group

from tests.models.planted import SENTENCES, SHAPE, prose, saved, trained, write_lines
from tests.vectors.samples import run
from w2v import Corpus, Ensemble, FastText, KeyedVectors, Word2Vec
from w2v.errors import SettingError
from w2v.vectors import intervals

SETTINGS = {"vector_size": 32, "sg": 1}


@pytest.fixture(scope="module")
def corpus():
    return Corpus.from_tokens(prose(2500))


def shared_neighbours(first, second):
    rows = zip(*(each.nearest(first.index_to_key)[0] for each in (first, second)), strict=True)
    return np.mean([len({*a} & {*b}) for a, b in rows]) / 10


def test_the_mean_is_steadier_and_its_intervals_hold(device, corpus):
    singles = [Word2Vec(corpus, seed=seed, device=device, **SETTINGS).wv for seed in (1, 2)]
    first, second = (Ensemble(corpus, 8, seed=seed, device=device, **SETTINGS) for seed in (1, 2))
    assert shared_neighbours(first.wv, second.wv) > shared_neighbours(*singles) + 0.15
    pairs = np.random.default_rng(0).choice(first.wv.index_to_key, (300, 2)).tolist()
    (values, low, high), (others, *_) = (
        np.transpose([e.similarity(*pair) for pair in pairs]) for e in (first, second)
    )
    # Both are uncertain, which widens their difference by √2.
    errors = np.abs(values - others) / 2**0.5 / ((high - low) / 2)
    assert np.mean(errors < 1) > 0.9
    assert np.mean(errors < 1 / 4) < 0.8, "they must not be far too wide"

    resampled = Ensemble(corpus, 8, bootstrap=True, device=device, **SETTINGS)
    widths = [each.high - each.low for each in (resampled.similarity(*pair) for pair in pairs)]
    assert np.median(widths) > 3 * np.median(high - low)


def test_a_seed_repeats_and_the_file_serves_every_command(device, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_lines(tmp_path / "text", SENTENCES)
    options = ["--vector-size", 16, "--min-count", 1, "--sample", 0, "--device", device]
    assert (
        "3 in the mean"
        in run("train", "text", "--ensemble", 3, "--bootstrap", "-o", "m", *options).stdout
    )
    ensemble = Ensemble("text", 3, bootstrap=True, device=device, **SHAPE)
    assert (tmp_path / "m").read_bytes() == saved(ensemble)
    assert (KeyedVectors.load("m").vectors == ensemble.wv.vectors).all()

    expected = ensemble.most_similar(["a1", "b1"], "b2")
    assert [each[:2] for each in expected] == ensemble.wv.most_similar(["a1", "b1"], "b2")
    found = json.loads(
        run("nearest", "m", "a1", "b1", "--minus", "b2", "--interval", "--json").stdout
    )
    assert [tuple(each.values()) for each in found] == expected
    assert json.loads(run("similarity", "m", "a1", "a2", "--json").stdout) == dict(
        zip(["score", "low", "high"], ensemble.similarity("a1", "a2"), strict=True)
    )
    for command in ["export", "m", "v.txt"], ["info", "m"], ["similarity", "v.txt", "a1", "a2"]:
        assert run(*command).exit_code == 0
    trained("cpu").save("one")
    assert "--ensemble" in run("nearest", "one", "a1", "--interval").stderr


def test_aligned_to_undoes_a_rotation():
    old = FastText(SENTENCES, device="cpu", **SHAPE).wv
    turned = old.vectors_for_all(old.index_to_key[:9:-1])
    turned.vectors = turned.vectors @ ortho_group.rvs(16, random_state=0)
    aligned = old.aligned_to(turned)
    assert aligned[list(turned)] == pytest.approx(turned.vectors, abs=1e-3)
    assert aligned.similarity("a1x", "b1") == pytest.approx(old.similarity("a1x", "b1"), abs=1e-5)
    with pytest.raises(SettingError, match="too few"):
        old.aligned_to(old.vectors_for_all(["a1"]))


def test_what_an_ensemble_refuses():
    with pytest.raises(SettingError, match="from 2"):
        Ensemble(SENTENCES, 1)


def test_intervals_have_their_textbook_values():
    assert intervals.hit_rate(np.arange(100) < 20) == pytest.approx((0.2, 0.1334, 0.2888), abs=1e-4)
    assert intervals.auc(np.array([[3, 1], [2, 2], [0, 1]])) == pytest.approx(5.5 / 9)
    rows = np.random.default_rng(0).normal(size=(400, 2))
    _, low, high = intervals.bootstrapped(intervals.spearman, rows)
    assert high - low == pytest.approx(2 * 1.96 / 20, rel=0.15)


def test_evaluate_scores_several_models_on_what_all_of_them_know(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (model := trained("cpu")).save("whole")
    model.wv.vectors_for_all(word for word in model.wv if word[0] != "b").save("part")
    write_lines(
        tmp_path / "pairs",
        [[f"a{n}", f"{t}0", n + 9 * (t == "a")] for n in range(1, 9) for t in "abc"],
    )
    write_lines(
        tmp_path / "questions", [[":", "all"], *([f"{t}1", f"{t}2", "c1", "c2"] for t in "abd")]
    )
    files = ["--pairs", "pairs", "--analogies", "questions"]
    whole, part = json.loads(run("evaluate", "whole", "part", *files, "--json").stdout)["models"]
    assert (
        whole["pairs"]
        == part["pairs"]
        == json.loads(run("evaluate", "part", *files, "--json").stdout)["pairs"]
    )
    [pairs], [analogies] = whole["pairs"], whole["analogies"]
    assert (pairs["scored"], analogies["scored"]) == (16, 2)
    assert pairs["interval"][0] < pairs["spearman"] < pairs["interval"][1]
    assert [
        line.split()[0] for line in run("evaluate", "whole", "part", *files).stdout.splitlines()
    ] == ["whole", "part"] * 2
