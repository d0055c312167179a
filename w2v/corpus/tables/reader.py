"""Streams columns out of CSV, TSV, JSON Lines and Parquet: for text, logs, edges and features."""

import codecs
import contextlib
import functools
import itertools
import re
import urllib.parse
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Protocol

from w2v.corpus.files.blocks import BLOCK_BYTES
from w2v.corpus.files.unpacking import Encoding, OpenFile, open_part
from w2v.corpus.tables.wanted import SAMPLE_ROWS, Batch, Columns, Parse, Wanted, in_rows, matches
from w2v.errors import CorpusError

CSV, JSON_LINES, PARQUET = "CSV", "JSON Lines", "Parquet"
SUFFIXES = {".csv": CSV, ".tsv": CSV, ".jsonl": JSON_LINES, ".ndjson": JSON_LINES}
PARQUET_ROWS = 2**16


class Table(Protocol):
    columns: list[str]  # none in an empty file

    def sample(self) -> list[list[str]]: ...

    def read(self, places: list[int]) -> Iterator[Parse]: ...


def table_format(file: OpenFile) -> str | None:
    """By its content, where that leaves no doubt, or else by its name."""
    if file.head.startswith(b"PAR1\x15"):
        return PARQUET
    if re.match(rb'\s*\{\s*"[^"\n]*"\s*:', file.head.removeprefix(codecs.BOM_UTF8)):
        return JSON_LINES
    return SUFFIXES.get(file.suffix)


def read_table(file: OpenFile, wanted: Wanted, encoding: Encoding) -> Iterator[Columns]:
    """Batches of the rows in the file's part. A CSV file's cells stay the text that they are."""
    batches = (parse().columns for parse in read_batches(file, wanted, encoding))
    if file.part.is_whole:
        yield from batches
        return
    with open_part(file.part) as again:
        rows = sum(len(parse().columns[0]) for parse in read_batches(again, wanted, encoding))
    share, done = file.part.slice_of(rows), 0
    for columns in batches:
        if done >= share.stop:
            break
        yield [column[max(share.start - done, 0) : share.stop - done] for column in columns]
        done += len(columns[0])


def read_batches(file: OpenFile, wanted: Wanted, encoding: Encoding) -> Iterator[Parse]:
    """Of the whole file."""
    return wanted.kept(_all_rows(file, wanted, encoding))


def _all_rows(file: OpenFile, wanted: Wanted, encoding: Encoding) -> Iterator[Parse]:
    with _open_table(file, wanted, encoding) as table:
        if not (width := len(table.columns)):
            return
        folders = _partitions(file, wanted, table.columns)
        places = wanted.all_places([*table.columns, *folders], file.name, table.sample)
        if max(places) < width:
            yield from table.read(places)
            return
        constants = dict(enumerate(folders.values(), width))
        for parse in table.read([place if place < width else 0 for place in places]):
            yield functools.partial(_with_constants, parse, [*map(constants.get, places)])


def _partitions(file: OpenFile, wanted: Wanted, own: list[str]) -> dict[str, str]:
    """The columns that folders such as `day=2024-01-31` stand for. Those above the folder that
    was named count only if they are asked for."""

    def in_path(path: Path) -> dict[str, str]:
        pairs = (step.split("=", 1) for step in path.parent.parts if "=" in step)
        return {
            name: urllib.parse.unquote(value.replace("__HIVE_DEFAULT_PARTITION__", ""))
            for name, value in pairs
            if not matches(name, own)
        }

    above, asked = in_path(file.part.path).items(), [*wanted.names, *wanted.where.names]
    return {a: b for a, b in above if matches(a, asked)} | in_path(Path(file.label))


def _with_constants(parse: Parse, constants: list[str | None]) -> Batch:
    import pyarrow as pa

    batch = parse()
    pairs = zip(batch.columns, constants, strict=True)
    return batch._replace(columns=[a if b is None else pa.repeat(b, len(a)) for a, b in pairs])


@contextlib.contextmanager
def _open_table(file: OpenFile, wanted: Wanted, encoding: Encoding) -> Iterator[Table]:
    import pyarrow as pa

    if (kind := table_format(file)) == PARQUET:
        from pyarrow.parquet import ParquetFile

        try:
            with (
                file.seekable() as source,
                ParquetFile(source, buffer_size=BLOCK_BYTES, pre_buffer=False) as opened,
            ):
                yield _ParquetTable(opened, file.name)
        except (pa.ArrowException, OSError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise CorpusError(f"{file.name} cannot be read as Parquet: {cause:.300}") from error
    elif kind == JSON_LINES:
        from w2v.corpus.tables.json_lines import JsonTable

        yield JsonTable(file, wanted, encoding)
    else:
        from w2v.corpus.tables.delimited import DelimitedTable

        yield DelimitedTable(file, wanted, encoding)


class _ParquetTable:
    def __init__(self, file: Any, name: str) -> None:
        self._file, self._name, self.columns = file, name, file.schema_arrow.names

    def sample(self) -> list[list[str]]:
        batches = itertools.islice(self._file.iter_batches(SAMPLE_ROWS), 1)
        return [list(map(str, row.values())) for batch in batches for row in batch.to_pylist()]

    def read(self, places: list[int]) -> Iterator[Parse]:
        return in_rows(self._batches([self.columns[place] for place in places]), self._name)

    def _batches(self, names: list[str]) -> Iterator[Columns]:
        from w2v.corpus.tables.arrays import plain

        for number in range(self._file.num_row_groups):
            group = self._file.metadata.row_group(number)
            rows = 2 * BLOCK_BYTES * group.num_rows // max(group.total_byte_size, 1)
            for batch in self._file.iter_batches(
                min(rows + 1, PARQUET_ROWS), [number], names, use_threads=len(names) > 1
            ):
                yield [plain(batch[name], batch.schema.field(name).metadata) for name in names]
