"""Ensembles, alignment and intervals."""

import itertools
import json
import pkgutil

import numpy as np
import pytest
from scipy.stats import ortho_group

import w2v
from tests.models.planted import (
    DOCUMENTS,
    LEARNED,
    SENTENCES,
    SHAPE,
    TEXT,
    UNSEEN,
    document_purity,
    prose,
    saved,
    shared_neighbours,
    trained,
    word_purity,
    write_lines,
)
from tests.vectors.samples import run
from w2v import Corpus, Ensemble, FastText, KeyedVectors, Word2Vec
from w2v.errors import SettingError, UnknownKeyError, UntrainedError
from w2v.vectors import intervals

SETTINGS = {"vector_size": 32, "sg": 1}


@pytest.fixture(scope="module")
def corpus():
    return Corpus.from_tokens(prose(2500))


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


def test_an_ensemble_has_at_least_two_runs():
    with pytest.raises(SettingError, match="from 2"):
        Ensemble(SENTENCES, 1)


@pytest.mark.parametrize("bootstrap", [False, True])
def test_a_statistic_gets_the_interval_of_its_runs(bootstrap):
    ensemble = Ensemble(SENTENCES, 5, bootstrap, device="cpu", **SHAPE)
    assert sum(run.vectors for run in ensemble.runs) / 5 == pytest.approx(
        ensemble.wv.vectors, abs=1e-3
    )
    cosines = [run.similarity("a1", "b1") for run in ensemble.runs]
    half = 2.776 * np.std(cosines, ddof=1) / (1 if bootstrap else 5**0.5)  # t for 4 degrees
    expected = np.mean(cosines) + np.array([0, -half, half])
    assert ensemble.interval(lambda wv: wv.similarity("a1", "b1")) == pytest.approx(
        expected, abs=1e-4
    )
    both = np.array(ensemble.interval(lambda wv: [wv.similarity("a1", "b1"), 2]))
    assert both == pytest.approx(np.c_[expected, [2, 2, 2]], abs=1e-4)


def test_an_interval_allows_for_words_that_a_sample_lacks():
    ensemble = Ensemble([*SENTENCES, ["a1", "rare", "a2"] * 9], 8, True, device="cpu", **SHAPE)
    cosines = [run.similarity("rare", "a1") for run in ensemble.runs if "rare" in run]
    assert 2 <= len(cosines) < 8
    with pytest.warns(UserWarning, match=f"{8 - len(cosines)} of the 8 runs are left out.*rare"):
        found = ensemble.interval(lambda wv: wv.similarity("rare", "a1"))
    assert found[0] == pytest.approx(np.mean(cosines))

    def with_gaps(wv):
        return [wv.similarity(word, "a1") if word in wv else np.nan for word in ("rare", "never")]

    rare, never = np.transpose(ensemble.interval(with_gaps))
    assert rare == pytest.approx(found)
    assert np.isnan(never).all()
    with pytest.raises(UnknownKeyError, match="never"):
        ensemble.interval(lambda wv: wv["never"])
    with pytest.raises(SettingError, match="shapes"):
        ensemble.interval(lambda wv: wv.vectors)
    with pytest.raises(KeyError, match="own fault"):
        ensemble.interval(lambda wv: {}["own fault"])


@pytest.mark.parametrize("broken", ["w2v.training.run.Run.train", "numpy.copyto"])
def test_an_error_in_one_run_reaches_the_caller(device, broken, monkeypatch):
    real, calls = pkgutil.resolve_name(broken), itertools.count()

    def fails_once(*arguments):
        if next(calls) == 2:
            raise MemoryError("the third")
        return real(*arguments)

    monkeypatch.setattr(broken, fails_once)
    with pytest.raises(MemoryError, match="the third"):
        Ensemble(SENTENCES, 4, device=device, **SHAPE)


@pytest.mark.parametrize("bootstrap", [False, True])
def test_subwords_are_averaged_with_their_words(device, bootstrap, tmp_path):
    text = [*TEXT, ["walk1", "walker", "walk2"] * 9]
    Ensemble(text, 4, bootstrap, subwords=True, device=device, **SHAPE).save(tmp_path / "m")
    ensemble = w2v.load(tmp_path / "m")
    for word in UNSEEN:
        assert {key[:4] for key, _ in ensemble.wv.most_similar(word, topn=5)} == {word[:4]}
    words = [word for word in ensemble.wv if word != "walker"]
    composed = ensemble.wv.subwords.compose(words)
    assert np.linalg.norm(composed - ensemble.wv[words], axis=1).mean() < 0.2
    with pytest.raises(UnknownKeyError, match="only its subwords"):
        ensemble.similarity("walking", "walk1")


@pytest.mark.parametrize("sg", [0, 1], ids=["PV-DM", "PV-DBOW"])
def test_documents_are_averaged_too(device, sg, tmp_path):
    options = SHAPE | {"documents": True, "sg": sg, "epochs": 20, "device": device}
    Ensemble(DOCUMENTS, 4, **options).save(tmp_path / "m")
    ensemble = w2v.load(tmp_path / "m")
    assert document_purity(ensemble.dv.vectors) > LEARNED
    assert ensemble.dv.norms.mean() > 0.75, "four runs that were not aligned would give 0.5"
    assert run("nearest", tmp_path / "m", "0", "--documents").exit_code == 0
    if sg:
        with pytest.raises(UntrainedError):
            ensemble.runs[0]
    else:
        assert word_purity(ensemble) == 1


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
