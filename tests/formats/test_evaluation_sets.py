import gzip

import pytest

from w2v.errors import FormatError
from w2v.formats.evaluation_sets import read_analogies, read_pairs

pytestmark = pytest.mark.filterwarnings("error")

ANALOGIES = ": family\nman king woman queen\n: drinks\ncafé cafés tea teas\n"
PAIRS = "cat\tdog\t7.5\ncafé\ttea\t6\n"
AS_SAVED = [
    lambda text: text.encode(),
    lambda text: text.encode("utf-8-sig"),
    lambda text: text.replace("\n", "\r\n").encode(),
    lambda text: text.replace("\n", "\r").encode(),
    lambda text: text.replace("\n", " \n\n").rstrip().encode(),
    lambda text: text.replace("é", "e\u0301").encode(),
    lambda text: f"# a comment of four\n{text}".encode(),
    lambda text: gzip.compress(text.encode()),
]


@pytest.fixture
def file(tmp_path):
    def file(content):
        (tmp_path / "set").write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / "set"

    return file


@pytest.mark.parametrize("saved", AS_SAVED)
def test_files_as_people_save_them_read_like_clean_ones(file, saved):
    assert read_analogies(file(saved(ANALOGIES))) == [
        ("family", [("man", "king", "woman", "queen")]),
        ("drinks", [("café", "cafés", "tea", "teas")]),
    ]
    assert read_pairs(file(saved(PAIRS))) == [("cat", "dog", 7.5), ("café", "tea", 6)]


@pytest.mark.parametrize(
    "text",
    [
        "Word 1,Word 2,Human (mean)\ncat,dog,7.5\n,,\n",
        '"cat";"dog";"7.5"\n',
        "cat  dog 7.5\n",
        "cat \t dog\t7.5\t\n",
    ],
)
def test_pairs_may_come_from_a_spreadsheet(file, text):
    assert read_pairs(file(text)) == [("cat", "dog", 7.5)]


def test_questions_need_no_section(file):
    assert read_analogies(file("a b c d\n")) == [("questions", [("a", "b", "c", "d")])]


def test_a_skipped_line_is_reported(file):
    with pytest.warns(UserWarning, match="skipped 1 line.*line 5 is 'a b c'"):
        assert len(read_analogies(file(ANALOGIES + "a b c\n"))) == 2
    with pytest.warns(UserWarning, match="skipped 2 line.*line 3"):
        assert len(read_pairs(file(PAIRS + "a\tb\t7,5\na\tb\tnan\n"))) == 2


@pytest.mark.parametrize("rating", ["7,5", "n/a", "NaN", "７．５"])
def test_a_bad_first_row_is_not_taken_for_column_names(file, rating):
    with pytest.warns(UserWarning, match="skipped 1 line.*line 1"):
        assert len(read_pairs(file(f"a\tb\t{rating}\n{PAIRS}"))) == 2


@pytest.mark.parametrize(
    ("reader", "content", "message"),
    [
        (read_analogies, PAIRS, "no line with four words.*line 1"),
        (read_pairs, ANALOGIES, "no line with just two words and then a rating"),
        (read_pairs, "", "no line with"),
        (read_pairs, PAIRS.encode("latin-1"), "not utf-8"),
        (read_analogies, ANALOGIES.encode("utf-16-le"), "not utf-8"),
    ],
)
def test_the_wrong_kind_of_file_is_refused(file, reader, content, message):
    with pytest.raises(FormatError, match=message):
        reader(file(content))
