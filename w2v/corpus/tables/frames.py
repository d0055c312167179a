"""Reads columns out of a pandas, Polars or Arrow table, or a dict of columns."""

import functools
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from w2v.base.keys import cell_key
from w2v.corpus.tables.arrays import arrow_chunks, plain
from w2v.corpus.tables.wanted import SAMPLE_ROWS, Columns, Parse, Wanted, in_rows
from w2v.errors import CorpusError

BATCH_ROWS = 2**17


def is_table(source: Any) -> bool:
    return hasattr(type(source), "columns") or isinstance(source, dict)


def names_of(table: Any) -> list[Any]:
    return list(getattr(table, "column_names", None) or table.columns)


def table_batches(table: Any, wanted: Wanted, name: str) -> Iterator[Parse]:
    return wanted.kept(in_rows(_all_rows(table, wanted), name))


def _all_rows(table: Any, wanted: Wanted) -> Iterator[Columns]:
    table = table.collect() if type(table).__name__ == "LazyFrame" else table
    names = list(table) if isinstance(table, dict) else names_of(table)
    sample = functools.partial(_sample, table, names)
    places = wanted.all_places(list(map(str, names)), "the table", sample)
    columns = [as_arrow(table[names[place]]) for place in places]
    if len(set(map(len, columns))) > 1:
        raise CorpusError("the table's columns differ in length")
    for first in range(0, len(columns[0]), BATCH_ROWS):
        yield [plain(column[first : first + BATCH_ROWS].combine_chunks()) for column in columns]


def _sample(table: Any, names: list[Any]) -> list[list[str]]:
    rows = zip(range(SAMPLE_ROWS), *(table[name] for name in names), strict=False)
    return [[str(cell_key(cell)) for cell in row[1:]] for row in rows]


def as_arrow(column: Any) -> Any:
    if chunks := arrow_chunks(column):
        return pa.chunked_array(chunks)
    try:
        return pa.chunked_array([pa.array(column, from_pandas=True)])
    except (pa.ArrowException, OverflowError, TypeError):  # numbers among strings, or UUIDs
        texts = [None if key is None else str(key) for key in map(cell_key, column)]
        return pa.chunked_array([pa.array(texts, pa.string())])
