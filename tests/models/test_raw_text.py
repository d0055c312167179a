"""A model splits all raw text as it split its corpus: in the library, in commands, after a load."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from tests.models.planted import SENTENCES
from tests.vectors.samples import run
from w2v import Corpus, Doc2Vec, Word2Vec
from w2v.errors import CorpusError, SettingError

SHAPE = {"vector_size": 16, "min_count": 1, "sample": 0, "device": "cpu"}
OPTIONS = ["--vector-size", 16, "--min-count", 1, "--sample", 0, "--device", "cpu"]
TEXTS = [
    ", ".join(words).upper() + " yes," * 2 + " The Soviet Union!" * (number % 15 == 0)
    for number, words in enumerate(SENTENCES)
]
RAW, TOKENS = "Soviet Union, A1 and A2.", ["soviet_union", "a1", "and", "a2"]
PHRASED = Corpus.from_texts([text.replace(" The", "") for text in TEXTS]).with_phrases()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = pd.DataFrame({"id": [f"{i:04}" for i in range(len(TEXTS))], "speech": TEXTS})
    table["speech"] = table["speech"].str.replace(" The", "")
    table.to_csv("table.csv", index=False)
    (tmp_path / "text").write_text("\n".join(table["speech"]))
    return tmp_path


def train(*arguments):
    result = run("train", *arguments, "-o", "m", *OPTIONS)
    assert result.exit_code == 0, result.output
    return result


def test_the_command_chooses_words_and_says_so(folder):
    result = train("text", "--phrases", "--json")
    report, from_text = json.loads(result.stdout), (folder / "m").read_bytes()
    assert "--tokenize words" in result.stderr
    assert (report["tokenize"], report["files"], report["phrases"]) == ("words", 1, 1)
    train("table.csv", "--text", "speech", "--phrases")
    from_table = Word2Vec.load("m").wv
    Word2Vec(PHRASED, **SHAPE).save("m")
    assert (folder / "m").read_bytes() == from_text
    assert (Word2Vec.load("m").wv.vectors == from_table.vectors).all()
    assert "raw prose" not in train("text", "--tokenize", "whitespace").stderr
    assert "A1," in Word2Vec.load("m").wv


def test_a_model_or_a_checkpoint_keeps_its_tokenizer():
    train("text", "--tokenize", "whitespace", "--checkpoint", "saved")
    for options in ["--checkpoint", "saved"], ["--init", "saved"]:
        train("text", *options)
        assert Word2Vec.load("m").tokenize == "whitespace"


def test_raw_text_and_tokens_infer_the_same(folder):
    Word2Vec(PHRASED, **SHAPE).save("m")
    model = Word2Vec.load("m", device="cpu")
    assert model.split(RAW) == TOKENS
    expected = model.infer_vector(TOKENS)
    assert (expected != model.infer_vector(TOKENS[1:])).any()
    unjoined = ["soviet", "union", *TOKENS[1:]]
    (folder / "new.jsonl").write_text(json.dumps({"body": RAW}))
    run("infer", "m", "new.jsonl", "--text", "body", "-o", "out.npy", "--device", "cpu")
    batches = (
        [RAW],
        iter([RAW]),
        pd.Series([RAW]),
        pa.array([RAW]),
        [unjoined],
        Corpus.from_texts([RAW]),
    )
    found = [model.infer_vector(RAW), model.infer_vector(unjoined), np.load("out.npy")[0]]
    for vector in found + [model.infer_vectors(batch)[0] for batch in batches]:
        assert (vector == expected).all()


def test_nearest_finds_a_phrase():
    Word2Vec(PHRASED, **SHAPE).save("m")
    expected = run("nearest", "m", "soviet_union").stdout
    assert len(expected.splitlines()) == 10
    assert run("nearest", "m", "Soviet Union").stdout == expected
    assert run("nearest", "m", stdin="soviet union\n").stdout == expected + "\n"


def test_nearest_documents_takes_a_text_but_not_a_mistyped_tag():
    train("table.csv", "--text", "speech", "--tag", "id", "--skipgram")
    model = Doc2Vec.load("m", device="cpu")
    expected = [tag for tag, _ in model.dv.similar_by_vector(model.infer_vector(TEXTS[1]))]
    for query in {"stdin": TEXTS[1]}, {}:
        result = run("nearest", "m", "--documents", "--json", *[TEXTS[1]] * (not query), **query)
        assert [each["word"] for each in json.loads(result.stdout)] == expected
    for tag in "00001", "a1-x.txt":
        assert "is not in the vocabulary" in run("nearest", "m", "--documents", tag).stderr


def test_continued_training_joins_the_models_phrases():
    train("text", "--phrases")
    before = Word2Vec.load("m").wv.get_vecattr("soviet_union", "count")
    for options in [], ["--phrases"]:
        run("train", "text", "--init", "m", "-o", "more", "--device", "cpu", *options)
        words = Word2Vec.load("more").wv
        assert words.get_vecattr("soviet_union", "count") == 2 * before
        assert "soviet" not in words


def test_a_corpus_that_was_split_otherwise_is_refused():
    model = Word2Vec(PHRASED, **SHAPE)
    with pytest.raises(CorpusError, match=r"tokenize=model.tokenize"):
        model.infer_vectors(Corpus.from_texts(TEXTS, tokenize="whitespace"))
    other = Corpus.from_texts(TEXTS).with_phrases()
    with pytest.raises(CorpusError, match="other phrases"):
        model.train(other)
    with pytest.raises(CorpusError, match="update=True"):
        Word2Vec(Corpus.from_texts(TEXTS), **SHAPE).train(other)


def test_a_tokenizer_that_was_not_applied_is_not_saved():
    with pytest.warns(UserWarning, match="tokenize='words' is unused"):
        Word2Vec([["A,", "B"]] * 9, tokenize="words", **SHAPE).save("m")
    assert Word2Vec.load("m").split("A, B") == ["A,", "B"]


def test_a_function_is_used_but_never_replaced_by_another_tokenizer():
    def split(text):
        return text.split(", ")

    model = Word2Vec(Corpus.from_texts(TEXTS, tokenize=split), **SHAPE)
    expected = model.infer_vector(["A1", "A2"])
    assert (model.infer_vectors(["A1, A2"])[0] == expected).all()
    model.save("m")
    model = Word2Vec.load("m", device="cpu")
    with pytest.raises(SettingError, match=r"assign the function to wv.tokenize"):
        model.infer_vector("A1, A2")
    model.tokenize = split
    assert (model.infer_vector("A1, A2") == expected).all()
