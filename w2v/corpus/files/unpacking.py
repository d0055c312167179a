"""Opens a corpus's files: unpacks them, goes into tar and zip archives, and turns away the rest."""

import codecs
import contextlib
import itertools
import re
import stat
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple

from w2v.base.messages import log
from w2v.base.token_store import spill_folder
from w2v.corpus.files.paths import STANDARD_INPUT, Part, is_hidden
from w2v.errors import CorpusError, W2VError
from w2v.formats.kinds import export_kind, foreign_kind, model_kind
from w2v.formats.streams import as_stream, codec_name, unpacked

HEAD_BYTES = 2**18
PIECE_BYTES = 2**21
OFFICE_MEMBERS = {"[Content_Types].xml", "mimetype"}
_COMPRESSED = re.compile(r"\.(b?gz(ip)?|bz(ip)?2|xz|lzma|zstd?)$")


class Encoding(NamedTuple):
    name: str = "utf-8"
    errors: str = "strict"

    @property
    def is_utf8(self) -> bool:
        return codec_name(self.name) in ("utf-8", "utf-8-sig")


@dataclass
class OpenFile:
    """A file or an archive's member, unpacked. It can be read once, until the next is opened."""

    part: Part
    name: str  # for messages
    label: str  # its name within its folder or archive
    head: bytes
    rest: IO[bytes]
    plain_path: Path | None  # where these very bytes can be read in any order
    suffix: str  # in lower case, and apart from that of its compression

    def pieces(self) -> Iterator[bytes]:
        yield self.head
        with explain_errors(self.name):
            yield from _pieces_of(self.rest)

    def utf8_pieces(self, encoding: Encoding) -> Iterator[bytes]:
        """Without a byte-order mark. Strict UTF-8 is not checked here."""
        pieces = self.pieces()
        if not encoding.is_utf8 or encoding.errors != "strict":
            pieces = map(str.encode, codecs.iterdecode(pieces, *encoding))
        try:
            yield next(pieces, b"").removeprefix(codecs.BOM_UTF8)
            yield from pieces
        except UnicodeError as error:
            raise not_text(self.name, encoding.name, getattr(error, "reason", error)) from error

    @contextlib.contextmanager
    def seekable(self) -> Iterator[Path | IO[bytes]]:
        """For formats that keep their index at the end."""
        if self.plain_path:
            yield self.plain_path
            return
        with tempfile.TemporaryFile(dir=spill_folder()) as copy:
            copy.writelines(self.pieces())
            yield copy


def _pieces_of(stream: IO[bytes]) -> Iterator[bytes]:
    return iter(lambda: stream.read(PIECE_BYTES), b"")


def open_files(part: Part) -> Iterator[OpenFile]:
    """The file, or the archive's members. Models and vectors are left out unless they are named."""
    with open_part(part) as file:
        if not _is_archive(file):
            yield from _if_corpus(file, is_named=part.folder is None)
            return
        members = _members(file)
        if not part.is_whole:
            with open_part(part) as again:
                share = part.slice_of(sum(1 for _ in _members(again)))
            members = itertools.islice(members, share.start, share.stop)
        for label, stream in members:
            name = f"{label} in {part.name}"
            with _unpack(Part(part.path), name, label, stream, None) as member:
                if _is_archive(member):
                    raise CorpusError(f"{name} is an archive in an archive. Unpack the outer one")
                yield from _if_corpus(member, is_named=False)


@contextlib.contextmanager
def open_part(part: Part) -> Iterator[OpenFile]:
    with contextlib.ExitStack() as stack:
        with explain_errors(part.name):
            is_stdin = part.path == STANDARD_INPUT
            raw = sys.stdin.buffer if is_stdin else stack.enter_context(part.path.open("rb"))
        path = None if part.is_pipe else part.path
        yield stack.enter_context(_unpack(part, part.name, part.label, raw, path))


@contextlib.contextmanager
def _unpack(
    part: Part, name: str, label: str, raw: IO[bytes], path: Path | None
) -> Iterator[OpenFile]:
    with contextlib.ExitStack() as stack:
        with explain_errors(name):
            stream = stack.enter_context(unpacked(raw))
            head = stream.read(HEAD_BYTES)
        suffix = Path(_COMPRESSED.sub("", label.lower())).suffix
        yield OpenFile(part, name, label, head, stream, path if stream is raw else None, suffix)


def _if_corpus(file: OpenFile, is_named: bool) -> Iterator[OpenFile]:
    is_on_disk = file.name == file.part.name and not file.part.is_pipe
    if kind := model_kind(file.head) or (is_on_disk and export_kind(file.part.path, file.head)):
        if is_named:
            raise CorpusError(f"{file.name} is {kind}, not a corpus. To start from it, use --init")
        log.info("Left out %s, which is %s", file.name, kind)
    elif kind := foreign_kind(file.head, file.label):
        raise CorpusError(f"{file.name} is {kind}")
    else:
        yield file


def _is_archive(file: OpenFile) -> bool:
    return file.head.startswith(b"PK\x03\x04") or file.head[257:263] in (b"ustar\0", b"ustar ")


def _members(archive: OpenFile) -> Iterator[tuple[str, IO[bytes]]]:
    with explain_errors(archive.name):
        every = _zip_members if archive.head.startswith(b"PK\x03") else _tar_members
        for name, stream in every(archive):
            path = PurePosixPath(name)
            if any(is_hidden(step) and step != ".." for step in path.parts):
                continue
            if stream is None:
                raise CorpusError(f"{path} in {archive.name} is a link. Unpack the archive first")
            yield str(path), as_stream(_pieces_of(stream))


def _tar_members(archive: OpenFile) -> Iterator[tuple[str, Any]]:
    stream = as_stream(archive.pieces())
    with tarfile.open(fileobj=stream, mode="r|") as tar:
        for member in tar:
            if member.isfile():
                yield member.name, tar.extractfile(member)
            elif member.issym() or member.islnk():
                yield member.name, None
        # tarfile takes a missing or damaged header for the end, where there should be zeros.
        end = tar.fileobj.read(tarfile.BLOCKSIZE)
    if end != bytes(tarfile.BLOCKSIZE):
        raise EOFError
    if any(piece.strip(b"\0") for piece in _pieces_of(stream)):
        raise tarfile.ReadError("more follows its end")


def _zip_members(archive: OpenFile) -> Iterator[tuple[str, Any]]:
    with archive.seekable() as file, zipfile.ZipFile(file) as opened:
        if OFFICE_MEMBERS & set(opened.namelist()):
            raise CorpusError(
                f"{archive.name} is an office document or an e-book. Save its text as a plain "
                "file, or as CSV"
            )
        for member in sorted(opened.infolist(), key=lambda each: each.filename.split("/")):
            if stat.S_ISLNK(member.external_attr >> 16):
                yield member.filename, None
            elif not member.is_dir():
                with opened.open(member) as stream:
                    yield member.filename, stream


def not_text(place: str, encoding: str, evidence: object) -> CorpusError:
    advice = "name its encoding with --encoding, such as cp1252, utf-16 or utf-16-le"
    if "NUL" not in str(evidence):
        advice += ", or pass over bad bytes with --encoding-errors replace"
    return CorpusError(f"{place} is not {encoding} text ({evidence}). If it is text, {advice}")


@contextlib.contextmanager
def explain_errors(name: str) -> Iterator[None]:
    try:
        yield
    except (W2VError, MemoryError):
        raise
    except EOFError as error:
        raise CorpusError(f"{name} is a truncated archive. Copy or download it again") from error
    except Exception as error:  # each decompressor has an exception of its own
        if isinstance(error, OSError) and error.errno:
            raise CorpusError(f"cannot read {name}: {error.strerror}") from error
        raise CorpusError(
            f"{name} is a damaged archive, or not the kind that its name says ({error})"
        ) from error
