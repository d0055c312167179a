"""Tagged documents, and the empty ones that inference must keep in line."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest

from tests.corpus.checks import assert_holds, random_sentences, text_of
from w2v import Corpus
from w2v.corpus import TaggedDocument
from w2v.errors import CorpusError, SettingError

SENTENCES = random_sentences(seed=3)
EMPTY = [i for i, sentence in enumerate(SENTENCES) if not sentence]
TAGS = [[f"doc{i}", f"thème{i % 3}"][: 1 + i % 2] for i in range(len(SENTENCES))]


def assert_tagged(corpus, tags):
    assert_holds(corpus, SENTENCES)
    assert corpus.empty_sentences.tolist() == EMPTY
    counts = {}
    for sentence, own in zip(SENTENCES, tags, strict=True):
        counts |= {tag: counts.get(tag, 0) + len(sentence) for tag in own}
    found = corpus.tags
    assert [(type(key), key) for key in found.keys] == [(type(key), key) for key in counts]
    assert found.counts.tolist() == list(counts.values())
    assert (found.offsets.dtype, found.ids.dtype) == (np.int64, np.int32)
    each = [[found.keys[i] for i in found.ids[a:b]] for a, b in itertools.pairwise(found.offsets)]
    assert each == list(itertools.compress(tags, SENTENCES))


def test_lines_are_tagged_with_their_numbers(write, any_block_size):
    corpus = Corpus.from_files([write(text_of(SENTENCES))], documents="lines", workers=2)
    assert_tagged(corpus, [[i] for i in range(len(SENTENCES))])


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_tagged_lines(write, any_block_size, line_end):
    lines = [" ".join(tags) + "\t" + "\t".join(s) for tags, s in zip(TAGS, SENTENCES, strict=True)]
    text = "\ufeff" + line_end.join(lines).replace("è", "e\u0300", 5)
    corpus = Corpus.from_files([write(text)], documents="tagged", workers=2)
    assert_tagged(corpus, TAGS)
    given = Corpus.from_tokens(map(TaggedDocument, SENTENCES, TAGS), tagged=True, workers=1)
    assert corpus.fingerprint() == given.fingerprint()


def test_tags_are_not_tokenized_and_blank_lines_have_none(write):
    path = write("Doc.1\tHello, you\n\n \t \n2\tBye\n")
    corpus = Corpus.from_files([path], documents="tagged", tokenize="words", workers=1)
    assert_holds(corpus, [["hello", "you"], [], [], ["bye"]])
    assert corpus.tags.keys == ["Doc.1", "2"]


def test_anything_with_words_and_tags_is_a_document(any_block_size):
    tags = [[10**9 + i, "1", 1][: i % 4] for i in range(len(SENTENCES))]
    documents = (SimpleNamespace(words=s, tags=t) for s, t in zip(SENTENCES, tags, strict=True))
    assert_tagged(Corpus.from_tokens(documents, tagged=True, workers=1), tags)


def test_a_repeated_tag_counts_once():
    tags = Corpus.from_tokens(
        [TaggedDocument(["a", "b"], np.array([5, 5]))], tagged=True, workers=1
    ).tags
    assert (tags.keys, tags.counts.tolist(), tags.ids.tolist()) == ([5], [2], [0])


def test_tags_change_the_fingerprint():
    one, other = (
        Corpus.from_tokens([TaggedDocument(["a"], [t])], tagged=True, workers=1) for t in (1, "1")
    )
    assert one.fingerprint() != other.fingerprint()


def test_empty_sentences_are_listed_on_request(write, any_block_size):
    from_file = Corpus.from_files([write(text_of(SENTENCES))], workers=2)
    from_list = Corpus.from_tokens(SENTENCES, workers=2)
    assert from_file.empty_sentences.tolist() == from_list.empty_sentences.tolist() == EMPTY
    assert from_file.tags is from_list.tags is None


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (TaggedDocument(["a"], "doc1"), r"TaggedDocument\(words, \['doc1'\]\)"),
        (TaggedDocument(["a"], np.int64(7)), r"TaggedDocument\(words, \[7\]\)"),
        (TaggedDocument("a b", [0]), r"bare string 'a b'.*split\(\)"),
        (TaggedDocument(["a"], [0.5]), "a tag must be a string or an integer"),
        (TaggedDocument(["a"], range(1025)), "1,025 tags, and the limit is 1,024"),
        (["a", "b"], r"TaggedDocument\(words, \[i\]\) for i"),
    ],
)
def test_a_bad_document(document, message):
    with pytest.raises(CorpusError, match=message):
        Corpus.from_tokens([document], tagged=True, workers=1)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b"tag and text", "line 21: there is no tab"),
        (b"\ttext", "line 21: there is no tag"),
        (b'"a b"\t"text"', "line 21: the tags are in quotes"),
        (b"caf\xe9\ttext", "line 21 has the byte 0xe9"),
        (" ".join(map(str, range(1025))).encode() + b"\ttext", "line 21: .* 1,025 tags"),
    ],
    ids=["no tab", "no tag", "quoted", "Latin-1", "too many tags"],
)
def test_a_bad_tagged_line(write, any_block_size, line, message):
    with pytest.raises(CorpusError, match=f"bad.tsv.*{message}"):
        Corpus.from_files(
            [write(b"tag\ttext\n" * 20 + line, "bad.tsv")], documents="tagged", workers=2
        )


def test_an_unknown_kind_of_documents(write):
    with pytest.raises(SettingError, match="rows, lines, tagged, files"):
        Corpus.from_files([write("a")], documents="books", workers=1)
