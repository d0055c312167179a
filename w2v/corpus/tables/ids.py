"""Columns of ids, as logs and edge lists have them. An id stays as typed, less outer blanks."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from w2v.corpus.key_lists import ArrayKeys, merge_accents
from w2v.corpus.string_table import MISSING, PADDING, StringTable
from w2v.corpus.tables.columns import MISSING_CELLS, arrow_chunks, decoded
from w2v.corpus.tables.reader import Columns, Wanted
from w2v.errors import CorpusError

BATCH_ROWS = 2**17


def is_table(source: Any) -> bool:
    return hasattr(type(source), "columns") or isinstance(source, dict)


def table_batches(table: Any, wanted: Wanted) -> Iterator[Columns]:
    """From a pandas, Polars or Arrow table, or a dict of columns."""
    table = table.collect() if type(table).__name__ == "LazyFrame" else table
    names = list(
        table if isinstance(table, dict) else getattr(table, "column_names", None) or table.columns
    )
    places = wanted.places(list(map(str, names)), "the table")
    columns = [as_arrow(table[names[place]]) for place in places]
    if len(set(map(len, columns))) > 1:
        raise CorpusError("the table's columns differ in length")
    for first in range(0, len(columns[0]), BATCH_ROWS):
        yield [column[first : first + BATCH_ROWS].combine_chunks() for column in columns]


def as_arrow(column: Any) -> Any:
    if chunks := arrow_chunks(column):
        return pa.chunked_array(chunks)
    try:
        return pa.chunked_array([pa.array(column, from_pandas=True)])
    except (pa.ArrowException, OverflowError):  # numbers among strings, or beyond 64 bits
        texts = [
            None
            if cell is None or (not isinstance(cell, str) and str(cell) in MISSING_CELLS)
            else str(cell)
            for cell in column
        ]
        return pa.chunked_array([pa.array(texts, pa.string())])


def as_ids(column: Any, role: str) -> Any:
    """Integers or strings, with null for a cell that is empty."""
    column = decoded(column)
    if pa.types.is_floating(column.type):  # as pandas holds integers with gaps
        column = pc.if_else(pc.is_nan(column), None, column)
        if (pc.max(pc.abs(column)).as_py() or 0) >= 2**53:
            raise CorpusError(
                f"the {role} column holds floats, too large to be exact ids. Read it as text"
            )
    try:
        if pa.types.is_decimal(column.type):
            return column.cast(pa.decimal128(38, 0))
        if pa.types.is_floating(column.type) or pa.types.is_null(column.type):
            return column.cast(pa.int64())
        if pa.types.is_integer(column.type):
            return column
        text = pc.utf8_trim_whitespace(column.cast(pa.string()))
    except pa.ArrowException as error:
        raise CorpusError(f"each {role} must be a string or a whole number ({error})") from error
    is_empty = pc.invert(pc.binary_length(text).cast(pa.bool_()))
    return pc.if_else(is_empty, None, text) if pc.any(is_empty).as_py() else text


def as_numpy(column: Any, dtype: Any) -> np.ndarray:
    """For a column with no nulls. `to_numpy` would import pandas, which takes longer than this."""
    column = column.cast(pa.from_numpy_dtype(dtype))
    return np.frombuffer(column.buffers()[1] or b"", dtype)[column.offset :][: len(column)]


class IdNumbering:
    """Numbers ids in order of first appearance. Any thread may `look_up`; one must `finish`."""

    def __init__(self) -> None:
        self._table, self._are_integers = StringTable(), True

    def __len__(self) -> int:
        return len(self._table)

    def look_up(self, *columns: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For the cells of these columns of `as_ids`, row by row. None may be null."""
        texts, spans, size = [], np.empty((len(columns[0]), len(columns), 2), np.uint32), 0
        for place, column in enumerate(columns):
            if column.type == pa.string():
                self._are_integers = False
            column = column.cast(pa.string())
            offsets = np.frombuffer(column.buffers()[1], np.int32)[column.offset :]
            offsets = offsets[: len(column) + 1]
            texts.append(
                np.frombuffer(column.buffers()[2] or b"", np.uint8)[offsets[0] : offsets[-1]]
            )
            offsets = offsets - offsets[0] + size
            spans[:, place, 0], spans[:, place, 1], size = offsets[:-1], offsets[1:], offsets[-1]
        text, cells = np.concatenate([*texts, np.zeros(PADDING, np.uint8)]), spans.reshape(-1, 2)
        return text, cells, self._table.find(text, cells)

    def finish(self, looked_up: tuple[np.ndarray, np.ndarray, np.ndarray]) -> np.ndarray:
        text, spans, numbers = looked_up
        if len(missed := np.flatnonzero(numbers == MISSING)):
            numbers[missed] = self._table.add(text, spans.take(missed, axis=0))
        return numbers

    def keys(self) -> tuple[ArrayKeys, np.ndarray | None]:
        """The keys, and each number's place among them (None: its own)."""
        _, text, offsets, size = self._table.snapshot
        data = text[: offsets[size]].tobytes()
        keys: list[Any] = data.decode().split("\n")[:-1]
        if len(keys) != size:  # some id has a line end in it
            keys = [data[a : b - 1].decode() for a, b in itertools.pairwise(offsets[: size + 1])]
        renumbering = None
        if self._are_integers:
            keys = list(map(int, keys))
        elif not data.isascii():
            keys, renumbering = merge_accents(keys)
        return ArrayKeys(np.array(keys, object)), renumbering
