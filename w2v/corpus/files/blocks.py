"""Cuts a text file into blocks of UTF-8 that can be split independently.

A block ends with a line end, or with a blank where a line may be cut. A file's byte-order mark is
dropped, and its last line is given a line end.
"""

import codecs
import functools
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO, NamedTuple

from w2v.base.keys import Key
from w2v.corpus.files.paths import Part
from w2v.corpus.files.unpacking import Encoding, OpenFile, explain_errors, not_text, open_part
from w2v.errors import CorpusError

BLOCK_BYTES = 2**21  # with smaller ones, many threads spend their time passing the GIL round
MAX_UNBROKEN_BYTES = 2**28
LINE_END = re.compile(rb"\r\n?|\n")
BLANK_OR_LINE_END = re.compile(rb"\r\n?|[\n\t ]")


@dataclass(eq=False)
class Origin:
    """The file or column that some blocks come from."""

    name: str
    label: str = ""
    unit: str = "line"  # or "row"
    is_from_start: bool = True

    @classmethod
    def of(cls, file: OpenFile, unit: str = "line") -> "Origin":
        return cls(file.name, file.label, unit, not file.part.begin)


class Block(NamedTuple):
    """`load` is left to a worker, so that a plain file is read by many threads at once."""

    origin: Origin
    load: Callable[[], bytes]
    tags: list[list[Key]] | None = None  # for each row of a table
    labels: Sequence[list[list[Any]]] = ()  # the same, for each of the reading's labels


def text_blocks(file: OpenFile, encoding: Encoding, whole_lines: bool) -> Iterator[Block]:
    part, origin = file.part, Origin.of(file)
    if file.plain_path and encoding.is_utf8 and file.plain_path.stat().st_size > BLOCK_BYTES:
        with explain_errors(file.name):
            for start, stop in _byte_ranges(part, LINE_END if whole_lines else BLANK_OR_LINE_END):
                yield Block(origin, functools.partial(_load, part, start, stop, encoding.errors))
    else:
        for data in _stream_blocks(file, encoding, whole_lines):
            yield Block(origin, functools.partial(bytes, data))


def _stream_blocks(file: OpenFile, encoding: Encoding, whole_lines: bool) -> Iterator[bytes]:
    """The blocks of anything that can be read from start to end: archives, pipes, any encoding."""
    part, pieces = file.part, file.utf8_pieces(encoding)
    if part.is_whole:
        yield from cut_blocks(file.name, pieces, whole_lines)
        return
    with open_part(part) as again:  # an archive does not say how long its text is
        share = part.slice_of(sum(map(len, again.utf8_pieces(encoding))))
    start, stop = share.start, share.stop
    for data in cut_blocks(file.name, pieces, whole_lines=True):
        yield data[_next_line(data, start) : _next_line(data, stop)]
        start, stop = start - len(data), stop - len(data)
        if stop <= 0:
            break


def cut_blocks(name: str, pieces: Iterable[bytes], whole_lines: bool) -> Iterator[bytes]:
    held: list[bytes] = []
    last_byte = b"\n"
    for piece in filter(None, pieces):
        # A carriage return at the very end may be half of a line end.
        cut = 1 + max(piece.rfind(b"\n"), piece.rfind(b"\r", 0, -1))
        if not whole_lines:
            cut = max(cut, 1 + piece.rfind(b" ", cut), 1 + piece.rfind(b"\t", cut))
        if cut:
            yield b"".join([*held, piece[:cut]])
            held.clear()
        held.append(piece[cut:])
        last_byte = piece[-1:]
        check_unbroken(name, sum(map(len, held)), held[0])
    if last_byte != b"\n":
        yield b"".join([*held, b"\n"])


def _next_line(data: bytes, position: int) -> int:
    """Where the first line at or after `position` starts."""
    if position <= 0:
        return 0
    match = LINE_END.search(data, position - 1)
    return match.end() if match else len(data)


def _byte_ranges(part: Part, boundary: re.Pattern[bytes]) -> Iterator[tuple[int, int]]:
    with part.path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size

        def after(pattern: re.Pattern[bytes], position: int) -> int:
            """The first place from `position` on that follows a match."""
            if position <= 0:
                return 0
            step = 4096
            for start in range(position - 1, size, step):
                match = pattern.search(_read_at(file, start, step + 1))
                if match and match.start() < step:
                    return start + match.end()
            return size

        start, end = (after(LINE_END, int(edge * size)) for edge in (part.begin, part.end))
        while start < end:
            stop = min(after(boundary, start + BLOCK_BYTES), end)
            if stop - start > MAX_UNBROKEN_BYTES:
                check_unbroken(part.name, stop - start, _read_at(file, start, 4096))
            yield start, stop
            start = stop


def _read_at(file: BinaryIO, start: int, size: int) -> bytes:
    file.seek(start)
    return file.read(size)


def _load(part: Part, start: int, stop: int, errors: str) -> bytes:
    with explain_errors(part.name), part.path.open("rb") as file:
        data = _read_at(file, start, stop - start)
        is_last = stop == os.fstat(file.fileno()).st_size
    if len(data) < stop - start:
        raise CorpusError(f"{part.name} was cut short while it was being read")
    if start == 0:
        data = data.removeprefix(codecs.BOM_UTF8)
    if errors != "strict":
        data = data.decode(errors=errors).encode()
    if is_last and not data.endswith(b"\n"):
        return data + b"\n"
    return data if data[-1:] in b"\n\r\t " else data + b"\n"  # the file has grown meanwhile


def check_unbroken(name: str, size: int, sample: bytes) -> None:
    if size > MAX_UNBROKEN_BYTES:
        if b"\0" in sample:
            raise not_text(name, "utf-8", "it has NUL bytes")
        raise CorpusError(
            f"{name} goes on for over {MAX_UNBROKEN_BYTES // 2**20} MiB with no place to cut "
            "it, which is the limit. Put a line end after each sentence or document"
        )
