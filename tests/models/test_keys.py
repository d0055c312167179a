"""One rule for when two spellings are one key; padding; and keys that are cut by hand."""

import copy

import joblib
import numpy as np
import pytest

from tests.models.planted import (
    SENTENCES,
    SHAPE,
    documents,
    saved,
    trained,
    word_purity,
    write_lines,
)
from tests.vectors.samples import random_vectors, run
from w2v import Doc2Vec, KeyedVectors, Word2Vec
from w2v.errors import CorpusError, SettingError

SPELLINGS = [
    ([1, 2, -3], ["1", "2", "-3"]),
    (
        ["cafe\u0301", "a\u0323\u0302", "\u1ea1\u0301\u0302"],
        ["café", "\u1ead", "a\u0301\u0323\u0302"],
    ),
]


@pytest.mark.parametrize(("first", "second"), [*SPELLINGS, *(pair[::-1] for pair in SPELLINGS)])
def test_another_spelling_finds_the_same_key_everywhere(first, second, tmp_path):
    model = Word2Vec([first] * 20, device="cpu", **SHAPE)
    model.build_vocab([second], update=True)
    model.build_vocab(corpus_file=write_lines(tmp_path / "text", [second]), update=True)
    assert (list(model.wv), model.wv.counts.tolist()) == (first, [22] * 3)
    assert model.wv.get_indices(second).tolist() == [0, 1, 2]
    assert (
        model.predict_output_words([second[:2]])[0].tolist()
        == model.predict_output_words([first[:2]])[0].tolist()
    )
    assert (model.infer_vector(second) == model.infer_vectors([first])[0]).all()
    assert model.init_vectors(random_vectors(second, 16)) == 3
    model.save(tmp_path / "m")
    assert run("nearest", tmp_path / "m", second[0]).stdout.count("\n") == 2


def test_a_key_as_it_is_given_comes_first_and_digits_must_be_plain():
    vectors = random_vectors(["7", 7, 8])
    assert (
        vectors.find_rows([7, "7", "8", "08", "+8", "8.0", "８"]).tolist() == [1, 0, 2] + [-1] * 4
    )
    model = Doc2Vec(documents([["0", "1"]] * 9), device="cpu", **SHAPE)
    assert (model[0] == model.dv[0]).all()
    assert (model["0"] == model.wv["0"]).all()


def test_accents_in_one_corpus_are_merged():
    model = Doc2Vec(min_count=2)
    model.build_vocab([*documents([["e\u0301", "x"]], 0), *documents([["é", "x"]], 1)])
    assert (list(model.wv), model.wv.counts.tolist()) == (["e\u0301", "x"], [2, 2])


def padded_walks():
    walks = np.random.default_rng(0).integers(0, 30, (200, 10))
    walks[np.arange(10) >= walks[:, :1] % 11] = -1
    return walks


@pytest.mark.parametrize(
    "form", ["array", "lists", "file", pytest.param("cupy", marks=pytest.mark.gpu)]
)
def test_padding_is_asked_about_and_then_leaves_no_trace(form, tmp_path):
    walks = padded_walks()
    given = {"sentences": walks.tolist() if form == "lists" else walks}
    if form == "file":
        given = {"corpus_file": write_lines(tmp_path / "walks", walks)}
    if form == "cupy":
        given = {"sentences": pytest.importorskip("cupy").asarray(walks)}
    with pytest.raises(CorpusError, match=r"only ever ends rows.*padding=-1"):
        Word2Vec(**given, device="cpu", **SHAPE)
    ragged = Word2Vec([row[row >= 0] for row in walks], device="cpu", **SHAPE)
    model = Word2Vec(**given, padding=-1, device="cpu", **SHAPE)
    assert model.wv.vectors.tobytes() == ragged.wv.vectors.tobytes()
    assert -1 in Word2Vec(**given, padding=None, device="cpu", **SHAPE).wv


def test_minus_one_is_an_item_where_it_stands_among_others(tmp_path):
    assert -1 in Word2Vec(padded_walks() % 5 - 1, device="cpu", **SHAPE).wv
    assert -1 in Word2Vec([["it", "is", "-1"]] * 9, device="cpu", **SHAPE).wv
    with pytest.raises(CorpusError, match="only ever begins"):
        Word2Vec(padded_walks()[:, ::-1], device="cpu", **SHAPE)
    command = "train", write_lines(tmp_path / "walks", padded_walks()), "-o", tmp_path / "m"
    for option, has_it in (("--padding=-1", False), ("--padding=none", True)):
        assert run(*command, "--device", "cpu", option).exit_code == 0
        assert (-1 in KeyedVectors.load(tmp_path / "m")) == has_it


def cut(vectors, rows):
    vectors.vectors = vectors.vectors[rows]
    vectors.index_to_key = [vectors.index_to_key[row] for row in rows]
    vectors.key_to_index = {key: row for row, key in enumerate(vectors.index_to_key)}


@pytest.mark.parametrize("seed", range(6))
def test_all_that_belongs_to_a_key_follows_it_through_a_cut(seed, tmp_path):
    whole = trained("cpu", sg=1, hs=1, optimizer="adagrad")
    whole.lock(list(whole.wv)[::2])
    model = copy.deepcopy(whole)
    rows = np.random.default_rng(seed).permutation(60)[: [60, 59, 40, 30, 7, 2][seed]]
    cut(model.wv, rows)
    if seed % 2:
        model.syn1neg = model.syn1neg[rows]
    model.wv.save(tmp_path / "vectors")
    model.save(tmp_path / "model")
    model = Word2Vec.load(tmp_path / "model", device="cpu")
    for vectors in (model.wv, KeyedVectors.load(tmp_path / "vectors")):
        assert vectors.counts.tolist() == whole.wv.counts[rows].tolist()
    assert (model.syn1neg == whole.syn1neg[rows]).all()
    assert (model.wv.locked == (rows % 2 == 0)).all()
    assert set(map(bytes, model.syn1)) <= set(map(bytes, whole.syn1))
    if len(rows) >= 30:
        model.train(SENTENCES, epochs=1, start_alpha=1e-9)
        assert model.loss_history[-1] < 1.2 * whole.loss_history[-1]


def test_edits_in_place_are_followed_and_impossible_ones_refused(tmp_path):
    model = trained("cpu", hs=1)
    counts = model.wv.counts.tolist()
    model.wv.index_to_key[3] = "renamed"
    model.wv.index_to_key.append("added")
    model.wv.index_to_key.pop()
    model.save(tmp_path / "m")
    assert Word2Vec.load(tmp_path / "m").wv.get_vecattr("renamed", "count") == counts[3]
    before = saved(model)
    for key in ("renamed", 1.5):
        model.wv.index_to_key[4] = key
        with pytest.raises(SettingError):
            model.save(tmp_path / "m")
    assert (tmp_path / "m").read_bytes() == before


def test_a_model_with_read_only_arrays_trains(tmp_path):
    joblib.dump(trained("cpu", hs=1, optimizer="adagrad", epochs=1), tmp_path / "m")
    model = joblib.load(tmp_path / "m", mmap_mode="r")  # as a worker gets it
    model.lock(["a1"])
    model.build_vocab(SENTENCES, update=True)
    model.train()
    assert word_purity(model) == 1
