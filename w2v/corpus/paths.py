"""Turns the paths that a user names into the files to read, and divides them among ranks."""

import os
import stat
from collections.abc import Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from w2v.aliases import PathLike
from w2v.errors import CorpusError, SettingError
from w2v.formats.model_file import is_model_file
from w2v.formats.output import is_open_as

STANDARD_INPUT = Path("-")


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


def input_files(paths: Sequence[PathLike]) -> list[Path]:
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


def share_of(files: list[Path], rank: int, ranks: int) -> list[Part]:
    """A rank's stretch of the files laid end to end. The shares, in order, are the whole corpus."""
    if not 0 <= rank < ranks:
        raise SettingError(f"share must be (rank, ranks) with 0 <= rank < ranks, not {rank, ranks}")
    if ranks == 1:
        return [Part(path) for path in files]
    for path in files:
        if path == STANDARD_INPUT or not path.is_file():
            raise CorpusError(
                f"several ranks cannot share {Part(path).name}, which can be read only once. "
                "Save the text to a file first"
            )
    sizes = [path.stat().st_size for path in files]
    begin, end = (Fraction(sum(sizes) * boundary, ranks) for boundary in (rank, rank + 1))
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
