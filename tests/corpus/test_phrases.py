"""Phrases are gensim's, and the joined corpus is the one that the joined text would give."""

import random

import pytest
from gensim.models.phrases import Phrases

from tests.corpus.checks import assert_holds, text_of
from w2v import Corpus, TaggedDocument
from w2v.corpus import collocations
from w2v.errors import SettingError


def planted(seed):
    rng = random.Random(seed)
    units = [[f"w{i}"] for i in range(40)] + [["the"]] * 30
    units += [["new", "york"], ["new", "york", "times"], ["ha", "ha", "ha"], ["w1", "w2"]]
    lines = (rng.choices(units, k=rng.choice([0, 1, 9, 40])) for _ in range(120))
    return [[word for unit in line for word in unit] for line in lines]


@pytest.fixture(params=["at once", "in little memory"])
def any_memory(request, monkeypatch):
    if request.param != "at once":
        request.getfixturevalue("small_blocks")
        monkeypatch.setattr(collocations, "BLOCK_TOKENS", 17)
        monkeypatch.setattr(collocations, "LISTED_TOKENS", 300)  # fewer than "the" has


@pytest.mark.parametrize(("min_count", "threshold"), [(5, 4), (1, 0.5), (3, 2)])
@pytest.mark.parametrize("seed", range(3))
def test_the_same_as_gensim(write, any_memory, seed, min_count, threshold):
    sentences = planted(seed)
    theirs = Phrases(sentences, min_count, threshold)
    expected = [theirs[sentence] for sentence in sentences]
    assert expected != sentences
    for corpus in Corpus.from_tokens(sentences), Corpus.from_files(write(text_of(sentences))):
        joined = corpus.with_phrases(min_count, threshold)
        assert_holds(joined, expected)
        assert list(map(joined.phrases.join, sentences)) == expected
        assert_holds(corpus, sentences)


def test_a_second_pass_joins_phrases_and_applies_to_new_text(any_memory):
    once = Corpus.from_tokens(planted(0)).with_phrases(3, 2)
    twice = Corpus.from_tokens(planted(0)).with_phrases(3, 2, passes=2)
    assert_holds(twice, list(once.with_phrases(3, 2)))
    assert twice.phrases.join(["the", "new", "york", "times"]) == ["the", "new_york_times"]
    unseen = [["new_york", "unknown", "new", "york"], *planted(1)]
    assert_holds(
        Corpus.from_tokens(unseen).joined(twice.phrases), list(map(twice.phrases.join, unseen))
    )


def test_tags_count_the_joined_tokens():
    documents = [TaggedDocument(words, [i % 3]) for i, words in enumerate(planted(0))]
    joined = Corpus.from_tokens(documents).with_phrases(3, 2)
    lengths = list(map(len, joined))
    assert joined.tags.counts.tolist() == [sum(lengths[tag::3]) for tag in range(3)]


@pytest.mark.parametrize("sentences", [[], [[]], [["a"]], [[1, 2]]])
def test_too_little_for_a_phrase(sentences):
    assert_holds(Corpus.from_tokens(sentences).with_phrases(), sentences)


@pytest.mark.parametrize("name", ["min_count", "threshold", "passes"])
def test_a_setting_out_of_range(name):
    with pytest.raises(SettingError, match=name):
        Corpus.from_tokens([["a"]]).with_phrases(**{name: 0})
