"""Cuts a text table between rows, for pyarrow to parse on any thread.

pyarrow's own stream limits a row's size, and lets a stray quote swallow rows without a word.
"""

import functools
import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from w2v.base.jit import lean
from w2v.corpus.files.blocks import LINE_END, check_unbroken, cut_blocks
from w2v.corpus.files.unpacking import Encoding, OpenFile, not_text
from w2v.corpus.tables.comments import find_comments, has_rows
from w2v.corpus.tables.dialect import BLANKS, JUDGED_ROWS, find_dialect, split_rows
from w2v.corpus.tables.wanted import SAMPLE_ROWS, Batch, Parse, Wanted, numbers_for
from w2v.errors import CorpusError

SAMPLE_BYTES = 2**16
ALWAYS_QUOTED = b",;|"  # with other delimiters, many files have no quoting
QUOTE, SPACE, TAB, LINE_FEED, CARRIAGE_RETURN = b'" \t\n\r'


def _with_line_feeds(block: bytes) -> bytes:
    return block.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in block else block


class DelimitedTable:
    """Whatever is taken out of the text leaves its line behind, so that messages can count them."""

    def __init__(self, file: OpenFile, wanted: Wanted, encoding: Encoding) -> None:
        self._name, self._encoding, self._wanted = file.name, encoding.name, wanted
        blocks = cut_blocks(file.name, file.utf8_pieces(encoding), whole_lines=True)
        if wanted.is_loose:
            blocks = _without_comments(map(wanted.tidied, map(_with_line_feeds, blocks)), file.name)
        self._text, self._blocks = _first_lines(blocks, str.strip)
        if "\0" in self._text[:4]:
            raise not_text(file.name, encoding.name, "it has NUL bytes")
        self._dialect = find_dialect(self._text, file.name, file.suffix, wanted)
        self.columns = self._dialect.columns if self._text.strip() else []
        top = self._text.split("\n", self._dialect.skipped)[self._dialect.skipped - 1]
        self._header = b"" if self.columns == numbers_for(len(self.columns)) else top.encode()
        self._mark = self._dialect.delimiter.replace("::", "\x1f").encode()  # pyarrow takes a byte

    def sample(self) -> list[list[str]]:
        rows = itertools.islice(split_rows(self._text, self._dialect.delimiter), JUDGED_ROWS)
        below = (row.cells for row in rows if row.line > self._dialect.skipped)
        return list(itertools.islice(below, SAMPLE_ROWS))

    def read(self, places: list[int]) -> Iterator[Parse]:
        line = self._dialect.skipped
        blocks = self._plain(map(self._without_header, _after_lines(self._blocks, line)))
        for block, is_quoted in self._whole_rows(blocks):
            if block:
                yield functools.partial(self._parse, block, is_quoted, places, line)
                line += _count_lines(np.frombuffer(block, np.uint8))

    def _without_header(self, block: bytes) -> bytes:
        """Files that were joined with `cat` have it again."""
        if self._wanted.has_text or not self._header or self._header not in block:
            return block
        pattern = rb"(?<![^\r\n])(?:\xef\xbb\xbf)?%s(?=[\r\n])" % re.escape(self._header)
        return re.sub(pattern, b"", block)

    def _plain(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        """With one byte between cells, and no blank between that and a quote."""
        delimiter = self._dialect.delimiter
        shown = self._header or self._text.lstrip().partition("\n")[0].encode()
        is_padded = self._mark in ALWAYS_QUOTED and self._mark + b" " in shown
        padding = re.compile(re.escape(self._mark) + b' +"(?!")')
        for block in blocks:
            if delimiter == "::":
                block = block.replace(b"::", self._mark)
            elif delimiter == BLANKS and _is_ragged(np.frombuffer(block, np.uint8)):
                block = b"".join(b" ".join(line.split()) + b"\n" for line in block.splitlines())
            elif is_padded and b'"' in block:
                block = padding.sub(self._mark + b'"', block)
            yield block

    def _whole_rows(self, blocks: Iterator[bytes]) -> Iterator[tuple[bytes, bool]]:
        """Blocks of whole lines become blocks of whole rows, and whether quotes enclose cells.
        A file that has no quoting shows that as soon as a quote is out of place."""
        held, is_open, is_strict = bytearray(), False, self._mark in ALWAYS_QUOTED
        for block in blocks:
            rows_end, fault = len(block), -1
            if is_open or b'"' in block:
                text = np.frombuffer(block, np.uint8)
                rows_end, is_open, spans, fault = _scan(text, self._mark[0], is_open, is_strict)
                may_span = is_strict and self._wanted.has_text
                if fault < 0 and spans and not (held or is_open or may_span):
                    fault = self._joining_quote(block)
            if fault >= 0:
                held += block
                break
            if rows_end:
                yield bytes(held) + block[:rows_end], True
                held.clear()
            held += block[rows_end:]
            check_unbroken(f"a quoted cell of {self._name}", len(held), b"")
        if held and is_strict:
            near = block[max(fault - 30, 0) : fault + 10] if fault >= 0 else held[:40]
            raise CorpusError(
                f"{self._name} has an unmatched quote, at {near.decode(errors='replace')!r}. It "
                'may be cut short. Within a quoted cell, write " as ""'
            )
        for block in itertools.chain([bytes(held)], blocks):
            yield block, False

    def _joining_quote(self, block: bytes) -> int:
        """Where a quote is left open though every line is a whole row, as in dialogue. Or -1."""
        lines, marks = list(filter(None, block.splitlines())), len(self.columns) - 1
        if not marks or b'""' in block or any(line.count(self._mark) != marks for line in lines):
            return -1
        return block.find(next(line for line in lines if line.count(b'"') % 2))

    def _parse(self, block: bytes, is_quoted: bool, places: list[int], before: int) -> Batch:
        lone: list[str] = []
        faults, width = [], len(self.columns)

        def on_odd_row(row: Any) -> str:
            cells = row.text.split()
            if not cells or (self._wanted.is_loose and row.actual_columns == len(cells) == 1):
                lone.extend(cell.strip('"') if is_quoted else cell for cell in cells)
                return "skip"
            faults.append(row)
            return "error"

        def line_of(row: int) -> int:
            """Slow, but it is only for a message."""
            rows = re.finditer(rb'(?:"[^"]*"|[^\r\n])+' if is_quoted else rb"[^\r\n]+", block)
            full = (each.start() for each in rows if self._mark in each[0] or width == 1)
            return line_at(next(itertools.islice(full, row, None), 0))

        def line_at(position: int) -> int:
            return before + 1 + len(LINE_END.findall(block, 0, position))

        names, numbers = list(map(str, places)), list(map(str, range(width)))
        read = arrow_csv.ReadOptions(use_threads=False, block_size=len(block), column_names=numbers)
        parse = arrow_csv.ParseOptions(
            delimiter=self._mark.decode(),
            quote_char='"' if is_quoted else False,
            newlines_in_values=is_quoted,
            ignore_empty_lines=width > 1,
            invalid_row_handler=on_odd_row,
        )
        types = dict.fromkeys(names, pa.string())
        convert = arrow_csv.ConvertOptions(column_types=types, include_columns=list(types))
        try:
            table = arrow_csv.read_csv(pa.BufferReader(block), read, parse, convert)
        except pa.ArrowInvalid as error:
            if faults:
                text = faults[0].text
                found = re.search(rb"(?<![^\r\n])%s(?![^\r\n])" % re.escape(text.encode()), block)
                raise CorpusError(
                    f"{self._name}, line {line_at(found.start() if found else 0)}, has "
                    f"{faults[0].actual_columns} cells where the table has {width}: {text!r:.60}"
                ) from error
            try:
                block.decode()
            except UnicodeDecodeError as bad:
                evidence = f"in line {line_at(bad.start)}"
                raise not_text(self._name, self._encoding, evidence) from error
            raise CorpusError(f"{self._name} cannot be read as CSV: {error!s:.300}") from error
        columns = [_whole(table[name]) for name in names]
        return Batch(columns, lambda row: f"{self._name}, line {line_of(row)}", lone)


def _whole(column: Any) -> Any:
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def _first_lines(
    blocks: Iterator[bytes], are_enough: Callable[[str], object]
) -> tuple[str, Iterator[bytes]]:
    """Some text to judge by, and all the blocks again."""
    head, text = [], ""
    for block in blocks:
        head.append(block)
        text += _with_line_feeds(block).decode(errors="replace")
        if len(text) >= SAMPLE_BYTES and are_enough(text):
            break
    return text, itertools.chain(head, blocks)


def _after_lines(blocks: Iterator[bytes], count: int) -> Iterator[bytes]:
    for block in blocks:
        ends = list(itertools.islice(LINE_END.finditer(block), count))
        count -= len(ends)
        yield block[ends[-1].end() :] if ends else block


def _without_comments(blocks: Iterator[bytes], name: str) -> Iterator[bytes]:
    text, blocks = _first_lines(blocks, has_rows)
    if "\0" in text[:4]:
        yield from blocks
    comments = functools.cache(lambda: find_comments(text, name))
    top = comments()[1] if text.lstrip()[:1] in "#%`" else 0
    for block in itertools.chain([b"\n" * top], _after_lines(blocks, top)):
        is_marked = b"#" in block or b"%" in block or b"`" in block
        yield comments()[0].sub(b"\n", b"\n" + block)[1:] if is_marked else block


@lean
def _count_lines(text: np.ndarray) -> int:
    count = 1
    for at in range(len(text) - 1):
        is_return = (text[at] == CARRIAGE_RETURN) & (text[at + 1] != LINE_FEED)
        count += (text[at] == LINE_FEED) | is_return
    return count


@lean
def _is_ragged(text: np.ndarray) -> bool:
    """Whether anything but single spaces stands between the cells, or anything around them."""
    found = len(text) > 0 and (text[0] == SPACE) | (text[0] == TAB)
    for at in range(1, len(text)):
        left, right = text[at - 1], text[at]
        found |= (right == TAB) | ((left == SPACE) & (right <= SPACE))
        found |= (right == SPACE) & (left <= SPACE)
    return found


@lean
def _scan(
    text: np.ndarray, delimiter: int, is_open: bool, is_strict: bool
) -> tuple[int, bool, bool, int]:
    """Where the last row ends, whether a quote is then open, whether any spans lines, and the
    first stray one or -1."""
    rows_end = at = 0
    spans = False
    while at < len(text):
        if text[at] == QUOTE:
            beside = text[at + 1] if is_open else text[at - 1]  # a block ends with a line end
            if is_open and beside == QUOTE:
                at += 1
            elif (beside == delimiter) | (beside == LINE_FEED) | (beside == CARRIAGE_RETURN):
                is_open = not is_open
            elif is_open or not is_strict:
                return rows_end, is_open, spans, at
        elif text[at] == LINE_FEED or text[at] == CARRIAGE_RETURN:
            spans |= is_open
            rows_end = rows_end if is_open else at + 1
        at += 1
    return rows_end, is_open, spans, -1
