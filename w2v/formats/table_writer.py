"""Writes vectors, neighbours or recommendations as CSV or Parquet."""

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
_RANK_TYPES = pa.int32(), pa.float32()

# The places of n queries, their keys' rows (n, topn), where -1 is none, and the scores.
Ranked = tuple[np.ndarray, np.ndarray, np.ndarray]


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


def write_rankings(
    path: PathLike, kind: str, queries: list[Key], keys: list[Key], batches: Iterable[Ranked]
) -> int:
    """Write a row for each key that is ranked for each query, and return their number."""
    names, written = _key_column(path, keys), 0
    asking = names if queries is keys else _key_column(path, queries)
    with _open_table(path, kind, COLUMNS[kind], [asking.type, names.type, *_RANK_TYPES]) as write:
        for batch in batches:
            write(*(columns := _ranked_columns(asking, names, *batch)))
            written += len(columns[0])
    return written


def rankings_table(
    kind: str, queries: list[Key], keys: list[Key], batches: Iterable[Ranked]
) -> Any:
    """The same as an Arrow table, with the types that Parquet gets."""
    asking, names = _typed_keys("the table", queries), _typed_keys("the table", keys)
    schema = pa.schema(zip(COLUMNS[kind], [asking.type, names.type, *_RANK_TYPES], strict=True))
    parts = (pa.record_batch(_ranked_columns(asking, names, *it), schema=schema) for it in batches)
    return pa.Table.from_batches(parts, schema)


def _ranked_columns(
    asking: Any, names: Any, queries: np.ndarray, rows: np.ndarray, scores: np.ndarray
) -> list[Any]:
    owners, places = np.nonzero(found := rows >= 0)
    return [asking.take(queries[owners]), names.take(rows[found]), places + 1, scores[found]]


def _is_parquet(path: PathLike) -> bool:
    return split_compression(path)[0].suffix.lower() == ".parquet"


@contextlib.contextmanager
def _open_table(path: PathLike, kind: str, columns: list[str], types: list[Any]) -> Iterator[Any]:
    """A function that appends a block of rows, given as an array for each column."""
    schema = pa.schema(zip(columns, types, strict=True), {PARQUET_MARK: kind})
    with open_output(path) as file:
        if _is_parquet(path):
            # Floats seldom repeat, so a dictionary only makes them larger.
            repeating = [name for name in columns if name not in ("vector", "score")]
            writer = parquet.ParquetWriter(file, schema, use_dictionary=repeating)
        else:
            file.write(CSV_MARK)
            writer = csv.CSVWriter(file, schema)
        with writer:
            yield lambda *arrays: writer.write(pa.record_batch(list(arrays), schema=schema))


def _key_column(path: PathLike, keys: list[Key]) -> Any:
    if not _is_parquet(path):
        return _texts(path, [_cell(key) for key in keys])
    return _typed_keys(path, keys)


def _typed_keys(path: PathLike, keys: list[Key]) -> Any:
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
