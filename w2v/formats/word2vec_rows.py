"""The header and the rows of a word2vec file, in text and in binary."""

import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from w2v.errors import FormatError

MAX_ROWS = 2**31 - 1
MAX_DIM = 65_536
MAX_WORD_BYTES = 1 << 20

_MAX_LINE = MAX_WORD_BYTES + 32 * MAX_DIM
_BLOCK_VALUES = 1 << 18
_READ_BYTES = 1 << 20
_SAMPLE_LINES = 50
# Only these two part the fields: fastText's words hold no-break and ideographic spaces.
_FIELD = re.compile(r"[^ \t]+")
_HEADER = re.compile(r"\s*(\d{1,30})[ \t]+(\d{1,30})([ \t]+\d+)?\s*", re.ASCII)

Line = tuple[int, str]


class Header(NamedTuple):
    rows: int
    dim: int


@dataclass
class Rows:
    """What has been read. It grows with the data, never to a size that a header only claims."""

    header: Header | None
    dim: int
    words: list[str] = field(default_factory=list)
    values: bytearray = field(default_factory=bytearray)
    more: bool = False  # the file goes on after them


def parse_header(line: str) -> Header | None:
    """`rows dim`, to which Deeplearning4j adds its number of documents."""
    match = _HEADER.fullmatch(line)
    return Header(int(match[1]), int(match[2])) if match else None


def is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return text.isascii() and "_" not in text


def trailing_numbers(line: str) -> int:
    """How many numbers end the line, after a word that may itself be one."""
    return sum(1 for _ in itertools.takewhile(is_number, _FIELD.findall(line)[:0:-1]))


def _rows_to_read(header: Header | None, limit: int | None) -> int:
    if header is None:
        return limit or MAX_ROWS
    wanted = min(header.rows, limit or header.rows)
    if wanted > MAX_ROWS or not 1 <= header.dim <= MAX_DIM:
        raise FormatError(
            f"its header claims {header.rows:,} rows of {header.dim:,} numbers; w2v reads up to "
            f"{MAX_ROWS:,} rows of 1 to {MAX_DIM:,}"
        )
    return wanted


def read_binary(stream: io.BufferedReader, limit: int | None, encoding: str, errors: str) -> Rows:
    """A header line; then for each row a word, a space, float32s and perhaps a line end."""
    header = parse_header(stream.readline(256).decode("latin-1"))
    if header is None:
        raise FormatError("a binary file must start with its numbers of rows and of columns")
    wanted = _rows_to_read(header, limit)
    rows = Rows(header, header.dim)
    gap = re.compile(rb"(\r?\n)*")  # a word may begin with a CR
    data, start = b"", 0
    while len(rows.words) < wanted:
        begin = gap.match(data, start).end()  # type: ignore[union-attr]
        space = data.find(b" ", begin + data.startswith(b"  ", begin))  # the word may be a space
        end = space + 1 + 4 * header.dim
        if space >= 0 and end <= len(data):
            word = data[begin:space]
            if b"\0" in word:
                raise FormatError(
                    f"row {len(rows.words) + 1:,} does not start with a word. The header's size "
                    "is wrong, or an earlier word has a space, which the binary format cannot hold"
                )
            rows.words.append(word.decode(encoding, errors))
            rows.values += data[space + 1 : end]
            start = end
        elif space < 0 and len(data) - start > MAX_WORD_BYTES:
            raise FormatError(f"the word of row {len(rows.words) + 1:,} is over 1 MB long")
        elif more := stream.read(_READ_BYTES):
            data, start = data[start:] + more, 0
        else:
            return rows
    rows.more = bool((data[start:] + stream.read(_READ_BYTES)).strip())
    return rows


def read_text(text: io.TextIOWrapper, has_header: bool | None, limit: int | None) -> Rows:
    """Perhaps a header line; then on each line a word and its numbers."""
    lines = _filled_lines(text)
    sample = list(itertools.islice(lines, _SAMPLE_LINES))
    if not sample:
        raise FormatError("it has only blank lines")
    header = _find_header(sample, has_header)
    wanted = _rows_to_read(header, limit)
    rows = Rows(header, header.dim if header else _usual_dim(sample))
    lines = itertools.chain(sample[1:] if header else sample, lines)

    height = max(1, _BLOCK_VALUES // rows.dim)
    while block := list(itertools.islice(lines, min(height, wanted - len(rows.words)))):
        words, numbers = zip(*(_split_row(line, rows.dim) for line in block), strict=True)
        rows.words += words
        rows.values += _parse_numbers(block, numbers).data
    rows.more = next(lines, None) is not None
    return rows


def _filled_lines(text: io.TextIOWrapper) -> Iterator[Line]:
    for number, line in enumerate(iter(lambda: text.readline(_MAX_LINE), ""), start=1):
        if len(line) == _MAX_LINE or (number == 1 and "\0" in line):
            raise FormatError(
                "it is not a w2v model, word2vec binary, or vectors as text in the encoding "
                f"{text.encoding.removesuffix('-sig')}"
            )
        if line := line.rstrip(" \t\r\n"):
            yield number, line


def _find_header(sample: list[Line], has_header: bool | None) -> Header | None:
    header = parse_header(sample[0][1])
    if has_header and header is None:
        raise FormatError("its first line is not a header such as `50000 300`. Use no_header=True")
    if has_header is False or header is None:
        return None
    if has_header is None and len(sample) > 1 and parse_header(sample[1][1]):
        first, second = (len(line.split()) for _, line in sample[:2])
        if first == second != header.dim + 1 and not sample[1][1][:2].isspace():
            return None  # both are short rows of integers
    return header


def _usual_dim(sample: list[Line]) -> int:
    """The commonest width, as a word such as `route 66` makes its line look wider."""
    widths = Counter(trailing_numbers(line) for _, line in sample)
    dim = min(widths, key=lambda width: (-widths[width], width))
    if not 1 <= dim <= MAX_DIM:
        number, line = next(entry for entry in sample if trailing_numbers(entry[1]) == dim)
        raise FormatError(
            f"it is not a w2v model or a vector file. Line {number} should be a word and up to "
            f"{MAX_DIM:,} numbers with spaces between them, but is {line[:60]!r}"
        )
    return dim


def _split_row(numbered: Line, dim: int) -> tuple[str, str]:
    """The word, and its numbers with one space between them."""
    number, line = numbered
    word, _, numbers = line.partition(" ")
    if numbers.count(" ") == dim - 1 and numbers and "\t" not in line:
        return word, numbers
    fields = list(_FIELD.finditer(line))
    if len(fields) == dim and fields[0].start() > 1 and is_number(fields[0][0]):
        return line[: fields[0].start() - 1], " ".join(match[0] for match in fields)  # a blank word
    if len(fields) <= dim:
        raise FormatError(
            f"line {number:,} has {len(fields) - 1} numbers after its word, not {dim}: "
            f"{line[:60]!r}"
        )
    word = line[fields[0].start() : fields[-dim - 1].end()]
    return word, " ".join(match[0] for match in fields[-dim:])


def _parse_numbers(block: list[Line], numbers: tuple[str, ...]) -> np.ndarray:
    try:
        return np.loadtxt(numbers, np.float32, comments=None, delimiter=" ", ndmin=2)
    except ValueError as error:
        for (number, _), row in zip(block, numbers, strict=True):
            for text in itertools.filterfalse(is_number, row.split(" ")):
                raise FormatError(
                    f"line {number:,} has {text[:40]!r} where a number such as -0.25 should be"
                ) from error
        raise FormatError(f"after line {block[0][0]:,}: {error}") from error
