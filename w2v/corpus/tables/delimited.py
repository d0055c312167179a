"""Finds a CSV or TSV file's header, and cuts the rest between rows for pyarrow to parse.

pyarrow's own stream limits a row's size, and lets a stray quote swallow rows without a word.
"""

import contextlib
import csv
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from w2v.base.jit import jit
from w2v.corpus.files.blocks import check_unbroken
from w2v.errors import CorpusError

DELIMITERS = ",\t;|"
TITLE_LINES = 20
QUOTE, TAB, LINE_FEED, CARRIAGE_RETURN = b'"\t\n\r'


class Header(NamedTuple):
    columns: list[str]
    delimiter: str
    lines: int  # up to the first row


def find_header(lines: list[bytes], usual: str, is_wanted: Callable[[list[str]], bool]) -> Header:
    """The first row that is wanted, below nothing but titles. Or else the likeliest row."""
    only = lines[0].decode(errors="replace").strip().strip('"')
    if is_wanted([only]):
        return Header([only], usual, 1)
    found: list[Header] = []
    others: list[Header] = []
    for delimiter in dict.fromkeys(usual + DELIMITERS):
        texts = (line[: 2**16].decode(errors="replace") for line in lines[: TITLE_LINES + 1])
        rows, widest = csv.reader(texts, delimiter=delimiter), 0
        with contextlib.suppress(csv.Error):  # a long cell, and so not a header
            for row in rows:
                if (filled := sum(map(bool, row))) > widest:
                    header, widest = Header(row, delimiter, rows.line_num), filled
                    (found if is_wanted(row) else others).append(header)
                if widest > 2:  # too wide for a title, so no later row is the header
                    break
    headers = found or others or [Header([], ",", 1)]
    return min(headers, key=lambda each: (_is_title(each), each.lines, -len(each.columns)))


def _is_title(header: Header) -> bool:
    return sum(map(bool, header.columns)) < 2


def whole_rows(blocks: Iterable[bytes], header: Header, name: str) -> Iterator[tuple[bytes, bool]]:
    """Blocks of whole lines become blocks of whole rows, and whether quotes enclose their cells.
    Many TSV files have no quoting, which shows as soon as a quote is out of place."""
    held, is_open, blocks = bytearray(), False, iter(blocks)
    delimiter, tabs = header.delimiter, (len(header.columns) - 1) * (header.delimiter == "\t")
    for block in blocks:
        rows_end, is_open, fault = _scan(np.frombuffer(block, np.uint8), ord(delimiter), is_open)
        if fault >= 0 or (tabs and not (held or is_open) and _quotes_join_rows(block, tabs)):
            held += block
            break
        if rows_end:
            yield bytes(held) + block[:rows_end], True
            held.clear()
        held += block[rows_end:]
        check_unbroken(f"a quoted cell of {name}", len(held), b"")
    if held and delimiter != "\t":
        near = block[max(fault - 30, 0) : fault + 10] if fault >= 0 else held[:40]
        raise CorpusError(
            f"{name} has an unmatched quote, at {near.decode(errors='replace')!r}. It may be cut "
            'short. Within a quoted cell, write " as ""'
        )
    for block in itertools.chain([bytes(held)], blocks):
        yield block, False


def _quotes_join_rows(block: bytes, tabs: int) -> bool:
    """Whether every line is a whole row, though a quote is left open in one, as in dialogue."""
    lines = block.splitlines() if b'"' in block and b'""' not in block else []
    are_rows = len(lines) > 1 and all(line.count(b"\t") == tabs for line in lines)
    return are_rows and any(line.count(b'"') % 2 for line in lines)


@jit
def _scan(text: np.ndarray, delimiter: int, is_open: bool) -> tuple[int, bool, int]:
    """Where the last row ends, whether a quote is then open, and the first stray one or -1."""
    rows_end = at = 0
    while at < len(text):
        if text[at] == QUOTE:
            beside = text[at + 1] if is_open else text[at - 1]  # a block ends with a line end
            if is_open and beside == QUOTE:
                at += 1
            elif (beside == delimiter) | (beside == LINE_FEED) | (beside == CARRIAGE_RETURN):
                is_open = not is_open
            elif is_open or delimiter == TAB:
                return rows_end, is_open, at
        elif not is_open and (text[at] == LINE_FEED or text[at] == CARRIAGE_RETURN):
            rows_end = at + 1
        at += 1
    return rows_end, is_open, -1
