"""Columns of ids as keys: each distinct id with a number, or each cell as it stands."""

from typing import Any

import numpy as np
import pyarrow as pa

from w2v.base.keys import Key
from w2v.corpus.key_lists import ArrayKeys, Keys
from w2v.corpus.string_table import PADDING, LookedUp, StringTable
from w2v.corpus.tables.arrays import from_numpy


class ColumnKeys(Keys):
    """Keys in an Arrow column of strings or whole numbers. Here they may repeat."""

    def __init__(self, column: Any) -> None:
        self._column = column

    def __len__(self) -> int:
        return len(self._column)

    def take(self, indices: np.ndarray) -> list[Key]:
        keys = self._column.take(from_numpy(np.asarray(indices, np.int64))).to_pylist()
        return keys if not keys or isinstance(keys[0], str | int) else list(map(int, keys))


class IdNumbering:
    """Numbers ids in order of first appearance. Any thread may `look_up`; one must `finish`."""

    def __init__(self) -> None:
        self._table, self._are_integers = StringTable(), True

    def __len__(self) -> int:
        return len(self._table)

    def look_up(self, *columns: Any) -> LookedUp:
        """For the cells of these columns of `as_ids`, row by row. None may be null."""
        texts, spans, size = [], np.empty((len(columns[0]), len(columns), 2), np.uint32), 0
        for place, column in enumerate(columns):
            if column.type == pa.string():
                self._are_integers = False
            column = column.cast(pa.string())
            offsets = np.frombuffer(column.buffers()[1], np.int32)[column.offset :]
            offsets = offsets[: len(column) + 1]
            data = np.frombuffer(column.buffers()[2] or b"", np.uint8)
            texts.append(data[offsets[0] : offsets[-1]])
            offsets = offsets - offsets[0] + size
            spans[:, place, 0], spans[:, place, 1], size = offsets[:-1], offsets[1:], offsets[-1]
        text = np.concatenate([*texts, np.zeros(PADDING, np.uint8)])
        return self._table.look_up(text, spans.reshape(-1, 2))

    def finish(self, found: LookedUp) -> np.ndarray:
        return self._table.finish(found)

    def keys(self) -> tuple[Keys, np.ndarray | None]:
        """The keys, and each number's place among them (None: its own)."""
        if not self._are_integers:
            return self._table.keys()
        return ArrayKeys(np.array(list(map(int, self._table.strings())), object)), None
