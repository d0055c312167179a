"""Streams named columns out of CSV, TSV, JSON Lines and Parquet. pyarrow does the parsing."""

import codecs
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from w2v.corpus.files.blocks import BLOCK_BYTES, cut_blocks
from w2v.corpus.files.unpacking import Encoding, OpenFile, not_text, open_part
from w2v.errors import CorpusError
from w2v.formats.streams import split_compression

CSV, JSON_LINES, PARQUET = "CSV", "JSON Lines", "Parquet"
SUFFIXES = {".csv": CSV, ".tsv": CSV, ".jsonl": JSON_LINES, ".ndjson": JSON_LINES}
PARQUET_ROWS = 2**16

Columns = list[Any]  # Arrow arrays of one length


@dataclass
class Wanted:
    """The columns to read, and what to advise if one is not there."""

    names: Sequence[str]
    advice: str = ""

    def places(self, present: Sequence[str], table: str) -> list[int]:
        places = [matches(name, present) for name in self.names]
        for name, found in zip(self.names, places, strict=True):
            if len(found) != 1:
                fault = f"{len(found)} columns" if found else "no column"
                listed = ", ".join(f"{column!r:.40}" for column in present[:50])
                raise CorpusError(
                    f"{table} has {fault} called {name!r}. Its columns are {listed}{self.advice}"
                )
        return [place for (place,) in places]


def matches(name: str, present: Sequence[str]) -> list[int]:
    exact = [place for place, column in enumerate(present) if column == name]
    folded = name.strip().casefold()
    return exact or [at for at, column in enumerate(present) if column.strip().casefold() == folded]


def table_format(file: OpenFile) -> str | None:
    """By its content, where that leaves no doubt, or else by its name."""
    if file.head.startswith(b"PAR1\x15"):
        return PARQUET
    if re.match(rb'\s*\{\s*"[^"\n]*"\s*:', file.head.removeprefix(codecs.BOM_UTF8)):
        return JSON_LINES
    return SUFFIXES.get(split_compression(file.label)[0].suffix.lower())


def read_table(file: OpenFile, wanted: Wanted, encoding: Encoding) -> Iterator[Columns]:
    """Batches of the rows in the file's part. A CSV file's cells stay the text that they are."""
    batches = _read_whole(file, wanted, encoding)
    if file.part.is_whole:
        yield from batches
        return
    with open_part(file.part) as again:
        rows = sum(len(columns[0]) for columns in _read_whole(again, wanted, encoding))
    share, done = file.part.slice_of(rows), 0
    for columns in batches:
        if done >= share.stop:
            break
        yield [column[max(share.start - done, 0) : share.stop - done] for column in columns]
        done += len(columns[0])


def _read_whole(file: OpenFile, wanted: Wanted, encoding: Encoding) -> Iterator[Columns]:
    import pyarrow as pa

    kind, rows = table_format(file) or CSV, 0
    readers: dict[str, Callable[..., Iterator[Columns]]] = {
        CSV: _read_csv,
        JSON_LINES: _read_json_lines,
        PARQUET: _read_parquet,
    }
    try:
        for columns in readers[kind](file, wanted, encoding):
            yield columns
            rows += len(columns[0])
    except (pa.ArrowException, OSError) as error:
        cause = str(error).strip().partition("\n")[0]
        cause = re.sub(r"(?<=Row #)\d+", lambda row: str(int(row[0]) + rows), cause)  # of a block
        if "invalid UTF8" in cause:
            raise not_text(file.name, encoding.name, cause) from error
        raise CorpusError(f"{file.name} cannot be read as {kind}: {cause:.300}") from error


def _read_parquet(file: OpenFile, wanted: Wanted, _: Encoding) -> Iterator[Columns]:
    from pyarrow.parquet import ParquetFile

    with (
        file.seekable() as source,
        ParquetFile(source, buffer_size=BLOCK_BYTES, pre_buffer=False) as table,
    ):
        present = table.schema_arrow.names
        names = [present[place] for place in wanted.places(present, file.name)]
        for number in range(table.num_row_groups):
            group = table.metadata.row_group(number)
            rows = 2 * BLOCK_BYTES * group.num_rows // max(group.total_byte_size, 1)
            for batch in table.iter_batches(
                min(rows + 1, PARQUET_ROWS), [number], names, use_threads=len(names) > 1
            ):
                yield [batch[name] for name in names]


def _read_json_lines(file: OpenFile, wanted: Wanted, encoding: Encoding) -> Iterator[Columns]:
    from w2v.corpus.tables.json_lines import read_fields

    def choose(present: list[str]) -> list[str]:
        return [present[place] for place in wanted.places(present, file.name)]

    blocks = cut_blocks(file.name, file.utf8_pieces(encoding), whole_lines=True)
    return read_fields(blocks, choose, file.name, encoding.name)


def _read_csv(file: OpenFile, wanted: Wanted, encoding: Encoding) -> Iterator[Columns]:
    import pyarrow as pa
    from pyarrow import csv as arrow_csv

    from w2v.corpus.tables.delimited import find_header, whole_rows

    blocks = cut_blocks(file.name, file.utf8_pieces(encoding), whole_lines=True)
    if not (head := next(blocks, b"")).strip():
        return
    if b"\0" in head[:4]:
        raise not_text(file.name, encoding.name, "it has NUL bytes")
    lines = head.splitlines(keepends=True)
    usual = "\t" if ".tsv" in file.label.lower() else ","
    header = find_header(lines, usual, lambda row: any(matches(name, row) for name in wanted.names))
    names = [str(place) for place in wanted.places(header.columns, file.name)]
    numbers = list(map(str, range(len(header.columns))))
    types = dict.fromkeys(names, pa.string())
    convert = arrow_csv.ConvertOptions(column_types=types, include_columns=list(types))
    body = itertools.chain([b"".join(lines[header.lines :])], blocks)
    for rows, is_quoted in whole_rows(body, header, file.name):
        if not rows:
            continue
        read = arrow_csv.ReadOptions(use_threads=False, block_size=len(rows), column_names=numbers)
        parse = arrow_csv.ParseOptions(
            delimiter=header.delimiter,
            quote_char='"' if is_quoted else False,
            newlines_in_values=True,
            ignore_empty_lines=len(numbers) > 1,
            invalid_row_handler=lambda row: "error" if row.text.strip() else "skip",
        )
        for batch in arrow_csv.read_csv(pa.BufferReader(rows), read, parse, convert).to_batches():
            yield [batch[name] for name in names]
