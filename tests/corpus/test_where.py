"""`where` gives what a table without the other rows gives: in each format, for each reader."""

import datetime
import json
import shlex
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest

import w2v
from tests.optional import require
from tests.vectors.samples import run
from w2v import Corpus
from w2v.errors import CorpusError, SettingError

NUMBERS = np.arange(90)
TABLE = pd.DataFrame(
    {
        "source": [f"u{at // 6}" for at in NUMBERS],
        "target": [f"u{at * 7 % 11}" for at in NUMBERS],
        "event": np.array(["view", "cart", "buy, now", "view", "buy, now"])[NUMBERS % 5],
        "stars": NUMBERS % 2 + 4,
        "text": [f"row{at} says w{at % 4} and w{at % 7}" for at in NUMBERS],
    }
)
WHERE, TYPED = {"event": ["cart", "buy, now"]}, ["--where", 'event=cart, "buy, now"']
KEPT = TABLE[TABLE.event != "view"]
READERS = {
    "text": Corpus.from_files,
    "log": lambda data, **more: Corpus.from_events(data, "source", "target", **more),
    "graph": lambda data, **more: Corpus.from_graph(data, walks=2, walk_length=5, **more),
}
TINY = ["--vector-size", 8, "--min-count", 1, "--sample", 0, "--device", "cpu"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.to_csv("all.csv", index=False)
    KEPT.to_csv("kept.csv", index=False)


def written(table, form):
    if form == "jsonl":
        table.to_json("table.jsonl", orient="records", lines=True, date_format="iso")
    elif form == "csv":
        table.to_csv("table.csv", index=False)
    elif form == "parquet":
        table.to_parquet("table.parquet", row_group_size=1)  # so that some batches are left empty
    return {"pandas": table, "polars": pl.from_pandas(table)}.get(form, f"table.{form}")


@pytest.mark.parametrize("form", ["csv", "jsonl", "parquet", "pandas", "polars"])
def test_each_reader_and_format(form):
    KEPT[KEPT.stars == 5].to_csv("both.csv", index=False)
    TABLE[TABLE.source == "u3"].to_csv("own.csv", index=False)
    data = written(TABLE, form)
    for kind, read in READERS.items():
        if kind != "text" or isinstance(data, str):
            assert list(read(data, where=WHERE)) == list(read("kept.csv"))
            assert list(read(data, where=WHERE | {4: 5})) == list(read("both.csv"))
            assert list(read(data, where={"Source": "u3"})) == list(read("own.csv"))


@pytest.mark.parametrize("form", ["csv", "parquet", "pandas"])
@pytest.mark.parametrize(
    ("cells", "value"),
    [
        ([5.0, 50.0, None], "5"),
        ([4.5, 4.0, 45.0], "4.5"),
        ([True, False, False], "TRUE"),
        (["007", "7", "07"], "007"),
        ([None, "a", "b"], ""),
        ([" cafe\u0301", "Café", "cafe"], "café"),
        (pd.Categorical(["b", "a", "a"]), "b"),
        (["2024-01-31T00:00:00.000", "2024-01-31T12:00:00.000", "2024-02-01"], "2024-01-31"),
        (pd.date_range("2024-01-31", periods=3, freq="12h"), datetime.date(2024, 1, 31)),
    ],
)
def test_a_value_is_found_however_its_format_holds_it(form, cells, value):
    table = pd.DataFrame({"source": 1, "target": ["x", "y", "z"], "cell": cells})
    assert list(READERS["log"](written(table, form), where={"cell": value})) == [["x"]]


def test_folders_and_numbered_columns():
    TABLE.to_parquet("parts", partition_cols=["stars"])
    TABLE.to_csv("bare.csv", index=False, header=False)
    expected = [text.split() for text in TABLE.text[TABLE.stars == 5]]
    assert list(Corpus.from_files("parts", where={"stars": 5})) == expected
    assert list(Corpus.from_files("bare.csv", 5, header=False, where={4: 5})) == expected


def test_a_value_that_no_row_has_is_named():
    for read in READERS.values():
        with pytest.warns(UserWarning, match="no row has 'crat' in 'event'.* 'cart'"):
            read("all.csv", where={"event": ["view", "crat"]})
    with pytest.warns(UserWarning, match="no row meets all"):
        assert not len(READERS["log"]("all.csv", where={"event": "view", "text": TABLE.text[1]}))


def test_what_is_refused():
    Path("plain.txt").write_text("some plain words\nand more words\n")
    with pytest.raises(CorpusError, match=r"--where.* need a table"):
        Corpus.from_files("plain.txt", where=WHERE)
    with pytest.raises(CorpusError, match=r"no column called 'kind'.*--where"):
        Corpus.from_files("all.csv", where={"kind": "a"})
    with pytest.raises(CorpusError, match="has several"):
        READERS["log"](TABLE.assign(tags=[["a"]] * 90), where={"tags": "a"})
    with pytest.raises(SettingError, match="no table"):
        Corpus.from_graph(nx.path_graph(3), where=WHERE)
    for bad in "event=cart", {"event": []}, {"event": len}:
        with pytest.raises(SettingError, match="where"):
            Corpus.from_files("all.csv", where=bad)
    for bad in "event", "event!=view", "stars>=4", "event==cart":
        assert "COLUMN=VALUE" in run("train", "all.csv", "--where", bad, "-o", "m").stderr


def test_a_message_names_the_files_own_line():
    TABLE.assign(weight=np.where(NUMBERS == 41, -1, 1)).to_csv("all.csv", index=False)
    with pytest.raises(CorpusError, match="line 43"):
        Corpus.from_graph("all.csv", weight="weight", where=WHERE)


@pytest.mark.parametrize("kind", [[], ["--session", "source", "--item", "target"], ["--graph"]])
def test_a_model_of_a_log_or_a_graph_remembers_it(kind):
    def tokens(*arguments):
        return json.loads(run("train", *arguments, *TINY, "--json").stdout)["tokens"]

    TABLE.assign(target=[f"v{at}" for at in NUMBERS]).to_csv("all.csv", index=False)
    some = tokens("all.csv", *kind, *TYPED, "-o", "m")
    every = tokens("all.csv", "--init", "m", "--where", "none", "-o", "next")
    assert some < every == tokens("all.csv", *kind, "-o", "next")
    assert tokens("all.csv", "--init", "m", "-o", "next") == (some if kind else every)


def test_a_remembered_one_that_keeps_no_row_says_how_to_drop_it():
    run("train", "all.csv", "--session", "source", "--item", "target", *TYPED, *TINY, "-o", "m")
    TABLE.assign(event="later").to_csv("later.csv", index=False)
    for typed in "train later.csv --init m -o next", "evaluate m --log later.csv":
        assert "--where none" in run(*typed.split()).stderr


def test_lists_and_scores_are_of_the_remembered_rows():
    model = w2v.train("all.csv", session="source", item="target", where=WHERE, vector_size=8)
    expected = model.recommend_table(KEPT.drop(columns="event"), where=None)
    assert model.recommend_table(TABLE) == expected != model.recommend_table(TABLE, where=None)
    model.save("m")
    scores = [run("evaluate", "m", "--log", name).stdout for name in ("all.csv", "kept.csv")]
    assert (
        scores[0] == scores[1] != run("evaluate", "m", "--log", "all.csv", "--where", "none").stdout
    )


def test_embed_and_search():
    run("train", "all.csv", "-o", "m", *TINY)
    run("embed", "m", "all.csv", *TYPED, "-o", "some.npy")
    assert np.array_equal(np.load("some.npy"), w2v.load("m").embed(KEPT.text))

    def search(*arguments):
        return json.loads(run("search", "m", *arguments, "-q", "w2", "--topn", 99, "--json").stdout)

    found, expected = search(written(TABLE, "parquet"), *TYPED), search("kept.csv")
    assert [hit["score"] for hit in found] == pytest.approx([hit["score"] for hit in expected])
    assert sorted(hit["line"] - 1 for hit in found) == list(KEPT.index)
    assert all(hit["text"] == TABLE.text[hit["line"] - 1] for hit in found)


def test_tune_prints_it_as_it_can_be_typed():
    require("optuna")
    pd.concat([TABLE.assign(source=TABLE.source + str(at)) for at in range(3)]).to_csv("all.csv")
    columns = "--session", "source", "--item", "target"
    report = run("tune", "all.csv", *columns, *TYPED, *TINY, "--trials", 1, "-o", "m", "--json")
    tuned = Path("m").read_bytes()
    assert run(*shlex.split(json.loads(report.stdout)["command"])[1:]).exit_code == 0
    assert Path("m").read_bytes() == tuned
