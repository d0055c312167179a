"""Writes vectors, or each key's neighbours, as CSV or Parquet."""

import contextlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet

from w2v.base.keys import Key, PathLike
from w2v.errors import FormatError
from w2v.formats.exported_tables import (
    COLUMNS,
    CSV_MARK,
    DIMENSION,
    NEIGHBOURS,
    PARQUET_MARK,
    VECTORS,
)
from w2v.formats.streams import open_output, split_compression
from w2v.formats.word2vec_writer import row_blocks

# Quotes do not stop a spreadsheet from interpreting a cell. What it takes for a number or a date
# depends on its language, so this errs towards marking too much.
_NOT_PLAIN_TEXT = re.compile(
    r"""
    ['\t\r\n]                   # ' is marked too, so that taking one off always gives the key
    | \s*[-=+@－＝＋＠]         # a formula
    | [\W_]*\d                  # 007, 1e5, $5, (3), 1/2, 3pm
    | \s*((jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)
          [a-z]{0,6}\W*){1,2}\d
    | \s*(true|false|\#n/a|\#\S+[!?])\s*$
    """,
    re.VERBOSE | re.IGNORECASE,
)
_SHOWN_IN_FULL = 10**11  # Excel shows a longer integer as 1E+11, and saves it so


def write_vectors(path: PathLike, keys: list[Key], matrix: np.ndarray) -> None:
    """A row for each key."""
    write_vector_batches(path, keys, matrix.shape[1], (matrix[rows] for rows in row_blocks(matrix)))


def write_vector_batches(
    path: PathLike, keys: list[Key] | range, dim: int, batches: Iterable[np.ndarray]
) -> None:
    names = pa.array(np.arange(len(keys))) if isinstance(keys, range) else _key_column(path, keys)
    if _is_parquet(path):
        columns, types = COLUMNS[VECTORS], [pa.list_(pa.float32(), dim)]
    else:
        columns, types = ["key", *map(DIMENSION.format, range(dim))], [pa.float32()] * dim
    with _open_table(path, VECTORS, columns, [names.type, *types]) as write:
        for batch in batches:
            some, names = names[: len(batch)], names[len(batch) :]
            if _is_parquet(path):
                write(some, pa.FixedSizeListArray.from_arrays(batch.ravel(), dim))
            else:
                write(some, *np.ascontiguousarray(batch.T))


def write_neighbours(
    path: PathLike, keys: list[Key], batches: Iterable[tuple[np.ndarray, np.ndarray, np.ndarray]]
) -> int:
    """Write a row for each pair, and return their number.

    A batch is n rows of `keys`, their neighbours' rows (n, topn) and the scores. -1 is no row.
    """
    names, written = _key_column(path, keys), 0
    types = [names.type, names.type, pa.int32(), pa.float32()]
    with _open_table(path, NEIGHBOURS, COLUMNS[NEIGHBOURS], types) as write:
        for rows, neighbours, scores in batches:
            found = neighbours >= 0
            queries, places = np.nonzero(found)
            pairs = names.take(rows[queries]), names.take(neighbours[found])
            write(*pairs, places + 1, scores[found])
            written += len(queries)
    return written


def _is_parquet(path: PathLike) -> bool:
    return split_compression(path)[0].suffix.lower() == ".parquet"


@contextlib.contextmanager
def _open_table(path: PathLike, kind: str, columns: list[str], types: list[Any]) -> Iterator[Any]:
    """A function that appends a block of rows, given as an array for each column."""
    schema = pa.schema(zip(columns, types, strict=True), {PARQUET_MARK: kind})
    with open_output(path) as file:
        if _is_parquet(path):
            # Floats seldom repeat, so a dictionary only makes them larger.
            writer = parquet.ParquetWriter(file, schema, use_dictionary=COLUMNS[NEIGHBOURS][:3])
        else:
            file.write(CSV_MARK)
            writer = csv.CSVWriter(file, schema)
        with writer:
            yield lambda *arrays: writer.write(pa.record_batch(list(arrays), schema=schema))


def _key_column(path: PathLike, keys: list[Key]) -> Any:
    if not _is_parquet(path):
        return _texts(path, [_cell(key) for key in keys])
    if keys and not any(isinstance(key, str) for key in keys):
        for integers in (pa.int64(), pa.uint64()):
            with contextlib.suppress(OverflowError):
                return pa.array(keys, integers)
    return _texts(path, [str(key) for key in keys])


def _cell(key: Key) -> str:
    """With a leading ' where a spreadsheet would change the key."""
    changes = _NOT_PLAIN_TEXT.match(key) if isinstance(key, str) else abs(key) >= _SHOWN_IN_FULL
    return f"'{key}" if changes else str(key)


def _texts(path: PathLike, texts: list[str]) -> Any:
    advice = "w2v export to .npy keeps every key as it is"
    if len(set(texts)) < len(texts):
        [(text, _)] = Counter(texts).most_common(1)
        raise FormatError(
            f"cannot write {path}: an integer key and a string would both become {text!r:.80}. "
            f"{advice}"
        )
    try:
        return pa.array(texts, pa.string())
    except UnicodeEncodeError as error:
        raise FormatError(
            f"cannot write {error.object!r:.80} to {path}: it is not valid Unicode. {advice}"
        ) from error
