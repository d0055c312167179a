"""Files as people save them give the same corpus as a clean one."""

import io
import os
import subprocess
import sys
import threading
import unicodedata
from pathlib import Path

import pytest
from xopen import xopen

from tests.corpus.checks import (
    assert_holds,
    keys_of,
    random_sentences,
    sentences_of,
    share_of,
    text_of,
)
from w2v import Corpus
from w2v.corpus import LineSentence
from w2v.corpus.files.paths import input_files
from w2v.corpus.given import Given
from w2v.corpus.reading import TextReading
from w2v.corpus.text.line_sentence import PathLineSentences, TaggedLineDocument, Text8Corpus
from w2v.errors import CorpusError, SettingError

SENTENCES = [*random_sentences(seed=0), ["last"]]
CLEAN = text_of(SENTENCES)
ROOT = Path(__file__).parents[2]

SAVED_AS = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r", 20).replace("\n", "\r\n", 20),
    "tabs": CLEAN.replace(" ", "\t"),
    "no-break spaces": CLEAN.replace(" ", "\u00a0"),
    "ideographic spaces": CLEAN.replace(" ", "\u3000"),
    "stray spaces": CLEAN.replace(" ", "  ").replace("\n", " \n ").rstrip(" "),
    "no final newline": CLEAN[:-1],
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "some decomposed accents": CLEAN.replace("é", "e\u0301", 50),
}


def pack(path, text):
    with xopen(path, "wb", threads=0) as file:
        file.write(text.encode())
    return path


@pytest.mark.parametrize("form", SAVED_AS)
@pytest.mark.parametrize("name", ["plain.txt", "packed.gz"])
def test_the_form_of_a_file_does_not_matter(tmp_path, any_block_size, form, name):
    assert_holds(Corpus.from_files([pack(tmp_path / name, SAVED_AS[form])], workers=3), SENTENCES)


def test_blank_lines_do_not_change_the_fingerprint(write):
    texts = CLEAN, CLEAN.replace("\n", "\n \n"), CLEAN.replace("last", "lost"), CLEAN + "last"
    clean, spaced, *others = (Corpus.from_files([write(t)], workers=1).fingerprint() for t in texts)
    assert spaced == clean
    assert clean not in others


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zst"])
def test_archives_are_known_by_their_content(tmp_path, suffix):
    path = pack(tmp_path / f"corpus.{suffix}", CLEAN)
    assert_holds(Corpus.from_files([path], workers=2), SENTENCES)
    assert_holds(Corpus.from_files([path.rename(tmp_path / "no-suffix")], workers=2), SENTENCES)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "cp1252", "utf-8-sig", "gb18030"])
def test_a_named_encoding(write, any_block_size, encoding):
    assert_holds(
        Corpus.from_files([write(CLEAN.encode(encoding))], encoding=encoding, workers=2), SENTENCES
    )


@pytest.mark.parametrize("name", ["plain.txt", "packed.xz"])
def test_a_named_pipe_is_read_once(tmp_path, name):
    data, pipe = pack(tmp_path / name, CLEAN).read_bytes(), tmp_path / "pipe"
    os.mkfifo(pipe)
    threading.Thread(target=pipe.write_bytes, args=[data], daemon=True).start()
    assert_holds(Corpus.from_files([pipe], workers=2), SENTENCES)


@pytest.mark.parametrize("name", ["plain.txt", "packed.gz"])
def test_standard_input(tmp_path, monkeypatch, name):
    with pack(tmp_path / name, CLEAN).open() as file:
        monkeypatch.setattr(sys, "stdin", file)
        assert_holds(Corpus.from_files(["-"], workers=2), SENTENCES)
        assert not file.closed


def test_a_folder_is_read_in_order_without_hidden_files(tmp_path, write):
    write("\ufeffthird", "b.txt")
    write("first", "a/1.txt")
    write("", "a/empty.txt")
    pack(tmp_path / "a/2.gz", "\ufeffsecond")
    write(b"\0\0", ".DS_Store")
    write("hidden", ".git/HEAD")
    (tmp_path / "a/up").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "pipe")
    assert [path.name for path in input_files([tmp_path])] == [
        "1.txt",
        "2.gz",
        "empty.txt",
        "b.txt",
    ]
    assert_holds(Corpus.from_files([tmp_path], workers=2), [["first"], ["second"], ["third"]])


@pytest.mark.parametrize(("text", "lines"), [("", 0), ("\ufeff", 0), ("\n", 1), (" \r\n\t", 2)])
def test_an_empty_corpus_is_returned_as_it_is(write, text, lines):
    assert_holds(Corpus.from_files([write(text)], workers=2), [[]] * lines)


def test_one_line_of_many_blocks_keeps_every_token(write):
    words = [f"w{i}" for i in range(1000)]
    corpus = Corpus.from_files([write(" ".join(words * 1500))], workers=4)
    assert (len(corpus.tokens), len(corpus)) == (1_500_000, 1)
    assert keys_of(corpus) == words
    assert set(corpus.counts) == {1500}
    assert corpus.segments.first_sentence.tolist() == [0] * (1_500_000 // 2**16)


def test_many_distinct_tokens_keep_their_order_while_the_table_grows(write):
    words = [f"{'X' * (i % 20)}{i}" for i in range(150_000)]
    corpus = Corpus.from_files([write(" ".join(words + words[::-1]))], tokenize="words", workers=8)
    assert keys_of(corpus) == [word.lower() for word in words]
    assert set(corpus.counts) == {2}


@pytest.mark.parametrize("ranks", [2, 3, 50])
@pytest.mark.parametrize("names", [["a.txt"], ["a.gz"], ["a.txt", "b.xz", "c.txt"]])
def test_the_shares_in_order_are_the_corpus(tmp_path, any_block_size, names, ranks):
    paths = [pack(tmp_path / name, "\ufeff" + SAVED_AS["CRLF"][:-2]) for name in names]
    shares = [share_of(paths, rank, ranks) for rank in range(ranks)]
    joined = [sentence for share in shares for sentence in sentences_of(share)]
    assert joined == [sentence for sentence in SENTENCES if sentence] * len(names)
    assert sum(len(share) for share in shares) == len(SENTENCES) * len(names)
    if len(names) == 1 and ranks == 2:
        assert len(shares[0].tokens) == pytest.approx(len(shares[1].tokens), rel=0.25)


def test_ranks_cannot_share_a_pipe():
    with pytest.raises(CorpusError, match="standard input can be read only once"):
        share_of(["-"], 0, 2)


@pytest.mark.parametrize("longest", [1, 7, 10_000])
@pytest.mark.parametrize("limit", [None, 20])
def test_line_sentence_is_gensims(write, any_block_size, longest, limit):
    gensim = pytest.importorskip("gensim.models.word2vec")
    path = write(CLEAN)
    expected = list(gensim.LineSentence(str(path), longest, limit))
    for source in (path, io.StringIO(CLEAN), io.BytesIO(("\ufeff" + CLEAN).encode())):
        sentences = LineSentence(source, longest, limit)
        assert list(sentences) == expected
        assert_holds(Corpus.from_tokens(sentences, workers=2), expected)


def test_a_subclass_of_line_sentence_is_iterated(write):
    class Reversed(LineSentence):
        def __iter__(self):
            return (sentence[::-1] for sentence in super().__iter__())

    assert_holds(Corpus.from_tokens(Reversed(write("a b")), workers=1), [["b", "a"]])


@pytest.mark.parametrize(("name", "value"), [("max_sentence_length", 0), ("limit", -1)])
def test_line_sentence_checks_its_settings(name, value):
    with pytest.raises(SettingError, match=name):
        LineSentence("corpus.txt", **{name: value})


def test_the_sample_corpus_is_as_its_readme_says():
    corpus = Corpus.from_files([ROOT / "data/wordnet.txt.xz"], workers=2)
    assert (len(corpus), len(corpus.tokens)) == (117_659, 1_777_135)
    assert (corpus.counts >= 5).sum() == 27_497


def test_importing_needs_neither_numba_nor_cupy():
    script = "import sys, w2v.corpus, w2v.api.loading; print({'numba', 'cupy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], cwd=ROOT) == b"set()\n"


@pytest.mark.parametrize("limit", [None, 3])
def test_the_other_line_readers_are_gensims(write, limit):
    theirs = pytest.importorskip("gensim.models")
    path, _ = write(CLEAN, "folder/b.txt"), write("one\n\ntwo three\nfour\n", "folder/a.txt")
    ours = PathLineSentences(path.parent, 7, limit)
    expected = list(theirs.word2vec.PathLineSentences(str(path.parent), 7, limit))
    assert list(ours) == expected
    assert list(Given(ours).read_share(TextReading(), 1, False, (0, 1))) == expected
    assert (Given(ours).paths is None) == bool(limit)  # else it is read in parallel
    assert list(Text8Corpus(path, 7)) == list(theirs.word2vec.Text8Corpus(str(path), 7))
    for each in path.parent.iterdir():
        assert list(TaggedLineDocument(each)) == list(theirs.doc2vec.TaggedLineDocument(str(each)))
