"""Which words get rows, and in what order."""

import numpy as np
import pytest

from tests.corpus.checks import random_sentences
from tests.vectors.samples import random_vectors
from w2v import Corpus, Word2Vec
from w2v.errors import CorpusError
from w2v.model.vocabulary import build_vocabulary, extend_vocabulary, match_vocabulary


def corpus_of(*lines):
    return Corpus.from_tokens([line.split() for line in lines], workers=1)


@pytest.mark.parametrize(
    ("min_count", "limit", "keys", "rows"),
    [
        (0, None, "c b d a e", [3, 1, 0, 2, 4]),
        (2, None, "c b d", [-1, 1, 0, 2, -1]),
        (1, 2, "c b", [-1, 1, 0, -1, -1]),
        (1, 4, "c b d a", [3, 1, 0, 2, -1]),
        (2, 4, "c b d", [-1, 1, 0, 2, -1]),
    ],
)
def test_words_go_by_count_and_then_by_first_appearance(min_count, limit, keys, rows):
    vocabulary, found = build_vocabulary(corpus_of("a b c d", "d c b c e"), min_count, limit)
    assert vocabulary.keys == keys.split()
    assert vocabulary.counts.tolist() == [3, 2, 2, 1, 1][: len(vocabulary)]
    assert (found.dtype, found.tolist()) == (np.int32, rows)


def test_large_counts_are_ordered_as_small_ones_are():
    corpus = corpus_of("a b c d e f g h")
    corpus.counts = np.array([65535, 3, 2**40, 65534, 65536, 65535, 2**40, 65536 + 3])
    assert build_vocabulary(corpus, 1, None)[0].keys == list("cgheafdb")


def test_the_words_and_counts_are_gensims():
    gensim = pytest.importorskip("gensim.models")
    sentences = random_sentences(seed=5, words=300)
    model = gensim.Word2Vec(min_count=3)
    model.build_vocab(sentences)
    corpus = Corpus.from_tokens(sentences, workers=1)
    vocabulary, _ = build_vocabulary(corpus, 3, None)
    expected = {key: model.wv.get_vecattr(key, "count") for key in model.wv.index_to_key}
    assert dict(zip(vocabulary.keys, vocabulary.counts, strict=True)) == expected
    assert corpus.sentence_count == model.corpus_count
    assert len(corpus.tokens) == model.corpus_total_words


@pytest.mark.parametrize(
    ("lines", "min_count", "limit", "message"),
    [
        ([], 1, None, "corpus is empty: it has no sentences"),
        (["", " "], 1, None, "corpus is empty: its sentences have no tokens"),
        (["a b b"], 5, None, r"no word reaches min_count \(5\).*'b', has a count of 2"),
        (["a a a"], 5, None, "only one distinct word, 'a', and"),
        (["a b b"], 2, None, "only one distinct word, 'b', reaches min_count"),
        (["a b b"], 1, 1, "max_final_vocab is 1"),
    ],
)
def test_too_few_words(lines, min_count, limit, message):
    with pytest.raises(CorpusError, match=message):
        build_vocabulary(corpus_of(*lines), min_count, limit)


@pytest.mark.parametrize(
    ("limit", "keys", "rows"),
    [
        (None, "a b y x", [3, 2, 1, -1]),
        (3, "a b y", [-1, 2, 1, -1]),
        (1, "a b", [-1, -1, 1, -1]),
    ],
)
def test_an_update_keeps_old_rows_and_appends_new_words(limit, keys, rows):
    old, _ = build_vocabulary(corpus_of("a a a b b"), 2, None)
    new, found = extend_vocabulary(
        old, corpus_of("x y b y x y z"), np.int32([-1, -1, 1, -1]), 2, limit
    )
    assert (new.keys, found.tolist()) == (keys.split(), rows)
    assert new.counts.tolist() == [3, 3, 3, 2][: len(new)]
    assert (old.keys, old.counts.tolist()) == (["a", "b"], [3, 2])


def test_matching_finds_an_integer_by_its_digits():
    words, corpus = random_vectors(["x", 1]), Corpus.from_tokens([["1", 1, 0, "x"]], workers=1)
    assert match_vocabulary(words, corpus).tolist() == [1, 1, -1, 0]
    assert match_vocabulary(words, corpus_of()).tolist() == []


@pytest.mark.parametrize(("sg", "reaches"), [(0, [1 / 6, 4 / 120, 1 / 120]), (1, [1 / 120] * 3)])
def test_frequent_words_start_further_out_in_cbow(sg, reaches):
    model = Word2Vec(vector_size=120, sg=sg, min_count=1, device="cpu")
    model.build_vocab([["a"] * 9000, ["b"] * 80, ["c"] * 2])
    model.build_vocab([["d"] * 9000], update=True)
    assert abs(model.wv[list("abcd")]).max(axis=1) == pytest.approx([*reaches, 1 / 120], rel=0.05)
