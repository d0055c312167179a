"""Finds a corpus's files, and cuts them into blocks of UTF-8 that can be split independently.

A block ends with a line end, or with a blank where a line may be cut. A file's byte-order mark is
dropped, and its last line is given a line end.
"""

import codecs
import contextlib
import functools
import os
import re
import stat
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import IO, BinaryIO, NamedTuple

from w2v.errors import CorpusError, SettingError, W2VError
from w2v.formats.model_file import is_model_file
from w2v.formats.output import is_open_as
from w2v.formats.streams import codec_name, unpacked
from w2v.keys import PathLike

STANDARD_INPUT = Path("-")

BLOCK_BYTES = 2**20
MAX_UNBROKEN_BYTES = 2**28
LINE_END = re.compile(rb"\r\n?|\n")
BLANK_OR_LINE_END = re.compile(rb"\r\n?|[\n\t ]")


class Part(NamedTuple):
    """The lines of a file that start between two fractions of its length."""

    path: Path
    begin: Fraction = Fraction(0)
    end: Fraction = Fraction(1)

    @property
    def is_whole(self) -> bool:
        return self.end - self.begin == 1

    @property
    def name(self) -> str:
        return "standard input" if self.path == STANDARD_INPUT else str(self.path)


def input_files(paths: PathLike | Sequence[PathLike]) -> list[Path]:
    """The files in order, each known to be readable. A folder stands for the files below it."""
    if isinstance(paths, str | os.PathLike):
        paths = [paths]
    files: list[Path] = []
    for given in paths:
        if not isinstance(given, str | os.PathLike) or not os.fspath(given):
            raise CorpusError(f"a corpus file must be given by its path, not as {given!r}")
        path = Path(os.path.expanduser(given))
        try:
            found = [path] if path == STANDARD_INPUT else list(_files_at(path, frozenset()))
        except OSError as error:
            raise CorpusError(f"cannot read {error.filename}: {error.strerror}") from error
        if not found:
            raise CorpusError(
                f"the folder {path} holds no files, other than hidden ones and models"
            )
        files += found
    if files.count(STANDARD_INPUT) > 1:
        raise CorpusError("standard input (-) can be read only once")
    return files


def partition_of(files: list[Path], index: int, count: int) -> list[Part]:
    """One of `count` equal stretches of the files laid end to end."""
    if not 0 <= index < count:
        raise SettingError(f"partition must be (i, n) with 0 <= i < n, not {index, count}")
    if count == 1:
        return [Part(path) for path in files]
    for path in files:
        if path == STANDARD_INPUT or not path.is_file():
            raise CorpusError(
                f"{Part(path).name} can be read only once, so it cannot be divided. "
                "Save the text to a file first"
            )
    sizes = [path.stat().st_size for path in files]
    begin, end = (Fraction(sum(sizes) * boundary, count) for boundary in (index, index + 1))
    parts = []
    for path, size in zip(files, sizes, strict=True):
        if size and begin < size and end > 0:
            parts.append(Part(path, max(begin / size, Fraction(0)), min(end / size, Fraction(1))))
        begin, end = begin - size, end - size
    return parts


def _files_at(path: Path, ancestors: frozenset[Path]) -> Iterator[Path]:
    mode = path.stat().st_mode
    if stat.S_ISDIR(mode):
        folder = path.resolve()
        if folder not in ancestors:  # a link may lead back up
            for name in sorted(os.listdir(path)):
                if not name.startswith("."):
                    yield from _files_at(path / name, ancestors | {folder})
    elif stat.S_ISREG(mode):
        path.open("rb").close()
        if not (ancestors and _is_output(path)):
            yield path
    elif not ancestors:  # a pipe is read where it is named; in a folder it would only hang
        yield path


def _is_output(path: Path) -> bool:
    """A model, a checkpoint or this run's log, which a corpus's folder may hold beside the text."""
    return is_model_file(path) or is_open_as(path, 1) or is_open_as(path, 2)


class Block(NamedTuple):
    """`load` is left to a worker, so that a plain file is read by many threads at once."""

    part: Part
    load: Callable[[], bytes]


def blocks_of(part: Part, encoding: str, whole_lines: bool) -> Iterator[Block]:
    with _explain_errors(part, encoding):
        if not _is_large_plain_utf8(part, encoding):
            for data in stream_blocks(part, encoding, whole_lines):
                yield Block(part, functools.partial(bytes, data))
            return
        for start, stop in _byte_ranges(part, LINE_END if whole_lines else BLANK_OR_LINE_END):
            yield Block(part, functools.partial(_load, part, start, stop))


def stream_blocks(part: Part, encoding: str, whole_lines: bool) -> Iterator[bytes]:
    """The blocks of anything that can be read from start to end: archives, pipes, any encoding."""
    with _explain_errors(part, encoding):
        if part.is_whole:
            yield from _cut(part, _utf8_pieces(part, encoding), whole_lines)
            return
        # An archive does not say how long its text is, so a part of it takes two passes.
        size = sum(map(len, _utf8_pieces(part, encoding)))
        start, stop = int(part.begin * size), int(part.end * size)
        for data in _cut(part, _utf8_pieces(part, encoding), whole_lines=True):
            yield data[_next_line(data, start) : _next_line(data, stop)]
            start, stop = start - len(data), stop - len(data)
            if stop <= 0:
                break


def not_text(place: str, encoding: str, evidence: str) -> CorpusError:
    return CorpusError(
        f"{place} is not {encoding} text ({evidence}). If it is text, name its encoding with "
        "--encoding, such as cp1252, utf-16 or utf-16-le"
    )


def _is_utf8(encoding: str) -> bool:
    return codec_name(encoding) in ("utf-8", "utf-8-sig")


@contextlib.contextmanager
def _open(part: Part) -> Iterator[tuple[IO[bytes], bool]]:
    """The file's bytes, unpacked, and whether they were plain already."""
    with contextlib.ExitStack() as stack:
        if part.path == STANDARD_INPUT:
            raw: IO[bytes] = sys.stdin.buffer
        else:
            raw = stack.enter_context(part.path.open("rb"))
        stream = stack.enter_context(unpacked(raw))
        yield stream, stream is raw


def _is_large_plain_utf8(part: Part, encoding: str) -> bool:
    if part.path == STANDARD_INPUT or not _is_utf8(encoding) or not part.path.is_file():
        return False
    if part.path.stat().st_size <= BLOCK_BYTES:
        return False
    with _open(part) as (_, plain):
        return plain


def _utf8_pieces(part: Part, encoding: str) -> Iterator[bytes]:
    with _open(part) as (stream, _):
        pieces = iter(lambda: stream.read(BLOCK_BYTES), b"")
        if not _is_utf8(encoding):
            pieces = map(str.encode, codecs.iterdecode(pieces, encoding))
        yield next(pieces, b"").removeprefix(codecs.BOM_UTF8)
        yield from pieces


def _cut(part: Part, pieces: Iterable[bytes], whole_lines: bool) -> Iterator[bytes]:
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
        _check_unbroken(part, sum(map(len, held)), held[0])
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
                _check_unbroken(part, stop - start, _read_at(file, start, 4096))
            yield start, stop
            start = stop


def _read_at(file: BinaryIO, start: int, size: int) -> bytes:
    file.seek(start)
    return file.read(size)


def _load(part: Part, start: int, stop: int) -> bytes:
    with _explain_errors(part, "utf-8"), part.path.open("rb") as file:
        data = _read_at(file, start, stop - start)
        is_last = stop == os.fstat(file.fileno()).st_size
    if len(data) < stop - start:
        raise CorpusError(f"{part.name} was cut short while it was being read")
    if start == 0:
        data = data.removeprefix(codecs.BOM_UTF8)
    if is_last and not data.endswith(b"\n"):
        return data + b"\n"
    return data if data[-1:] in b"\n\r\t " else data + b"\n"  # the file has grown meanwhile


def _check_unbroken(part: Part, size: int, sample: bytes) -> None:
    if size > MAX_UNBROKEN_BYTES:
        if b"\0" in sample:
            raise not_text(part.name, "utf-8", "it has NUL bytes")
        raise CorpusError(
            f"{part.name} goes on for over {MAX_UNBROKEN_BYTES // 2**20} MiB with no place to cut "
            "it, which is the limit. Put a line end after each sentence or document"
        )


@contextlib.contextmanager
def _explain_errors(part: Part, encoding: str) -> Iterator[None]:
    try:
        yield
    except (W2VError, MemoryError):
        raise
    except UnicodeError as error:
        raise not_text(part.name, encoding, getattr(error, "reason", str(error))) from error
    except EOFError as error:
        raise CorpusError(
            f"{part.name} is a truncated archive. Copy or download it again"
        ) from error
    except Exception as error:  # each decompressor has an exception of its own
        if isinstance(error, OSError) and error.errno:
            raise CorpusError(f"cannot read {part.name}: {error.strerror}") from error
        raise CorpusError(
            f"{part.name} is a damaged archive, or not the kind that its name says ({error})"
        ) from error
