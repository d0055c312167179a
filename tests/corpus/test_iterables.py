"""Sentences given from Python."""

import numpy as np
import pytest

from tests.corpus.checks import assert_holds, random_sentences, text_of
from w2v import Corpus
from w2v.corpus import TaggedDocument
from w2v.errors import CorpusError

SENTENCES = random_sentences(seed=2)


def through_one_list(sentences):
    reused = []
    for sentence in sentences:
        reused[:] = sentence
        yield reused


@pytest.mark.parametrize(
    "container",
    [
        list,
        iter,
        through_one_list,
        lambda sentences: map(tuple, sentences),
        lambda sentences: map(iter, sentences),
        lambda sentences: map(np.array, sentences),
        lambda sentences: [list(map(np.str_, sentence)) for sentence in sentences],
    ],
)
def test_any_container_gives_the_same_corpus(any_block_size, container):
    assert_holds(Corpus.from_tokens(container(SENTENCES), workers=2), SENTENCES)


def test_a_list_has_the_fingerprint_of_its_file(write):
    from_file = Corpus.from_files([write(text_of(SENTENCES))], workers=2)
    assert Corpus.from_tokens(SENTENCES, workers=1).fingerprint() == from_file.fingerprint()


@pytest.mark.parametrize(
    "token", ["", "new york", "a\nb", "a\0", "o\u0301", "\ud800", "1", 1, -1, 10**9, 10**30]
)
def test_tokens_are_kept_as_they_are(any_block_size, token):
    sentences = [[token, "a", "é", "1"], *SENTENCES[:20], ["a", token], *SENTENCES[20:], [token]]
    assert_holds(Corpus.from_tokens(sentences, workers=1), sentences)


@pytest.mark.parametrize("odd", [5, "w", "7", -2, 10, 2**64 - 1, 2**64, 0x0A0A0A0A0A0A0A0A])
@pytest.mark.parametrize("workers", [1, 3])
def test_runs_of_integers_and_of_text_are_numbered_together(small_blocks, odd, workers):
    numbers = np.random.default_rng(0).integers(0, 300, (90, 7)).tolist()
    sentences = [*SENTENCES[:40], *numbers[:50], [odd, 3], *numbers[50:], *SENTENCES[40:], [odd]]
    for some in sentences, sentences[40:], numbers:
        assert_holds(Corpus.from_tokens(some, workers=workers), some)


def test_numpy_integers_become_plain_ones():
    corpus = Corpus.from_tokens([[np.int64(7), np.uint8(3)], np.array([3, 10**9]), [7]], workers=1)
    assert_holds(corpus, [[7, 3], [3, 10**9], [7]])


@pytest.mark.parametrize("sentences", [[], [[], []]])
def test_an_empty_corpus_is_returned_as_it_is(sentences):
    assert_holds(Corpus.from_tokens(sentences, workers=2), sentences)


def test_an_error_in_the_callers_generator_is_not_disguised():
    with pytest.raises(TypeError, match="unsupported operand"):
        Corpus.from_tokens(([None + 1] for _ in range(2)), workers=1)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (["a sentence", "another"], r"bare string 'a sentence'.*line\.split\(\)"),
        (np.array(["a sentence"]), r"bare string 'a sentence'"),
        ("corpus.txt", r"corpus_file='corpus\.txt'"),
        ([1, 2, 3], "not the int 1. Give a list of lists"),
        ([["a"], None], "not the NoneType"),
        ([{"text": "a b"}], "not the dict"),
        ([TaggedDocument(["a"], [0])], "train a Doc2Vec"),
        ([["a", float("nan")]], "not the float nan. Drop missing values"),
        ([["a", None]], "a token must be a string or an integer, not the NoneType"),
        ([[b"a"]], "Decode it first"),
        ([["a", ["b"]]], r"not the list \['b'\]"),
        ([[("a", "DET")]], "not the tuple"),
    ],
)
def test_a_mistake_gets_an_error_that_shows_the_fix(source, message):
    with pytest.raises(CorpusError, match=message):
        Corpus.from_tokens(source, tagged=False, workers=1)


@pytest.mark.parametrize("workers", [1, 3])
def test_held_and_generated_sentences_are_numbered_alike(small_blocks, workers):
    """Batches of plain strings are packed. An integer, a line feed or a surrogate prevents that."""
    rng = np.random.default_rng(0)
    words = [*(f"w{n}" for n in range(200)), "", "é", 7, "7", "a\nb", "\ud800"]
    texts = [[words[at] for at in rng.integers(0, 206, rng.integers(0, 9))] for _ in range(400)]

    def one_list_again_and_again():
        sentence = []
        for sentence[:] in texts:
            yield sentence

    for source in texts, one_list_again_and_again():
        corpus = Corpus.from_tokens(source, workers=workers)
        assert list(corpus) == texts
        in_order = list(dict.fromkeys(token for text in texts for token in text))
        assert corpus.keys.take(np.arange(len(corpus.keys))) == in_order
