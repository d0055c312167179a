"""`w2v search`."""

import gzip
import json
import math
import random

import numpy as np
import pytest

from tests.vectors.samples import run
from w2v import Corpus, KeyedVectors
from w2v.corpus.files import blocks
from w2v.corpus.kept_lines import KeptLines
from w2v.corpus.reading import TextReading
from w2v.vectors import known_words
from w2v.vectors.text_search import TextSearch

AXES = {"tax": [1, 0, 0], "levy": [1, 0.1, 0], "war": [0, 1, 0], "peace": [0, 1, 1]}


@pytest.fixture(autouse=True)
def vectors(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    vectors = KeyedVectors(3)
    vectors.add_vectors(AXES, list(AXES.values()))
    vectors.save("m")
    (tmp_path / "a.txt").write_bytes(b"War and peace.\r\n\r\nA new\tlevy, by Smith.")
    (tmp_path / "b.csv").write_text('id,text\n7,"Peace\nagain"\n8,Of Jones\n')
    return vectors


def found(*arguments):
    result = run("search", "m", *arguments, "--json")
    return [(hit["file"], hit["line"], hit["text"]) for hit in json.loads(result.stdout)]


def test_a_line_is_found_by_its_meaning_and_printed_with_its_place():
    result = run("search", "m", "b.csv", "a.txt", "-q", "Tax?")
    ((file, line, score, text),) = (hit.split("\t") for hit in result.stdout.splitlines())
    assert (file, line, text, result.stderr) == ("a.txt", "3", "A new levy, by Smith.", "")
    assert float(score) == pytest.approx(1 / math.hypot(1, 0.1) / 2, abs=1e-4)
    assert found("a.txt", "b.csv", "-q", "peace", "--topn", 2) == [
        ("b.csv", 1, "Peace again"),
        ("a.txt", 1, "War and peace."),
    ]


def test_a_word_that_the_model_does_not_know_is_found_as_it_is():
    assert found("a.txt", "b.csv", "-q", "jones") == [("b.csv", 2, "Of Jones")]


def test_each_line_of_standard_input_is_answered():
    result = run("search", "m", "a.txt", "--json", "--topn", 1, stdin="tax\n\nzebra\nwar\n")
    answers = [[hit["line"] for hit in json.loads(line)] for line in result.stdout.splitlines()]
    assert (answers, result.exit_code) == ([[3], [], [], [1]], 1)
    assert "line 3: no word of 'zebra'" in result.stderr


def test_the_data_may_come_from_standard_input_if_the_query_does_not():
    assert "input\t2\t" in run("search", "m", "-", "-q", "tax", stdin="war\nlevy\n").stdout
    assert "give the query with -q" in run("search", "m", "-", stdin="war\n").stderr
    assert "no words" in run("search", "m", "-", "-q", "tax", stdin="\n").stderr


def test_headings_do_not_crowd_out_paragraphs(tmp_path):
    filler = " and so on" * 15
    lines = ["TAX", "Tax levy", f"A tax, a levy and a war{filler}", *[f"war{filler}"] * 5]
    (tmp_path / "text").write_text("\n".join(lines))
    assert [line for _, line, _ in found("text", "-q", "tax")][:3] == [3, 2, 1]


def test_the_score_is_the_mean_of_the_cosine_and_bm25(vectors, monkeypatch):
    monkeypatch.setattr(known_words, "BATCH_SIZE", 300)
    rng = random.Random(0)
    texts = [["war", *rng.choices([*AXES, *"xyz"], k=rng.randrange(9))] for _ in range(40)]
    average, query = np.mean(list(map(len, texts))), ["tax", "x"]
    rarity = {word: math.log(41 / (sum(word in text for text in texts) + 0.5)) for word in query}

    def score(text):
        saturation = 1.2 * (0.25 + 0.75 * len(text) / average)
        bm25 = sum(rarity[w] * text.count(w) / (text.count(w) + saturation) for w in query)
        cosine = np.dot(*vectors.embed([text, query]))
        return (cosine + bm25 / sum(rarity.values())) / 2 * min(1, 2 * len(text) / average)

    raw = Corpus.from_tokens(
        [[rng.choice([word, f"{word.upper()},"]) for word in t] for t in texts]
    )
    scores = np.nan_to_num(TextSearch(vectors, raw, 2).scores("Tax x"))
    np.testing.assert_allclose(scores, list(map(score, texts)), atol=1e-6)


@pytest.mark.parametrize("size", [16, 2**21])
def test_every_sentence_leads_back_to_its_line(tmp_path, monkeypatch, size):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", size)
    rng, expected = random.Random(size), []
    for name, end in {"unix": "\n", "empty": "", "dos": "\r\n", "mac": "\r", "z.gz": "\n"}.items():
        lines = [" ".join(rng.choices("abcé", k=rng.randrange(30))) for _ in range(30)] + ["last"]
        data = end.join(lines := lines if end else []).encode()
        (tmp_path / name).write_bytes(gzip.compress(data) if name == "z.gz" else data)
        expected += [(name, number, line) for number, line in enumerate(lines, 1)]
    kept = KeptLines(["unix", "empty", "dos", "mac", "z.gz"], TextReading(tokenize="words"), 2)
    assert [kept[line] for line in range(len(kept.corpus))] == expected
    assert list(kept.corpus) == [line.split() for *_, line in expected]
