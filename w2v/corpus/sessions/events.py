"""Turns a log of events into sessions."""

import functools
import itertools
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from w2v.base.resources import in_order
from w2v.corpus.builder import CorpusBuilder
from w2v.corpus.documents import Labels
from w2v.corpus.files.paths import input_parts, is_paths, partition_of
from w2v.corpus.files.unpacking import Encoding, open_files
from w2v.corpus.reading import LogReading
from w2v.corpus.sessions.gaps import Gap, parse_gap
from w2v.corpus.sessions.log import Log, open_database
from w2v.corpus.sessions.times import read_times
from w2v.corpus.tables.arrays import as_numpy, from_numpy
from w2v.corpus.tables.frames import is_table, table_batches
from w2v.corpus.tables.numbering import ColumnKeys, IdNumbering
from w2v.corpus.tables.reader import read_batches
from w2v.corpus.tables.row_filter import RowFilter
from w2v.corpus.tables.wanted import Wanted
from w2v.corpus.token_ids import TokenIds
from w2v.errors import CorpusError, SettingError

SORTED_ROWS = 2**18


def read_log(
    source: Any, reading: LogReading, workers: int, partition: tuple[int, int]
) -> TokenIds:
    if reading.session is None or reading.item is None:
        raise SettingError("a log needs its columns: give both --session and --item")
    for name in "gap", "time_format":
        if getattr(reading, name) is not None and not reading.time:
            raise SettingError(f"{name} needs time, the column that says when each event was")
    gap = None if reading.gap is None else parse_gap(reading.gap)
    names = [reading.session, reading.item, *reading.labels, *reading.time]
    wanted = Wanted(names, header=reading.header is not False, where=RowFilter(reading.where))
    if is_table(source):
        parts, batches = [], table_batches(source, wanted, "the log")
    elif is_paths(source):
        parts, encoding = input_parts(source), Encoding(reading.encoding, reading.errors)
        files = (file for part in parts for file in open_files(part))
        batches = (batch for file in files for batch in read_batches(file, wanted, encoding))
    else:
        raise CorpusError(f"a log must be a data frame, or the paths of files, not {source!r:.60}")
    partition_of(parts, *partition)  # refuses to share a pipe

    with open_database(workers) as database:
        log = Log(database, batches, workers, len(reading.labels))
        events = _sorted(database, log.types, reading.time_format, gap, partition)
        corpus = _sessions(events if log.kept else iter(()), reading.labels, workers)
    wanted.where.report()
    if log.kept < log.rows:
        warnings.warn(
            f"{log.rows - log.kept:,} of {log.rows:,} events have no session, item or time"
            f"{''.join(f' or {name}' for name in reading.labels)}, and are left out",
            stacklevel=4,
        )
    corpus.reading, corpus.file_count = reading, len(parts) * (not partition[0])
    return corpus


def _sorted(
    database: Any,
    types: dict[str, Any],
    time_format: str | None,
    gap: Gap | None,
    partition: tuple[int, int],
) -> Iterator[tuple[Any, float | None]]:
    """Batches of events, and the longest pause within a session. Sessions come in the order of
    their ids, whatever the order of the log's rows."""
    times = read_times(database, types, time_format)
    moment, pause = gap.measure(database, times) if gap else (None, None)
    by_length = "strlen(session), " * (types["session"] == pa.string())  # so 9 comes before 10
    labels = "".join(f", {name}" for name in types if name.startswith("label"))
    query = f"""
        SELECT session, item {labels} {f", ({moment})::DOUBLE AS moment" * bool(gap)} FROM events
        {f"WHERE hash(session) % {partition[1]} = {partition[0]}" * (partition[1] > 1)}
        ORDER BY {by_length} session, {"".join(f"{time.order}, " for time in times)} place"""
    for batch in filter(len, database.sql(query).to_arrow_reader(SORTED_ROWS)):
        yield batch, pause


def _sessions(
    events: Iterator[tuple[Any, float | None]], labels: tuple[str, ...], workers: int
) -> TokenIds:
    """A sentence ends where its session does, or one of its labels changes, or at a pause."""
    builder, items, firsts = CorpusBuilder(), IdNumbering(), []
    names = ["session", *(f"label{at}" for at in range(len(labels)))]

    def scan(pair: tuple[Any, Any]) -> tuple[Any, np.ndarray, list[Any]]:
        """A batch's items, which of them begin a sentence after another, and its first cells."""
        earlier, (batch, pause) = pair
        rows = pa.concat_batches([(earlier[0][-1:] if earlier else batch[:1]), batch])
        changes = (pc.not_equal(rows[name][1:], rows[name][:-1]) for name in names)
        is_new = as_numpy(functools.reduce(pc.or_, changes), np.uint8) > 0
        if pause is not None:
            is_new |= np.diff(as_numpy(rows["moment"], np.float64)) > pause
        ends = np.flatnonzero(is_new)
        cells = batch.select(names).take(from_numpy(ends if earlier else np.append(0, ends)))
        wide = [c.cast(pa.large_string()) if c.type == pa.string() else c for c in cells.columns]
        return items.look_up(batch["item"]), ends, wide

    pairs = itertools.pairwise(itertools.chain([None], events))
    for looked_up, ends, cells in in_order(scan, pairs, workers):
        builder.add(items.finish(looked_up), ends)
        firsts.append(cells)
    if builder.unfinished:
        builder.add(np.empty(0, np.uint32), np.zeros(1, np.int64))
    keys, renumbering = items.keys()
    corpus = builder.finish(keys, workers, renumbering)
    columns = zip(*firsts or [[pa.nulls(0, pa.int64())] * len(names)], strict=True)
    corpus.sentence_ids, *others = (ColumnKeys(pa.chunked_array(each)) for each in columns)
    corpus.labels = dict(zip(labels, map(Labels.of, others), strict=True))
    return corpus
