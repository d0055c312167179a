"""A cell is the same key as a tag, as an item with features, and in a query."""

import datetime
import gzip
import io
import tarfile
import uuid
import zipfile
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from tests.corpus.test_tables import as_parquet, json_lines, tags_of
from w2v import Corpus, KeyedVectors, Word2Vec
from w2v.base.keys import cell_key
from w2v.corpus.files.unpacking import Encoding
from w2v.corpus.tables.features import read_features
from w2v.corpus.tables.frames import as_arrow
from w2v.corpus.tables.ids import as_ids
from w2v.errors import CorpusError

CELLS = [
    *((cell, 747) for cell in (747, 747.0, np.float32(747), np.int16(747), Decimal("747.00"))),
    *((cell, None) for cell in (None, np.nan, pd.NA, pd.NaT, "", " ", "NULL", "\\N", "<NA>")),
    *((cell, cell) for cell in ("007", "NA", "None", "a b", "1.0")),
    ("\u00a0a\t", "a"),
    (datetime.date(2024, 1, 31), "2024-01-31"),
    (uuid.UUID(int=7), "00000000-0000-0000-0000-000000000007"),
]


@pytest.mark.parametrize(("cell", "key"), CELLS, ids=repr)
def test_a_cell_alone_and_in_a_column(cell, key):
    assert (type(cell_key(cell)), cell_key(cell)) == (type(key), key)
    assert as_ids(as_arrow([cell]).chunk(0), "item").to_pylist() == [key]


@pytest.mark.parametrize("keys", [[747, 5], ["747", "5"]])
def test_a_query_from_a_column_with_gaps(keys):
    wv = KeyedVectors(2)
    wv.add_vectors(keys, np.eye(2))
    assert wv[747.0].tolist() == wv[pa.scalar(747)].tolist() == [1, 0]
    assert wv.most_similar(np.float64(747)) == [(keys[1], 0)]
    assert wv.find_rows(pd.Series([5, None, 747, 747.5])).tolist() == [1, -1, 0, -1]


def test_tags(write, any_block_size):
    rows = "747.0,1.0,a\n" * 30 + "NA,NA,b\n NULL,1,c\n747,x ,d\n"
    corpus = Corpus.from_files(write("id,kind,text\n" + rows, "a.csv"), tags=["id", "kind"])
    assert tags_of(corpus) == [["747", "1.0"]] * 30 + [["NA"], ["1"], ["747", "x"]]
    assert corpus.tags.counts.tolist() == [31, 30, 1, 1, 1]


def test_a_late_string_in_json_keeps_its_zeros(write, small_blocks):
    path = write(json_lines([{"id": 7, "text": "a"}] * 40 + [{"id": "007", "text": "b"}]))
    assert tags_of(Corpus.from_files(path, tags="id"))[-1] == ["007"]


def test_text_may_look_like_a_header_and_a_name_like_a_number(write):
    path = write('id,2020\n1,"a\nid,2020\nb,c"\n', "a.csv")
    corpus = Corpus.from_files(path, text="2020", tokenize="whitespace")
    assert list(corpus) == [["a", "id,2020", "b,c"]]
    with pytest.raises(CorpusError, match="no column called 'text'"):
        Corpus.from_files(write("some prose here\nmore of the text\n", "a.csv"))


def test_text_with_no_header(write):
    path = write("1\ta b\n2\tc\n", "a.tsv")
    assert list(Corpus.from_files(path, text=2, header=False)) == [["a", "b"], ["c"]]
    with pytest.raises(CorpusError, match="--no-header"):
        Corpus.from_files(path, text=2)


@pytest.mark.parametrize("name", ["a.csv.gzip", "a.CSV.bgz", "a.b.csv"])
def test_a_table_is_known_under_any_suffix_of_compression(write, name):
    assert list(Corpus.from_files(write(gzip.compress(b"id,text\n1,a\n"), name))) == [["a"]]


@pytest.mark.parametrize("kind", [tarfile.SYMTYPE, tarfile.LNKTYPE, "zip"])
def test_a_link_in_an_archive_is_refused(write, kind):
    data = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(data, "w") as archive:
            (link := zipfile.ZipInfo("b.txt")).external_attr = 0o120777 << 16
            archive.writestr(link, "a.txt")
    else:
        with tarfile.open(fileobj=data, mode="w") as archive:
            (link := tarfile.TarInfo("b.txt")).type, link.linkname = kind, "a.txt"
            archive.addfile(link)
    with pytest.raises(CorpusError, match=r"b.txt in .* is a link"):
        Corpus.from_files(write(data.getvalue()))


WHEN = pd.DataFrame({"sku": [7.0, None], "at": pd.to_datetime([None, "2024"]), "size": [2.0, 1]})
FEATURES = [
    ("a.csv", "sku,brand\n 7 ,acme\n", {"7": ["acme"]}),
    ("a.csv", "sku,size\n7.0,2.0\n8.0,NA\nNaN,1\n", {"7": ["2"], "8": []}),
    ("a.csv", "sku,at\n7,NaT\n8,NULL\n", {"7": [], "8": []}),
    ("a.parquet", as_parquet(pa.table(WHEN)), {"7": ["size=2"]}),
    ("a.csv", "isbn13,brand\n9780000000002,acme\n", {"9780000000002": ["acme"]}),
    ("a.csv", "isbn13,brand\n978-0-00,acme\n", {"978-0-00": ["acme"]}),
    ("a.csv", "7,red\n8,blue\n", {"7": ["red"], "8": ["blue"]}),
    ("a.csv", "a1,red\na2,blue\n", {"a1": ["red"], "a2": ["blue"]}),
    ("a.csv", "mug,red\ncup,red\n", {"mug": ["red"], "cup": ["red"]}),
    ("a.csv", "movieId,genres\n1,Action|Comedy\n", {"1": ["Action", "Comedy"]}),
    ("a.tsv", "id\tgenres\n1\tAction,Comedy; 1,5\n", {"1": ["Action", "Comedy", "1,5"]}),
    ("a.csv", ",colour\nmug,red\n", {"mug": ["red"]}),
    ("a.csv", "sku,2019,2020\nmug,1,2\n", {"mug": ["2019=1", "2020=2"]}),
    ("a.csv", "sku,x,x\n1,\"['a', 'b']\",c\n", {"1": ["x=a", "x=b", "x=c"]}),
    ("a.txt", "sp|P1 red\nsp|P2 blue\n", {"sp|P1": ["red"], "sp|P2": ["blue"]}),
    ("a.csv", "sku;kg\n1.250;1.250\n", {"1250": ["1.250"]}),
    ("movies.dat", "1::Up::Action|Comedy\n", {"1": ["2=Up", "3=Action", "3=Comedy"]}),
    ("a.txt", "7.0 Action|Comedy\n8.0\tdark red\n", {"7": ["Action", "Comedy"], "8": ["dark red"]}),
    ("a.jsonl", json_lines([{"id": 1}] * 40 + [{"id": 1, "x": "late"}]), {"1": ["late"]}),
]


@pytest.mark.parametrize(("name", "data", "features"), FEATURES, ids=lambda value: repr(value)[:24])
def test_a_file_of_features(write, small_blocks, name, data, features):
    assert read_features(write(data, name), Encoding(), None) == features


def test_features_whose_first_row_may_be_a_header(write):
    path = write("mug,red\ncup,blue\n", "a.csv")
    with pytest.raises(CorpusError, match="--no-header"):
        read_features(path, Encoding(), None)
    assert list(read_features(path, Encoding(), "2", header=False)) == ["mug", "cup"]
    assert list(read_features(path, Encoding(), None, header=True)) == ["cup"]


def test_features_from_a_frames_cells():
    features = {7.0: ["x", pd.NaT, 2.0], " 9 ": ["x", "2.0"]}
    wv = Word2Vec([["7", "8"]] * 50, features=features, min_count=1, sample=0, device="cpu").wv
    assert wv.subwords.feature_count == 2
    assert wv[9.0].any()
    assert (wv[9.0] == wv.vector_from_features(["x", 2])).all()
