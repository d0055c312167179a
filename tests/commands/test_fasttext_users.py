"""What someone meets who types fastText's flags, or brings its labels."""

import re
from pathlib import Path

import pytest

from tests.vectors.samples import run
from w2v import Corpus, FastText
from w2v.base.fasttext_flags import OURS
from w2v.cli import cli
from w2v.errors import CorpusError, UnsupportedError

LABELLED = "__label__food __label__hot soup and bread\nrain and snow __label__weather\n\n" * 9


@pytest.mark.parametrize(
    ("typed", "hints"),
    [
        ("train text --dim 50", ["--dim is fastText's. For it, w2v has --vector-size"]),
        ("tune text --lr=0.1 --thread 2", ["--alpha", "--workers"]),
        ("train text -output model", ["has --output"]),
        ("skipgram -input text -bucket 9", ["train --subwords", "DATA", "has --bucket"]),
        ("nn model.bin", ["w2v nearest"]),
    ],
)
def test_each_flag_gets_the_name_of_ours(typed, hints):
    result = run(*typed.split())
    assert result.exit_code == 2
    assert result.stderr.count("is fastText's") == len(hints)
    assert all(hint in result.stderr for hint in hints)


@pytest.mark.parametrize("rest", ["--bucket 9 --seed 2", "--padding -t", "-- -dim"])
def test_our_own_options_and_values_pass(rest, tmp_path):
    assert "fastText's" not in run("train", "absent", "-o", tmp_path / "m", *rest.split()).stderr


def test_a_keyword_gets_it_too():
    with pytest.raises(UnsupportedError, match="fastText's lr, w2v has alpha"):
        FastText(lr=0.1)


def test_the_table_names_real_options_and_is_the_manuals():
    for ours in OURS.values():
        for words in map(str.split, re.findall("`(.+?)`", ours)):
            command = cli.commands[words[1] if words[0] == "w2v" else "train"]
            options = {name for each in command.params for name in each.opts}
            assert {word for word in words if word.startswith("--")} <= options
    page = (Path(__file__).parents[2] / "docs" / "subwords.md").read_text(encoding="utf-8")
    shown = {}
    for line in re.findall(r"^\| `.+", page.partition("## Coming from fastText")[2], re.MULTILINE):
        cells = line.strip("| ").split(" | ")
        for names, ours in zip(cells[::2], cells[1::2], strict=True):
            shown |= dict.fromkeys(re.findall("`(.+?)`", names), ours)
    assert shown == OURS


def test_labels_are_told_about_tags_and_can_be_tags(tmp_path):
    (path := tmp_path / "train.txt").write_text(LABELLED)
    with pytest.raises(CorpusError, match="--documents tagged"):
        Corpus.from_files(path)
    with pytest.warns(UserWarning, match="tagged_lines=True"):
        FastText().build_vocab(corpus_file=path)
    corpus = Corpus.from_files(path, documents="tagged")
    assert corpus.tags.keys == ["__label__food", "__label__hot", "__label__weather"]
    assert list(corpus)[:2] == [["soup", "and", "bread"], ["rain", "and", "snow"]]


@pytest.mark.parametrize(
    ("line", "tags"),
    [
        ("hot soup\t__label__a", ["__label__a"]),
        ("__label__a hot\tsoup", ["__label__a"]),
        ("__label__a\thot soup", ["__label__a"]),
        ("menu __label__a\thot soup", ["menu", "__label__a"]),
    ],
)
def test_a_tab_is_a_blank_where_a_line_begins_or_ends_with_a_label(line, tags, tmp_path):
    (path := tmp_path / "train.txt").write_text(f"{line}\n" * 3)
    corpus = Corpus.from_files(path, documents="tagged")
    assert (corpus.tags.keys, list(corpus)) == (tags, [["hot", "soup"]] * 3)


def test_a_text_that_mentions_a_label_is_only_text(tmp_path):
    (path := tmp_path / "text").write_text("write __label__x first\nthen the text\nand train\n")
    assert len(Corpus.from_files(path)) == 3
