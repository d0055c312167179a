"""Finds from a text table's first lines how its cells are separated, and where its rows begin."""

import functools
import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from w2v.corpus.tables.names import is_header, is_number
from w2v.corpus.tables.wanted import NO_HEADER, Wanted, numbers_for
from w2v.errors import CorpusError

MARKS = ("\t", ";", ",", "|", "::")  # of two that fit alike, the later is likelier within a cell
BLANKS = " "  # any run of spaces and tabs
TITLE_LINES = 20
SNIFFED_LINES = 200
JUDGED_ROWS = 2000

_QUOTED = re.compile(r'(?<![^\s,;|:])"(?:[^"]++|"")*+"(?![^\s,;|:])')
_TOLD = re.compile(r'(?i)"?sep=(.)"?[\t ,;]*(?=\n)')  # Excel's line
_PAIR_AND_NUMBERS = re.compile(r"[^\s,;|]+ +[^\s,;|]+( +-?\d+([.,]\d+)?)+").fullmatch


class Row(NamedTuple):
    cells: list[str]
    line: int  # the number of its last

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


class Dialect(NamedTuple):
    delimiter: str
    columns: list[str]  # their names, or with no header their numbers
    skipped: int  # lines above the first row


def split_rows(text: str, delimiter: str) -> Iterator[Row]:
    """For a look at the first rows. Python's `csv` refuses long cells, and knows no `::`."""
    mark, gap = (r"[ \t]+", r"[ \t]*") if delimiter == BLANKS else (re.escape(delimiter), " *")
    plain = rf"(?:[^\n{delimiter[0]}\t]++|(?!{mark}).)*+"
    cell = re.compile(rf'{gap}(?:"((?:[^"]++|"")*+)"|({plain}))({gap}\n|{mark})')
    cells, line = [], 0
    for match in cell.finditer(text):
        cells.append((match[2] if match[1] is None else match[1].replace('""', '"')).strip())
        line += match[0].count("\n")
        if match[3].endswith("\n"):
            if any(cells):
                yield Row(cells, line)
            cells = []


def find_delimiter(text: str, name: str) -> str | None:
    """The one that most lines have equally often. None for a single column."""
    if told := _TOLD.match(text):
        return told[1]
    lines = _QUOTED.sub("q", text).split("\n", SNIFFED_LINES)[:SNIFFED_LINES]
    lines = [line.strip(" ") for line in lines if re.search(r"[\t,;|]|::|\S +\S", line)]

    def most(found: Iterator[object]) -> bool:
        return 2 * sum(map(bool, found)) > len(lines)

    def regularity(mark: str) -> int:
        return max(Counter(line.count(mark) for line in lines if mark in line).values())

    def splits_late(mark: str, other: str) -> bool:
        """As the semicolon in `ann,bob,x;y` does."""
        halves = (line.partition(mark) for line in lines)
        return most(left.count(other) > 1 and other not in right for left, _, right in halves)

    marks = [mark for mark in MARKS if most(mark in line for line in lines)]
    if "\t" in marks:  # but numbers may have blanks of both kinds between them
        are_mixed = (re.search(r"\d +\d", x) and all(map(is_number, x.split())) for x in lines)
        return BLANKS if most(are_mixed) else "\t"
    if not marks or most(map(_PAIR_AND_NUMBERS, lines)):  # whose commas are decimal
        return BLANKS if lines else None
    marks = [a for a in marks if not any(splits_late(a, b) for b in marks)] or marks
    mark = max(marks, key=regularity)
    words = [line.split() for line in lines]
    if mark in ("|", "::") and all(len(w) > 1 and mark in w[0] and mark in w[1] for w in words):
        raise CorpusError(
            f"the cells of {name} could be separated by {mark} or by spaces: {lines[0]!r:.60}. "
            "Add a header, or put tabs between them"
        )
    return mark


def usual_width(rows: Sequence[Row]) -> int:
    widths = Counter(len(row.cells) for row in rows[:SNIFFED_LINES] if len(row.cells) > 1)
    return max(widths, key=lambda width: (widths[width], width), default=1)


def find_dialect(text: str, name: str, suffix: str, wanted: Wanted) -> Dialect:
    """`text` is whole lines, each ended by a line feed."""
    usual = "\t" if suffix == ".tsv" else ","
    if wanted.header and wanted.names:  # most files need no more than their first line
        line = text[: text.find("\n") + 1]
        for cells in [line.strip().strip('"')], *(row.cells for row in split_rows(line, usual)):
            if wanted.named_in(cells) == len(wanted.names) and line.count('"') % 2 == 0:
                return Dialect(usual, cells, 1)
    delimiter = find_delimiter(text, name) or BLANKS
    delimiter = usual if delimiter == BLANKS and wanted.has_text else delimiter
    is_likely = bool(wanted.header) or suffix in (".csv", ".tsv")
    text, told = _TOLD.subn("", text, count=1) if _TOLD.match(text) else (text, 0)
    if wanted.header is not False and (named := _by_names(text, delimiter, wanted)):
        return named

    rows = list(itertools.islice(split_rows(text, delimiter), JUDGED_ROWS))
    width = usual_width(rows)
    headless = Dialect(delimiter, numbers_for(max(width, 1 + wanted.is_loose)), told)
    tops = [at for at in _below_titles(rows, width) if len(rows[at].cells) == width]
    if wanted.header is False or not tops:
        return headless

    @functools.cache
    def verdict(at: int) -> bool | None:
        return is_header(rows[at].cells, [row.cells for row in rows[at + 1 :]], is_likely)

    top = next(filter(verdict, tops), tops[0])
    if verdict(top) and top + 1 < len(rows) and verdict(top + 1):  # below names of groups
        top += 1
    first, found = rows[top].cells, verdict(top)
    shown = delimiter.join(first)
    if wanted.header is None and found is None and is_likely:
        if top or len(rows) > TITLE_LINES or not wanted.is_loose:
            raise CorpusError(
                f"the first row of {name}, {shown!r:.60}, may or may not be a header. Say which "
                f"with --header (header=True) or {NO_HEADER}"
            )
    elif wanted.header and found is False and width > 1 and not wanted.is_loose:
        is_pandas = first == list(map(str, range(width)))
        if wanted.names and not is_pandas and not wanted.takes_all:
            raise CorpusError(
                f"the first row of {name}, {shown!r:.60}, does not look like a header. If there "
                f"is none, give {NO_HEADER} and number the columns from 1"
            )
    return Dialect(delimiter, first, rows[top].line) if wanted.header or found else headless


def _by_names(text: str, likeliest: str, wanted: Wanted) -> Dialect | None:
    """The row with most of the wanted names. One name alone might be a cell of a later row."""
    best, count = None, 0.0
    for delimiter in dict.fromkeys([likeliest, *MARKS]):
        rows = list(itertools.islice(split_rows(text, delimiter), TITLE_LINES + 1))
        for at, row in enumerate(rows):
            named = wanted.named_in(row.cells) + (len(row.cells) > 1) / 2
            if named <= max(count, 0.5) or (wanted.header is None and _recurs(rows, at)):
                continue
            if named > 2 or at in _below_titles(rows, row.filled):
                best, count = Dialect(delimiter, row.cells, row.line), named
        if count > max(len(wanted.names), 1):
            break
    return best


def _recurs(rows: Sequence[Row], at: int) -> bool:
    """Whether a row, or one above it, starts with what later ones do, as in a graph of words."""
    others = (row for row in rows[at + 1 :] if row.cells != rows[at].cells)
    later = {cell for row in others for cell in row.cells[:2]}
    return any(cell in later for row in rows[: at + 1] for cell in row.cells[:2] if cell)


def _below_titles(rows: Sequence[Row], width: int) -> Iterator[int]:
    """The rows that have above them only titles: narrower, or words set apart by a blank line."""
    for at, row in enumerate(rows[: TITLE_LINES + 1]):
        is_apart = at and row.line > rows[at - 1].line + 1
        if all(
            above.filled < width or (is_apart and not is_number(above.cells[0]))
            for above in rows[:at]
        ):
            yield at
