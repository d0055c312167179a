import gzip
import json
import os
import warnings

import numpy as np
import pytest

from tests.vectors.samples import assert_same, random_vectors, vectors_of
from w2v.errors import FormatError, SettingError
from w2v.vectors import KeyedVectors, open_vectors

pytestmark = pytest.mark.filterwarnings("error")

CLEAN = "3 2\ncat 0.5 -1.0\n42 2.0 3e-2\ncafé 1.0 0.0\n"
EXPECTED = {"cat": [0.5, -1], "42": [2, 0.03], "café": [1, 0]}
ONE = np.float32(1).tobytes()


@pytest.fixture
def load(tmp_path):
    def load(content, **options):
        path = tmp_path / "vectors"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return KeyedVectors.load_word2vec_format(path, **options)

    return load


@pytest.mark.parametrize("told", [False, True])
def test_other_tools_files_load_as_described(shared, told):
    folder = shared("conformance/vectors")
    cases = json.loads((folder / "expected.json").read_text())
    assert len(cases) >= 8
    for case in cases:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            vectors = KeyedVectors.load_word2vec_format(
                folder / case["file"], binary=case["binary"] if told else None
            )
        assert bool(caught) == (case["file"] in ("gensim_duplicates.txt", "w2vc_cut_utf8.bin"))
        assert vectors.vectors.shape == (case["distinct"], case["dim"])
        assert len(vectors.key_to_index) == case["distinct"]
        for row, word in ((0, case["first_word"]), (-1, case["last_word"])):
            spelled = bytes.fromhex(word["hex"]).decode(errors="surrogateescape")
            assert vectors.index_to_key[row] == word.get("decoded", spelled)
        np.testing.assert_allclose(vectors.vectors[0, :4], case["first_values"], rtol=1e-7)
        if case["count"] == case["distinct"]:
            assert vectors.vectors.sum(dtype=float) == pytest.approx(case["sum_of_values"], 1e-6)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", " \n\n"),
        CLEAN.replace(" ", "\t"),
        CLEAN.replace(" ", "   "),
        CLEAN.replace("\n", "\n "),
        "\n" + CLEAN.rstrip(),
        CLEAN.replace("3 2", "3 2 0"),
        CLEAN.removeprefix("3 2\n"),
        "\ufeff" + CLEAN.removeprefix("3 2\n"),
        gzip.compress(CLEAN.encode()),
    ],
)
def test_text_as_people_save_it_reads_like_the_clean_file(load, content):
    assert_same(load(content), vectors_of(EXPECTED))


def test_a_pipe_is_read_once():
    reader, writer = os.pipe()
    os.write(writer, gzip.compress(CLEAN.encode()))
    os.close(writer)
    assert_same(open_vectors(f"/dev/fd/{reader}"), vectors_of(EXPECTED))
    os.close(reader)


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16"])
def test_another_encoding_is_read_when_named(load, encoding):
    assert_same(load(CLEAN.encode(encoding), encoding=encoding), vectors_of(EXPECTED))


def test_words_that_are_not_utf8_stay_distinct_or_are_refused(load):
    content = b"2 1\ncaf\xe9 1.0\ncaf\xe8 2.0\n"
    with pytest.warns(UserWarning, match="2 word.*not utf-8"):
        assert load(content).index_to_key == ["caf\udce9", "caf\udce8"]
    with pytest.raises(FormatError, match="not utf-8"):
        load(content, unicode_errors="strict")


def test_words_keep_their_spaces_and_their_normal_form(load):
    words = ["route 66", "the", ". . .", "\xa0", "a\u2028b", "café", "cafe\u0301", "#", "B64:aQ=="]
    rows = "".join(f"{word} 1.5 2.5\n" for word in words)
    assert load(rows).index_to_key == words
    assert load(f"{len(words)} 2\n{rows}").index_to_key == words


def test_a_first_row_of_integers_is_not_taken_for_a_header(load):
    assert_same(load("7 1 0\n8 0 1\n"), vectors_of({"7": [1, 0], "8": [0, 1]}))
    assert load("7 2 0\n8 0 1\n", no_header=True).index_to_key == ["7", "8"]


def test_of_duplicates_the_first_is_kept_with_a_warning(load):
    with pytest.warns(UserWarning, match="'a', are duplicates"):
        assert_same(load("3 1\na 1\nb 2\na 3\n"), vectors_of({"a": [1], "b": [2]}))


@pytest.mark.parametrize(
    ("content", "message"),
    [("a 1 nan\nb 1 2\n", "'a', have NaN"), ("2 1\na 0.5\nb 0.5 0.25\n", "'b 0.5', may have more")],
)
def test_a_doubtful_row_is_loaded_with_a_warning(load, content, message):
    with pytest.warns(UserWarning, match=message):
        assert len(load(content)) == 2


@pytest.mark.parametrize("binary", [False, True])
def test_gensims_files_load_to_the_bit(tmp_path, binary):
    vectors = random_vectors(3000, dim=100, counts=np.arange(3000, 0, -1))  # several blocks
    path, counts = str(tmp_path / "vectors"), str(tmp_path / "counts")
    vectors.to_gensim().save_word2vec_format(path, counts, binary=binary)
    loaded = KeyedVectors.load_word2vec_format(path, counts)
    assert_same(loaded, vectors)
    assert loaded.counts.tolist() == vectors.counts.tolist()


@pytest.mark.parametrize(
    "rows", [b"a 1.0\nb 1.0\n", b"a " + ONE + b"b " + ONE], ids=["text", "bin"]
)
def test_a_wrong_row_count_is_an_error_unless_limit_covers_it(load, rows):
    for limit in (None, 3):
        with pytest.raises(FormatError, match=r"truncated.*2 rows.*promises 5.*limit=2"):
            load(b"5 1\n" + rows, limit=limit)
    with pytest.raises(FormatError, match="goes on after the 1 rows"):
        load(b"1 1\n" + rows)
    with pytest.raises(FormatError, match="claims 1,000,000,000,000 rows"):
        load(b"1000000000000 1\n" + rows)
    with pytest.raises(FormatError, match="truncated"):
        load(b"2000000000 1\n" + rows)
    assert load(b"1000000000000 1\n" + rows, limit=2).index_to_key == ["a", "b"]
    assert load(b"2 1\n" + rows, limit=1).index_to_key == ["a"]
    assert load(b"2 1\n" + rows, limit=9).index_to_key == ["a", "b"]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("\n \n", {}, "only blank lines"),
        ("1 1000000000000\na 1\n", {}, "claims 1 rows of 1,000,000,000,000"),
        ("2 2\na 1 2\nb 1\n", {}, "line 3 has 1 numbers after its word, not 2"),
        ("2 2\na 1 2\nb 1 0,5\n", {}, "line 3 has '0,5' where a number"),
        ("2 2\na 1 2 3\nb 1 2 3\n", {}, "more numbers on each line than the 2"),
        ("a,1,2\nb,3,4\n", {}, "Line 1 should be a word and"),
        ("0.5\t0.25\t1.5\n-0.5\t0.75\t2.5\n", {}, "numbers but no words"),
        (CLEAN.encode("utf-16"), {}, "in the encoding utf-8"),
        (gzip.compress(CLEAN.encode())[:-12], {}, "truncated or damaged"),
        (b"2 1\na " + ONE + b"b " + ONE[:2], {}, "truncated"),
        (b"2 2\nnew york " + ONE * 2 + b"b " + ONE * 2, {}, "earlier word has a space"),
        (b"1 2\na " + ONE * 2, {"binary": False}, "Use binary=True"),
        (CLEAN, {"binary": True}, "Use binary=False"),
        ("a 1 2\n", {"no_header": False}, "Use no_header=True"),
        (b"x" * 4_000_000, {}, "not a w2v model"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_bad_file_gets_a_message_with_the_cause(load, content, options, message):
    with pytest.raises(FormatError, match=f"vectors.*{message}"):
        load(content, **options)


@pytest.mark.parametrize(
    "option", [{"limit": -1}, {"datatype": np.float16}, {"encoding": "x"}, {"unicode_errors": "x"}]
)
def test_a_bad_option_is_refused(load, option):
    with pytest.raises(SettingError):
        load(CLEAN, **option)


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("word", [" ", "\t", "x\r", "\ra", "a\rb", "101.5"])
@pytest.mark.parametrize("place", [0, 1])
def test_words_of_blanks_and_carriage_returns(tmp_path, binary, word, place):
    words, row = ["b"], np.float32([3, 4]).tobytes() if binary else b"3 4"
    words.insert(place, word)
    (tmp_path / "v").write_bytes(b"2 2\n" + b"".join(b"%s %s\n" % (w.encode(), row) for w in words))
    vectors = KeyedVectors.load_word2vec_format(tmp_path / "v")
    assert (list(vectors), vectors.vectors.tolist()) == (words, [[3, 4]] * 2)


def test_keys_that_are_decimals_need_only_no_header(tmp_path):
    (tmp_path / "v").write_text("101.5 3 4\n88.25 5 6\n")
    assert list(KeyedVectors.load_word2vec_format(tmp_path / "v", no_header=True)) == [
        "101.5",
        "88.25",
    ]


@pytest.mark.parametrize(
    ("content", "kind"), [(b"2 1\na 0.5\n", EOFError), (b"1 1\n\xe9 0.5\n", UnicodeDecodeError)]
)
def test_errors_are_also_of_gensims_types(tmp_path, content, kind):
    (tmp_path / "v").write_bytes(content)
    with pytest.raises(kind, match=str(tmp_path)):
        KeyedVectors.load_word2vec_format(tmp_path / "v", unicode_errors="strict")
