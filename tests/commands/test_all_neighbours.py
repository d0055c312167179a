import os

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import csv, parquet

from tests.vectors.samples import random_vectors, royals, run, vectors_of, write_model


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def table(model, name, *options):
    result = run("nearest", model, "--all", "-o", name, *options)
    assert (result.exit_code, result.stdout) == (0, ""), result.stderr
    return parquet.read_table(name) if name.endswith("parquet") else csv.read_csv(name)


@pytest.mark.parametrize("name", ["n.csv", "n.csv.gz", "n.parquet"])
def test_every_key_has_the_neighbours_that_a_query_gives(name, device, monkeypatch):
    monkeypatch.setattr("w2v.vectors.exports.BATCH_PAIRS", 20)
    vectors = random_vectors(25)
    found = table(write_model("m", vectors), name, "--topn", 3, "--device", device)
    assert found.to_pylist() == [
        {"key": key, "neighbour": other, "rank": rank, "score": pytest.approx(score, abs=1e-5)}
        for key in vectors
        for rank, (other, score) in enumerate(vectors.most_similar(key, topn=3), start=1)
    ]


def test_documents_keep_their_integer_tags_and_untrained_ones_are_left_out():
    tags = random_vectors([10, 11, 12, 13])
    tags.mark_untrained(np.array([1]))
    model = write_model("m", royals(), tags)
    result = run("nearest", model, "--all", "--documents", "-o", "n.parquet")
    assert "6 neighbours of 3 keys to n.parquet, leaving out 1 that" in result.stderr
    found = parquet.read_table("n.parquet")
    assert found.schema.types == [pa.int64(), pa.int64(), pa.int32(), pa.float32()]
    assert found["key"].to_pylist() == [10, 10, 12, 12, 13, 13]
    assert set(found["neighbour"].to_pylist()) == {10, 12, 13}


@pytest.mark.parametrize("name", ["n.csv", "n.parquet"])
def test_a_key_with_no_neighbour_has_no_row(name):
    assert len(table(write_model("m", random_vectors(1)), name)) == 0
    vectors = vectors_of({"a": [1, 0], "broken": [np.nan, 1], "b": [1, 1]})
    assert table(write_model("m", vectors), name)["neighbour"].to_pylist() == ["b", "a"]


def test_both_columns_of_keys_stay_text_in_a_spreadsheet():
    found = table(write_model("m", random_vectors(["=1+1", "007"])), "n.csv")
    assert found["key"].to_pylist() == found["neighbour"].to_pylist()[::-1] == ["'=1+1", "'007"]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("--all", 2, "such as -o"),
        ("--all -o n.txt", 2, "must end in .csv or .parquet"),
        ("--all -o n.parquet.gz", 2, "Name it n.parquet"),
        ("--all -o n.csv king", 2, "takes no WORD"),
        ("--all -o n.csv --minus king", 2, "--minus"),
        ("--all -o n.csv --json", 2, "--json"),
        ("king -o n.csv", 2, "--output needs --all"),
        ("king --device cpu", 2, "--device needs --all"),
        ("king --force", 2, "--force needs --all"),
        ("--all -o n.csv --documents", 1, "no document vectors"),
        ("--all -o n.parquet --device tpu", 1, "tpu"),
    ],
)
def test_a_refusal_writes_nothing(arguments, status, message):
    result = run("nearest", write_model("m", royals()), *arguments.split())
    assert (result.exit_code, os.listdir()) == (status, ["m"])
    assert message in result.stderr
