"""Reads fields of JSON Lines. pyarrow parses each block, and Python's json those that it refuses:
with a record of over a megabyte, NaN, half an emoji, or a field that changes its type."""

import itertools
import json
import re
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
from pyarrow import json as arrow_json

from w2v.corpus.files.blocks import cut_blocks
from w2v.corpus.files.unpacking import Encoding, OpenFile, not_text
from w2v.corpus.tables.wanted import SAMPLE_ROWS, Columns, Parse, Wanted, in_rows
from w2v.errors import CorpusError

SEARCHED_BYTES = 2**28  # for a field that the first records lack
_SURROGATE = re.compile(r"[\ud800-\udfff]")


class JsonTable:
    def __init__(self, file: OpenFile, wanted: Wanted, encoding: Encoding) -> None:
        self._name, self._encoding = file.name, encoding.name
        blocks = cut_blocks(file.name, file.utf8_pieces(encoding), whole_lines=True)
        self.columns: list[str] = []
        self._first: list[dict[str, Any]] = []
        held, rows, tested = [], 0, Wanted(wanted.where.names)
        for block in (blocks := filter(bytes.strip, blocks)):
            held.append(block)
            records = _records(block, self._name, self._encoding, rows)
            self._first, rows = self._first or records, rows + len(records)
            self.columns = list(dict.fromkeys(itertools.chain(self.columns, *records)))
            is_complete = all(it.is_complete(self.columns) for it in (wanted, tested))
            is_enough = is_complete or sum(map(len, held)) > SEARCHED_BYTES
            if is_enough and not wanted.takes_all:
                break
        self._blocks = itertools.chain(held, blocks)

    def sample(self) -> list[list[str]]:
        records = self._first[:SAMPLE_ROWS]
        return [[str(each.get(field, "")) for field in self.columns] for each in records]

    def read(self, places: list[int]) -> Iterator[Parse]:
        return in_rows(self._batches([self.columns[place] for place in places]), self._name)

    def _batches(self, fields: list[str]) -> Iterator[Columns]:
        """Left to infer types, pyarrow would turn text into dates. So it is told those that the
        last records to pass through Python had."""
        records, rows = self._first, 0
        types = {field: _type_of([each.get(field) for each in records]) for field in fields}
        for block in self._blocks:
            read = arrow_json.ReadOptions(use_threads=False, block_size=len(block))
            parse = arrow_json.ParseOptions(pa.schema(types), unexpected_field_behavior="ignore")
            try:
                table = arrow_json.read_json(pa.BufferReader(block), read, parse)
                table.validate(full=True)  # older versions let bytes pass that are not UTF-8
                columns = [table[field].combine_chunks() for field in fields]
            except pa.ArrowInvalid:
                records = _records(block, self._name, self._encoding, rows)
                columns = [_column([each.get(field) for each in records]) for field in fields]
                types = {field: column.type for field, column in zip(fields, columns, strict=True)}
            yield columns
            rows += len(columns[0])


def _records(block: bytes, name: str, encoding: str, rows_before: int) -> list[dict[str, Any]]:
    records = []
    for number, line in enumerate(filter(bytes.strip, block.splitlines()), rows_before + 1):
        try:
            records.append({**json.loads(line.decode(), parse_constant=lambda _: None)})
        except UnicodeError as error:
            raise not_text(name, encoding, f"in row {number}") from error
        except (ValueError, TypeError, RecursionError) as error:
            raise CorpusError(f"{name}, row {number}, is not one whole JSON object") from error
    return records


def _type_of(values: list[Any]) -> Any:
    kinds = set(map(type, values)) - {type(None)}
    if dict in kinds:
        return pa.struct([])
    if list in kinds:
        items = [item for each in values if isinstance(each, list) for item in each]
        return pa.list_(_type_of(items))
    if float in kinds and kinds <= {int, float}:
        return pa.float64()
    if kinds == {int}:  # not as decimals, for which pyarrow would take "007" too
        low, high = min(filter(None, values), default=0), max(filter(None, values), default=0)
        if low >= -(2**63) and high < 2**63:
            return pa.int64()
        if low >= 0 and high < 2**64:
            return pa.uint64()
    return pa.string()


def _column(values: list[Any]) -> Any:
    def fitted(value: Any, kind: Any) -> Any:
        if value is None or pa.types.is_struct(kind):
            return None if value is None else {}
        if pa.types.is_list(kind):
            items = value if isinstance(value, list) else [value]
            return [fitted(item, kind.value_type) for item in items]
        return _SURROGATE.sub("\ufffd", str(value)) if kind == pa.string() else value

    kind = _type_of(values)
    return pa.array([fitted(value, kind) for value in values], kind)
