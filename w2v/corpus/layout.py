"""How files hold their sentences and documents, and the blocks that follow from that."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from fractions import Fraction

from w2v.corpus.files import Part
from w2v.corpus.tables import PARQUET, Wanted, read_table, table_format
from w2v.corpus.text_blocks import BLOCK_BYTES, Block, Origin, text_blocks
from w2v.corpus.unpacking import Encoding, OpenFile, open_files
from w2v.errors import CorpusError, SettingError
from w2v.formats.streams import codec_name
from w2v.resources import free_memory, read_ahead

DOCUMENTS = ("rows", "lines", "tagged", "files")  # the first two are the same
UNPACKING_THREADS = 4  # they keep up with the one thread that numbers new words
AHEAD_BYTES = 2**29  # for all of them, or a sixteenth of the free memory
NO_TEXT_COLUMN = (
    ". Name the one to read with --text; for a log, give --session and --item; for edges, --graph. "
    "If it is not a table, give it a name that ends in .txt"
)


@dataclass(frozen=True)
class Layout:
    text: tuple[str, ...] = ()  # columns
    tags: tuple[str, ...] = ()
    documents: str | None = None
    unwrap: bool = False
    encoding: Encoding = Encoding()  # noqa: RUF009
    only_lines: bool = False  # whatever its name, no text file is taken for a table

    def __post_init__(self) -> None:
        codec_name(*self.encoding)
        if self.encoding.errors not in ("strict", "replace", "ignore"):
            raise SettingError(f"errors must be strict or replace, not {self.encoding.errors!r}")
        if self.documents not in (None, *DOCUMENTS):
            raise SettingError(
                f"documents must be one of {', '.join(DOCUMENTS)}, not {self.documents!r}"
            )
        if self.documents == "tagged" and (self.text or self.tags or self.unwrap):
            raise SettingError(
                "--documents tagged reads plain lines. For a table, name its tags with --tag"
            )
        if self.documents == "files" and self.tags:
            raise SettingError("--documents files tags each file with its name, so leave out --tag")

    def blocks(self, parts: list[Part], workers: int = 1) -> Generator[Block]:
        """Each file gives at least one. The next few files are unpacked meanwhile."""
        if self.documents == "files" or (self.documents and self.unwrap):  # no file may be divided
            parts = [part._replace(end=Fraction(1)) for part in parts if not part.begin]
        threads = min(UNPACKING_THREADS, workers // 2, len(parts))
        if any(part.is_pipe for part in parts):  # a thread that waits on one could not be stopped
            threads = 0
        room = min(AHEAD_BYTES, free_memory() / 16) / UNPACKING_THREADS if threads > 1 else 0
        return read_ahead(map(self._part_blocks, parts), threads, 4 + int(room // BLOCK_BYTES))

    def _part_blocks(self, part: Part) -> Iterator[Block]:
        for file in open_files(part):
            blocks = self._file_blocks(file)
            yield next(blocks, None) or Block(
                Origin(file.name, file.label, is_from_start=not file.part.begin), bytes
            )
            yield from blocks

    def _file_blocks(self, file: OpenFile) -> Iterator[Block]:
        kind, is_tagged = table_format(file), self.documents == "tagged"
        if is_tagged or self.only_lines:
            if kind == PARQUET:
                raise CorpusError(f"{file.name} is Parquet, not lines of text. Name its columns")
        elif kind or self.text or self.tags:
            from w2v.corpus.columns import table_blocks

            text = self.text or ("text",)
            wanted = Wanted(text + self.tags, "" if self.text else NO_TEXT_COLUMN)
            origin = Origin(file.name, file.label, "row", not file.part.begin)
            batches = read_table(file, wanted, self.encoding)
            return table_blocks(origin, batches, len(text), self.encoding.errors)
        return text_blocks(file, self.encoding, is_tagged or self.only_lines)


def column_names(given: object, role: str) -> tuple[str, ...]:
    names = () if given is None else (given,) if isinstance(given, str) else given
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
        raise SettingError(f"{role} must be a column's name, or a list of names, not {given!r:.60}")
    return tuple(names)
