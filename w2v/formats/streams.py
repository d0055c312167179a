"""Opens files that may be compressed."""

import contextlib
import io
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from w2v.aliases import PathLike
from w2v.errors import FormatError
from w2v.formats.output import atomic_output
from w2v.text_encoding import codec_name

COMPRESSION_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")

_BUFFER_BYTES = 1 << 20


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
    from xopen import xopen

    with open(path, "rb") as file, xopen(file, "rb", threads=0) as stream:
        yield io.BufferedReader(_Decompressed(path, stream), _BUFFER_BYTES)


def as_text(stream: io.BufferedReader, encoding: str, errors: str = "strict") -> io.TextIOWrapper:
    """Lines with any line end, and without a UTF-8 mark."""
    name = codec_name(encoding, errors)
    return io.TextIOWrapper(stream, "utf-8-sig" if name == "utf-8" else name, errors)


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

    _, compression = split_compression(path)
    with atomic_output(path) as file:
        if append and Path(path).is_file():
            with open(path, "rb") as earlier:  # all four formats allow one stream after another
                shutil.copyfileobj(earlier, file)
        if compression:
            with xopen(file, "wb", format=compression[1:], threads=0) as stream:
                yield stream
        else:
            yield file
