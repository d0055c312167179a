"""How files hold their sentences and documents, and the blocks that follow from that."""

from collections.abc import Generator, Iterator
from fractions import Fraction

from w2v.base.resources import free_memory, read_ahead
from w2v.corpus.files.blocks import BLOCK_BYTES, Block, Origin, text_blocks
from w2v.corpus.files.paths import Part
from w2v.corpus.files.unpacking import Encoding, OpenFile, open_files
from w2v.corpus.reading import TextReading
from w2v.corpus.tables.reader import PARQUET, read_table, table_format
from w2v.corpus.tables.row_filter import RowFilter
from w2v.corpus.tables.wanted import Wanted
from w2v.errors import CorpusError

UNPACKING_THREADS = 4  # they keep up with the one thread that numbers new words
AHEAD_BYTES = 2**29  # for all of them, or a sixteenth of the free memory
NO_TEXT_COLUMN = ". Name the one to read with --text. If it is not a table, name the file .txt"
OTHER_DATA = (
    ". For a log, give --session and --item; for edges, --graph"  # only training takes them
)


def blocks_of(
    parts: list[Part], reading: TextReading, workers: int = 1, blanks: bool = False
) -> Generator[Block]:
    """Each file gives at least one. The next few files are unpacked meanwhile. With `blanks`, a row
    that `where` leaves out is an empty line."""
    if reading.documents == "files" or (reading.documents and reading.unwrap):  # none is divided
        parts = [part._replace(end=Fraction(1)) for part in parts if not part.begin]
    threads = min(UNPACKING_THREADS, workers // 2, len(parts))
    if any(part.is_pipe for part in parts):  # a thread that waits on one could not be stopped
        threads = 0
    room = min(AHEAD_BYTES, free_memory() / 16) / UNPACKING_THREADS if threads > 1 else 0
    where = RowFilter(reading.where, blanks)
    sources = (_part_blocks(part, reading, where) for part in parts)
    yield from read_ahead(sources, threads, 4 + int(room // BLOCK_BYTES))
    where.report()


def _part_blocks(part: Part, reading: TextReading, where: RowFilter) -> Iterator[Block]:
    for file in open_files(part):
        blocks = _file_blocks(file, reading, where)
        yield next(blocks, None) or Block(Origin.of(file), bytes)
        yield from blocks


def _file_blocks(file: OpenFile, reading: TextReading, where: RowFilter) -> Iterator[Block]:
    kind, encoding = table_format(file), Encoding(reading.encoding, reading.errors)
    is_lines = reading.documents == "tagged" or reading.longest_sentence is not None
    if is_lines and kind == PARQUET:
        raise CorpusError(f"{file.name} is Parquet, not lines of text. Name its columns")
    if is_lines or not (kind or reading.text or reading.tags or reading.labels or reading.where):
        return text_blocks(file, encoding, is_lines or callable(reading.tokenize))
    from w2v.corpus.tables.columns import table_blocks

    text = reading.text or reading.usual_text
    advice = "" if reading.text else NO_TEXT_COLUMN + OTHER_DATA * (not reading.unspaced)
    if not (kind or reading.text):
        advice = ". --tag, --where, --unit and --by name columns, so they need a table"
    names = text + reading.labels + reading.tags
    wanted = Wanted(names, advice, header=reading.header is not False, has_text=True, where=where)
    origin, batches = Origin.of(file, "row"), read_table(file, wanted, encoding)
    return table_blocks(origin, batches, len(text), encoding.errors, len(reading.labels))
