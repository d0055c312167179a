"""What a command may write over: only a file of the kind that it writes."""

import os
import re
import stat
from collections.abc import Callable, Iterable
from pathlib import Path

import click

from w2v.base.keys import PathLike
from w2v.errors import FormatError, OutputError
from w2v.formats.array_writer import KEYS_ENDING, keys_path
from w2v.formats.exported_tables import NEIGHBOURS, VECTORS, csv_export_kind, parquet_export_kind
from w2v.formats.fasttext_file import is_fasttext_file
from w2v.formats.model_file import starts_like_model
from w2v.formats.output import check_writable, is_stream
from w2v.formats.streams import open_input
from w2v.formats.word2vec_reader import starts_like_vectors

_ENDS = 2**16  # bytes at either end of a picture, one of which names its maker
_NUMBER = rb"(-?[\d.]+(e[-+]?\d+)?|nan|-?inf)"


def _head(path: Path) -> bytes:
    try:
        with open_input(path) as stream:
            return stream.peek()
    except FormatError:
        return b""


def is_model(path: Path) -> bool:
    return starts_like_model(head := _head(path)) and b'"__metadata__":{"w2v":' in head[:64]


def is_vectors(path: Path) -> bool:
    return starts_like_vectors(_head(path))


def is_projector(path: Path) -> bool:
    """Rows of numbers that are not all whole."""
    head = _head(path)
    return bool(re.match(rb"(%s\t)*%s\n" % (_NUMBER, _NUMBER), head)) and b"." in head


def is_labels(path: Path) -> bool:
    """Any text could be, so they count only beside their vectors."""
    vectors = path.with_name("".join(path.name.rsplit("_metadata", 1)))
    return vectors.is_file() and is_projector(vectors) and b"\t" not in _head(path)


def is_matrix(path: Path) -> bool:
    return bool(re.match(rb"\x93NUMPY.{4,6}\{'descr': '<f4'", _head(path), re.DOTALL))


def is_keyed_matrix(path: Path) -> bool:
    """Any program's array could be, so it counts only beside its keys."""
    return is_matrix(path) and keys_path(path).is_file()


def is_keys(path: Path) -> bool:
    matrix = path.with_name(path.name.removesuffix(KEYS_ENDING) + ".npy")
    return matrix.is_file() and is_matrix(matrix) and bool(re.match(rb'"|-?\d+\n', _head(path)))


def is_vector_table(path: Path) -> bool:
    return _table_kind(path) == VECTORS


def is_neighbour_table(path: Path) -> bool:
    return _table_kind(path) == NEIGHBOURS


def _table_kind(path: Path) -> str | None:
    if not (head := _head(path)).startswith(b"PAR1"):
        return csv_export_kind(head)
    from pyarrow import ArrowException, parquet

    try:
        with path.open("rb") as file:
            return parquet_export_kind(parquet.read_schema(file))
    except (ArrowException, OSError):
        return None


def is_picture(path: Path) -> bool:
    with path.open("rb") as file:
        ends = file.read(_ENDS)
        file.seek(max(0, path.stat().st_size - _ENDS))
        ends += file.read()
    return ends.startswith((b"\x89PNG", b"%PDF", b"<?xml")) and b"Matplotlib v" in ends


NAMES: dict[Callable[[Path], bool], str] = {
    is_model: "a w2v model",
    is_fasttext_file: "a fastText model",
    is_vectors: "a word2vec file",
    is_projector: "a table of vectors",
    is_labels: "the labels of an earlier export",
    is_matrix: "an array of vectors",
    is_keyed_matrix: "an earlier export with its keys beside it",
    is_keys: "the keys of an earlier export",
    is_vector_table: "a table of vectors that w2v wrote",
    is_neighbour_table: "a table of neighbours that w2v wrote",
    is_picture: "a plot",
}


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
