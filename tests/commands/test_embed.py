"""`w2v embed`, and the reading and writing that it shares with `infer`."""

import numpy as np
import pandas as pd
import pytest

from tests.models.planted import sentences, trained, write_lines
from tests.vectors.samples import run
from w2v import KeyedVectors
from w2v.vectors import known_words

UNSEEN = sentences(12, seed=1)


@pytest.fixture(autouse=True)
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(known_words, "BATCH_SIZE", 200)
    write_lines(tmp_path / "text", UNSEEN)
    (model := trained("cpu", epochs=1)).save("m")
    return model


READERS = {
    "npy": lambda path: (None, np.load(path)),
    "csv": lambda path: ((table := pd.read_csv(path)).pop("key"), table.to_numpy(np.float32)),
    "parquet": lambda path: ((table := pd.read_parquet(path)).key, np.stack(table.vector)),
}


@pytest.mark.parametrize("kind", READERS)
@pytest.mark.parametrize("command", ["embed", "infer --device cpu"])
def test_each_format_has_a_row_for_every_line_of_every_file(model, tmp_path, kind, command):
    (tmp_path / "more").write_bytes(b"\r\nunknown\r\nB1.")
    for _ in "first", "over its own":
        result = run(*command.split(), "m", "text", "more", "-o", f"out.{kind}")
        assert result.exit_code == 0
    assert "2 of 15 documents" in result.stderr
    keys, vectors = READERS[kind](f"out.{kind}")
    call = model.embed if command == "embed" else model.infer_vectors
    np.testing.assert_array_equal(vectors[[*range(12), 14]], call([*UNSEEN, ["b1"]]))
    assert np.isnan(vectors[12:14]).all()
    assert keys is None or keys.tolist() == list(range(15))


def test_another_tools_vectors_embed_a_table(model):
    model.wv.save_word2vec_format("vectors.txt")
    pd.DataFrame({"id": [1, 2], "body": ["A1,\nb2", "a3"]}).to_csv("posts.csv", index=False)
    assert run("embed", "vectors.txt", "posts.csv", "--text", "body", "-o", "o.npy").exit_code == 0
    expected = KeyedVectors.load_word2vec_format("vectors.txt").embed(["a1 b2", "a3"])
    np.testing.assert_array_equal(np.load("o.npy"), expected)


def test_files_are_named_in_a_table_and_an_array_may_lie_among_them(model, tmp_path):
    (tmp_path / "books" / "old").mkdir(parents=True)
    write_lines(tmp_path / "books" / "b.txt", UNSEEN[:2])
    write_lines(tmp_path / "books" / "old" / "a.txt", UNSEEN[2:3])
    expected = model.embed([UNSEEN[0] + UNSEEN[1], UNSEEN[2]])
    for out in "o.parquet", "books/o.npy", "books/o.npy":
        assert run("embed", "m", "books", "--documents", "files", "-o", out).exit_code == 0
        np.testing.assert_array_equal(READERS[out.rpartition(".")[2]](out)[1], expected)
    assert pd.read_parquet("o.parquet").key.tolist() == ["b.txt", "old/a.txt"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("m text -o out.txt", "must end in .npy, .parquet or .csv"),
        ("m text -o mine.csv", "--force"),
        ("m text -o text", "it is also an input"),
        ("m /dev/null -o out.npy", "the input is empty"),
        ("dbow text -o out.npy", "word vectors"),
    ],
)
def test_an_error_names_its_cause_and_loses_nothing(tmp_path, arguments, message):
    trained("cpu", dm=0, epochs=1).save("dbow")
    (tmp_path / "mine.csv").write_text("a,b\n1,2\n")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    result = run("embed", *arguments.split())
    assert result.exit_code
    assert message in result.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
