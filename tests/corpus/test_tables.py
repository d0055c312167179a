"""A table's text column gives the corpus that a plain file with a row on each line gives."""

import csv
import gzip
import io
import json
import random
import threading
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet

from tests.corpus.checks import assert_holds, share_of
from w2v import Corpus
from w2v.corpus.tokenizers import tokenize
from w2v.errors import CorpusError, SettingError

TEXTS = [
    "We agree.\nThe café",
    "",
    'She said, "no;\r\nnever"\tagain',
    None,
    "NA",
    "2020-01-01",
    '"quoted"',
    "007 1e5",
] * 9
IDS = ["007", "85123A", "NA", "1e5", str(2**63), "7", "a b", "=1"] * 9
ROWS = [{"id": tag, "text": text} for tag, text in zip(IDS, TEXTS, strict=True)]


def delimited(rows=ROWS, **dialect):
    writer = csv.DictWriter(out := io.StringIO(), list(rows[0]), **dialect)
    writer.writeheader()
    writer.writerows(rows)
    return out.getvalue().encode()


def json_lines(rows=ROWS):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def as_parquet(rows=ROWS, **options):
    table = rows if isinstance(rows, pa.Table) else pa.Table.from_pylist(rows)
    parquet.write_table(table, out := io.BytesIO(), **options)
    return out.getvalue()


def tags_of(corpus):
    bounds = zip(corpus.tags.offsets, corpus.tags.offsets[1:], strict=False)
    return [[corpus.tags.keys[i] for i in corpus.tags.ids[a:b]] for a, b in bounds]


def split(texts=TEXTS, tokenizer="whitespace"):
    return [tokenize(text or "", tokenizer) for text in texts]


FILES = {
    "a.csv": delimited(),
    "a.tsv": delimited(delimiter="\t", lineterminator="\n"),
    "semicolons.csv": delimited(delimiter=";", quoting=csv.QUOTE_ALL),
    "mark.CSV": b"\xef\xbb\xbf" + delimited(),
    "title.csv": b"Speeches,\n\n" + delimited(),
    "excel.csv": b"sep=;\r\n" + delimited(delimiter=";"),
    "case.csv": delimited().replace(b"id,text", b"ID, Text", 1),
    "blank-lines.csv": delimited() + b" \r\n\r\n",
    "no-last-end.csv": delimited().rstrip(),
    "a.csv.gz": gzip.compress(delimited()),
    "a.jsonl": json_lines(),
    "unnamed-json": b"\xef\xbb\xbf" + json_lines().replace(b"}\n", b"}\r\n\r\n"),
    "a.jsonl.gz": gzip.compress(json_lines()),
    "a.parquet": as_parquet(row_group_size=7),
    "a.parquet.gz": gzip.compress(as_parquet()),
    "unnamed-parquet": as_parquet(compression="zstd"),
}


@pytest.mark.parametrize("name", FILES)
def test_every_form_gives_the_same_text_and_ids(write, any_block_size, name):
    path = write(FILES[name], name)
    assert_holds(Corpus.from_files(path, tokenize="whitespace"), split())
    tagged = Corpus.from_files(path, "text", "id", tokenize="words", workers=2)
    assert_holds(tagged, split(tokenizer="words"))
    assert tags_of(tagged) == [[row["id"]] for row in ROWS if row["text"]]


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl.gz", "a.parquet"])
@pytest.mark.parametrize("count", [2, 5])
def test_ranks_divide_the_rows(write, small_blocks, name, count):
    paths = [write(FILES[name], name)] * 2
    parts = [share_of(paths, i, count, tokenize="words") for i in range(count)]
    assert [row for part in parts for row in part] == split(TEXTS * 2, "words")
    assert max(map(len, parts)) <= 2 * len(TEXTS) // count + 1


@pytest.mark.parametrize("workers", [1, 2, 16])
def test_shards_are_read_in_order(write, tmp_path, small_blocks, workers):
    forms = [delimited, json_lines, as_parquet]
    for number in range(9):
        name = f"shards/{number}.{['csv.gz', 'jsonl.gz', 'parquet.gz'][number % 3]}"
        write(gzip.compress(forms[number % 3](ROWS[number:])), name)
    write(b"", "shards/_SUCCESS")
    corpus = Corpus.from_files(tmp_path / "shards", "text", tokenize="words", workers=workers)
    assert_holds(corpus, [row for number in range(9) for row in split(TEXTS[number:], "words")])


def test_a_bad_shard_stops_every_thread(write, small_blocks):
    good = write(FILES["a.csv.gz"], "good.csv.gz")
    paths, before = [write(b"text\ncaf\xe9\n", "bad.csv"), *[good] * 20], threading.active_count()
    with pytest.raises(CorpusError, match=r"bad.csv is not utf-8 text.*line 2"):
        Corpus.from_files(paths, workers=8)
    assert threading.active_count() <= before


@pytest.mark.parametrize("delimiter", ",\t")
@pytest.mark.parametrize("seed", range(10))
def test_random_cells_come_back_as_the_csv_module_wrote_them(write, small_blocks, seed, delimiter):
    rng = random.Random(seed)
    texts = ["".join(rng.choices('ab "",\t\n\r', k=rng.choice([0, 3, 200]))) for _ in range(30)]
    data = delimited([{"n": 1, "text": text} for text in texts], delimiter=delimiter)
    assert_holds(Corpus.from_files(write(data, "a.csv"), tokenize="whitespace"), split(texts))


@pytest.mark.parametrize("texts", [['"No', "he said", 'a 7" disc'], ["fine"] * 40 + ['"Oh', "b"]])
def test_a_tsv_file_without_quoting_loses_no_row(write, any_block_size, texts):
    path = write("id\ttext\n" + "".join(f"1\t{text}\n" for text in texts), "a.tsv")
    assert_holds(Corpus.from_files(path, tokenize="whitespace"), split(texts))


def test_dialogue_whose_quotes_pair_up_loses_no_row(write):
    texts = ['"I never said that.', "Nor did he.", 'It is a lie."', "ok"]
    path = write("id\ttext\n" + "".join(f"1\t{text}\n" for text in texts), "a.tsv")
    assert_holds(Corpus.from_files(path, tokenize="whitespace"), split(texts))


def test_json_as_python_writes_it(write):
    rows = [{"text": "a \ud83d", "id": 1, "x": float("nan")}, {"text": float("nan")}]
    rows += [{"text": ["b", None, "c"], "id": "x"}, {"text": "long " * 300_000, "id": 2}]
    corpus = Corpus.from_files(write(json_lines(rows)), tags="id", tokenize="whitespace")
    assert_holds(corpus, [["a", "\ufffd"], [], ["b", "c"], ["long"] * 300_000])


@pytest.mark.parametrize(("name", "delimiter"), [("a.csv", ","), ("a.tsv", "\t")])
def test_one_column_may_hold_any_delimiter(write, name, delimiter):
    texts = ["hello, world", "some; text; here", "this is,text"]
    path = write(delimited([{"text": text} for text in texts], delimiter=delimiter), name)
    assert_holds(Corpus.from_files(path, tokenize="whitespace"), split(texts))


def test_one_column_keeps_its_blank_rows(write):
    assert list(Corpus.from_files(write("text\na b\n\nc\n", "a.csv"))) == [["a", "b"], [], ["c"]]


def test_a_row_may_be_a_long_book(write):
    corpus = Corpus.from_files(write(delimited([{"text": "word\n" * 10**6}] * 2), "a.csv"))
    assert corpus.sentence_lengths().tolist() == [10**6] * 2


def test_other_encodings_and_bad_bytes(write):
    path = write(delimited().decode().encode("utf-16"), "a.csv")
    assert_holds(Corpus.from_files(path, tokenize="whitespace", encoding="utf-16"), split())
    raw = pa.table({"text": pa.array([b"caf\xe9 au\0lait"])})
    for path in write(b"text\ncaf\xe9 au lait\n", "b.csv"), write(as_parquet(raw)):
        assert list(Corpus.from_files(path, errors="replace")) == [["caf\ufffd", "au", "lait"]]


def test_several_columns_of_text_and_of_tags(write):
    rows = [
        {"title": "A", "body": ["b", "c"], "id": 2**63, "labels": ["x", "y"]},
        {"title": None, "body": ["d"], "id": 7, "labels": None},
    ]
    typed = [row | {"id": Decimal(row["id"])} for row in rows]
    for data in json_lines(rows), as_parquet(typed):
        corpus = Corpus.from_files(write(data), ["title", "body"], ["id", "labels"])
        assert list(corpus) == [["A", "b", "c"], ["d"]]
        assert tags_of(corpus) == [[2**63, "x", "y"], [7]]


@pytest.mark.parametrize("form", [delimited, json_lines, as_parquet])
@pytest.mark.parametrize(("text", "advice"), [(None, ".*--text"), ("speech", "$")])
def test_a_missing_column_lists_those_that_are_there(write, form, text, advice):
    path = write(form([{"year": "1", "body": "a b"}]), "a.csv")
    with pytest.raises(CorpusError, match=f"no column called.*are 'year', 'body'{advice}"):
        Corpus.from_files(path, text)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'id,text\n1,"cut short\n2,b\n', "unmatched quote, at '1,\"cut short"),
        (b'id,text\n1,"a \\"b\\" c"\n', "unmatched quote"),
        (b"id,text\n" + b"1,a\n" * 40 + b"2,b,c\n", "line 42, has 3 cells where the table has 2"),
        (b"text,text\na,b\n", "2 columns called 'text'"),
        ("id,text\n1,a\n".encode("utf-16"), "not utf-8 text.*utf-16"),
        (b'{"text": "a"}\n' * 40 + b'{"text": "\xe9"}\n', "not utf-8 text .in row 41"),
        (b'{"text": "a"}\n{"text": "b', "row 2, is not one whole JSON object"),
        (b'{"text": 5}\n', "holds numbers where text was expected"),
        (as_parquet()[:-20], "cannot be read as Parquet"),
        (as_parquet([{"text": 1.5}]), "holds double where text was expected"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_table_names_the_cause(write, any_block_size, data, cause):
    with pytest.raises(CorpusError, match=f"a.csv.*{cause}"):
        Corpus.from_files(write(data, "a.csv"))


def test_options_that_contradict_each_other(write):
    for options in {"documents": "tagged", "text": "a"}, {"documents": "files", "tags": "a"}:
        with pytest.raises(SettingError, match="--tag"):
            Corpus.from_files(write("a"), **options)


COLUMNS = {
    "list": list,
    "generator": iter,
    "pandas": pd.Series,
    "pandas objects": lambda values: pd.Series(values, dtype=object, index=values),
    "pandas categories": lambda values: pd.Series(values, dtype="category"),
    "polars": pl.Series,
    "polars categories": lambda values: pl.Series(values, dtype=pl.Categorical),
    "arrow": pa.array,
    "sliced chunks": lambda values: pa.chunked_array([values[:3], pa.array(values)[3:]]),
}


@pytest.mark.parametrize("column", COLUMNS.values(), ids=COLUMNS)
def test_texts_from_any_column(any_block_size, column):
    corpus = Corpus.from_texts(column(TEXTS), column(IDS))
    assert_holds(corpus, split(tokenizer="words"))
    assert tags_of(corpus) == [[row["id"]] for row in ROWS if row["text"]]
    assert_holds(Corpus.from_texts(column(TEXTS), tokenize=str.split), split())


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.Table.from_pylist])
def test_a_whole_table_gives_its_text_column(table):
    assert_holds(Corpus.from_texts(table(ROWS)), split(tokenizer="words"))
    with pytest.raises(CorpusError, match="Its columns are 'body'"):
        Corpus.from_texts(table([{"body": "a"}]))
    with pytest.raises(CorpusError, match=r"Corpus.from_texts"):
        Corpus.from_tokens(table(ROWS))


@pytest.mark.parametrize("column", [pa.array, pl.Series, pd.Series])
def test_tokens_from_a_column_of_lists(column):
    assert_holds(Corpus.from_tokens(column(split())), split())
    padded = column([[5, -1], [], [-1, 3, 5]])
    assert_holds(Corpus.from_tokens(padded, padding=-1), [[5], [], [3, 5]])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["a text"], "a list or a column"),
        ([[["a", "b"]]], "from_tokens"),
        ([["a", 5]], "not 5"),
        ([["\ud800"]], "not valid Unicode"),
        ([["a", "b"], [1]], "fewer tags"),
        ([["a"], [1, 2]], "more tags"),
        ([["a"], {0: "x"}], "tags must be a list"),
        ([["a"], "x"], "tags must be a list"),
    ],
)
def test_texts_that_are_refused(arguments, cause):
    with pytest.raises(CorpusError, match=cause):
        Corpus.from_texts(*arguments)
