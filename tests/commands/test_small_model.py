"""`w2v export MODEL OUT.w2v`: what a small model keeps, answers and refuses."""

import lzma
from pathlib import Path

import numpy as np
import pytest

import w2v
from tests.models.planted import SENTENCES, SHAPE, documents
from tests.vectors.samples import random_vectors, run, vectors_of
from w2v.base.matrix import unit
from w2v.corpus.phrases import Phrases, pairs_of
from w2v.errors import OutputError, SettingError, UntrainedError
from w2v.vectors import small_model

TEXT = "The United States of America, and a musicalness."
SAVED = Path(__file__).parents[1] / "models" / "version3"


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    with lzma.open(Path(__file__).parents[2] / "data" / "wordnet.txt.xz", "rt") as file:
        corpus = w2v.Corpus.from_texts(list(file)[::20], workers=1).with_phrases()
    path = tmp_path_factory.mktemp("small") / "whole.w2v"
    w2v.FastText(corpus, vector_size=32, device="cpu", workers=1).save(path)
    return path


@pytest.fixture(scope="module")
def small(whole):
    result = run("export", whole, path := whole.with_name("small.w2v"), "--float16", "--limit", 500)
    assert "Wrote 500 vectors" in result.stderr
    return path


def test_with_no_option_every_answer_is_kept_and_float16_halves_the_size(whole, tmp_path):
    model, full, half = w2v.load(whole), tmp_path / "full.w2v", tmp_path / "half.w2v"
    model.wv.export(full)
    model.wv.export(half, float16=True)
    assert half.stat().st_size < 0.55 * full.stat().st_size
    assert (w2v.load(full).embed(TEXT) == model.embed(TEXT)).all()
    assert w2v.load(half, mmap="r").embed(TEXT) == pytest.approx(model.embed(TEXT), abs=1e-3)


def test_a_limit_keeps_the_reading_and_the_weights_of_words(whole, small):
    model, cut = w2v.load(whole), w2v.load(small)
    assert (list(cut), len(cut.subwords.ids)) == (list(model.wv)[:500], 1000)
    assert cut.reading == model.reading.remembered()
    assert cut.wv.has_index_for("united_states")
    text = "The United States, of a kind."
    assert cut.embed(text) == pytest.approx(model.embed(text), abs=3e-4)


def test_a_phrase_that_is_cut_is_read_as_its_words(tmp_path):
    vectors = random_vectors(["civil", "war", "as_well_as", "civil_war", "as_well"])
    passes = pairs_of(["civil", "war", "as", "well"]), pairs_of(["as_well", "as"])
    vectors.reading = vectors.reading.changed(phrases=Phrases(passes))
    vectors.export(tmp_path / "s.w2v", limit=3)
    cut = w2v.load(tmp_path / "s.w2v")
    assert cut.embed("civil war") == pytest.approx(cut.embed("war civil"))
    assert cut.embed("as well as") == pytest.approx(unit(cut["as_well_as"]))


def test_the_ngrams_that_are_kept_stand_in_for_the_words_that_are_not(whole, small, monkeypatch):
    words = w2v.load(whole).wv

    def error(vectors):
        dropped = list(words)[500:]
        return np.mean((unit(vectors[dropped]) - unit(words[dropped])) ** 2)

    monkeypatch.setattr(small_model, "FITTING_STEPS", 0)
    chosen = error(small_model.most_frequent(words, 500))
    monkeypatch.setattr(small_model, "lengths", lambda table: np.arange(len(table)) % 9 == 0)
    assert chosen < 0.8 * error(small_model.most_frequent(words, 500))
    assert error(w2v.load(small)) < 0.9 * chosen


def test_the_most_frequent_are_kept_wherever_their_rows_are(tmp_path):
    vectors = random_vectors(["a", 7, "c", "d"], counts=np.array([5, 1, 2, 9]))
    vectors.set_vecattr("d", "colour", "red")
    vectors.mark_untrained(np.array([0]))
    assert vectors.export(tmp_path / "s.w2v", float16=True, limit=2) == 2
    cut = w2v.load(tmp_path / "s.w2v")
    assert (list(cut), cut.get_vecattr("d", "colour")) == (["a", "d"], "red")
    assert cut.untrained_rows.tolist() == [0]


def test_features_are_all_kept(tmp_path):
    features = {word: [word[0]] for word in SENTENCES[0]} | {"new": [SENTENCES[0][0][0]]}
    model = w2v.FastText(SENTENCES, features=features, device="cpu", workers=1, **SHAPE)
    model.wv.export(path := tmp_path / "s.w2v", limit=3)
    found, expected = (
        it.wv.vector_from_features(features["new"]) for it in (w2v.load(path), model)
    )
    assert (found == expected).all()


@pytest.mark.parametrize("name", ["word2vec", "fasttext", "doc2vec", "ensemble", "graph", "text"])
def test_it_is_made_from_any_model_or_vectors(name, tmp_path):
    if not (source := SAVED / f"{name}.w2v").exists():
        random_vectors(9).export(source := tmp_path / "v.txt")
    assert run("export", source, tmp_path / "s.w2v", "--float16", "--limit", 5).exit_code == 0
    cut, words = w2v.load(tmp_path / "s.w2v"), w2v.load(source).wv
    assert list(cut) == list(words)[:5]
    assert cut.vectors == pytest.approx(words.vectors[:5], rel=1e-3, abs=1e-7)
    assert (cut.counts is None) == (name == "text")


def test_documents_are_exported_when_asked_for(tmp_path):
    w2v.Doc2Vec(documents(SENTENCES), dm=0, device="cpu", epochs=1, **SHAPE).save(
        source := tmp_path / "m.w2v"
    )
    out = tmp_path / "s.w2v"
    assert "dbow" in run("export", source, out).stderr.lower()
    assert "not for documents" in run("export", source, out, "--documents", "--limit", 5).stderr
    assert run("export", source, out, "--documents").exit_code == 0
    expected = run("nearest", source, "--documents", 7).stdout
    assert run("nearest", out, "--documents", 7).stdout == expected != ""
    assert "is a small model" in run("nearest", out, "--documents", "a1 a2").stderr
    (text := tmp_path / "text").write_text("7 of them\n")
    for typed in ("embed", out, text, "-o", tmp_path / "e.npy"), ("search", out, text, "-q", 7):
        assert "of documents, and not of words" in run(*typed).stderr
    with pytest.raises(SettingError, match="of documents, and not of words"):
        w2v.load(out).embed("7 of them")
    with pytest.raises(UntrainedError):
        w2v.load(source).wv.export(out)


def test_every_query_command_opens_it(small, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("text").write_text("a small tree\nthe United States\n")
    Path("pairs").write_text("tree plant 9\ntree person 2\nsmall large 5\n")
    for typed in (
        *("nearest musicalness", "nearest --all -o n.csv --device cpu", "similarity tree trees"),
        *("embed text -o e.npy", "search text -q trees", "evaluate --pairs pairs", "info"),
        *("export v.txt", "export smaller.w2v --limit 9"),
    ):
        name, *rest = typed.split()
        assert run(name, small, *rest).exit_code == 0, typed


def test_it_neither_trains_nor_infers_nor_recommends(small, tmp_path):
    (text := tmp_path / "text").write_text("a small tree\n")
    for arguments in (
        ("train", text, "--init", small, "-o", tmp_path / "m"),
        ("infer", small, text, "-o", tmp_path / "i.npy"),
        ("recommend", small, "tree"),
    ):
        assert "is a small model, which only answers queries" in run(*arguments).stderr
    for name in ("train", "infer_vector", "recommend"):
        with pytest.raises(AttributeError, match="load the whole model"):
            getattr(w2v.load(small), name)
    with pytest.raises(ValueError, match="only vectors"):
        w2v.FastText.load(small)


def test_an_ensembles_has_no_intervals_and_says_what_has(tmp_path):
    run("export", SAVED / "ensemble.w2v", out := tmp_path / "s.w2v")
    assert "only the whole file" in run("nearest", out, "--interval", "a").stderr


def test_it_replaces_an_earlier_one_but_no_whole_model_and_never_its_source(whole, small, tmp_path):
    before = whole.read_bytes(), small.read_bytes()
    assert "not a small model" in run("export", small, whole).stderr
    for source in (whole, small):
        assert "also an input" in run("export", source, source, "--limit", 2, "--force").stderr
        with pytest.raises(OutputError, match="also an input"):
            w2v.load(source).wv.export(source, limit=2)
    with pytest.raises(OutputError, match="not a small model"):
        random_vectors(3).export(whole)
    assert (whole.read_bytes(), small.read_bytes()) == before
    (out := tmp_path / "out.w2v").write_text("notes")
    for options in (["--force"], []):
        assert run("export", small, out, *options).exit_code == 0


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("v.txt", {"limit": 1}, "must end in .w2v"),
        ("v.npy", {"float16": True}, "must end in .w2v"),
        ("v.w2v.gz", {}, "would not open"),
        ("v.w2v", {"limit": 0}, "at least 1"),
        ("v.w2v", {"float16": True}, "cannot hold"),
    ],
)
def test_what_cannot_be_done_is_refused(name, options, message, tmp_path):
    with pytest.raises(SettingError, match=message):
        vectors_of({"a": [1e5]}).export(tmp_path / name, **options)
    assert not list(tmp_path.iterdir())
