"""Turns a log of events into sessions. DuckDB does the sort, and spills to disk if it must."""

import contextlib
import itertools
import tempfile
import warnings
from collections.abc import Iterator
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from w2v.base.resources import free_memory, in_order
from w2v.base.token_store import spill_folder
from w2v.corpus.builder import CorpusBuilder
from w2v.corpus.files.paths import input_parts, is_paths, partition_of
from w2v.corpus.files.unpacking import Encoding, open_files
from w2v.corpus.reading import LogReading
from w2v.corpus.sessions.times import Gap, Reading, parse_gap, reading_of_text
from w2v.corpus.tables.ids import IdNumbering, as_ids, as_numpy, is_table, table_batches
from w2v.corpus.tables.reader import Columns, Wanted, read_table
from w2v.corpus.token_ids import TokenIds
from w2v.errors import CorpusError, SettingError

SORT_SHARE = 0.4  # of the free memory
SORT_BYTES_FOR_A_THREAD = 2**27
MOST_SORT_BYTES = 2**40
MOST_EVENTS = 2**32 - 1
SORTED_ROWS = 2**18


class Log:
    """Batches of (session, item, time) in one schema, numbered, less the rows that lack a cell."""

    def __init__(self, batches: Iterator[Columns], workers: int) -> None:
        self.rows = self.incomplete = 0
        self.error: BaseException | None = None  # DuckDB would pass on only its text
        self._batches = self._numbered(in_order(_cleaned, batches, workers))
        self._first = next(self._batches, None)

    def _numbered(self, batches: Iterator[tuple[Any, int]]) -> Iterator[Any]:
        schema = None
        try:
            for batch, incomplete in batches:
                self.incomplete += incomplete
                if len(batch):
                    batch = batch.append_column("place", self._next_places(len(batch)))
                    schema = schema or batch.schema
                    yield batch if batch.schema == schema else _in_schema(batch, schema)
        except Exception as error:
            self.error = error
            raise

    def _next_places(self, count: int) -> Any:
        """With 32 bits for these, DuckDB's keys fit 24 bytes, and it sorts over twice as fast."""
        self.rows += count
        if self.rows > MOST_EVENTS:
            raise CorpusError(f"the log has over {MOST_EVENTS:,} events, which is the limit")
        places = np.arange(self.rows - count, self.rows, dtype=np.uint32)
        return pa.Array.from_buffers(pa.uint32(), count, [None, pa.py_buffer(places)])

    def reader(self) -> Any:
        batches = itertools.chain([self._first], self._batches)
        return self._first and pa.RecordBatchReader.from_batches(self._first.schema, batches)


def _cleaned(columns: Columns) -> tuple[Any, int]:
    cells = {"session": as_ids(columns[0], "session"), "item": as_ids(columns[1], "item")}
    for time in columns[2:]:
        if pa.types.is_temporal(time.type):
            cells["time"] = time
        elif pa.types.is_floating(time.type) or pa.types.is_decimal(time.type):
            time = (
                time.cast(pa.float64()) if getattr(time.type, "scale", 1) else time.cast(pa.int64())
            )
            cells["time"] = pc.if_else(pc.is_nan(time), None, time)
        else:
            cells["time"] = as_ids(time, "time")
    batch = pa.record_batch(list(cells.values()), list(cells))
    complete = batch.drop_null() if any(column.null_count for column in batch.columns) else batch
    return complete, len(batch) - len(complete)


def _in_schema(batch: Any, schema: Any) -> Any:
    with contextlib.suppress(pa.ArrowException):
        if (fitted := batch.cast(schema)).cast(batch.schema).equals(batch):
            return fitted
    raise CorpusError(
        f"the files' columns differ in type: {schema.types[:-1]} and {batch.schema.types[:-1]}"
    )


@contextlib.contextmanager
def _database(workers: int) -> Iterator[Any]:
    room = int(min(SORT_SHARE * free_memory(), MOST_SORT_BYTES))
    with tempfile.TemporaryDirectory(prefix="w2v-", dir=spill_folder()) as folder:
        config: dict[str, Any] = {
            "temp_directory": folder,
            "threads": max(1, min(workers, room // SORT_BYTES_FOR_A_THREAD)),
            "preserve_insertion_order": False,
            "autoinstall_known_extensions": False,
        }
        if room < MOST_SORT_BYTES:  # or else this system does not say what is free
            config["memory_limit"] = f"{room}B"
        with duckdb.connect(config=config) as database:
            database.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
            yield database


def read_log(
    source: Any, reading: LogReading, workers: int, partition: tuple[int, int]
) -> TokenIds:
    if reading.session is None or reading.item is None:
        raise SettingError("a log needs its columns: give both --session and --item")
    if reading.gap is not None and not reading.time:
        raise SettingError("gap needs time, the column that says when each event was")
    gap = None if reading.gap is None else parse_gap(reading.gap)
    wanted = Wanted([reading.session, reading.item, *reading.time])
    encoding = reading.encoding, reading.errors
    if not is_table(source) and not is_paths(source):
        raise CorpusError(f"a log must be a data frame, or the paths of files, not {source!r:.60}")
    parts = [] if is_table(source) else input_parts(source)
    partition_of(parts, *partition)  # refuses to share a pipe
    files = (file for part in parts for file in open_files(part))
    batches = (batch for file in files for batch in read_table(file, wanted, Encoding(*encoding)))
    corpus = _read_events(
        batches if parts else table_batches(source, wanted), gap, workers, partition
    )
    corpus.reading, corpus.file_count = reading, len(parts) * (not partition[0])
    return corpus


def _read_events(
    batches: Iterator[Columns], gap: Gap | None, workers: int, partition: tuple[int, int]
) -> TokenIds:
    log, builder, items = Log(batches, workers), CorpusBuilder(), IdNumbering()
    if reader := log.reader():
        try:
            with _database(workers) as database:
                _add_sessions(
                    builder, items, *_sorted(database, reader, partition, bool(gap)), gap, workers
                )
        except (duckdb.Error, OSError) as error:
            cause = str(error).partition("\n")[0]
            raise log.error or CorpusError(
                f"the events cannot be sorted: {cause}. TMPDIR names the folder for the overflow"
            ) from error
    if log.incomplete:
        warnings.warn(
            f"{log.incomplete:,} of {log.incomplete + log.rows:,} events have no session, item or "
            "time, and are left out",
            stacklevel=4,
        )
    keys, renumbering = items.keys()
    return builder.finish(keys, workers, renumbering)


def _sorted(
    database: Any, reader: Any, partition: tuple[int, int], with_times: bool
) -> tuple[Any, Reading]:
    """Sessions come in the order of their ids, whatever the order of the log's rows."""
    database.register("log", reader)
    types, source = dict(zip(reader.schema.names, reader.schema.types, strict=True)), "log"
    if "time" not in types:
        reading = Reading("place")
    elif types["time"] == pa.string():
        database.execute("CREATE TABLE events AS FROM log")
        reading, source = reading_of_text(database), "events"
    elif pa.types.is_timestamp(types["time"]) and types["time"].unit == "ns":
        reading = Reading("epoch_ns(time)", 10**9)
    else:
        reading = (
            Reading("epoch_us(time)", 10**6)
            if pa.types.is_temporal(types["time"])
            else Reading("time")
        )
    by_length = "strlen(session), " * (types["session"] == pa.string())  # so 9 comes before 10
    query = f"""
        SELECT session, item {f", ({reading.sql})::DOUBLE AS moment" * with_times} FROM {source}
        {f"WHERE hash(session) % {partition[1]} = {partition[0]}" * (partition[1] > 1)}
        ORDER BY {by_length} session, {reading.sql}, place"""
    return database.sql(query).to_arrow_reader(SORTED_ROWS), reading


def _add_sessions(
    builder: CorpusBuilder,
    items: IdNumbering,
    events: Any,
    reading: Reading,
    gap: Gap | None,
    workers: int,
) -> None:
    def scan(pair: tuple[Any, Any]) -> tuple[Any, np.ndarray]:
        """A batch's items, and which of them begin a session after another."""
        earlier, batch = pair
        rows = batch if earlier is None else pa.concat_batches([earlier[-1:], batch])
        is_new = as_numpy(pc.not_equal(rows["session"][1:], rows["session"][:-1]), np.uint8) > 0
        if gap:
            times = as_numpy(rows["moment"], np.float64)
            is_new |= np.diff(times) > gap.in_units(reading, times.min(), times.max())
        return items.look_up(batch["item"]), np.flatnonzero(is_new) + (earlier is None)

    pairs = itertools.pairwise(itertools.chain([None], (batch for batch in events if len(batch))))
    for looked_up, ends in in_order(scan, pairs, workers):
        builder.add(items.finish(looked_up), ends)
    if builder.unfinished:
        builder.add(np.empty(0, np.uint32), np.zeros(1, np.int64))
