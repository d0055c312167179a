import csv
import os

import numpy as np
import pytest

from tests.models.planted import trained, untrained
from tests.vectors.samples import assert_same, random_vectors, royals, run, write_model
from w2v import KeyedVectors, Word2Vec


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", ["v.txt", "v.vec", "v.bin", "V.BIN", "v.txt.gz", "v.bin.xz"])
def test_the_name_chooses_the_format(name):
    result = run("export", write_model("m", royals()), name)
    assert (result.exit_code, result.stdout) == (0, "")
    assert_same(KeyedVectors.load_word2vec_format(name, binary="bin" in name.lower()), royals())


def test_documents_can_be_exported():
    run("export", write_model("m", royals(), random_vectors([5, "b"])), "v.txt", "--documents")
    assert_same(KeyedVectors.load_word2vec_format("v.txt"), random_vectors(["5", "b"]))


def test_the_projector_gets_one_cell_of_text_for_each_word():
    cells = {
        **{word: word for word in ("new york", "café", "it's", "a=b", "back\\slash")},
        **{word: f"'{word}" for word in ("=1+1", "+1", "-lrb-", "@me", '"open')},
        **{"a\tb": r"a\tb", "a\r\nb": r"a\r\nb", "a\u2028b": r"a\u2028b", "\udce9": r"\udce9"},
        **{"": "''", "\xa0": r"'\xa0'", -3: "-3"},
    }
    vectors = random_vectors(list(cells))
    result = run("export", write_model("m", vectors), "v.tsv")
    assert "v.tsv and v_metadata.tsv" in result.stderr
    with open("v_metadata.tsv", encoding="utf-8", newline="") as labels:
        assert list(csv.reader(labels, delimiter="\t")) == [[cell] for cell in cells.values()]
    np.testing.assert_array_equal(np.loadtxt("v.tsv", np.float32, delimiter="\t"), vectors.vectors)


@pytest.mark.parametrize(
    ("out", "status", "message"),
    [
        ("v.xlsx", 2, "must end in"),
        ("v.npy.gz", 2, "Name it v.npy"),
        ("v.parquet.zst", 2, "Name it v.parquet"),
        ("missing/v.txt", 1, "no folder"),
        ("a_metadata.tsv", 1, "also an input"),
        ("a.tsv", 1, "also an input"),
        ("v.txt", 1, "'new york'"),
    ],
)
def test_a_refused_export_writes_nothing(tmp_path, out, status, message):
    model = write_model(tmp_path / "a_metadata.tsv", random_vectors(["new york"]))
    before = model.read_bytes()
    result = run("export", model, out)
    assert result.exit_code == status
    assert message in result.stderr
    assert list(tmp_path.iterdir()) == [model]
    assert model.read_bytes() == before


def test_output_vectors_come_in_the_rows_of_the_words():
    trained("cpu", epochs=1).save("m")
    model = Word2Vec.load("m")
    assert [run("export", "m", name, "--outputs").exit_code for name in ("v.npy", "v.bin")] == [
        0,
        0,
    ]
    np.testing.assert_array_equal(np.load("v.npy"), model.syn1neg)
    outputs = KeyedVectors.load_word2vec_format("v.bin")
    assert outputs.index_to_key == model.wv.index_to_key
    np.testing.assert_array_equal(outputs.vectors, model.syn1neg)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("tree", "--negative above 0"),
        ("untrained", "--negative above 0"),
        ("bare.w2v", "not a trained w2v model"),
        ("bare.txt", "not a trained w2v model"),
        ("missing", "No such file"),
        ("tree --documents", "--outputs or --documents"),
    ],
)
def test_a_model_without_output_vectors_says_why(arguments, message):
    trained("cpu", hs=1, negative=0, epochs=1).save("tree")
    untrained("cpu").save("untrained")
    royals().save("bare.w2v")
    royals().save_word2vec_format("bare.txt")
    assert message in run("export", *arguments.split(), "v.csv", "--outputs").stderr
    assert not os.path.exists("v.csv")
