"""A file that cannot be read gets an error that names it, the cause, and what to change."""

import pytest
from xopen import xopen

from tests.corpus.checks import keys_of, random_sentences, text_of
from w2v import Corpus
from w2v.corpus import LineSentence
from w2v.corpus.files import blocks as text_blocks
from w2v.corpus.files.paths import input_files
from w2v.corpus.key_lists import MAX_TOKEN_BYTES
from w2v.corpus.tokenizers import TOKENIZERS
from w2v.errors import CorpusError, SettingError

NOT_UTF8 = {
    "Latin-1": "un café noir".encode("latin-1"),
    "Windows quotes": "“quoted”".encode("cp1252"),
    "UTF-16": "plain text".encode("utf-16"),
    "UTF-16 without a mark": "plain text".encode("utf-16-le"),
    "binary": b"\x7fELF\x00\x00",
    "a cut character": "ok 中".encode()[:-1],
    "a character split by a space": b"\xc3 \xa9",
    "an overlong space": b"a\xc0\xa0b",
    "a surrogate": b"a \xed\xa0\x80",
    "beyond Unicode": b"a \xf4\x90\x80\x80",
}


@pytest.mark.parametrize("tokenizer", TOKENIZERS)
@pytest.mark.parametrize("kind", NOT_UTF8)
def test_bytes_that_are_not_utf8(write, any_block_size, tokenizer, kind):
    paths = [write("fine\n"), write(b"good line\r\n" * 30 + NOT_UTF8[kind], "bad.txt")]
    with pytest.raises(CorpusError, match=r"bad.txt is not utf-8 text \(line 31 .*--encoding"):
        Corpus.from_files(paths, tokenize=tokenizer, workers=2)


@pytest.mark.parametrize("kind", NOT_UTF8)
def test_line_sentence_refuses_the_same_bytes(write, kind):
    with pytest.raises(CorpusError, match=r"bad.txt is not utf-8 text.*--encoding"):
        list(LineSentence(write(NOT_UTF8[kind], "bad.txt")))


@pytest.mark.parametrize(
    ("data", "encoding"),
    [("é".encode(), "ascii"), (b"\xff\xfea\x00b", "utf-16"), ("ab".encode("utf-16"), "latin-1")],
)
def test_bytes_that_are_not_in_the_named_encoding(write, data, encoding):
    with pytest.raises(CorpusError, match=f"bad.txt is not {encoding} text.*--encoding"):
        Corpus.from_files([write(data, "bad.txt")], encoding=encoding, workers=1)


@pytest.mark.parametrize("encoding", ["klingon", "hex", "locale", None])
def test_an_unknown_encoding(write, encoding):
    with pytest.raises(SettingError, match=f"encoding must be .* not {encoding!r}"):
        Corpus.from_files([write("a")], encoding=encoding, workers=1)


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zst"])
def test_a_broken_archive(tmp_path, write, suffix):
    path = tmp_path / f"corpus.{suffix}"
    with xopen(path, "wt", threads=0) as file:
        file.write(text_of(random_sentences(seed=1)))
    whole = path.read_bytes()
    for kept in (len(whole) // 2, len(whole) - 1):
        with pytest.raises(CorpusError, match=f"corpus.{suffix} is a truncated archive"):
            Corpus.from_files([write(whole[:kept], path.name)], workers=2)
    with pytest.raises(CorpusError, match=f"corpus.{suffix} is a damaged archive, or not the kind"):
        Corpus.from_files([write("<html>404 Not Found</html>", path.name)], workers=2)


def test_every_path_is_checked_before_any_is_read(tmp_path, write):
    with pytest.raises(CorpusError, match=r"cannot read .*absent.txt: No such file"):
        Corpus.from_files([write(b"\xff"), tmp_path / "absent.txt"], workers=1)


def test_paths_that_name_no_text(tmp_path):
    with pytest.raises(CorpusError, match="holds no files"):
        input_files([tmp_path])
    with pytest.raises(CorpusError, match="only once"):
        input_files(["-", "-"])
    with pytest.raises(CorpusError, match="by its path, not as ''"):
        input_files([""])  # an unset shell variable must not mean the current folder


def test_the_limit_on_a_token(write):
    longest = "x" * MAX_TOKEN_BYTES
    assert keys_of(Corpus.from_files([write(f"a {longest} {longest}")], workers=2)) == [
        "a",
        longest,
    ]
    with pytest.raises(CorpusError, match="line 2 has a token of over 1,048,576 bytes"):
        Corpus.from_files([write(f"a\nb {longest}x")], workers=2)


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
@pytest.mark.parametrize(("filler", "message"), [("x", "no place to cut"), ("\0", "NUL bytes")])
def test_endless_data_is_not_held(write, small_blocks, monkeypatch, encoding, filler, message):
    monkeypatch.setattr(text_blocks, "MAX_UNBROKEN_BYTES", 1000)
    with pytest.raises(CorpusError, match=message):
        Corpus.from_files([write(filler * 20_000)], encoding=encoding, workers=2)
