"""Opens files that may be compressed, as bytes or as text."""

import bz2
import codecs
import contextlib
import io
import itertools
import lzma
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any, BinaryIO

from w2v.base.keys import PathLike
from w2v.errors import FormatError, SettingError
from w2v.formats.output import atomic_output, is_stream

COMPRESSION_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")

_BUFFER_BYTES = 1 << 20


class _PieceStream(io.RawIOBase):
    def __init__(self, pieces: Iterable[bytes]) -> None:
        self._pieces, self._held = filter(None, pieces), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        held = self._held or memoryview(next(self._pieces, b""))
        size = min(len(buffer), len(held))
        buffer[:size], self._held = held[:size], held[size:]
        return size


def as_stream(pieces: Iterable[bytes]) -> IO[bytes]:
    return io.BufferedReader(_PieceStream(pieces))


def _every_stream(file: IO[bytes], new_decompressor: Callable[[], Any]) -> Iterator[bytes]:
    """Unpacks streams that follow one another. Python's own readers take a damaged later stream for
    trailing rubbish, and read so little at a time that threads mostly wait for each other."""
    pieces = iter(lambda: file.read(_BUFFER_BYTES), b"")
    packed: bytes | None = b""
    while packed is not None:
        decompressor = new_decompressor()
        while not decompressor.eof:
            if decompressor.needs_input and not (packed := packed or next(pieces, b"")):
                raise EOFError("it ends in the middle of a stream")
            yield decompressor.decompress(packed, _BUFFER_BYTES)
            packed = b""
        rest = itertools.chain([decompressor.unused_data], pieces)  # zeros may pad a stream
        packed = next(filter(None, (piece.lstrip(b"\0") for piece in rest)), None)


@contextlib.contextmanager
def unpacked(file: IO[bytes]) -> Iterator[IO[bytes]]:
    """The decompressed bytes of an open file, which is itself if it is not compressed."""
    from xopen import xopen, zstd  # slow to import, and most queries read no archive

    stream = xopen(file, "rb", threads=0)
    if stream is file:
        yield file
        return
    with stream:
        if isinstance(stream, lzma.LZMAFile):
            yield as_stream(_every_stream(file, lambda: lzma.LZMADecompressor(lzma.FORMAT_XZ)))
        elif isinstance(stream, bz2.BZ2File):
            yield as_stream(_every_stream(file, bz2.BZ2Decompressor))
        elif isinstance(getattr(stream, "raw", stream), zstd.ZstdFile):
            any_window: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}
            yield as_stream(_every_stream(file, lambda: zstd.ZstdDecompressor(options=any_window)))
        else:
            yield stream


class _Decompressed(io.RawIOBase):
    """Turns whatever a decompressor raises, and each has its own errors, into a FormatError."""

    def __init__(self, path: PathLike, stream: Any) -> None:
        self._path = path
        self._stream = stream

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return self._stream.readinto(buffer)
        except Exception as error:
            raise FormatError(f"{self._path} is truncated or damaged: {error}") from error


@contextlib.contextmanager
def open_input(path: PathLike) -> Iterator[io.BufferedReader]:
    """The decompressed bytes of a file or pipe. `peek` shows the first megabyte."""
    with open(os.path.expanduser(path), "rb") as file, unpacked(file) as stream:
        yield io.BufferedReader(_Decompressed(path, stream), _BUFFER_BYTES)


def as_text(
    stream: io.BufferedReader, encoding: str, errors: str = "strict", newline: str | None = None
) -> io.TextIOWrapper:
    """Lines without a UTF-8 mark. Unless `newline` is given, any line end ends them."""
    name = codec_name(encoding, errors)
    return io.TextIOWrapper(stream, "utf-8-sig" if name == "utf-8" else name, errors, newline)


def split_compression(path: PathLike) -> tuple[Path, str]:
    """("a.txt", ".gz") for a.txt.gz, and ("a.txt", "") for a.txt."""
    path = Path(path)
    if path.suffix.lower() in COMPRESSION_SUFFIXES:
        return path.with_suffix(""), path.suffix.lower()
    return path, ""


@contextlib.contextmanager
def open_output(path: PathLike, append: bool = False) -> Iterator[BinaryIO]:
    """An atomic output, compressed as its name says."""
    from xopen import xopen

    path = os.path.expanduser(path)
    _, compression = split_compression(path)
    with atomic_output(path) as file:
        if append and os.path.isfile(path) and not is_stream(path):
            with open(path, "rb") as earlier:  # all four formats allow one stream after another
                shutil.copyfileobj(earlier, file)
        if compression:
            with xopen(file, "wb", format=compression[1:], threads=0) as stream:
                yield stream
        else:
            yield file


def codec_name(encoding: str, errors: str = "strict") -> str:
    """The encoding's standard name, once it and the error handler are known to exist."""
    try:
        codecs.lookup_error(errors)
    except LookupError as error:
        raise SettingError(str(error)) from error
    try:
        "a".encode(encoding)  # a lookup alone would accept "hex"
    except (LookupError, TypeError, ValueError):
        raise SettingError(
            "encoding must be one that Python knows, such as utf-8, cp1252 or utf-16, "
            f"not {encoding!r}"
        ) from None
    return codecs.lookup(encoding).name
