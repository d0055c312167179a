"""What an integer means in a query, where it is not a key."""

import pytest

from tests.vectors.samples import random_vectors
from w2v import Corpus, Word2Vec, replace_gensim
from w2v.errors import UnknownKeyError

WORDS = ["the", "2", "of", "and", "1", "to", "1984"]
QUERIES = [
    lambda wv, key: wv[key].tolist(),
    lambda wv, key: wv[[key, "of"]].tolist(),
    lambda wv, key: key in wv,
    lambda wv, key: wv.get_vecattr(key, "count"),
    lambda wv, key: wv.most_similar(key),
    lambda wv, key: wv.similarity(key, "of"),
    lambda wv, key: wv.get_mean_vector([key, "of"]).tolist(),
    lambda wv, key: wv.nearest([key] * 101, device="cpu")[0].tolist(),
    lambda wv, key: wv.nearest(["of"], among=[key], device="cpu")[0].tolist(),
    lambda wv, key: wv.nearest(["of"], exclude=[[key]], device="cpu")[0].tolist(),
]


@pytest.mark.parametrize("query", QUERIES)
def test_it_is_an_id_or_a_row_and_never_a_word(query):
    words, ids = random_vectors(WORDS), random_vectors(["7", "2", "of", "85123A", "1"])
    with pytest.raises(UnknownKeyError, match="the word '1' or row 1"):
        query(words, 1)
    assert query(ids, 1) == query(ids, "1")
    with replace_gensim():
        for vectors in (words, ids):
            assert query(vectors, 1) == query(vectors, "2")


def test_a_key_comes_before_a_row_and_there_is_no_row_past_the_ends():
    vectors = random_vectors([1, 0, "34", "-1"])
    with replace_gensim():
        assert vectors.get_indices([0, 1, 2]).tolist() == [1, 0, 2]
        assert (34 in vectors, -1 in vectors) == (False, False)


def test_the_judgement_follows_the_keys():
    vectors = random_vectors(["1"])
    assert 1 in vectors
    vectors.add_vectors(["a", "b"], vectors[[1, 1]])
    with pytest.raises(UnknownKeyError, match="may mean"):
        vectors[1]
    vectors.index_to_key = ["1", "2", "b"]
    assert 1 in vectors


def test_tags_and_items_are_ids_whatever_they_look_like():
    tags = random_vectors(WORDS)
    tags.are_tags = True
    model = Word2Vec(min_count=1)
    model.build_vocab(Corpus.from_events({"user": [1] * 7, "page": WORDS}, "user", "page"))
    for vectors in (tags, model.wv):
        assert vectors.key_for(1984) == "1984"


def test_a_token_of_a_corpus_is_never_a_row():
    with replace_gensim():
        model = Word2Vec([WORDS] * 9, device="cpu", workers=1)
        model.build_vocab([[0, 1984]] * 9, update=True)
        assert (list(model.wv), model.wv.counts.tolist()) == ([*WORDS, 0], [9] * 6 + [18, 9])
        assert (model.embed([[1]]) == model.embed([["1"]])).all()
        assert model.wv.add_vector(3, model.wv["of"]) == 8


def test_a_vector_that_is_stored_under_an_integer_spoils_no_row():
    nodes = random_vectors(["9", "5", "1"])
    before = nodes.vectors.tolist()
    with replace_gensim():
        nodes[1] = nodes["9"]
        assert nodes[1].tolist() == before[0]
    assert nodes.vectors[:3].tolist() == before


def test_nor_is_an_unknown_item_in_a_history():
    baskets, features = [[10, 11, 12], [13, 14, 15]] * 50, {10: ["red"], 1: ["red"]}
    model = Word2Vec(baskets, sample=0, features=features, device="cpu", workers=1)
    expected = model.recommend([[1], [2], [2, 13]])[1]
    with replace_gensim():
        assert model.recommend([[1], [2], [2, 13]])[1].tobytes() == expected.tobytes()
