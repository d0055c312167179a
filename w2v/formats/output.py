"""Writes a file so that its path holds either the old content or all of the new."""

import contextlib
import os
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from w2v.aliases import PathLike
from w2v.errors import OutputError, W2VError

_OPEN_FILES = "/proc/self/fd"


def check_writable(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Raise now if writing `path` after long work would fail, or would destroy an input."""
    if not os.fspath(path):
        raise OutputError("the output's file name is empty")
    if os.path.isdir(path) or os.fspath(path).endswith(os.sep):
        raise OutputError(f"cannot write {path}: it is a folder. Give a file name")
    if _is_stream(path):
        return
    target = Path(os.path.realpath(path))
    with _reported(path):
        if not target.parent.is_dir():
            raise OutputError(f"cannot write {path}: there is no folder {target.parent}")
        if target.exists():
            if any(_is_read_from(target, source) for source in inputs):
                raise OutputError(f"cannot write {path}: it is also an input. Give another name")
            if not os.access(target, os.W_OK):
                raise OutputError(f"cannot write {path}: the file is read-only")
        _Draft(target).close()  # permission bits do not tell the whole story


@contextlib.contextmanager
def atomic_output(path: PathLike) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` if the block ends well, and else leaves no trace."""
    check_writable(path)
    with _reported(path):
        if _is_stream(path):
            with open(path, "wb") as stream:
                yield stream
            return
        with contextlib.closing(_Draft(Path(os.path.realpath(path)))) as draft:
            with open(draft.descriptor, "wb", closefd=False) as file:
                yield file
            draft.publish()


def _is_read_from(target: Path, source: PathLike) -> bool:
    """A shell may have connected standard input, which is named -, to the very same file."""
    name = "/dev/stdin" if os.fspath(source) == "-" else source
    return os.path.exists(name) and target.samefile(name)


def _is_stream(path: PathLike) -> bool:
    """Pipes and devices such as /dev/null must be written to, never replaced."""
    return os.path.exists(path) and not os.path.isfile(path)


@contextlib.contextmanager
def _reported(path: PathLike) -> Iterator[None]:
    try:
        yield
    except (W2VError, BrokenPipeError):
        raise
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror or error}") from error


class _Draft:
    """A new file beside `target`. On Linux it has no name yet, so even kill -9 leaves nothing."""

    def __init__(self, target: Path) -> None:
        self.target = target
        self.name = target.with_name(f".w2v-{os.urandom(8).hex()}.tmp")
        try:
            os.stat(_OPEN_FILES)  # the only way to give the file a name later
            self.descriptor = os.open(target.parent, os.O_TMPFILE | os.O_WRONLY, 0o666)
        except (AttributeError, OSError):
            flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
            self.descriptor = os.open(self.name, flags, 0o666)
        with contextlib.suppress(AttributeError, OSError):  # a new file, or a disk without modes
            os.fchmod(self.descriptor, stat.S_IMODE(target.stat().st_mode))

    def publish(self) -> None:
        os.fsync(self.descriptor)
        if not self.name.exists():
            with _folder(_OPEN_FILES) as open_files:
                os.link(str(self.descriptor), self.name, src_dir_fd=open_files)
        os.replace(self.name, self.target)
        # This makes the new name survive a power cut, where the file system offers it.
        with contextlib.suppress(OSError), _folder(self.target.parent) as folder:
            os.fsync(folder)

    def close(self) -> None:
        self.name.unlink(missing_ok=True)
        os.close(self.descriptor)


@contextlib.contextmanager
def _folder(path: PathLike) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
