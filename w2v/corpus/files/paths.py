"""Finds a corpus's files, and divides them among ranks."""

import os
import re
import stat
from collections.abc import Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from w2v.base.keys import PathLike
from w2v.errors import CorpusError, SettingError
from w2v.formats.model_file import is_model_file
from w2v.formats.output import is_open_as

STANDARD_INPUT = Path("-")

Paths = PathLike | Sequence[PathLike]


class Part(NamedTuple):
    """The lines of a file that start between two fractions of its length."""

    path: Path
    begin: Fraction = Fraction(0)
    end: Fraction = Fraction(1)
    folder: Path | None = None  # that was named, if the file itself was not

    @property
    def is_whole(self) -> bool:
        return self.end - self.begin == 1

    @property
    def name(self) -> str:
        return "standard input" if self.path == STANDARD_INPUT else str(self.path)

    @property
    def label(self) -> str:
        """Its name within the folder."""
        return self.path.relative_to(self.folder or self.path.parent).as_posix()

    @property
    def is_pipe(self) -> bool:
        return self.path == STANDARD_INPUT or not self.path.is_file()

    def slice_of(self, count: int) -> range:
        """Its share of the file's rows or members."""
        return range(int(self.begin * count), int(self.end * count))


def is_paths(source: object) -> bool:
    listed = source if isinstance(source, list | tuple) and source else [source]
    return all(isinstance(path, str | os.PathLike) for path in listed)


def input_files(paths: Paths) -> list[Path]:
    return [part.path for part in input_parts(paths)]


def input_parts(paths: Paths) -> list[Part]:
    """The files in order, each known to be readable. A folder stands for the files below it."""
    if isinstance(paths, str | os.PathLike):
        paths = [paths]
    files: list[Part] = []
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
        files += [Part(file, folder=None if file == path else path) for file in found]
    if files.count(Part(STANDARD_INPUT)) > 1:
        raise CorpusError("standard input (-) can be read only once")
    return files


def partition_of(files: list[Part], index: int, count: int) -> list[Part]:
    """One of `count` equal stretches of the files laid end to end."""
    if not 0 <= index < count:
        raise SettingError(f"partition must be (i, n) with 0 <= i < n, not {index, count}")
    if count == 1:
        return files
    for file in files:
        if file.is_pipe:
            raise CorpusError(
                f"{file.name} can be read only once, so it cannot be divided. "
                "Save the text to a file first"
            )
    sizes = [file.path.stat().st_size for file in files]
    begin, end = (Fraction(sum(sizes) * boundary, count) for boundary in (index, index + 1))
    parts = []
    for file, size in zip(files, sizes, strict=True):
        if size and begin < size and end > 0:
            first, last = max(begin / size, Fraction(0)), min(end / size, Fraction(1))
            parts.append(file._replace(begin=first, end=last))
        begin, end = begin - size, end - size
    return parts


def is_hidden(name: str) -> bool:
    """With the files that Spark and Dask keep beside a table's parts."""
    return bool(re.match(r"\.|_((common_)?metadata|SUCCESS|(started|committed)_\d+)$", name))


def _files_at(path: Path, ancestors: frozenset[Path]) -> Iterator[Path]:
    mode = path.stat().st_mode
    if stat.S_ISDIR(mode):
        folder = path.resolve()
        if folder not in ancestors:  # a link may lead back up
            for name in sorted(os.listdir(path)):
                if not is_hidden(name):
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
