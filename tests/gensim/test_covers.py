"""Phrases and the small helpers give what gensim's give."""

import pickle

import numpy as np
import pytest
from gensim import matutils
from gensim import utils as their_utils
from gensim.models import phrases as their_phrases
from gensim.test import utils as their_samples

import w2v
from w2v.errors import CorpusError, FormatError, SettingError
from w2v.gensim import utils
from w2v.gensim.phrases import ENGLISH_CONNECTOR_WORDS, FrozenPhrases, Phrases


def text(seed=0):
    rng = np.random.default_rng(seed)
    parts = ["bank of the west", "new york", "new york times", "of", "the", *"abcdefghijk"]
    return [" ".join(rng.choice(parts, rng.integers(0, 9))).split() for _ in range(300)]


def share(worda_count, wordb_count, bigram_count, len_vocab, min_count, corpus_word_count):
    return bigram_count / max(worda_count, wordb_count)


@pytest.mark.parametrize("connectors", [(), ENGLISH_CONNECTOR_WORDS])
@pytest.mark.parametrize(
    "settings",
    [
        {"threshold": 0.5},
        {"scoring": "npmi", "threshold": 0.05, "min_count": 8, "delimiter": " "},
        {"scoring": share, "threshold": 0.1},
    ],
)
def test_phrases_are_gensims_in_each_of_two_passes(settings, connectors):
    known, new = text(), text(1)
    for _ in range(2):
        ours, theirs = (
            kind(known[:200], connector_words=connectors, **settings)
            for kind in (Phrases, their_phrases.Phrases)
        )
        for each in (ours, theirs):
            each.add_vocab(iter(known[200:]))
        assert (ours.vocab, ours.corpus_word_count) == (theirs.vocab, theirs.corpus_word_count)
        assert ours.export_phrases() == pytest.approx(theirs.export_phrases())
        for one, other in ((ours, theirs), (ours.freeze(), theirs.freeze())):
            assert list(one[new]) == [other[words] for words in new]
            assert one.find_phrases(new) == pytest.approx(other.find_phrases(new))
        known, new = list(ours[known]), list(ours[new])
    assert new != text(1)


def test_they_are_also_the_phrases_of_a_corpus():
    joined = w2v.Corpus.from_tokens(text()).with_phrases(threshold=0.5)
    assert list(Phrases(text(), threshold=0.5)[text()]) == list(joined)
    assert their_phrases.ENGLISH_CONNECTOR_WORDS == ENGLISH_CONNECTOR_WORDS


def test_a_sentence_or_a_corpus_may_come_in_any_form():
    phrases, words = Phrases(text(), threshold=1), ["new", "york", "a"]
    for sentence in (words, tuple(words), iter(words), np.array(words)):
        assert phrases[sentence] == ["new_york", "a"]
    assert list(phrases[iter([[], iter(words)])]) == [[], ["new_york", "a"]]
    corpus = phrases[[["b"], words]]
    assert (len(corpus), corpus[1], list(corpus[:1])) == (2, ["new_york", "a"], [["b"]])
    assert list(corpus) == list(pickle.loads(pickle.dumps(corpus)))
    assert phrases[[]] == []


def test_past_the_limit_the_rarest_are_forgotten():
    vocab = Phrases(text(), max_vocab_size=100).vocab
    assert len(vocab) <= 100 < len(Phrases(text()).vocab)
    assert "new_york" in vocab


@pytest.mark.parametrize("scoring", ["default", "npmi", share])
def test_both_forms_are_saved_without_a_pickle(scoring, tmp_path):
    phrases = Phrases(text(), np.int64(5), 0.3, scoring=scoring, connector_words=["of", "the"])
    for saved in (phrases.freeze(), phrases):
        saved.save(path := tmp_path / "phrases.pkl")
        loaded = FrozenPhrases.load(path)
        if scoring is share and saved is phrases:
            with pytest.raises(SettingError, match=r"Assign it to \.scoring"):
                loaded[["new", "york"]]
        if scoring is share:
            loaded.scoring = share
        assert (type(loaded), vars(loaded)) == (type(saved), vars(saved))
    with pytest.raises(FormatError, match=r"Use Phrases\.load"):
        w2v.load(path)
    w2v.KeyedVectors(2).save(path)
    with pytest.raises(FormatError, match="holds no phrases"):
        Phrases.load(path)
    their_phrases.Phrases(text()).save(str(path))
    with pytest.raises(FormatError, match="never unpickles"):
        Phrases.load(path)


@pytest.mark.parametrize(
    "settings",
    [
        {"min_count": 0},
        {"threshold": 0},
        {"scoring": "npmi"},
        {"scoring": "x"},
        {"delimiter": b"_"},
    ],
)
def test_a_bad_setting_is_named(settings):
    with pytest.raises(SettingError, match=r"min_count|threshold|scoring|delimiter"):
        Phrases(**settings)


def test_texts_that_are_not_split_are_refused():
    with pytest.raises(CorpusError, match="Split it first"):
        Phrases(["new york"])


@pytest.mark.parametrize("deacc", [False, True])
def test_text_is_split_as_in_gensim(deacc):
    rng = np.random.default_rng(0)
    for _ in range(300):
        doc = "".join(rng.choice(list("abcABéİß_1²٣'- \n\u0301हि한語"), 40))
        for given in (doc, doc.encode() + b"\xff"):
            expected = their_utils.simple_preprocess(given, deacc, max_len=5)
            assert utils.simple_preprocess(given, deacc, max_len=5) == expected
        assert list(utils.tokenize(doc, deacc=deacc)) == list(
            their_utils.tokenize(doc, deacc=deacc)
        )


def test_the_other_helpers_are_gensims():
    assert utils.common_texts == their_samples.common_texts
    for vector in (np.array([3, 4]), np.zeros(2), np.float32([[1, 2], [3, 4]])):
        assert utils.unitvec(vector) == pytest.approx(matutils.unitvec(vector))


def test_fasttexts_lock_factors_are_refused_and_not_ignored():
    vectors = w2v.FastText().wv
    vectors.vectors_ngrams_lockf = np.ones(5)
    with pytest.raises(SettingError, match=r"model\.lock"):
        vectors.vectors_vocab_lockf = np.zeros(1)
