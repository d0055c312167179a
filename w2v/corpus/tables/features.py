"""Reads a file of items' features."""

from collections.abc import Iterator, Sequence
from typing import Any

from w2v.base.keys import PathLike
from w2v.corpus.files.blocks import cut_blocks
from w2v.corpus.files.paths import input_parts
from w2v.corpus.files.unpacking import Encoding, OpenFile, not_text, open_files
from w2v.corpus.tables.reader import Wanted, matches, read_table, table_format
from w2v.errors import CorpusError
from w2v.vectors.subwords import feature_names


class _AllColumns(Wanted):
    """The item's first, and then the others, whose names it notes."""

    present: list[str]

    def places(self, present: Sequence[str], table: str) -> list[int]:
        first = int(present[0] in ("", "Unnamed: 0") and len(present) > 1)  # pandas's index
        item = next((found[0] for name in self.names if (found := matches(name, present))), first)
        if any(map(str.isdigit, present[item])):
            raise _no_header(table)
        places = [item, *(at for at in range(first, len(present)) if at != item and present[at])]
        self.present = [present[place].strip() for place in places]
        return places


def _no_header(name: str) -> CorpusError:
    return CorpusError(f"the first row of {name} is not a header. Add one, such as item,brand")


def read_features(path: PathLike, encoding: Encoding, item: str | None) -> dict[str, list[str]]:
    """A table has the items in its column `item`, or else in its first. In any other file, a line
    is an item and its features. An item that comes again gains more."""
    features: dict[str, list[str]] = {}
    for part in input_parts(path):
        for file in open_files(part):
            rows = (
                _table_rows(file, encoding, item) if table_format(file) else _lines(file, encoding)
            )
            for key, names in rows:
                features.setdefault(key, []).extend(names)
    return features


def _table_rows(
    file: OpenFile, encoding: Encoding, item: str | None
) -> Iterator[tuple[str, list[str]]]:
    wanted = _AllColumns([item or "item"])
    for batch in read_table(file, wanted, encoding):
        columns = list(map(_cells, batch))
        if any(name in column for name, column in zip(wanted.present, columns, strict=True)):
            raise _no_header(file.name)
        for key, *cells in dict.fromkeys(zip(*columns, strict=True)):
            if len(cells) == 1:
                names = [word for cell in feature_names(cells[0]) for word in cell.split()]
            else:
                names = feature_names(dict(zip(wanted.present[1:], cells, strict=True)))
            yield from ((name, names) for name in feature_names(key))


def _cells(column: Any) -> list[Any]:
    return [tuple(cell) if isinstance(cell, list) else cell for cell in column.to_pylist()]


def _lines(file: OpenFile, encoding: Encoding) -> Iterator[tuple[str, list[str]]]:
    for block in cut_blocks(file.name, file.utf8_pieces(encoding), whole_lines=True):
        try:
            lines = [line.decode().strip() for line in block.splitlines()]
        except UnicodeError as error:
            raise not_text(file.name, encoding.name, error) from error
        for line in filter(None, lines):
            key, *names = map(str.strip, line.split("\t" if "\t" in line else None))
            yield key, names
