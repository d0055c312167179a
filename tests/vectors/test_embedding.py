"""`embed`: the weighted sum of a text's word vectors."""

import logging
import multiprocessing
import random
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
    expected = unit([0.003 / 0.999, 2 * 2 * 0.5, 0.75])
    np.testing.assert_allclose(axes.embed(["The king, river king? Unknown"]), [expected], 1e-6)
    np.testing.assert_allclose(axes.embed("the king river king"), expected, 1e-6)
    axes.set_vecattr("the", "count", 960)
    np.testing.assert_allclose(axes.embed("king river"), unit([0, 2 / 11, 3 / 13]), 1e-6)


def test_without_counts_the_order_says_how_frequent_a_word_is():
    vectors = KeyedVectors(3)
    vectors.add_vectors(range(10_000), np.eye(3)[np.arange(10_000) % 3])
    zipf = 1 / np.arange(1, 10_001)
    expected = unit(0.003 / (0.003 + zipf[[0, 31, 9_998]] / zipf.sum()))
    np.testing.assert_allclose(vectors.embed([[0, 31, 9_998]])[0], expected, 1e-4)


def test_keys_that_were_added_or_cut_by_hand_keep_their_weights(axes):
    axes.counts = np.array([0, 3, 997])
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
    weight = 0.003 / (0.003 + vectors.get_vecattr("b1", "count") / vectors.counts.sum())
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


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_process_that_is_forked_after_warming_up_compiles_nothing(tmp_path):
    from numba.core import event

    trained("cpu").save(tmp_path / "m")
    served = w2v.load(tmp_path / "m", mmap="r", device="cpu")
    served.embed("a1"), served.embed(["a1"] * 100), served.infer_vector("a1")
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()

    def serve():
        with event.install_recorder("numba:compile") as compiled:
            served.embed(list(map(" ".join, UNSEEN)))
            served.infer_vector("b1 b2"), served.embed("b1 b2")
        theirs.send((answers(served), len(compiled.buffer)))

    context.Process(target=serve, daemon=True).start()
    assert ours.poll(60)
    assert ours.recv() == (answers(served), 0)
