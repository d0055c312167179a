"""Inference finds a model's words in raw prose, whatever its own text was like."""

import logging
import random

import numpy as np
import pandas as pd
import pytest

from tests.vectors.samples import run
from w2v import Corpus, Word2Vec
from w2v.errors import CorpusError
from w2v.model import known_words as finder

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


def test_phrases_are_joined_in_what_was_split():
    text = [["in", f"w{n}", "hong", "kong", f"v{n}"] for n in range(77)]
    model = Word2Vec(Corpus.from_tokens(text).with_phrases(threshold=0.6), **SHAPE)
    assert ("hong_kong" in model.wv, "hong" in model.wv) == (True, False)
    expected = model.infer_vector(["hong_kong", "in"])
    assert (model.infer_vector("Hong Kong, in") == expected).all()
    assert (model.infer_vectors(["Hong Kong, in"]) == expected).all()


@pytest.mark.parametrize("passes", [0, 1, 2])
def test_many_documents_have_the_words_that_each_has_alone(monkeypatch, passes):
    monkeypatch.setattr(finder, "BATCH_DOCUMENTS", 7)
    rng = random.Random(passes)
    runs = ["a b", "a_b c", "c d", "a b c d", *"efghijk"]
    corpus = Corpus.from_tokens([" ".join(rng.choices(runs, k=6)).split() for _ in range(200)])
    corpus = corpus.with_phrases(1, 0.3, passes) if passes else corpus
    network = Word2Vec(corpus, **SHAPE).network
    assert bool(corpus.phrases.size) == bool(passes)
    tokens = [*"abcde" * 3, "A", "b,", "C.d", "--", "(zz)", "zz", "a/B/c", 7, ""]
    batches = [[rng.choices(tokens, k=rng.randrange(6)) for _ in range(n)] for n in (1, 2, 500)]
    for documents in [*batches, [["--"]], [[], ["A"], []]]:
        joined = Corpus.from_tokens(documents).joined(corpus.phrases)
        words, offsets, total = finder.known_words(network, joined)
        alone = [finder.rows_of_words(network, document) for document in documents]
        assert [each.tolist() for each in np.split(words, offsets[1:-1])] == [
            rows[rows >= 0].tolist() for rows in alone
        ]
        assert total == sum(map(len, alone))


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
