"""What a command may write over: only a file of the kind that it writes, as it would write it."""

import os
import re
import stat
from collections.abc import Callable, Iterable
from pathlib import Path

import click
import numpy as np

from w2v.base.keys import PathLike
from w2v.errors import FormatError, OutputError
from w2v.formats.array_writer import KEYS_ENDING, keys_path
from w2v.formats.exported_tables import NEIGHBOURS, RECOMMENDATIONS, VECTORS, csv_export_kind
from w2v.formats.fasttext_file import is_fasttext_file
from w2v.formats.kinds import parquet_kind
from w2v.formats.matrix_file import starts_like_own_matrix
from w2v.formats.model_file import starts_like_model
from w2v.formats.output import PICTURE_MARK, check_writable, is_stream
from w2v.formats.streams import open_input
from w2v.formats.word2vec_reader import starts_like_vectors
from w2v.formats.word2vec_writer import format_rows, labels_path
from w2v.vectors.exports import TABLE_SUFFIXES, suffix_of
from w2v.vectors.small_model import is_small_model

_ENDS = 2**16  # bytes at either end of a picture, one of which names its maker


def _head(path: Path) -> bytes:
    try:
        with open_input(path) as stream:
            return stream.peek()
    except FormatError:
        return b""


def is_model(path: Path) -> bool:
    return starts_like_model(head := _head(path)) and b'"__metadata__":{"w2v":' in head[:64]


def _line_count(path: Path) -> int | None:
    try:
        with open_input(path) as stream:
            return sum(block.count(b"\n") for block in iter(stream.read1, b""))
    except (FormatError, OSError):
        return None


def _are_own_rows(lines: list[bytes], separator: bytes) -> bool:
    """Whether they spell their numbers as we do. A column of whole ones holds ids or counts."""
    try:
        with np.errstate(over="ignore"):
            rows = np.array([line.split(separator) for line in lines], np.float32, ndmin=2)
    except ValueError:
        return False
    if not rows.size or (rows == rows.round()).all(axis=0).any():
        return False
    return format_rows(rows, separator) == [line + b"\n" for line in lines]


def is_vectors(path: Path) -> bool:
    header, _, body = (head := _head(path)).partition(b"\n")
    if not (sizes := re.fullmatch(rb"(\d{1,12}) (\d{1,9})", header)):
        return False
    rows, dim = map(int, sizes.groups())
    lines = [line.partition(b" ")[2] for line in body.split(b"\n")[:-1]]
    if lines and all(re.fullmatch(rb"[ -~\r]*", line) for line in lines):
        fits = lines[0].count(b" ") == dim - 1
        return fits and _are_own_rows(lines, b" ") and _line_count(path) == rows + 1
    return starts_like_vectors(head) and body.partition(b" ")[2][4 * dim :].startswith(b"\n")


def is_projector(path: Path) -> bool:
    """Any table of numbers could be, so it counts only beside a label for each row."""
    labels = labels_path(path)
    return (
        labels.is_file()
        and b"\t" not in _head(labels)
        and _are_own_rows(_head(path).split(b"\n")[:-1], b"\t")
        and _line_count(path) == _line_count(labels)
    )


def is_labels(path: Path) -> bool:
    vectors = path.with_name("".join(path.name.rsplit("_metadata", 1)))
    return vectors.is_file() and is_projector(vectors)


def is_matrix(path: Path) -> bool:
    return starts_like_own_matrix(_head(path))


def is_keyed_matrix(path: Path) -> bool:
    """Any program's array could be, so it counts only beside a key for each row."""
    keys = keys_path(path)
    shape = re.match(rb"(?s)\x93NUMPY.{4}\{'descr': '<f4',[^(]+\((\d+), \d+\)", _head(path))
    return shape is not None and keys.is_file() and _line_count(keys) == int(shape[1])


def is_keys(path: Path) -> bool:
    matrix = path.with_name(path.name.removesuffix(KEYS_ENDING) + ".npy")
    are_keys = re.match(rb'"|-?\d+\n', _head(path))
    return matrix.is_file() and is_keyed_matrix(matrix) and bool(are_keys)


def is_vector_table(path: Path) -> bool:
    return _table_kind(path) == VECTORS


def is_neighbour_table(path: Path) -> bool:
    return _table_kind(path) == NEIGHBOURS


def is_recommendation_table(path: Path) -> bool:
    return _table_kind(path) == RECOMMENDATIONS


def _table_kind(path: Path) -> str | None:
    if (head := _head(path)).startswith(b"PAR1"):
        return parquet_kind(path)
    is_whole = re.match(rb'.*"(w2v_\d+|score)"\n', head)  # a user may have added a column
    return csv_export_kind(head) if is_whole else None


def is_picture(path: Path) -> bool:
    with path.open("rb") as file:
        ends = file.read(_ENDS)
        file.seek(max(0, path.stat().st_size - _ENDS))
        ends += file.read()
    return ends.startswith((b"\x89PNG", b"%PDF", b"<?xml")) and PICTURE_MARK.encode() in ends


NAMES: dict[Callable[[Path], bool], str] = {
    is_model: "a w2v model",
    is_small_model: "a small model",
    is_fasttext_file: "a fastText model",
    is_vectors: "a word2vec file as w2v writes it",
    is_projector: "an earlier export with its labels beside it",
    is_labels: "the labels of an earlier export",
    is_matrix: "an array that embed or infer wrote",
    is_keyed_matrix: "an earlier export with its keys beside it",
    is_keys: "the keys of an earlier export",
    is_vector_table: "a table of vectors that w2v wrote",
    is_neighbour_table: "a table of neighbours that w2v wrote",
    is_recommendation_table: "a table of recommendations that w2v wrote",
    is_picture: "a plot that w2v drew",
}


def exported(out: Path) -> dict[Path, Callable[[Path], bool]]:
    """The files that an export to `out` writes, and how to know an earlier one."""
    if (suffix := suffix_of(out)) == ".npy":
        return {out: is_keyed_matrix, keys_path(out): is_keys}
    if suffix == ".w2v":
        return {out: is_small_model}
    if suffix == ".tsv":
        return {out: is_projector, labels_path(out): is_labels}
    return {out: is_vector_table if suffix in TABLE_SUFFIXES else is_vectors}


def check_output(
    path: Path, is_own_kind: Callable[[Path], bool], inputs: Iterable[PathLike], force: bool
) -> None:
    check_writable(path, inputs)
    if force or is_stream(path) or not path.exists() or not path.stat().st_size:
        return
    if not is_own_kind(path):
        raise OutputError(
            f"{path} exists, and is not {NAMES[is_own_kind]}. Give another name, or --force to "
            "replace it"
        )


def keep_private(source: Path) -> None:
    """New files of this command are closed to those whom `source` is closed to, as with cp."""
    if source.is_file():
        before = os.umask(0o077)
        os.umask(before | ~stat.S_IMODE(source.stat().st_mode) & 0o066)
        click.get_current_context().call_on_close(lambda: os.umask(before))
