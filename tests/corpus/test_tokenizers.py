"""The definition of a token, and the compiled splitter's agreement with it."""

import io
import random
import sys
import unicodedata

import pytest

from tests.corpus.checks import assert_holds
from w2v import Corpus
from w2v.corpus.text import splitter
from w2v.corpus.tokenizers import GAP, TOKENIZERS, kind_of, tokenize
from w2v.errors import SettingError

SPACES = [chr(code) for code in range(0x3001) if chr(code).isspace()]
AWKWARD = [
    *SPACES,
    *["\r\n", "\n", " ", " ", " "] * 3,
    *"aabeAEJ019'’-‑_.,!=\x01\x7f\u00ad\u200b\u200d\ufeff",
    *"éÉßİΣσǅ\u212b\u2126\u037e\u0958\uf900中。٣½😀𐐀",
    *"\u0301\u030c\u0323\u0338\u093f\u0e31\U000e0100\u1100\u1161\u11a8",
    "eightchr",
]


def lines_of(text, tokenizer):
    return [tokenize(line, tokenizer) for line in io.StringIO(text, newline=None)]


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Hello, World! (Again.)", "hello world again"),
        ("don't don’t 'tis dogs' rock'n'roll", "don't don't tis dogs rock'n'roll"),
        ("well-known COVID-19 yes--no -5 a—b", "well-known covid-19 yes no 5 a b"),
        ("3.14 1,000,000 end.Next 5. .5 1.x", "3.14 1,000,000 end next 5 5 1 x"),
        ("New_York _emphasis_ hy\u00adphen", "new_york emphasis hyphen"),
        ("CAFE\u0301 ΟΔΟΣ J\u030c \u0301x", "café οδος ǰ x"),
        ("İstanbul İZMİR I\u0307lk i\u0307l ılık", "istanbul izmir ilk il ılık"),
        ("हिन्दी भाषा। น้ำดื่ม", "हिन्दी भाषा น้ำดื่ม"),
        ("می\u200cخواهم، 你好，世界。😀", "می\u200cخواهم 你好 世界"),
    ],
)
def test_words(text, tokens):
    assert tokenize(text, "words") == tokens.split()


def test_whitespace_changes_nothing_but_the_normal_form():
    assert tokenize(" Cafe\u0301,\u00a0ﬁn!\u3000x ", "whitespace") == ["Café,", "ﬁn!", "x"]


def test_an_unknown_tokenizer_is_refused(write):
    with pytest.raises(SettingError, match="whitespace or words, not 'spaces'"):
        Corpus.from_files([write("a")], tokenize="spaces", workers=1)


@pytest.mark.parametrize("tokenizer", TOKENIZERS)
@pytest.mark.parametrize("seed", range(4))
def test_files_are_split_as_tokenize_splits(write, any_block_size, tokenizer, seed):
    text = "x" + "".join(random.Random(seed).choices(AWKWARD, k=4000))
    corpus = Corpus.from_files([write(text)], tokenize=tokenizer, workers=1 + seed)
    assert_holds(corpus, lines_of(text, tokenizer))


@pytest.mark.parametrize("tokenizer", TOKENIZERS)
def test_splitting_before_normalising_is_safe_for_every_character(write, tokenizer):
    composed = [c for c in map(chr, range(0x30000)) if not unicodedata.is_normalized("NFD", c)]
    composed = [c for c in composed if not "가" < c <= "힣"]  # one Hangul syllable stands for all
    forms = composed + [unicodedata.normalize("NFD", c) for c in composed]
    text = "".join(f"{form} a{form}b a-{form} 1{form}2 1.{form}\n" for form in forms)
    corpus = Corpus.from_files([write(text)], tokenize=tokenizer, workers=1)
    assert_holds(corpus, lines_of(text, tokenizer))


def test_the_splitter_skips_only_code_points_that_do_not_matter():
    first, second = splitter.ASSIGNED
    skipped = [*range(first.stop, second.start), *range(second.stop, sys.maxunicode + 1)]
    one_of_each_category = {unicodedata.category(c): c for c in map(chr, skipped)}
    assert set(map(kind_of, one_of_each_category.values())) == {GAP}
    assert not any(map(str.isspace, map(chr, range(splitter.LAST_SPACE + 1, first.stop))))
