"""Reads edges from files as they are published: with comments, with or without a header, and split
by tabs, commas, semicolons or spaces. pyarrow does the parsing."""

import csv
import functools
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pyarrow as pa
from pyarrow import csv as arrow_csv

from w2v.base.messages import log
from w2v.corpus.files.blocks import cut_blocks
from w2v.corpus.files.unpacking import Encoding, OpenFile, not_text
from w2v.corpus.tables.reader import CSV, Columns, Wanted, matches, read_table, table_format
from w2v.errors import CorpusError

END_NAMES = ["source|src|from|head", "target|dst|dest|to|tail"]
TITLE_LINES = 20
SAMPLE_LINES = 2000

_COLUMN_NAME = re.compile(
    r"(?i)(source|target|src|dst|dest|from|to|head|tail|start|end|node|vertex|id|user|item|u|v)"
    r"([_ ]?(id|node|[12ab]))*"
)
_NUMBER = re.compile(r"[-+]?\.?\d[\d.]*(e[-+]?\d+)?")
# %C3 begins a name from a URL. Where the nodes are hashtags, a comment's # has a blank after it.
_COMMENT = re.compile(rb"(?m)^[ \t]*(#|%(?![0-9A-F]{2})).*")
_SPACED_COMMENT = re.compile(rb"(?m)^[ \t]*[#%]+([ \t].*)?$")
_ATTRIBUTES = re.compile(rb"(?m)([ \t,])\{(.*)\}$")  # as NetworkX writes them
_RAGGED = b"\t", b"  ", b" \n", b"\n "
_HASHTAG_AS_TARGET = re.compile(rb"(?m)^#?[^#%\s,;]+[ \t,;]+#\w")


class Edges(NamedTuple):
    columns: Columns  # sources, targets and perhaps weights
    place: Callable[[int], str]  # of a row, for messages
    lone_nodes: Sequence[str] = ()


@dataclass
class EdgeColumns(Wanted):
    """`names` holds the weight's, if there is one: a name, a number from 1, or "" for the usual."""

    def places(self, present: Sequence[str], table: str) -> list[int]:
        if len(present) < 2:
            raise CorpusError(f"{table} has one column, and an edge needs two")
        weights = []
        for name in self.names:
            name = name or ("weight" if matches("weight", present) else "3")
            is_number = (
                not matches(name, present) and name.isdigit() and 0 < int(name) <= len(present)
            )
            weights += [int(name) - 1] if is_number else Wanted([name]).places(present, table)
        # pandas writes its index as a column with no name.
        others = [
            at
            for at, name in enumerate(present)
            if name not in ("", "Unnamed: 0") and at not in weights
        ]
        ends = _named_ends(present) or (others[:2] if len(others) > 1 else [0, 1])
        if {*ends} & {*weights}:
            raise CorpusError(f"the weights of {table} need a column beside the two of the nodes")
        if len(present) > 2 + len(weights):
            log.info("Edges go from column %r to column %r", *(present[at] for at in ends))
        return ends + weights


def _named_ends(columns: Sequence[str]) -> list[int] | None:
    found = [
        [
            at
            for at, name in enumerate(columns)
            if re.fullmatch(rf"(?i)({names})[_ ]?(id|node)*", name.strip())
        ]
        for names in END_NAMES
    ]
    return [places[0] for places in found] if all(found) else None


def in_rows(batches: Iterator[Columns], name: str) -> Iterator[Callable[[], Edges]]:
    rows = 0
    for columns in batches:
        place = functools.partial(lambda first, row: f"{name}, row {first + row + 1}", rows)
        yield functools.partial(Edges, columns, place)
        rows += len(columns[0])


def read_edge_list(
    file: OpenFile, wanted: EdgeColumns, encoding: Encoding
) -> Iterator[Callable[[], Edges]]:
    """Each batch is parsed by the thread that calls for it."""
    if table_format(file) not in (None, CSV):
        yield from in_rows(read_table(file, wanted, encoding), file.name)
        return
    if b"\0" in file.head[:4] and encoding.is_utf8:
        raise not_text(file.name, encoding.name, "it has NUL bytes")
    comment = _SPACED_COMMENT if _HASHTAG_AS_TARGET.search(file.head) else _COMMENT
    dialect, lines = None, 0
    for block in cut_blocks(file.name, file.utf8_pieces(encoding), whole_lines=True):
        if b"\r" in block:
            block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if b"{" in block:
            block = _ATTRIBUTES.sub(functools.partial(_weight_among, wanted.names), block)
        if not dialect and (bare := comment.sub(b"", block)).strip():
            dialect = _find_dialect(file, bare, wanted)
            block = b"\n" * dialect.header_lines + block.split(b"\n", dialect.header_lines)[-1]
            if dialect.header_lines and table_format(file) == CSV:
                comment = _SPACED_COMMENT
            if _is_matrix_market(file):
                size = int(re.sub(rb"\D.*", b"", bare.split()[0]) or 0)
                yield functools.partial(
                    Edges, [pa.array([], pa.string())] * 3, str, list(map(str, range(1, size + 1)))
                )
        if b"#" in block or b"%" in block:
            block = comment.sub(b"", block)  # which leaves the lines their numbers
        if dialect:
            yield functools.partial(_parse, dialect, block, file.name, lines, encoding)
        lines += block.count(b"\n")


def _is_matrix_market(file: OpenFile) -> bool:
    """Its first row is the matrix's shape."""
    return file.head.startswith(b"%%MatrixMarket")


def _weight_among(names: Sequence[str], attributes: re.Match[bytes]) -> bytes:
    if not names:
        return b""
    found = re.search(rb"'%s': ([^,]*)" % re.escape((names[0] or "weight").encode()), attributes[2])
    return attributes[1] + (found[1] if found else b"1")


class Dialect(NamedTuple):
    delimiter: str
    is_quoted: bool
    header_lines: int  # with all above it
    width: int
    places: list[int]


def _find_dialect(file: OpenFile, block: bytes, wanted: EdgeColumns) -> Dialect:
    lines = block.decode(errors="replace").lstrip("\n").split("\n", SAMPLE_LINES)[:SAMPLE_LINES]
    blank = len(block) - len(block.lstrip(b"\n"))
    numbers = [blank + at + 1 for at, line in enumerate(lines) if line.strip()] or [0]
    texts = [line.strip(" ") for line in lines if line.strip()] or [""]
    delimiter = _find_delimiter(texts)
    is_quoted = delimiter in ",;" or all(text.startswith('"') for text in texts)
    spaced = texts if delimiter != " " else (" ".join(text.split()) for text in texts)
    split = csv.reader(
        spaced, delimiter=delimiter, quoting=csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE
    )
    rows = [[cell.strip() for cell in row] for row in split]

    top = next((at for at, row in enumerate(rows[:TITLE_LINES]) if _named_ends(row)), 0)
    if _is_header(rows[top], rows[top + 1 :], wanted, table_format(file) == CSV):
        log.info("The header of %s is: %s", file.name, ", ".join(rows[top]))
        places = wanted.places(rows[top], file.name)
        return Dialect(delimiter, is_quoted, numbers[top], len(rows[top]), places)
    width = max([2, *map(len, rows[_is_matrix_market(file) : 100])])
    is_third = width == 3 and (b"{" in file.head or [*map(str.lower, wanted.names)] == ["weight"])
    numbered = EdgeColumns(["3"] * len(wanted.names)) if is_third else wanted
    places = numbered.places(list(map(str, range(1, width + 1))), file.name)
    return Dialect(delimiter, is_quoted, numbers[0] * _is_matrix_market(file), width, places)


def _find_delimiter(lines: list[str]) -> str:
    bare = [re.sub(r'"[^"]*"', "", line) for line in lines]
    counts = {mark: sum(mark in line for line in bare) for mark in "\t,;"}
    if 2 * counts["\t"] > len(lines):  # but numbers may have blanks of both kinds between them
        return " " if " " in lines[-1] and all(map(_NUMBER.fullmatch, lines[-1].split())) else "\t"
    # Beside semicolons, a comma may be a decimal mark or part of a name.
    comes_first = sum(";" in line.partition(",")[0] for line in bare)
    mark = ";" if (counts[";"], 2 * comes_first) > (counts[","], len(lines)) else ","
    return mark if 2 * counts[mark] > len(lines) else " "


def _is_header(first: list[str], others: list[list[str]], wanted: Wanted, is_table: bool) -> bool:
    """Names that are no node's, and that stand above numbers, are usual, or are in a CSV file."""
    if len(first) < 2 or any(map(_NUMBER.fullmatch, first)):
        return False
    nodes = {cell for row in others for cell in row}
    if nodes & set(filter(None, first[:2])):
        return False
    stem = first[0][:-1]  # as in protein1 and protein2
    columns = zip(*(row for row in others if len(row) == len(first)), strict=True)
    return (
        any(all(map(_NUMBER.fullmatch, column)) for column in columns)
        or any(matches(name, first) for name in wanted.names)
        or bool(_named_ends(first))
        or all(map(_COLUMN_NAME.fullmatch, first[:2]))
        or (
            stem == first[1][:-1] != ""
            and bool(nodes)
            and not any(node.startswith(stem) for node in nodes)
        )
        or (is_table and len(others) > 20 and not any(map(str.isdigit, "".join(first))))
    )


def _parse(
    dialect: Dialect, block: bytes, name: str, lines_before: int, encoding: Encoding
) -> Edges:
    if dialect.delimiter == " " and (
        block.startswith(b" ") or any(gap in block for gap in _RAGGED)
    ):
        block = b"\n".join(b" ".join(line.split()) for line in block.split(b"\n"))
    lone_nodes, faults = [], []

    def place_of(row: int) -> str:
        """Slow, but it is only for an error."""
        numbered = enumerate(block.split(b"\n"), lines_before + 1)
        full = (number for number, line in numbered if dialect.delimiter.encode() in line)
        return f"{name}, line {next(itertools.islice(full, row, None))}"

    def on_odd_row(row: Any) -> str:
        if row.actual_columns == 1 and (dialect.delimiter == " " or len(row.text.split()) < 2):
            lone_nodes.extend(row.text.split())
            return "skip"
        faults.append(row)
        return "error"

    names, numbers = list(map(str, dialect.places)), list(map(str, range(dialect.width)))
    read = arrow_csv.ReadOptions(use_threads=False, block_size=len(block) + 1, column_names=numbers)
    parse = arrow_csv.ParseOptions(
        delimiter=dialect.delimiter,
        quote_char='"' if dialect.is_quoted else False,
        invalid_row_handler=on_odd_row,
    )
    types = dict.fromkeys(names, pa.string())
    convert = arrow_csv.ConvertOptions(column_types=types, include_columns=list(types))
    try:
        table = arrow_csv.read_csv(pa.BufferReader(block), read, parse, convert)
    except pa.ArrowInvalid as error:
        if not faults:
            raise not_text(name, encoding.name, error) from error
        text = faults[0].text.partition("\n")[0]
        line = lines_before + 1 + block.decode(errors="replace").split("\n").index(text)
        raise CorpusError(
            f"{name}, line {line}, has {faults[0].actual_columns} fields where the first edges "
            f"have {dialect.width}: {text!r:.60}"
        ) from error
    return Edges([table[each].combine_chunks() for each in names], place_of, lone_nodes)
