"""Reads a file of items' features."""

import functools
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa

from w2v.base.features import feature_names, feature_words
from w2v.base.keys import PathLike
from w2v.corpus.files.blocks import cut_blocks
from w2v.corpus.files.paths import input_parts
from w2v.corpus.files.unpacking import Encoding, OpenFile, not_text, open_files
from w2v.corpus.tables.arrays import from_strings
from w2v.corpus.tables.ids import IdColumn, as_ids
from w2v.corpus.tables.reader import read_table, table_format
from w2v.corpus.tables.wanted import Sample, Wanted, is_index, matches

Rows = Iterator[tuple[Any, list[str]]]  # items' ids, and some features of each


class _AllColumns(Wanted):
    """The item's first, and then the others, whose names it notes."""

    takes_all = True
    present: list[str]

    def places(self, present: Sequence[str], table: str, sample: Sample = list) -> list[int]:
        named = [at for at, name in enumerate(present) if not is_index(name)] or [0]
        item = next((found[0] for name in self.names if (found := matches(name, present))), None)
        if item is None:  # pandas may have written them as its index
            labels = [row[0] for row in sample()] if named[0] == 1 else []
            are_items = len(named) == 1 or not all(map(str.isdecimal, labels))
            item = 0 if labels and are_items else named[0]
        places = [item, *(at for at in named if at != item)]
        self.present = [present[place].strip() for place in places]
        return places


def read_features(
    path: PathLike, encoding: Encoding, item: str | None, header: bool | None = None
) -> dict[str, list[str]]:
    """A table has the items in its column called `item`, or else in its first. In any other file,
    a line is an item and its features. An item that comes again gains more."""
    names = ["item"] if item is None or item.isdecimal() else [item, "item"]  # a number is a log's
    features: dict[str, list[str]] = {}
    for part in input_parts(path):
        for file in open_files(part):
            if not table_format(file) and _is_delimited(file, encoding):
                file.suffix = ".csv"
            if table_format(file):
                rows = _table_rows(file, _AllColumns(names, header=header), encoding)
            else:
                rows = _lines(file, encoding, bool(header))
            for key, some in rows:
                if key is not None:
                    features.setdefault(str(key), []).extend(some)
    return features


def _is_delimited(file: OpenFile, encoding: Encoding) -> bool:
    """Whether most lines have a delimiter before any blank, as `1::Toy Story::Comedy` has. It is
    part of the items' ids if, as in `sp|P1 kinase`, they all go on with plain words."""
    lines = list(filter(None, file.head.decode(encoding.name, "replace").splitlines()))
    marked = sum(bool(re.match(r"\S*?([,;|]|::)[^\t]*$", line)) for line in lines)
    return 2 * marked > len(lines) and not all(re.match(r"\S+ [^,;|:]*$", line) for line in lines)


def _table_rows(file: OpenFile, wanted: _AllColumns, encoding: Encoding) -> Rows:
    if not (columns := list(zip(*read_table(file, wanted, encoding), strict=True))):
        return

    @functools.lru_cache(2**16, typed=True)  # brands and categories repeat
    def names_in(column: str, cell: Any) -> list[str]:
        return feature_words(cell) if len(columns) == 2 else feature_names({column: cell})

    items = _cells([as_ids(batch, "item") for batch in columns[0]])
    others = (_cells(column, are_features=True) for column in columns[1:])
    for key, *cells in dict.fromkeys(zip(items, *others, strict=True)):
        yield key, list(itertools.chain(*map(names_in, wanted.present[1:], cells)))


def _cells(batches: Sequence[Any], are_features: bool = False) -> list[Any]:
    column, texts = IdColumn(may_have_fractions=are_features), (pa.string(), pa.large_string())
    batches = [column.watch(as_ids(b, "feature")) if b.type in texts else b for b in batches]
    cells = (cell for batch in batches for cell in column.mended(batch).to_pylist())
    return [tuple(feature_names(cell)) if isinstance(cell, list | dict) else cell for cell in cells]


def _lines(file: OpenFile, encoding: Encoding, has_header: bool) -> Rows:
    rows = []
    for block in cut_blocks(file.name, file.utf8_pieces(encoding), whole_lines=True):
        try:
            lines = [line.decode().rstrip() for line in block.splitlines()]
        except UnicodeError as error:
            raise not_text(file.name, encoding.name, error) from error
        rows += [line.split("\t" if "\t" in line.lstrip() else None) for line in lines if line]
    rows = rows[has_header:]
    items = _cells([from_strings([row[0] for row in rows])])
    for key, row in zip(items, rows, strict=True):
        yield key, feature_names(name for cell in row[1:] for name in cell.split("|"))
