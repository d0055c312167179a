"""Reads fields of JSON Lines. pyarrow parses each block, and Python's json those that it refuses:
with a record of over a megabyte, NaN, half an emoji, or a field that changes its type."""

import itertools
import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import pyarrow as pa
from pyarrow import json as arrow_json

from w2v.corpus.files.unpacking import not_text
from w2v.errors import CorpusError

WHOLE = pa.decimal128(38, 0)  # holds any 64-bit id, signed or not
_SURROGATE = re.compile(r"[\ud800-\udfff]")


def read_fields(
    blocks: Iterable[bytes], choose: Callable[[list[str]], list[str]], name: str, encoding: str
) -> Iterator[list[Any]]:
    blocks, rows = filter(bytes.strip, blocks), 0
    if not (first := next(blocks, b"")):
        return
    records = _records(first, name, encoding, 0)
    fields = choose(list(dict.fromkeys(itertools.chain(*records))))
    # Left to infer types, pyarrow would turn text into dates.
    schema = pa.schema({field: _type_of([each.get(field) for each in records]) for field in fields})
    parse = arrow_json.ParseOptions(schema, unexpected_field_behavior="ignore")
    for block in itertools.chain([first], blocks):
        read = arrow_json.ReadOptions(use_threads=False, block_size=len(block))
        try:
            table = arrow_json.read_json(pa.BufferReader(block), read, parse)
            columns = [table[field].combine_chunks() for field in fields]
        except pa.ArrowInvalid:
            records = _records(block, name, encoding, rows)
            columns = [_column([each.get(field) for each in records]) for field in fields]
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
        return pa.list_(
            _type_of([item for each in values if isinstance(each, list) for item in each])
        )
    if kinds and kinds <= {int, float}:
        return pa.float64() if float in kinds else WHOLE
    return pa.string()


def _column(values: list[Any]) -> Any:
    def fitted(value: Any, kind: Any) -> Any:
        if value is None or pa.types.is_struct(kind):
            return None if value is None else {}
        if pa.types.is_list(kind):
            return [
                fitted(item, kind.value_type)
                for item in (value if isinstance(value, list) else [value])
            ]
        return _SURROGATE.sub("\ufffd", str(value)) if kind == pa.string() else value

    kind = _type_of(values)
    return pa.array([fitted(value, kind) for value in values], kind)
