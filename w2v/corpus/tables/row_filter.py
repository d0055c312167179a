"""Keeps the rows that meet some conditions, in whatever table."""

import functools
import warnings
from typing import Any

import numpy as np

from w2v.corpus.tables.conditions import Conditions, as_value
from w2v.errors import CorpusError

SHOWN_VALUES = 8


class RowFilter:
    """One serves all the files of a corpus, and any thread. With `blanks`, the other rows stay as
    empty ones, so that all keep their numbers."""

    def __init__(self, conditions: Conditions = (), blanks: bool = False) -> None:
        self.names = [column for column, _ in conditions]
        self._wanted, self._blanks = {column: set(each) for column, each in conditions}, blanks
        self._seen: dict[str, set[str]] = {name: set() for name in self.names}  # or some of them
        self._has_kept = False

    def apply(self, columns: list[Any]) -> tuple[list[Any], np.ndarray]:
        """The last columns are those that it names. Gives the others, and their rows' places."""
        import pyarrow as pa
        import pyarrow.compute as pc

        from w2v.corpus.tables.arrays import as_numpy, nulled

        columns = [c.cast(pa.large_string()) if c.type == pa.string_view() else c for c in columns]
        own, tested = columns[: -len(self.names)], columns[-len(self.names) :]
        is_kept = functools.reduce(pc.and_, map(self._passes, self.names, tested))
        self._has_kept |= bool(is_kept.true_count)
        if self._blanks:
            return [nulled(column, pc.invert(is_kept)) for column in own], np.arange(len(is_kept))
        return [it.filter(is_kept) for it in own], np.flatnonzero(as_numpy(is_kept, np.uint8))

    def _passes(self, name: str, column: Any) -> Any:
        import pyarrow as pa
        import pyarrow.compute as pc

        from w2v.corpus.tables.arrays import from_numpy

        if pa.types.is_nested(column.type):
            raise CorpusError(f"--where needs one value in each cell, and {name!r} has several")
        values = list(map(as_value, (distinct := pc.unique(column)).to_pylist()))
        places = [at for at, value in enumerate(values) if value in self._wanted[name]]
        self._seen[name].update(map(values.__getitem__, places))
        if len(self._seen[name]) < SHOWN_VALUES + len(self._wanted[name]):
            self._seen[name].update(values[:SHOWN_VALUES])
        return pc.is_in(column, distinct.take(from_numpy(np.array(places, np.int64))))

    def report(self) -> None:
        """Once all has been read. A misspelled value would otherwise lose rows without a word."""
        faults = []
        for name, seen in self._seen.items():
            if seen and (missing := sorted(self._wanted[name] - seen)):
                some = ", ".join(f"{it!r:.40}" for it in sorted(seen)[:SHOWN_VALUES])
                listed = f"{' or '.join(map(repr, missing)):.200}"
                faults.append(f"no row has {listed} in {name!r}, whose values are such as {some}")
        if not (faults or self._has_kept) and any(self._seen.values()):
            faults.append(f"no row meets all the conditions, on {' and '.join(self.names)}")
        advice = ". If it is remembered from a model, --where none drops it" * (not self._has_kept)
        for fault in faults:
            warnings.warn(f"--where: {fault}{advice}", stacklevel=2)
