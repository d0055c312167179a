"""Holds a log's events in DuckDB, which sorts them, and spills to disk if it must."""

import contextlib
import functools
import itertools
import signal
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from w2v.base.resources import free_memory, in_order
from w2v.base.token_store import spill_folder
from w2v.corpus.tables.arrays import from_numpy, nulled
from w2v.corpus.tables.ids import IdColumn, as_ids, without_no_numbers
from w2v.corpus.tables.wanted import Parse
from w2v.errors import CorpusError

SORT_SHARE = 0.4  # of the free memory
SORT_BYTES_FOR_A_THREAD = 2**27
MOST_SORT_BYTES = 2**40
MOST_EVENTS = 2**32 - 1
INSERTED_BYTES = 2**24  # at a time: each statement costs milliseconds
MENDED_ROWS = 2**18


@contextlib.contextmanager
def open_database(workers: int) -> Iterator[Any]:
    room = int(min(SORT_SHARE * free_memory(), MOST_SORT_BYTES))
    config: dict[str, Any] = {
        "threads": max(1, min(workers, room // SORT_BYTES_FOR_A_THREAD)),
        "preserve_insertion_order": False,
        "autoinstall_known_extensions": False,
    }
    if room < MOST_SORT_BYTES:  # or else this system does not say what is free
        config["memory_limit"] = f"{room}B"
    try:
        with (
            _interrupts_kept(),
            tempfile.TemporaryDirectory(prefix="w2v-", dir=spill_folder()) as folder,
            duckdb.connect(config=config | {"temp_directory": folder}) as database,
        ):
            database.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
            try:
                yield database
            finally:
                database.interrupt()  # or closing would wait for the sort
    except (duckdb.Error, OSError) as error:
        cause = str(error).partition("\n")[0]
        raise CorpusError(
            f"the events cannot be sorted: {cause}. TMPDIR names the folder for the overflow"
        ) from error


@contextlib.contextmanager
def _interrupts_kept() -> Iterator[None]:
    """DuckDB puts an error of its own in the place of whatever a signal's handler raises."""
    raised: list[BaseException] = []

    def handle(handler: Callable[..., Any], *details: Any) -> None:
        try:
            handler(*details)
        except BaseException as interrupt:
            raised.append(interrupt)
            raise

    with contextlib.ExitStack() as stack:
        is_main = threading.current_thread() is threading.main_thread()
        for number in (signal.SIGINT, signal.SIGTERM) if is_main else ():
            if callable(handler := signal.getsignal(number)):
                stack.callback(signal.signal, number, handler)
                signal.signal(number, functools.partial(handle, handler))
        try:
            yield
        finally:
            if raised:
                raise raised[0] from None


class Log:
    """The table `events`: session, item, label0, time0 and so on, and each row's place. Rows that
    lack a cell are left out. Batches are pushed to DuckDB, which would hide the errors and signals
    of any that it pulled."""

    def __init__(self, database: Any, batches: Iterator[Parse], workers: int, labels: int) -> None:
        self.rows = self.kept = 0
        self.types: dict[str, Any] = {}
        roles = "session", "item", *(f"label{at}" for at in range(labels))
        self._database, self._ids = database, {role: IdColumn() for role in roles}
        self._store(map(self._placed, in_order(self._cleaned, batches, workers)))
        if self.kept and any(column.needs_mending for column in self._ids.values()):
            database.execute("ALTER TABLE events RENAME TO unmended")
            with database.cursor() as other:
                stored = other.sql("FROM unmended").to_arrow_reader(MENDED_ROWS)
                self.kept, self.types = 0, {}
                self._store(in_order(self._mended, stored, workers))
            database.execute("DROP TABLE unmended")

    def _cleaned(self, parse: Parse) -> Any:
        columns = parse().columns
        cells = {
            role: ids.watch(as_ids(column, role))
            for (role, ids), column in zip(self._ids.items(), columns, strict=False)
        }
        cells |= {f"time{at}": _as_times(it) for at, it in enumerate(columns[len(cells) :])}
        return pa.record_batch(list(cells.values()), list(cells))

    def _mended(self, batch: Any) -> Any:
        ids = [column.mended(batch[role]) for role, column in self._ids.items()]
        return pa.record_batch([*ids, *batch.columns[len(ids) :]], batch.schema.names)

    def _placed(self, batch: Any) -> Any:
        """With 32 bits for these, DuckDB's keys fit 24 bytes, and it sorts over twice as fast."""
        self.rows += len(batch)
        if self.rows > MOST_EVENTS:
            raise CorpusError(f"the log has over {MOST_EVENTS:,} events, which is the limit")
        places = np.arange(self.rows - len(batch), self.rows, dtype=np.uint32)
        return batch.append_column("place", from_numpy(places))

    def _store(self, batches: Iterable[Any]) -> None:
        complete = (b.drop_null() if any(c.null_count for c in b.columns) else b for b in batches)
        for _, alike in itertools.groupby(filter(len, complete), lambda batch: batch.schema):
            held, size = [], 0
            for batch in alike:
                held.append(batch)
                if (size := size + batch.nbytes) >= INSERTED_BYTES:
                    self._insert(held)
                    held, size = [], 0
            if held:
                self._insert(held)

    def _insert(self, batches: list[Any]) -> None:
        table = pa.Table.from_batches(batches)
        types = dict(zip(table.schema.names, table.schema.types, strict=True))
        for name, kind in self.types.items():
            types[name] = _common_type(kind, types[name])
        stream = table.cast(pa.schema(types), safe=False).__arrow_c_stream__()
        rows = self._database.from_arrow(stream)  # from a table, it would import pandas
        if not self.types:
            rows.create("events")
        else:
            for name, kind in zip(rows.columns, rows.types, strict=True):
                if types[name] != self.types[name]:
                    self._database.execute(f"ALTER TABLE events ALTER {name} TYPE {kind}")
            rows.insert_into("events")
        self.kept, self.types = self.kept + len(table), types


def _as_times(column: Any) -> Any:
    if pa.types.is_temporal(column.type):
        return column
    if pa.types.is_floating(column.type) or getattr(column.type, "scale", 0):
        return nulled(column := column.cast(pa.float64()), pc.is_nan(column))
    times = as_ids(column, "time")
    is_short = times.type == pa.string() and (pc.min(pc.binary_length(times)).as_py() or 0) < 5
    return without_no_numbers(times) if is_short else times


def _common_type(first: Any, second: Any) -> Any:
    """Files may differ, and so may the records of one JSON file."""
    kinds = first, second
    if first == second:
        return first
    if pa.string() in kinds:
        return pa.string()
    if all(pa.types.is_timestamp(kind) or pa.types.is_date(kind) for kind in kinds):
        return pa.timestamp("us")
    if any(map(pa.types.is_temporal, kinds)):
        raise CorpusError(f"the files' times differ in type: {first} and {second}")
    if pa.float64() in kinds:
        return pa.float64()
    is_wide = pa.uint64() in kinds or any(map(pa.types.is_decimal, kinds))
    return pa.decimal128(38, 0) if is_wide else pa.int64()
