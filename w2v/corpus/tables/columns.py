"""Turns columns of text into blocks with a row on each line, straight from Arrow's buffers."""

import functools
import itertools
import reprlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from w2v.base.jit import jit
from w2v.corpus.documents import TaggedDocument
from w2v.corpus.files import blocks as text_blocks
from w2v.corpus.files.blocks import Block, Origin, check_unbroken
from w2v.corpus.tables.arrays import arrow_chunks, plain
from w2v.corpus.tables.frames import names_of
from w2v.corpus.tables.tags import TagColumn, cells_of
from w2v.corpus.tables.wanted import Columns, Wanted
from w2v.errors import CorpusError

BATCH_ROWS = 2**12
LINE_FEED, CARRIAGE_RETURN, SPACE = b"\n\r "


def table_blocks(
    origin: Origin, batches: Iterable[Columns], texts: int, errors: str = "strict", labels: int = 0
) -> Iterator[Block]:
    """The first `texts` columns are text. The next are `labels`, and the others tags."""
    readers: list[TagColumn] = []
    for columns in batches:
        readers = readers or [TagColumn() for _ in columns[texts:]]
        strings = [_as_strings(column, origin.name) for column in columns[:texts]]
        cells = list(map(TagColumn.tags, readers, (each.to_pylist() for each in columns[texts:])))
        tags = [list(itertools.chain(*row)) for row in zip(*cells[labels:], strict=True)]
        yield from _row_blocks(origin, _joined(strings), tags or None, errors, cells[:labels])


def column_blocks(strings: Any, tags: Any) -> Iterator[Block]:
    """For what `Corpus.from_texts` is given."""
    origin = Origin("the texts", unit="row")
    for batch, rows in _with_tags(strings, tags):
        yield from _row_blocks(origin, batch, rows, "strict")


def split_texts(strings: Any, tags: Any, split: Callable[[str], Any]) -> Iterator[Any]:
    """The same as sentences or documents, for a tokenizer that is written in Python."""
    for batch, rows in _with_tags(strings, tags):
        sentences: Iterator[Any] = (split(text) if text else [] for text in batch.to_pylist())
        yield from sentences if rows is None else map(TaggedDocument, sentences, rows)


def _with_tags(strings: Any, tags: Any) -> Iterator[tuple[Any, list[list[Any]] | None]]:
    cells, reader = None if tags is None else cells_of(tags), TagColumn()
    for batch in _text_batches(strings):
        rows = None if cells is None else reader.tags(itertools.islice(cells, len(batch)))
        if rows is not None and len(rows) < len(batch):
            raise CorpusError("there are fewer tags than texts. Give one, or one list, for each")
        yield batch, rows
    if cells is not None and list(itertools.islice(cells, 1)):
        raise CorpusError("there are more tags than texts. Give one, or one list, for each")


def _text_batches(strings: Any) -> Iterator[Any]:
    """Arrow arrays of strings, from a list or any other iterable, a Series or an Arrow column."""
    if hasattr(strings, "columns"):
        names = names_of(strings)
        wanted = Wanted(["text"], '. Give one of them, as in table["name"]')
        strings = strings[names[wanted.places(list(map(str, names)), "the table")[0]]]
    if isinstance(strings, str | bytes | Mapping) or not isinstance(strings, Iterable):
        raise CorpusError(
            f"the texts must be a list or a column of strings, not {reprlib.repr(strings)}. "
            "For a file, use Corpus.from_files"
        )
    for array in arrow_chunks(strings) or _arrays_of(iter(strings)):
        yield _as_strings(array, "the column")


def list_batches(column: Any) -> Iterator[tuple[list[Any], np.ndarray, np.ndarray]] | None:
    """For a column of lists: distinct tokens, each token's place among them, and where rows end."""

    def encode(lists: Any) -> tuple[list[Any], np.ndarray, np.ndarray]:
        tokens = plain(lists.flatten())
        if tokens.null_count:
            raise CorpusError("a list has a missing token. Drop those first")
        tokens = tokens.dictionary_encode()
        ends = np.cumsum(lists.value_lengths().fill_null(0).to_numpy(), dtype=np.int64)
        return tokens.dictionary.to_pylist(), tokens.indices.to_numpy(), ends

    chunks = arrow_chunks(column)
    if not chunks or not hasattr(chunks[0], "value_lengths"):
        return None
    step = 16 * BATCH_ROWS
    return (encode(chunk[at : at + step]) for chunk in chunks for at in range(0, len(chunk), step))


def _arrays_of(texts: Iterator[Any]) -> Iterator[Any]:
    while batch := list(itertools.islice(texts, BATCH_ROWS)):
        try:
            yield pa.array(batch, pa.large_string(), from_pandas=True)
        except UnicodeError as error:
            raise CorpusError(f"a text is not valid Unicode: {error}") from error
        except pa.ArrowException as error:
            odd = next((text for text in batch if not isinstance(text, str | float | None)), error)
            raise CorpusError(
                f"each text must be a string, or None; not {reprlib.repr(odd)}. For lists of "
                "tokens, use Corpus.from_tokens"
            ) from error


def _as_strings(column: Any, place: str) -> Any:
    kind = (column := plain(column)).type
    if column.null_count == len(column):
        return pa.repeat("", len(column))
    if hasattr(column, "value_lengths"):  # lists of strings
        import pyarrow.compute as pc

        words = _as_strings(column.flatten(), place).cast(pa.string())
        offsets = np.cumsum([0, *column.value_lengths().fill_null(0).to_numpy()], dtype=np.int32)
        return pc.binary_join(pa.ListArray.from_arrays(offsets, words), " ")
    if kind in (pa.string_view(), pa.binary_view(), pa.binary(), pa.large_binary()):
        column = column.cast(pa.large_binary()).view(pa.large_string())
    elif kind not in (pa.string(), pa.large_string()):
        held = "numbers" if pa.types.is_integer(kind) else kind
        raise CorpusError(f"{place} holds {held} where text was expected. Name a column of text")
    return column.fill_null("") if column.null_count else column


def _joined(columns: Sequence[Any]) -> Any:
    if len(columns) == 1:
        return columns[0]
    import pyarrow.compute as pc

    return pc.binary_join_element_wise(*(column.cast(pa.string()) for column in columns), " ")


def _row_blocks(
    origin: Origin, strings: Any, tags: list[list[Any]] | None, errors: str, labels: Sequence = ()
) -> Iterator[Block]:
    if not len(strings):
        return
    _, offset_buffer, data_buffer = strings.buffers()
    offsets = np.frombuffer(offset_buffer, np.int32 if strings.type == pa.string() else np.int64)
    offsets = offsets[strings.offset :][: len(strings) + 1].astype(np.int64)
    data = np.frombuffer(data_buffer or b"", np.uint8)
    data.flags.writeable = False  # one compiled loop then serves every buffer
    check_unbroken(f"a row of {origin.name}", int(np.diff(offsets).max()), b"")
    changes = np.flatnonzero(np.diff(offsets[:-1] // text_blocks.BLOCK_BYTES)) + 1
    for first, stop in itertools.pairwise([0, *changes.tolist(), len(strings)]):
        load = functools.partial(_load, data, offsets[first : stop + 1], errors)
        yield Block(origin, load, tags and tags[first:stop], [it[first:stop] for it in labels])


def _load(data: np.ndarray, offsets: np.ndarray, errors: str) -> bytes:
    lines = np.empty(offsets[-1] - offsets[0] + len(offsets) - 1, np.uint8)
    _write_lines(data, offsets, lines)
    return lines.tobytes() if errors == "strict" else str(lines.data, "utf-8", errors).encode()


@jit
def _write_lines(data: np.ndarray, offsets: np.ndarray, lines: np.ndarray) -> None:
    """Within a cell, line ends and NULs are blanks."""
    for row in range(len(offsets) - 1):
        cell = data[offsets[row] : offsets[row + 1]]
        line = lines[offsets[row] - offsets[0] + row :]
        for at in range(len(cell)):
            byte = cell[at]
            is_blank = (byte == LINE_FEED) | (byte == CARRIAGE_RETURN) | (byte == 0)
            line[at] = SPACE if is_blank else byte
        line[len(cell)] = LINE_FEED
