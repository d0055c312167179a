"""`embed`: the weighted sum of a text's word vectors."""

import logging
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import w2v
from tests.models.planted import SHAPE, sentences, trained, write_lines
from w2v import Corpus, FastText, KeyedVectors, LineSentence, Word2Vec
from w2v.errors import CorpusError, SettingError, UntrainedError
from w2v.vectors import known_words

UNSEEN = sentences(70, seed=1)


def unit(values):
    return np.array(values) / np.linalg.norm(values)


@pytest.fixture
def axes():
    vectors = KeyedVectors(3)
    vectors.add_vectors(["the", "king", "river"], np.diag([1, 2, 1]))
    return vectors


def test_a_word_weighs_less_the_more_frequent_it_is(axes):
    axes.counts = np.array([9_960, 30, 10])
    expected = unit([1 / 997, 2 * 2 / 4, 1 / 2])
    np.testing.assert_allclose(axes.embed(["The king, river king? Unknown"]), [expected], 1e-6)
    np.testing.assert_allclose(axes.embed("the king river king"), expected, 1e-6)
    axes.set_vecattr("the", "count", 960)
    np.testing.assert_allclose(axes.embed("king river"), unit([0, 2 / 31, 1 / 11]), 1e-6)


def test_without_counts_the_order_says_how_frequent_a_word_is():
    vectors = KeyedVectors(3)
    vectors.add_vectors(range(10_000), np.eye(3)[np.arange(10_000) % 3])
    zipf = 1 / np.arange(1, 10_001)
    expected = unit(0.001 / (0.001 + zipf[[0, 31, 9_998]] / zipf.sum()))
    np.testing.assert_allclose(vectors.embed([[0, 31, 9_998]])[0], expected, 1e-4)


def test_keys_that_were_added_or_cut_by_hand_keep_their_weights(axes):
    axes.counts = np.array([0, 1, 999])
    axes["new"] = [0, 0, 1]
    np.testing.assert_allclose(axes.embed("king new"), unit([0, 1, 1]), 1e-6)
    axes.index_to_key, axes.vectors = axes.index_to_key[1:], axes.vectors[1:]
    np.testing.assert_allclose(axes.embed("the king new"), unit([0, 1, 1]), 1e-6)


@pytest.mark.parametrize("kind", [Word2Vec, FastText])
@pytest.mark.parametrize("phrases", [False, True])
def test_a_text_has_one_vector_however_it_comes(kind, phrases, monkeypatch, tmp_path):
    monkeypatch.setattr(known_words, "BATCH_SIZE", 500)
    corpus = Corpus.from_tokens(UNSEEN)
    model = kind(corpus.with_phrases(2, 0.1) if phrases else corpus, device="cpu", **SHAPE)
    assert bool(model.reading.phrases.size) == phrases
    rng, odd = random.Random(0), ["A1,", "a12", "--", "b2/B3", "é", "ia1"]
    tokens = [[*each[:9], *rng.choices(odd, k=2), *each[9:]] for each in UNSEEN]
    texts, path = list(map(" ".join, tokens)), write_lines(tmp_path / "text", tokens)
    expected = np.array(list(map(model.embed, texts)))
    assert (expected.shape, expected.dtype) == ((70, 16), np.float32)
    model.workers = 3
    for given in texts, tokens, iter(texts), pd.Series(texts), LineSentence(path):
        np.testing.assert_array_equal(model.embed(given), expected)
    np.testing.assert_array_equal(model.embed(tokens[:5]), expected[:5])
    np.testing.assert_array_equal(model.embed(Corpus.from_tokens(tokens)), expected)
    model.save(tmp_path / "m")
    np.testing.assert_array_equal(KeyedVectors.load(tmp_path / "m").embed(None, path), expected)


@pytest.mark.parametrize("copies", [1, 100])
def test_an_unknown_word_has_its_subwords_and_full_weight(copies):
    vectors = FastText(UNSEEN, device="cpu", **SHAPE).wv
    weight = 0.001 / (0.001 + vectors.get_vecattr("b1", "count") / vectors.counts.sum())
    expected = unit(vectors["a12"] + weight * vectors["b1"])
    np.testing.assert_allclose(vectors.embed(["A12, b1"] * copies)[-1], expected, atol=1e-6)


@pytest.mark.parametrize("copies", [1, 100])
def test_rows_match_texts_and_what_is_left_out_is_reported(axes, copies, caplog):
    axes.mark_untrained(np.array([2]))
    texts = ["", "king river", "who?", "river", "x king"] * copies
    with (
        caplog.at_level(logging.INFO, "w2v"),
        pytest.warns(UserWarning, match=f"{3 * copies} of {5 * copies} documents") as warned,
    ):
        vectors = axes.embed(texts)
    assert warned[0].filename == __file__
    assert np.isnan(vectors).all(axis=1).tolist() == [True, False, True, True, False] * copies
    assert vectors[-4].tolist() == vectors[-1].tolist() == [0, 1, 0]
    assert f"{2 * copies} of {6 * copies} tokens (33.3%)" in caplog.text
    assert axes.embed([]).shape == (0, 3)


def test_an_ensemble_embeds_with_its_mean():
    ensemble = w2v.Ensemble(UNSEEN, 2, device="cpu", progress=False, **SHAPE)
    np.testing.assert_allclose(ensemble.embed(["A1!"])[0], unit(ensemble.wv["a1"]), atol=1e-6)


def test_mistakes_are_named(axes):
    with pytest.raises(UntrainedError, match="dbow"):
        trained("cpu", dm=0).embed(["a1"])
    with pytest.raises(CorpusError, match="a string or an integer"):
        axes.embed([["king", 1.5]])
    axes.tokenize = "whitespace"
    with pytest.raises(CorpusError, match="the words tokenizer"):
        axes.embed(Corpus.from_texts(["king"]))
    with pytest.raises(SettingError, match="workers"):
        axes.embed(["king"], workers=0)


def answers(model):
    near = model.wv.most_similar("a1", topn=3)
    return model.embed(UNSEEN).tobytes(), model.infer_vector(UNSEEN[0]).tobytes(), near


def test_threads_share_a_mapped_model_from_its_first_call(device, tmp_path):
    (model := trained(device)).save(tmp_path / "m")
    served = w2v.load(tmp_path / "m", mmap="r", device=device)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(answers, [served] * 32)) == [answers(model)] * 32


SERVER = """
import multiprocessing, w2v
from w2v.base import jit

def serve(texts):
    return model.embed(texts).tobytes(), model.infer_vector(texts[0]).tobytes()

model = w2v.load("m", mmap="r", device="cpu")
model.embed("a1"), model.embed(["a1"] * 100), model.infer_vector("a1")
jit._Cache.load_overload = None  # which is asked before anything is compiled
requests = [["B1, b2"], ["a2 a3", "unknown b1"] * 9000]
with multiprocessing.get_context("fork").Pool(2) as pool:
    assert pool.map(serve, requests) == list(map(serve, requests))
"""


def test_workers_that_are_forked_after_warming_up_load_no_more_code(tmp_path):
    trained("cpu").save(tmp_path / "m")
    subprocess.run([sys.executable, "-c", SERVER], cwd=tmp_path, check=True, timeout=300)
