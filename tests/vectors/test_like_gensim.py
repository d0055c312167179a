"""On the same vectors, each method gives gensim's answer."""

import inspect

import numpy as np
import pytest
from gensim.models import KeyedVectors as GensimVectors

from tests.vectors.samples import assert_same, random_vectors
from w2v.vectors import KeyedVectors

pytestmark = pytest.mark.filterwarnings("ignore:Call to deprecated:DeprecationWarning")

VECTOR = np.linspace(-2, 3, 12, dtype=np.float32)
WORDS = ["w3", "w50", "w7", "w120"]

CALLS = [
    lambda kv: kv["w3"],
    lambda kv: kv[WORDS],
    lambda kv: (len(kv), kv.vector_size, "w3" in kv, "x" in kv, kv.has_index_for("w3"), str(kv)),
    lambda kv: (kv.get_index("w9"), kv.get_index("x", -1), kv.get_vecattr("w9", "count")),
    lambda kv: kv.get_vector("w3", norm=True),
    lambda kv: kv.get_normed_vectors(),
    lambda kv: (setattr(kv, "norms", None), kv.fill_norms(), kv.norms),
    lambda kv: kv.get_mean_vector([*WORDS, "unknown"]),
    lambda kv: kv.get_mean_vector(["unknown"]),
    lambda kv: kv.get_mean_vector(["w1", VECTOR], [2, -1], pre_normalize=False),
    lambda kv: kv.get_mean_vector(kv[WORDS], post_normalize=True),
    lambda kv: kv.most_similar("w3"),
    lambda kv: kv.most_similar(["w1", "w2"], ["w3"], 25),
    lambda kv: kv.most_similar(negative="w3"),
    lambda kv: kv.most_similar([("w1", 0.3), (VECTOR, 0.1)], [("w3", -2)]),
    lambda kv: kv.most_similar(VECTOR),
    lambda kv: kv.most_similar(["w1", VECTOR]),
    lambda kv: kv.most_similar(kv[WORDS]),
    lambda kv: kv.most_similar("w3", topn=None),
    lambda kv: kv.most_similar("w3", topn=None, restrict_vocab=20),
    lambda kv: kv.most_similar("w3", topn=0),
    lambda kv: kv.most_similar("w3", topn=1000),
    lambda kv: kv.most_similar("w3", restrict_vocab=8),
    lambda kv: kv.most_similar("w50", clip_start=40, clip_end=90),
    lambda kv: kv.similar_by_word("w3", 4, 100),
    lambda kv: kv.similar_by_key("w3"),
    lambda kv: kv.similar_by_vector(VECTOR, topn=3),
    lambda kv: kv.most_similar_cosmul("w3"),
    lambda kv: kv.most_similar_cosmul(["w1", "w2"], ["w3"]),
    lambda kv: kv.most_similar_cosmul(["w1", VECTOR / 10], "w3", topn=None),
    lambda kv: (kv.similarity("w1", "w2"), kv.distance("w1", "w2")),
    lambda kv: kv.n_similarity(WORDS, ["w1", "w2", "unknown"]),
    lambda kv: kv.distances("w3"),
    lambda kv: kv.distances(VECTOR, WORDS),
    lambda kv: kv.cosine_similarities(VECTOR, kv[WORDS]),
    lambda kv: kv.most_similar_to_given("w1", WORDS),
    lambda kv: (kv.closer_than("w1", "w2"), kv.rank("w1", "w2")),
    lambda kv: kv.relative_cosine_similarity("w1", "w2", 5),
    lambda kv: kv.rank_by_centrality(WORDS),
    lambda kv: kv.rank_by_centrality(WORDS, use_norm=False),
    lambda kv: kv.doesnt_match(WORDS),
    lambda kv: kv.vectors_for_all([*WORDS, "x", "w3"]).vectors,
    lambda kv: kv.vectors_for_all(WORDS, copy_vecattrs=True).get_vecattr("w7", "count"),
    lambda kv: (kv.add_vectors(["w1", "new"], [VECTOR, -VECTOR]), kv.index_to_key, kv.vectors),
    lambda kv: (kv.add_vectors(["new", "w1"], [VECTOR, -VECTOR], replace=True), kv.vectors),
    lambda kv: (kv.__setitem__("w1", VECTOR), kv.most_similar("w1")),
    lambda kv: (kv.unit_normalize_all(), kv.vectors),
    lambda kv: (kv.set_vecattr("w1", "age", 4), [kv.get_vecattr(w, "age") for w in ("w1", "w2")]),
]


def assert_alike(ours, theirs):
    if isinstance(theirs, list | tuple):
        assert type(ours) is type(theirs)
        for mine, other in zip(ours, theirs, strict=True):
            assert_alike(mine, other)
    elif isinstance(theirs, np.ndarray | np.floating | float):
        assert np.shape(ours) == np.shape(theirs)
        assert np.asarray(ours).dtype == np.asarray(theirs).dtype
        np.testing.assert_allclose(ours, theirs, rtol=2e-5, atol=1e-6)
    else:
        assert ours == theirs


@pytest.mark.parametrize("call", CALLS, ids=lambda call: inspect.getsource(call).strip()[11:-1])
def test_the_answer_is_gensims(call):
    ours = random_vectors(200, counts=np.arange(400, 0, -2))
    theirs = ours.to_gensim()
    assert_alike(call(ours), call(theirs))


def test_shared_methods_take_gensims_arguments_in_gensims_order():
    shared = set(dir(KeyedVectors)) & set(dir(GensimVectors)) - {"save", "load"}
    methods = [name for name in shared if name[0] != "_" and callable(getattr(KeyedVectors, name))]
    assert len(methods) > 30
    for name in methods:
        ours, theirs = (
            list(inspect.signature(getattr(side, name)).parameters)
            for side in (KeyedVectors, GensimVectors)
        )
        assert ours[: len(theirs)] == theirs, name


def test_to_gensim_is_a_copy():
    ours = random_vectors(["a", 10**9])
    theirs = ours.to_gensim()
    assert_same(theirs, ours)
    theirs.vectors[:] = 0
    assert ours["a"].any()


def test_vectors_without_counts_give_gensims_stand_in(tmp_path):
    random_vectors(5).save_word2vec_format(tmp_path / "v")
    ours, theirs = (
        side.load_word2vec_format(str(tmp_path / "v")) for side in (KeyedVectors, GensimVectors)
    )
    assert ours.counts is None
    assert all(ours.get_vecattr(key, "count") == theirs.get_vecattr(key, "count") for key in ours)
