"""Arrow's arrays, in few types. Its own ways to and from Python objects would import pandas, which
takes longer than reading most files."""

import json
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from w2v.errors import CorpusError

# NumPy's unit for each of pandas's kinds of period.
_PERIODS = {"Y": "Y", "A": "Y", "Q": "3M", "M": "M", "W": "W", "D": "D", "H": "h", "T": "m"}
_PERIODS |= {"min": "m", "S": "s"} | {unit: unit for unit in ("h", "s", "ms", "us", "ns")}


def arrow_chunks(column: Any) -> list[Any] | None:
    """None unless the column is held as Arrow holds it, and not as Python objects."""
    if isinstance(column, pa.Array):
        return [column]
    is_objects = str(getattr(column, "dtype", "")).lower() == "object"
    if hasattr(column, "__arrow_c_stream__") and not is_objects:
        return pa.chunked_array(column).chunks
    return None


def as_numpy(column: Any, dtype: Any) -> np.ndarray:
    """For a column with no nulls."""
    column = column.cast(pa.from_numpy_dtype(dtype))
    return np.frombuffer(column.buffers()[1] or b"", dtype)[column.offset :][: len(column)]


def from_numpy(values: np.ndarray) -> Any:
    buffers = [None, pa.py_buffer(np.ascontiguousarray(values))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def from_strings(strings: Sequence[str]) -> Any:
    encoded = [text.encode(errors="replace") for text in strings]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(strings), buffers)


def nulled(column: Any, where: Any) -> Any:
    import pyarrow.compute as pc

    if not where.true_count:
        return column
    return pc.if_else(where, pa.nulls(len(column), column.type), column)


def plain(column: Any, metadata: dict[bytes, bytes] | None = None) -> Any:
    """Categories as their values, UUIDs as text, and pandas's periods as times. An extension that
    pyarrow does not know is in its field's `metadata`."""
    if pa.types.is_dictionary(column.type):
        values = plain(column.dictionary)
        values = values.cast(pa.large_string()) if values.type == pa.string_view() else values
        return values.take(column.indices)
    details = (metadata or {}).get(b"ARROW:extension:metadata", b"")
    if isinstance(column.type, pa.ExtensionType):
        details = column.type.__arrow_ext_serialize__()
    column = getattr(column, "storage", column)
    if column.type == pa.binary(16):
        return _uuids(column)
    return _periods(column, json.loads(details)["freq"]) if b'"freq"' in details else column


def _uuids(column: Any) -> Any:
    data = column.buffers()[1][16 * column.offset :][: 16 * len(column)]
    digits = np.frombuffer(data.to_pybytes().hex().encode(), np.uint8).reshape(-1, 32)
    text = np.insert(digits, [8, 12, 16, 20], ord("-"), axis=1).tobytes()
    texts = pa.Array.from_buffers(pa.binary(36), len(column), [None, pa.py_buffer(text)])
    return nulled(texts.cast(pa.binary()).cast(pa.string()), column.is_null())


def _periods(counts: Any, frequency: str) -> Any:
    if not (unit := _PERIODS.get(re.sub(r"^\d+|-.*", "", frequency))):
        raise CorpusError(f"periods of {frequency!r} cannot be read. Use .dt.to_timestamp() first")
    times = as_numpy(counts.fill_null(0), np.int64).view(f"M8[{unit}]")
    return nulled(from_numpy(times if unit == "ns" else times.astype("M8[us]")), counts.is_null())
