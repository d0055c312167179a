"""Which columns of a table to read, in whatever format it is."""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

from w2v.corpus.tables.row_filter import RowFilter
from w2v.errors import CorpusError

SAMPLE_ROWS = 200
NO_HEADER = "--no-header (header=False)"
NO_WHERE = ". It is for --where. If a model remembers that, --where none (where=None) drops it"

Columns = list[Any]  # Arrow arrays of one length
Sample = Callable[[], list[list[str]]]  # gives the first rows as text, for those who need them


class Batch(NamedTuple):
    columns: Columns
    place: Callable[[int], str]  # of a row, for messages
    lone_cells: Sequence[str] = ()  # of a loose table's lines that have only one


Parse = Callable[[], Batch]  # left to whichever thread calls it


@dataclass
class Wanted:
    """Columns by name or by number from 1, and what to advise if one is not there."""

    names: Sequence[str]
    advice: str = ""
    header: bool | None = True  # None: find out
    has_text: bool = False  # which may hold anything, even lines that look like rows
    where: RowFilter = field(default_factory=RowFilter)

    is_loose: ClassVar[bool] = False  # the text may have comments, and lines of one cell
    takes_all: ClassVar[bool] = False

    def named_in(self, row: Sequence[str]) -> int:
        """How many of the names it has, by which a header is known."""
        names = (name for name in self.names if not name.isdecimal() or int(name) > len(row))
        return sum(bool(matches(name, row)) for name in names)

    def is_complete(self, fields: Sequence[str]) -> bool:
        """Whether records need not be searched for more."""
        return self.named_in(fields) >= sum(not name.isdecimal() for name in self.names)

    def tidied(self, block: bytes) -> bytes:
        """Lines of text, before they are split."""
        return block

    def all_places(self, present: Sequence[str], table: str, sample: Sample) -> list[int]:
        """With those of the columns that `where` tests, which `kept` takes off again."""
        tested = Wanted(self.where.names, NO_WHERE, self.header)
        return self.places(present, table, sample) + tested.places(present, table)

    def kept(self, batches: Iterator[Parse]) -> Iterator[Parse]:
        def filtered(parse: Parse) -> Batch:
            columns, rows = self.where.apply((batch := parse()).columns)
            return batch._replace(columns=columns, place=lambda row: batch.place(int(rows[row])))

        return (functools.partial(filtered, it) for it in batches) if self.where.names else batches

    def places(self, present: Sequence[str], table: str, sample: Sample = list) -> list[int]:
        """A file with no header has its columns' numbers as `present`."""
        digits = [name for name in self.names if name.isdecimal()]
        are_numbers = self.header is False or not all(matches(name, present) for name in digits)
        places = []
        for name in self.names:
            found = matches(name, present)
            if are_numbers and name in digits and 0 < int(name) <= len(present):
                found = [int(name) - 1]
            if len(found) != 1:
                fault = f"{len(found)} columns" if found else "no column"
                listed = ", ".join(f"{column!r:.40}" for column in present[:50])
                raise CorpusError(
                    f"{table} has {fault} called {name!r}. Its columns are {listed}{self.advice}"
                )
            places += found
        return places


def matches(name: str, present: Sequence[str]) -> list[int]:
    exact = [place for place, column in enumerate(present) if column == name]
    folded = name.strip().casefold()
    return exact or [at for at, column in enumerate(present) if column.strip().casefold() == folded]


def numbers_for(width: int) -> list[str]:
    return [str(place + 1) for place in range(width)]


def is_index(name: str) -> bool:
    """Whether this is what pandas calls a column of its row labels."""
    return name.strip() in ("", "Unnamed: 0", "__index_level_0__")


def in_rows(batches: Iterable[Columns], table: str) -> Iterator[Parse]:
    """For columns that need no parsing."""

    def place(before: int, row: int) -> str:
        return f"{table}, row {before + row + 1}"

    rows = 0
    for columns in batches:
        yield functools.partial(Batch, columns, functools.partial(place, rows))
        rows += len(columns[0])
