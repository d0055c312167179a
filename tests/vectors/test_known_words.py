"""Inference finds a model's words in raw prose, whatever its own text was like."""

import logging
import random

import numpy as np
import pandas as pd
import pytest

from tests.vectors.samples import run
from w2v import Corpus, KeyedVectors, Word2Vec
from w2v.errors import CorpusError
from w2v.vectors import known_words as finder

SHAPE = {"vector_size": 16, "min_count": 1, "sample": 0, "device": "cpu"}
RAW = "The President of France visited Berlin, Germany."
PLAIN = "the president of france visited berlin germany"


def model_of(text):
    return Word2Vec([text.split()] * 20, **SHAPE)


@pytest.mark.parametrize(
    ("known", "raw", "meant"),
    [
        (PLAIN, RAW, PLAIN),
        ("The the Berlin Germany of", "The (Berlin), OF Germany.", "The Berlin of Germany"),
        ("u.s. u s c++ c", "u.s. c++ U.S. C/c", "u.s. c++ u s c c"),
        ("istanbul izmir", "İstanbul, İZMİR", "istanbul izmir"),
        ("İstanbul ilk İlk".lower(), "İstanbul, istanbul İlk", "İstanbul İstanbul ilk".lower()),
    ],
)
def test_raw_prose_gets_the_vector_of_its_words(known, raw, meant):
    model = model_of(known)
    assert all(map(model.wv.has_index_for, meant.split()))
    expected = model.infer_vector(meant.split())
    for document in raw, raw.split():
        assert (model.infer_vector(document) == expected).all()
        assert (model.infer_vectors([document]) == expected).all()


@pytest.mark.parametrize("city", ["hong kong", "Hong Kong"])
def test_phrases_are_joined_in_what_was_split(city):
    text = [["in", f"w{n}", *city.split(), f"v{n}"] for n in range(77)]
    model = Word2Vec(Corpus.from_tokens(text).with_phrases(threshold=0.6), **SHAPE)
    assert not any(map(model.wv.has_index_for, city.split()))
    expected = model.infer_vector([model.wv.key_for(city.replace(" ", "_")), "in"])
    assert (model.infer_vector("Hong Kong, in") == expected).all()
    assert (model.infer_vectors(["Hong Kong, in"]) == expected).all()


@pytest.mark.parametrize("passes", [0, 1, 2])
def test_many_documents_have_the_words_that_each_has_alone(monkeypatch, passes):
    monkeypatch.setattr(finder, "BATCH_SIZE", 500)
    rng = random.Random(passes)
    runs = ["a b", "a_b c", "c d", "a b c d", *"efghijk"]
    corpus = Corpus.from_tokens([" ".join(rng.choices(runs, k=6)).split() for _ in range(200)])
    corpus = corpus.with_phrases(1, 0.3, passes) if passes else corpus
    vectors = Word2Vec(corpus, **SHAPE).wv
    assert bool(corpus.phrases.size) == bool(passes)
    tokens = [*"abcde" * 3, "A", "b,", "C.d", "--", "(zz)", "zz", "a/B/c", 7, ""]
    batches = [[rng.choices(tokens, k=rng.randrange(6)) for _ in range(n)] for n in (1, 2, 500)]
    for documents in [*batches, [["--"]], [[], ["A"], []]]:
        words = finder.Words(vectors, Corpus.from_tokens(documents), 2)
        together = [
            rows.tolist()
            for found in words.each(words.found)
            for rows in np.split(found.rows, found.offsets[1:-1])
        ]
        assert together == [finder.look_up(vectors, [each]).rows.tolist() for each in documents]


def test_a_file_has_the_words_that_its_tokens_have(tmp_path):
    vectors = KeyedVectors(1)
    keys = ["a", "Bb", 7, "8", "e\u0301", "İz".lower(), "two\nlines", "\ud800", "x\u200cy", "\1"]
    vectors.add_vectors(keys, np.ones((len(keys), 1)))
    tokens = [
        "a",
        "A",
        "Bb,",
        "7",
        "8",
        "é",
        "iz",
        "two",
        "lines",
        "x\u200cy",
        "\1",
        "a\2",
        "{a",
        "z",
    ]
    (tmp_path / "text").write_text("\n".join(tokens), encoding="utf-8")
    words = finder.Words(vectors, Corpus.from_files(tmp_path / "text", tokenize="whitespace"), 1)
    expected = [0, 0, 1, 2, 3, 4, 5, -1, -1, 8, 9, 0, 0, -1]
    assert words.found(slice(0, len(tokens))).rows.tolist() == expected
    assert finder.look_up(vectors, [tokens]).rows.tolist() == expected


@pytest.mark.parametrize("kind", ["log", "graph"])
def test_items_and_nodes_are_never_split(kind):
    table = pd.DataFrame({"a": ["mug", "mug", "red", "red"], "b": ["red", "cup", "cup", "mug"]})
    corpus = Corpus.from_events(table, "a", "b") if kind == "log" else Corpus.from_graph(table)
    model = Word2Vec(corpus, **SHAPE)
    with pytest.raises(CorpusError, match="no word"):
        model.infer_vector(["Red mug"])
    assert (model.infer_vectors([["Red mug", "cup"]]) == model.infer_vector(["cup"])).all()


def test_the_share_that_stays_unknown_is_reported(tmp_path, caplog):
    (model := model_of(PLAIN)).save(tmp_path / "m")
    (tmp_path / "text").write_text(f"{RAW}\nPresident -- Lincoln, Abraham\n")
    result = run("infer", tmp_path / "m", tmp_path / "text", "-o", tmp_path / "v.npy")
    assert "2 of 10 tokens (20.0%)" in result.stderr
    with caplog.at_level(logging.INFO, "w2v"):
        model.infer_vector("President Lincoln.")
    assert "1 of 2 tokens (50.0%)" in caplog.text
