"""A column's cells as tags."""

import itertools
import re
import reprlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from w2v.base.keys import NO_NUMBER, Key, cell_key
from w2v.corpus.documents import PendingTag
from w2v.corpus.key_lists import as_key
from w2v.corpus.tables.arrays import arrow_chunks, from_strings, plain
from w2v.errors import CorpusError

_MAY_CHANGE = re.compile(r"-?\d+[^\d][-+\d\s.,eE]*").fullmatch  # a number with more than digits


def cells_of(column: Any) -> Iterator[Any]:
    if isinstance(column, str | Mapping) or not isinstance(column, Iterable):
        raise CorpusError(f"tags must be a list or a column, not {reprlib.repr(column)}")
    if chunks := arrow_chunks(column):
        return itertools.chain.from_iterable(plain(chunk).to_pylist() for chunk in chunks)
    return iter(column)


class TagColumn:
    """What `747.0` and `NA` mean is known only at the column's end, so they wait until then."""

    def __init__(self) -> None:
        from w2v.corpus.tables.ids import IdColumn

        self._ids = IdColumn()

    def tags(self, cells: Iterable[Any]) -> list[list[Any]]:
        """A cell holds a tag, a list of them, or nothing."""
        rows: list[list[Any]] = list(map(_tags_in, cells))
        if not self._ids.has_words:
            texts = [tag for row in rows for tag in row if isinstance(tag, str)]
            self._ids.watch(from_strings(texts))
            if not self._ids.has_words and not all(map(str.isdecimal, texts)):
                return [list(map(self._held_back, row)) for row in rows]
        return rows

    def _held_back(self, tag: Key) -> Key | PendingTag:
        may_change = isinstance(tag, str) and (tag in NO_NUMBER or _MAY_CHANGE(tag))
        return PendingTag(str(tag), self._settled) if may_change else tag

    def _settled(self, texts: list[str]) -> list[str | None]:
        return self._ids.mended(from_strings(texts)).to_pylist()


def _tags_in(cell: Any) -> list[Key]:
    if not isinstance(cell, str) and isinstance(cell, list | tuple | np.ndarray):
        return [tag for each in cell for tag in _tags_in(each)]
    key = cell_key(cell)
    return [] if key is None else [key if type(key) is str else as_key(key, "tag")]
