"""What KeyedVectors does beyond gensim's, or otherwise."""

import copy
import pickle

import numpy as np
import pytest

from tests.vectors.samples import assert_same, random_vectors, royals, vectors_of
from w2v.base.matrix import unit
from w2v.errors import SettingError, UnknownKeyError, W2VError
from w2v.vectors import KeyedVectors


def test_integers_are_keys_and_never_rows():
    vectors = vectors_of({10**9: [1, 0], 0: [1, 1], "0": [0, 1]})
    assert vectors[0].tolist() == vectors[np.int32(0)].tolist() == [1, 1]
    assert vectors[np.array([0, 10**9])].tolist() == [[1, 1], [1, 0]]
    assert 1 not in vectors
    assert [key for key, _ in vectors.most_similar(np.int64(10**9))] == [0, "0"]
    assert [key for key, _ in vectors.most_similar_cosmul(10**9)] == [0, "0"]
    with pytest.raises(KeyError):
        vectors[2]


def test_lookups_agree_before_and_after_the_keys_are_indexed():
    vectors = random_vectors(50)
    assert "new" not in vectors
    assert [vectors.get_index(f"w{row}") for row in range(50)] == list(range(50))
    vectors = random_vectors(50)
    assert "new" not in vectors
    vectors["new"] = np.ones(12)
    assert vectors.get_index("new") == 50


@pytest.mark.parametrize(
    ("typed", "closest"),
    [("qeuen", "queen"), ("KING", "king"), ("aple", "apple"), ("ting", "king")],
)
def test_an_unknown_word_gets_the_closest_spellings(typed, closest):
    with pytest.raises(
        UnknownKeyError, match=f"'{typed}' is not.*spellings: '{closest}'"
    ) as caught:
        royals().most_similar(typed)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_the_closest_spelling_is_found_among_many_alike():
    vectors = random_vectors([f"item{number}" for number in range(20_000)], dim=1)
    for typed, ending in (("itme12345", "spellings: 'item12345'"), ("zebra", "vocabulary$")):
        with pytest.raises(KeyError, match=ending):
            vectors[typed]


def test_spellings_are_not_searched_until_the_error_is_shown(monkeypatch):
    monkeypatch.delattr("rapidfuzz.process.extract")
    with pytest.raises(KeyError):
        royals()["qeuen"]


def test_an_edit_takes_effect_at_any_time():
    vectors = royals()
    assert vectors.most_similar("king", topn=1)[0][0] == "prince"
    matrix = vectors.vectors
    for row, scale in ((5, 100), (3, 0.01)):
        matrix[5] = [0, 0, 1]
        matrix[row] = scale * matrix[0]
        best = vectors.most_similar("king", topn=1)
        assert best == [(vectors.index_to_key[row], pytest.approx(1))]


@pytest.mark.parametrize("dim", [3, 16, 101])
@pytest.mark.parametrize("rows", [slice(0, None), slice(13, 1100)])
def test_a_large_matrix_is_scanned_for_edits_by_any_number_of_threads(monkeypatch, dim, rows):
    monkeypatch.setattr("w2v.vectors.ranking._SCAN_WORTH_WEIGHTS", 0)
    vectors = random_vectors(2500, dim)
    matrix, found = vectors.vectors, []
    for row, factor in enumerate((1, -3, 0, np.nan), start=1020):
        matrix[row] *= factor
        for weights in (1, 10**9):
            monkeypatch.setattr("w2v.cpu.cosines.WEIGHTS_FOR_A_THREAD", weights)
            found.append(vectors.most_similar("w7", None, None, rows.start, rows.stop))
        np.testing.assert_array_equal(found[-1], found[-2])
        np.testing.assert_allclose(found[-1], unit(matrix[rows]) @ unit(matrix[7]), atol=1e-6)


def test_a_single_vector_cannot_be_edited_behind_the_norms():
    with pytest.raises(ValueError, match="read-only"):
        royals()["king"][0] = 9


def test_the_matrix_can_be_replaced_by_one_of_another_width():
    vectors = royals()
    vectors.vectors = np.eye(6)
    assert (vectors.vector_size, vectors.similarity("king", "queen")) == (6, 0)
    vectors.vectors = np.eye(5)
    with pytest.raises(SettingError, match="6 keys but 5 vectors"):
        vectors.most_similar("king")


def test_vectors_added_one_by_one_are_copied_and_found():
    vectors, buffer = KeyedVectors(2), np.zeros(2, np.float32)
    for key in np.arange(5):
        buffer[:] = key, 1
        assert vectors.add_vector(key, buffer) == key
    assert vectors.vectors[:, 0].tolist() == list(vectors) == [0, 1, 2, 3, 4]
    assert {type(key) for key in vectors} == {int}


def test_a_key_given_twice_gets_one_row():
    vectors = KeyedVectors(1)
    vectors.add_vectors(["a", "a"], [[1], [2]], extras={"count": [5, 6]})
    vectors.add_vectors(["b", "b"], [[3], [4]], replace=True)
    assert_same(vectors, vectors_of({"a": [1], "b": [4]}))
    assert vectors.counts.tolist() == [5, 0]


def test_extend_keeps_every_old_vector_at_its_key():
    vectors = royals()
    vectors.most_similar("king")
    vectors.extend(["pear"], np.float32([[0, 0, 5]]), np.arange(7))
    assert vectors["pear"].tolist() == [0, 0, 5]
    assert vectors["king"].tolist() == [4, 3, 0]
    assert vectors.get_vecattr("pear", "count") == 6


def test_a_zero_vector_has_cosine_zero_and_a_nan_vector_is_no_neighbour():
    vectors = vectors_of({"a": [1, 0], "zero": [0, 0], "nan": [np.nan, 1], "b": [-1, 0]})
    assert vectors.most_similar("a") == [("zero", 0), ("b", -1)]
    assert vectors.similarity("a", "zero") == 0


def test_equal_scores_come_in_the_order_of_their_rows():
    vectors = vectors_of({key: [1, 0] for key in range(100)})
    assert [key for key, _ in vectors.most_similar(1, topn=3)] == [0, 2, 3]


def test_cosmul_honours_restrict_vocab():
    assert [key for key, _ in royals().most_similar_cosmul("king", restrict_vocab=2)] == ["queen"]


def test_doesnt_match_says_what_it_left_out():
    with pytest.warns(UserWarning, match="'pear'"):
        assert royals().doesnt_match(["king", "prince", "pear", "apple"]) == "apple"


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda kv: pickle.loads(pickle.dumps(kv))])
def test_vectors_can_be_sent_to_another_process(tmp_path, clone):
    royals().save(tmp_path / "m")
    assert_same(clone(KeyedVectors.load(tmp_path / "m", mmap="r")), royals())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda kv: kv.most_similar(), "at least one"),
        (lambda kv: kv.most_similar(np.ones(4)), "vector of 3 numbers"),
        (lambda kv: kv.most_similar([["king", "man"]]), r"expected \(key, weight\)"),
        (lambda kv: kv.most_similar("king", topn=2.5), "topn"),
        (lambda kv: kv.most_similar("king", restrict_vocab=-2), "restrict_vocab"),
        (lambda kv: kv.most_similar_cosmul(negative="king"), "positive"),
        (lambda kv: kv.n_similarity("king man", ["queen"]), r"model.split\(text\)"),
        (lambda kv: kv.doesnt_match(["x", "y"]), "none of"),
        (lambda kv: kv.get_mean_vector(["king"], [1, 2]), "weights"),
        (lambda kv: kv.add_vectors(["a", "b"], np.ones((2, 4))), r"shape \(2, 3\)"),
        (lambda kv: kv.add_vectors(["a", 1.5], np.ones((2, 3))), "string or an integer"),
        (lambda kv: kv.add_vectors(["a"], np.ones((1, 3)), {"x": [None]}), "cannot hold None"),
        (lambda kv: setattr(kv, "norms", np.ones(6)), "cannot be set"),
        (lambda kv: KeyedVectors(0), "vector_size"),
        (lambda kv: KeyedVectors(3, dtype=np.float64), "dtype=float64"),
    ],
)
def test_a_bad_argument_is_explained_and_changes_nothing(call, message):
    vectors = royals()
    with pytest.raises(SettingError, match=message):
        call(vectors)
    assert_same(vectors, royals())


@pytest.mark.parametrize(
    "call",
    [
        lambda kv, _: kv["king"],
        lambda kv, _: kv[["king"]],
        lambda kv, _: kv.most_similar("king"),
        lambda kv, _: kv.most_similar_cosmul(np.ones(3)),
        lambda kv, _: kv.nearest(["king"]),
        lambda kv, _: kv.similarity("king", "man"),
        lambda kv, _: kv.doesnt_match(["king", "man"]),
        lambda kv, _: kv.get_normed_vectors(),
        lambda kv, _: kv.to_gensim(),
        lambda kv, path: kv.evaluate_word_pairs(path),
        lambda kv, path: kv.evaluate_word_analogies(path),
        lambda kv, path: kv.save_word2vec_format(path),
    ],
)
def test_untrained_vectors_refuse_every_query_even_after_loading(tmp_path, call):
    vectors = royals()
    vectors.refusal = "these were never trained"
    vectors.mark_untrained(np.arange(6))
    vectors.save(tmp_path / "m")
    loaded = KeyedVectors.load(tmp_path / "m")
    assert len(loaded) == 6
    assert "king" in loaded
    with pytest.raises(W2VError, match="never trained"):
        call(loaded, tmp_path / "other")


def test_adding_and_reading_in_turn_copies_the_matrix_only_as_it_doubles():
    vectors, buffers = KeyedVectors(4), []
    for number in range(1000):
        vectors[f"w{number}"] = [number] * 4
        vectors.set_vecattr(f"w{number}", "count", number)
        buffers += [vectors[f"w{number}"].base, vectors.counts.base]
    assert len(set(map(id, buffers))) < 30
    assert vectors.vectors[:, 0].tolist() == vectors.counts.tolist() == list(range(1000))


def test_unknown_keys_in_among_are_counted_and_skipped():
    with pytest.warns(UserWarning, match="1 of the 3 keys"):
        assert royals().nearest(["king"], among=["man", "?", "apple"])[0].tolist() == [[2, 5]]


def test_a_lookup_follows_keys_that_were_cut_in_place():
    vectors = royals()
    queen = vectors[["queen"]][0]
    assert vectors.key_to_index["queen"] == 1
    del vectors.index_to_key[0]
    vectors.vectors = vectors.vectors[1:]
    assert (vectors["queen"] == queen).all()
