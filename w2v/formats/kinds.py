"""Tells from a file's first bytes that it is something other than text to train on."""

import codecs
import re
from pathlib import Path

from numpy.lib.format import MAGIC_PREFIX

from w2v.formats import fasttext_file
from w2v.formats.array_writer import KEYS_ENDING
from w2v.formats.exported_tables import csv_export_kind, parquet_export_kind
from w2v.formats.model_file import starts_like_model
from w2v.formats.streams import open_input
from w2v.formats.word2vec_reader import starts_like_vectors

_SAVE_AS_TEXT = "Save its text as a plain file"
_SAVE_AS_TABLE = "Save it as CSV, JSON Lines or Parquet"
_FOREIGN = {
    rb"%PDF-": "a PDF. Extract its text first, as pdftotext does",
    rb"(?is)\s*(<!--.*?-->\s*|<\?xml[^>]*>\s*)*<(!doctype html|html[\s>]|head>|body>)": (
        "HTML. Extract its text first, as pandoc -t plain does"
    ),
    rb"\s*<\?xml\s": "XML. Extract its text first",
    rb"\{\\rtf": f"an RTF document. {_SAVE_AS_TEXT}",
    rb"\xd0\xcf\x11\xe0": f"a Word or Excel file. {_SAVE_AS_TEXT}, or as CSV",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "a picture",
    rb"7z\xbc\xaf|Rar!\x1a": "a 7-Zip or RAR archive. Unpack it first",
    rb"SQLite format 3\0": f"an SQLite database. {_SAVE_AS_TABLE}",
    rb"ARROW1\0": f"an Arrow or Feather file. {_SAVE_AS_TABLE}",
    rb'\s*\[\s*\{\s*"|\s*\{[ \r]*\n\s*"': (
        "JSON, but not JSON Lines. Put one record on each line, as jq -c '.[]' does"
    ),
    rb"\x80[\x02-\x05]": "a Python pickle, which w2v never opens",
    rb"version https://git-lfs": "a Git LFS pointer. Fetch the file itself with git lfs pull",
}
_FRACTION = rb"[ \t]-?\d+(\.\d+(e[-+]?\d+)?|e[-+]?\d+)?"
_ROW_OF_NUMBERS = re.compile(rb"(?=[^\n]*\d\.\d{4})\S+(%s){7,} ?\r?\n" % _FRACTION)
# Two of them could pass for a header and a row.
_WEIGHTED_EDGES = re.compile(rb"(\s*\d+[ \t]+\d+[ \t]+[-\d.e]+ *[\r\n]){2}")


def foreign_kind(head: bytes, name: str) -> str | None:
    """What the file is and what to do about it, if it is of a kind that w2v does not read."""
    head = head.removeprefix(codecs.BOM_UTF8)[:4096]
    if re.search(r"(?i)\.html?(\.\w+)?$", name) and head.lstrip().startswith(b"<"):
        head = b"<html>"  # a fragment
    elif re.search(r"(?i)\.json(\.\w+)?$", name) and head.lstrip().startswith(b"["):
        head = b'[{"'
    return next((kind for start, kind in _FOREIGN.items() if re.match(start, head)), None)


def model_kind(head: bytes) -> str | None:
    """What the file is, if it is a trainer's result."""
    if starts_like_model(head):
        return "a model"
    if head.startswith(fasttext_file.SIGNATURE):
        return "a fastText model"
    if head.startswith(MAGIC_PREFIX):
        return "a NumPy array"
    has_header = not _WEIGHTED_EDGES.match(head) and starts_like_vectors(head[: 2**16])
    if has_header or _ROW_OF_NUMBERS.match(head):
        return "a file of vectors"
    kind = csv_export_kind(head)
    return kind and f"a table of {kind}"


def parquet_kind(path: Path) -> str | None:
    """Which of w2v's tables a Parquet file is, if any."""
    from pyarrow import ArrowException, parquet

    try:
        with path.open("rb") as file:
            return parquet_export_kind(parquet.read_schema(file))
    except (ArrowException, OSError):  # a reader will name the damage
        return None


def export_kind(path: Path, head: bytes) -> str | None:
    """As `model_kind`, for exports that their first bytes do not give away."""
    if head.startswith(b"PAR1") and (kind := parquet_kind(path)):
        return f"a table of {kind}"
    for ending, of_vectors in ((KEYS_ENDING, ".npy"), ("_metadata.tsv", ".tsv")):
        stem, found, compression = path.name.rpartition(ending)
        if found and (vectors := path.with_name(stem + of_vectors + compression)).is_file():
            with open_input(vectors) as stream:
                return model_kind(stream.peek()) and f"the keys of {vectors.name}"
    return None
