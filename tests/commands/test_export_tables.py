"""Exports to NumPy, Parquet and CSV, read back by those libraries."""

import csv
import json
import os
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import csv as arrow_csv
from pyarrow import parquet

from tests.vectors.samples import AWKWARD_KEYS, random_vectors, royals, run, write_model
from w2v.formats.streams import open_input

WRITERS = {"vectors": ["export", "m"], "neighbours": ["nearest", "m", "--all", "-o"]}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("w2v.formats.word2vec_writer._BLOCK_VALUES", 40)


def export(vectors, name):
    return run("export", write_model("m", vectors), name)


def read_npy(name):
    with open("v_keys.jsonl") as lines:
        return [json.loads(line) for line in lines], np.load(name)


def read_parquet(name):
    table = parquet.read_table(name)
    assert table.schema.field("vector").type == pa.list_(pa.float32(), 12)
    return table["key"].to_pylist(), np.array(table["vector"].to_pylist(), np.float32)


def read_csv(name):
    with open_input(name) as stream:
        header, *rows = csv.reader(stream.read().decode("utf-8-sig").splitlines(keepends=True))
    assert header == ["key", *(f"w2v_{column}" for column in range(12))]
    return [row[0] for row in rows], np.array([row[1:] for row in rows], np.float32)


READERS = {"v.npy": read_npy, "v.parquet": read_parquet, "v.csv": read_csv, "V.CSV.zst": read_csv}


@pytest.mark.parametrize("name", READERS)
def test_keys_and_vectors_come_back_to_the_bit_and_untrained_rows_as_zeros(name):
    words = ["new york", "a,b", 'say "hi"', "two\nlines", "", " ", "NA", "cafe\u0301", "😀", "mp3"]
    vectors = random_vectors(words)
    vectors.mark_untrained(np.array([4]))
    assert export(vectors, name).exit_code == 0
    keys, matrix = READERS[name](name)
    assert keys == words
    assert matrix.tobytes() == vectors.exported_matrix().tobytes()
    assert not matrix[4].any()


def test_the_file_of_keys_holds_what_tables_refuse():
    keys = [key for key in AWKWARD_KEYS if key != "\ud83d\ude00"]  # in JSON, that is 😀
    assert "v.npy and v_keys.jsonl" in export(random_vectors(keys), "v.npy").stderr
    assert read_npy("v.npy")[0] == keys


@pytest.mark.parametrize(
    ("keys", "name", "message"),
    [
        (["a", "caf\udce9"], "v.csv", r"'caf\udce9'"),
        (["a", "caf\udce9"], "v.parquet", r"'caf\udce9'"),
        ([7, "7"], "v.parquet", "both become '7'"),
    ],
)
def test_a_key_that_a_table_cannot_hold_is_refused_by_name(keys, name, message):
    result = export(random_vectors(keys), name)
    assert (result.exit_code, os.listdir()) == (1, ["m"])
    assert message in result.stderr
    assert ".npy" in result.stderr


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ([5, -3, 2**62], [5, -3, 2**62]),
        ([5, 2**63], [5, 2**63]),
        ([-1, 2**63], ["-1", str(2**63)]),
        ([5, 2**64], ["5", str(2**64)]),
        ([5, "007", "=1"], ["5", "007", "=1"]),
    ],
)
def test_parquet_has_integer_keys_where_one_type_holds_them_all(keys, expected):
    export(random_vectors(keys), "v.parquet")
    assert read_parquet("v.parquet")[0] == expected


def test_a_key_that_a_spreadsheet_would_change_is_marked_as_text():
    marked = [
        *("=1+1", "+1", "-lrb-", "@me", "\tx", "\rx", " =1", "'tis", "TRUE", "#N/A", "#DIV/0!"),
        *("7", "007", "1e5", ".5", "$5", "(3)", "5%", "1/2", "2020-01-02", "3pm"),
        *("SEPT2", "mar-1", "Mon Jan 5 2020"),
    ]
    plain = ["king", "it's", "a=b", "march", "mp3", "item_7", "#tag", "truest", 7, -3]
    export(random_vectors([*marked, 10**11, *plain]), "v.csv")
    assert read_csv("v.csv")[0] == [*(f"'{key}" for key in [*marked, 10**11]), *map(str, plain)]


@pytest.mark.parametrize("name", ["t.csv", "t.csv.gz", "t.parquet"])
@pytest.mark.parametrize(("kind", "other"), [list(WRITERS), list(WRITERS)[::-1]])
def test_only_an_earlier_table_of_the_same_kind_is_replaced(name, kind, other):
    write_model("m", royals())
    assert [run(*WRITERS[kind], name).exit_code for _ in "12"] == [0, 0]
    assert "--force" in run(*WRITERS[other], name).stderr
    assert run(*WRITERS[other], name, "--force").exit_code == 0


@pytest.mark.parametrize("command", WRITERS.values(), ids=WRITERS)
def test_a_users_table_is_kept_even_if_it_began_as_an_export(command):
    write_model("m", royals())
    run(*command, "t.parquet")
    table = parquet.read_table("t.parquet")
    parquet.write_table(table.append_column("notes", table["key"]), "added.parquet")
    parquet.write_table(table.replace_schema_metadata(), "alike.parquet")
    Path("damaged.parquet").write_bytes(Path("t.parquet").read_bytes()[:-9])
    run(*command, "t.csv")
    arrow_csv.write_csv(arrow_csv.read_csv("t.csv"), "alike.csv")
    for name in ("added.parquet", "alike.parquet", "damaged.parquet", "alike.csv"):
        before = Path(name).read_bytes()
        assert "--force" in run(*command, name).stderr
        assert Path(name).read_bytes() == before


def test_an_array_and_its_keys_are_replaced_only_as_a_pair():
    assert [export(royals(), "v.npy").exit_code for _ in "12"] == [0, 0]
    Path("v_keys.jsonl").write_text('{"text": "my notes"}\n')
    assert "--force" in export(royals(), "v.npy").stderr
    os.remove("v_keys.jsonl")
    assert "v.npy exists" in export(royals(), "v.npy").stderr
