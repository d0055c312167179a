"""Writes a file so that its path holds either the old content or all of the new."""

import contextlib
import io
import os
import re
import shutil
import stat
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, BinaryIO

from w2v.base.keys import PathLike
from w2v.errors import OutputError, W2VError

PRIVATE = 0o600
PICTURE_MARK = "w2v plot, with Matplotlib"

_OPEN_FILES = "/proc/self/fd"
_MOST_LINKS = 40
_SYNC_BYTES = 2**23


def check_writable(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Raise now if writing `path` after long work would fail, or would destroy an input."""
    path = os.path.expanduser(path)
    if not path:
        raise OutputError("the output's file name is empty")
    if os.path.isdir(path) or path.endswith(("/", os.sep)):
        raise OutputError(f"cannot write {path}: it is a folder. Give a file name")
    if os.path.isfile(path) and any(_is_read_from(path, source) for source in inputs):
        raise OutputError(f"cannot write {path}: it is also an input. Give another name")
    if is_stream(path):
        return
    target = Path(os.path.realpath(path))
    with _reported(path):
        if not target.parent.is_dir():
            raise OutputError(f"cannot write {path}: there is no folder {target.parent}")
        if target.exists() and not os.access(target, os.W_OK):
            raise OutputError(f"cannot write {path}: the file is read-only")
        _Draft(target, PRIVATE).close()  # permission bits do not tell the whole story


def check_room(path: PathLike, size: int) -> None:
    """Raise now if the disk cannot take `size` bytes at `path`."""
    if not is_stream(path):
        disk = shutil.disk_usage(os.path.dirname(os.path.realpath(path)))
        if disk.total and disk.free < size:  # some network disks report no sizes
            raise OutputError(
                f"cannot write {path}: it needs {size / 1e6:,.1f} MB, and its disk has "
                f"{disk.free / 1e6:,.1f} MB free"
            )


@contextlib.contextmanager
def atomic_output(path: PathLike, mode: int = 0o666) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` if the block ends well, and else leaves no trace.

    A new file gets `mode`, less the umask. An old one keeps its own.
    """
    path = os.path.expanduser(path)
    check_writable(path)
    with _reported(path):
        if is_stream(path):
            descriptor = _descriptor(path)  # opened again by its name, a file would be emptied
            with open(path if descriptor is None else os.dup(descriptor), "wb") as stream:
                yield stream
            return
        with contextlib.closing(_Draft(Path(os.path.realpath(path)), mode)) as draft:
            with _SyncingFile(draft.descriptor) as raw, io.BufferedWriter(raw) as file:
                yield file
            draft.publish()


def is_stream(path: PathLike) -> bool:
    """Pipes, devices and open files such as /dev/stdout must be written to, never replaced."""
    return _descriptor(path) is not None or (os.path.exists(path) and not os.path.isfile(path))


def is_open_as(path: PathLike, descriptor: int) -> bool:
    """Whether `path` is the file or pipe behind one of this process's descriptors."""
    try:
        return os.path.samestat(os.stat(path), os.fstat(descriptor))
    except OSError:
        return False


def _descriptor(path: PathLike) -> int | None:
    """The N of /dev/fd/N, where `path` is that or a link to it."""
    for _ in range(_MOST_LINKS):
        folder, name = os.path.split(path)
        resolved = f"{os.path.realpath(folder)}/{name}"
        if re.fullmatch(rf"/dev/fd/\d+|/proc/{os.getpid()}/fd/\d+", resolved):
            return int(name)
        if not os.path.islink(path):
            break
        path = os.path.join(folder, os.readlink(path))
    return None


def _is_read_from(path: PathLike, source: PathLike) -> bool:
    """A shell may have connected standard input, which is named -, to the very same file."""
    if os.fspath(source) == "-":
        return is_open_as(path, 0)
    return os.path.exists(source) and os.path.samefile(path, source)


@contextlib.contextmanager
def _reported(path: PathLike) -> Iterator[None]:
    try:
        yield
    except (W2VError, BrokenPipeError):
        raise
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror or error}") from error


class _SyncingFile(io.FileIO):
    """Sends what it has to the disk while more is written, so the last sync has little to do."""

    def __init__(self, descriptor: int) -> None:
        super().__init__(descriptor, "wb", closefd=False)
        self._thread, self._unsynced = ThreadPoolExecutor(1, "w2v-sync"), 0
        self._sync: Future[None] | None = None

    def write(self, data: Any) -> int:
        self._unsynced += (size := super().write(data))
        if self._unsynced >= _SYNC_BYTES and (not self._sync or self._sync.done()):
            self._check_sync()
            with contextlib.suppress(RuntimeError):  # no thread can start, as when Python exits
                self._sync, self._unsynced = self._thread.submit(os.fsync, self.fileno()), 0
        return size

    def close(self) -> None:
        self._thread.shutdown()
        super().close()
        self._check_sync()

    def _check_sync(self) -> None:
        """A disk's fault is reported to one sync only, so none may go unheard."""
        if self._sync:
            self._sync.result()


class _Draft:
    """A new file beside `target`. On Linux it has no name yet, so even kill -9 leaves nothing."""

    def __init__(self, target: Path, mode: int) -> None:
        self.target = target
        old_mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else None
        mode = mode if old_mode is None else PRIVATE
        self.name = target.with_name(f".w2v-{os.urandom(8).hex()}.tmp")
        try:
            os.stat(_OPEN_FILES)  # the only way to give the file a name later
            self.descriptor = os.open(target.parent, os.O_TMPFILE | os.O_WRONLY, mode)
        except (AttributeError, OSError):
            flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
            self.descriptor = os.open(self.name, flags, mode)
        if old_mode is not None:
            with contextlib.suppress(AttributeError, OSError):  # a disk without modes
                os.fchmod(self.descriptor, old_mode)

    def publish(self) -> None:
        os.fsync(self.descriptor)
        if not self.name.exists():
            with _folder(_OPEN_FILES) as open_files:
                os.link(str(self.descriptor), self.name, src_dir_fd=open_files)
        self._close_file()  # Windows renames no open file
        os.replace(self.name, self.target)
        # This makes the new name survive a power cut, where the file system offers it.
        with contextlib.suppress(OSError), _folder(self.target.parent) as folder:
            os.fsync(folder)

    def close(self) -> None:
        self._close_file()
        self.name.unlink(missing_ok=True)

    def _close_file(self) -> None:
        descriptor, self.descriptor = self.descriptor, -1
        if descriptor >= 0:
            os.close(descriptor)


@contextlib.contextmanager
def _folder(path: PathLike) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
