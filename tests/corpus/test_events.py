"""A log in any order and any form gives the sessions that sorting it by hand gives."""

import datetime
import itertools
import os
import random
import signal
import subprocess
import sys
import threading
import uuid

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from tests.corpus.checks import assert_holds
from tests.corpus.test_tables import as_parquet, delimited, json_lines
from w2v import Corpus
from w2v.corpus.reading import LogReading
from w2v.corpus.sessions import events
from w2v.corpus.sessions import log as stored
from w2v.corpus.tables import frames
from w2v.errors import CorpusError, SettingError, Terminated

ITEMS = ["007", "7", "85123A", "NA", "1e5", str(2**63), "red mug", "é"]
START = datetime.datetime(2010, 12, 9, 11)


def random_log(seed=0, rows=300):
    rng = random.Random(seed)
    times = (START + datetime.timedelta(minutes=150 * rng.randrange(400)) for _ in range(rows))
    return [{"user": rng.randrange(12), "item": rng.choice(ITEMS), "at": time} for time in times]


def by_hand(log, gap=datetime.timedelta.max):
    sessions, ordered = [], sorted(log, key=lambda row: (row["user"], row["at"]))
    for earlier, row in itertools.pairwise([None, *ordered]):
        if not earlier or earlier["user"] != row["user"] or row["at"] - earlier["at"] > gap:
            sessions.append([])
        sessions[-1].append(row["item"])
    return sessions


def sessions_at(times, *later, **options):
    """Of one user, who sees a, b, c and so on at these times."""
    log = {"user": [1] * len(times), "item": list("abcde"[: len(times)])}
    columns = {f"t{at}": column for at, column in enumerate((times, *later))}
    corpus = Corpus.from_events(log | columns, "user", "item", list(columns), **options)
    return " ".join(map("".join, corpus))


def spelled(log, spell):
    return [row | {"at": spell(row["at"])} for row in log]


@pytest.fixture(autouse=True)
def small_batches(monkeypatch, small_blocks):
    monkeypatch.setattr(events, "SORTED_ROWS", 37)
    monkeypatch.setattr(stored, "INSERTED_BYTES", 2000)
    monkeypatch.setattr(stored, "MENDED_ROWS", 43)
    monkeypatch.setattr(frames, "BATCH_ROWS", 41)


@pytest.mark.parametrize("gap", [None, "25h"])
def test_every_form_of_table(write, gap):
    log = random_log()
    expected = by_hand(log, *[datetime.timedelta(hours=25)] * bool(gap))
    shards = [write(as_parquet(log[:99])), write(as_parquet(log[99:]))]
    files = delimited(log, delimiter=";"), json_lines(spelled(log, str))
    tables = pd.DataFrame(log), pl.DataFrame(log), pa.Table.from_pylist(log)
    for source in (*map(write, files), shards, *tables):
        assert_holds(Corpus.from_events(source, "User", "item", "at", gap, workers=2), expected)


def seconds(time):
    return int(time.replace(tzinfo=datetime.UTC).timestamp())


SPELLINGS = {
    **{
        pattern: lambda time, pattern=pattern: time.strftime(pattern)
        for pattern in (
            *("%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%d %H:%M:%S.%f", "%Y/%m/%d %H:%M", "%d.%m.%Y %H:%M"),
            *(
                "%d/%m/%Y %H:%M:%S",
                "%Y%m%dT%H%M%SZ",
                "%Y%m%dT%H%M+0000",
                "%Y-%m-%d %H:%M:%S,000",
                "%m/%d/%Y %I:%M %p",
                "%d %b %Y %H:%M",
                "%B %d, %Y %H:%M",
            ),
            *("%d/%b/%Y:%H:%M:%S +0000", "%a, %d %b %Y %H:%M:%S GMT"),
        )
    },
    "unpadded": lambda time: f"{time.month}/{time.day}/{time.year} {time.hour}:{time:%M}",
    "zones": lambda time: f"{time + datetime.timedelta(hours=time.day % 9)}+0{time.day % 9}:00",
    "seconds": seconds,
    "fractions": lambda time: seconds(time) + 0.25,
    "milliseconds": lambda time: seconds(time) * 10**3,
    "nanoseconds": lambda time: seconds(time) * 10**9,
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_times_in_the_usual_spellings(write, name):
    log, gap = random_log(1), datetime.timedelta(hours=21)
    path = write(delimited(spelled(log, SPELLINGS[name])))
    assert_holds(Corpus.from_events(path, "user", "item", "at", gap), by_hand(log, gap))


@pytest.mark.parametrize(
    ("times", "order"),
    [
        (["10", "9", "-1"], "cba"),
        (["1"] * 250 + ["0.7", "0.6"], "b" + "a" + "abcde" * 50),
        (["02/01/2011"] * 250 + ["13/01/2011", "01/02/2011"], "abcde" * 50 + "ab"),
        (["5", "5", "4"], "cab"),
        (["5e-05", "0", "1e-30", "1E2"], "bcad"),
        (["0.00000000002", "0.00000000001"], "ba"),
        (["1/31/24 1:45 PM", "1/31/24 2:45 AM"], "ba"),
        (["2024-01-31T13:45:00,123", "2024-01-31T13:45:00,12"], "ba"),
        (["2024-01-31T13:45:00.123456789Z", "2024-01-31T13:45:00.12345671Z"], "ba"),
        (["20240131T134500+0200", "20240131T124500Z", "20240131T114459.5Z"], "cab"),
        (["2024-07-01 12:30:00 UTC", "2024-07-01 13:00:00 Europe/London"], "ba"),
        (["13:45:00,123", "9:05:00", "13:45:00,1"], "bca"),
        (["1:45 PM", "11:05 AM"], "ba"),
    ],
    ids=lambda value: value[-1] if isinstance(value, list) else "",
)
def test_order(times, order):
    items = list(itertools.islice(itertools.cycle("abcde"), len(times)))
    log = {"user": [1] * len(times), "item": items, "at": times}
    assert list(Corpus.from_events(log, "user", "item", "at")) == [list(order)]
    assert list(Corpus.from_events(log, "user", "item")) == [items]


@pytest.mark.parametrize(
    ("times", "cause"),
    [
        (["01/02/2011", "02/01/2011"], "could be %d/%m/%Y or %m/%d/%Y.*--time-format"),
        (["24/01/30", "24/01/31", "24/02/01"], "could be %d/%m/%y or %y/%m/%d.*--time-format"),
        (["2024-03-31 00:59:00 GMT", "2024-03-31 02:00:00 BST"], "BST' cannot be read.*offset"),
        (["20240331T020000 IST"], "cannot be read"),
        (["13/01/2011", "01/13/2011"], "cannot be read"),
        (["2011-01-01", "soon"], "'soon' cannot be read"),
    ],
)
def test_times_that_are_refused(times, cause):
    with pytest.raises(CorpusError, match=cause):
        sessions_at(times)


def test_integers_stay_integers_and_incomplete_events_are_counted():
    log = pd.DataFrame(
        {"user": ["a", "a", "", "a", "a"], "item": [5, None, 6, 2**40, 7], "at": [3, 1, 1, 2, None]}
    )
    with pytest.warns(UserWarning, match="3 of 5 events"):
        assert_holds(Corpus.from_events(log, "user", "item", "at"), [[2**40, 5]])


def test_a_fault_late_in_the_file_keeps_its_message(write):
    path = write(delimited(random_log()) + b"1,2,3,4\n", "log.csv")
    with pytest.raises(CorpusError, match=r"^\S*log.csv, line 302, has 4 cells"):
        Corpus.from_events(path, "user", "item")


def test_ranks_divide_the_sessions():
    log = pd.DataFrame(random_log())
    reading = LogReading(session="user", item="item", time="at")
    parts = [Corpus.read(log, reading, partition=(rank, 2)) for rank in (0, 1)]
    assert all(parts)
    assert sorted([*parts[0], *parts[1]]) == sorted(by_hand(random_log()))


@pytest.mark.parametrize(("time", "gap"), [(None, "30m"), ("at", "soon"), ("at", -1)])
def test_a_bad_gap(time, gap):
    with pytest.raises(SettingError, match="gap"):
        Corpus.from_events(pd.DataFrame(random_log()), "user", "item", time, gap)


@pytest.mark.parametrize(
    ("times", "time_format"),
    [
        (["24/02/01", "24/01/30", "24/01/31"], "%y/%m/%d"),
        ([20240201, 20240130, 20240131], "%Y%m%d"),
        (["1 o'clock, 1.2.24", "1 o'clock, 30.1.24", "1 o'clock, 31.1.24"], "%H o'clock, %d.%m.%y"),
    ],
)
def test_a_format_settles_the_times(times, time_format):
    assert sessions_at(times, time_format=time_format, gap="1d") == "bca"
    assert sessions_at(times, time_format=time_format, gap="23h") == "b c a"
    with pytest.raises(CorpusError, match="is not in the format '%H:%M'"):
        sessions_at(times, time_format="%H:%M")
    for bad in "%Q", "%H %Z":
        with pytest.raises(SettingError, match="--time-format"):
            sessions_at(times, time_format=bad)


def test_several_columns_of_time():
    days = ["2024-02-01", "2024-01-31", "2024-01-31", "2024-01-31"]
    clocks = ["00:10:00", "23:50:00", "9:00:00", "9:20:00"]
    assert sessions_at(days, clocks, gap="30m") == "cd ba"
    typed = [datetime.datetime.strptime(clock, "%H:%M:%S").time() for clock in clocks]
    assert sessions_at(pd.to_datetime(days).as_unit("ns"), typed, gap="30m") == "cd ba"
    assert sessions_at([2, 1, 1], ["1", "10", "9"]) == "cba"
    with pytest.raises(CorpusError, match="only dates"):
        sessions_at(days, [0, 23, 9, 9], gap="30m")


@pytest.mark.parametrize(
    ("frequency", "gap"), [("D", "2d"), ("h", "2h"), ("M", "70d"), ("Q", "200d")]
)
def test_periods_are_times(frequency, gap):
    periods = pd.Series(pd.period_range("2024-01-01", periods=9, freq=frequency)[[1, 0, 8]])
    assert sessions_at(periods, gap=gap) == "ba c"


def test_periods_in_parquet_need_no_pandas(tmp_path):
    periods = pd.period_range("2024-01-01", periods=9)[[1, 0, 8]]
    pd.DataFrame({"user": 1, "item": list("abc"), "at": periods}).to_parquet(tmp_path / "log")
    read = "w2v.Corpus.from_events(sys.argv[1], 'user', 'item', 'at', '2d')"
    script = [sys.executable, "-c", f"import sys, w2v; print(list({read}))", tmp_path / "log"]
    assert subprocess.check_output(script) == b"[['b', 'a'], ['c']]\n"


@pytest.mark.parametrize(
    ("times", "gap", "cause"),
    [
        (["2024-01-31 13:45:00"] * 2, 30, "needs a unit: --gap 30m"),
        ([START, START], "30", "needs a unit"),
        ([1, 2, 9], "30m", "unit is unknown.*--gap"),
        ([45322.5, 45323.1], "30m", "unit is unknown"),
        ([20240131235900, 20240201000100], "30m", "looks like a date.*--time-format"),
    ],
)
def test_a_gap_that_would_be_a_guess(times, gap, cause):
    with pytest.raises(ValueError, match=cause):
        sessions_at(times, gap=gap)


def test_a_bare_gap_is_in_the_times_own_unit():
    assert sessions_at([1, 2, 9], gap=3) == "ab c"


def test_files_and_records_may_differ_in_type(write):
    files = [write(as_parquet([{"user": 1, "item": 7}])), write("user,item\n1,007\n")]
    assert list(Corpus.from_events(files, "user", "item")) == [["7", "007"]]
    rows = [{"user": 1, "item": 7, "at": 1}] * 40 + [{"user": "1", "item": "007", "at": 1.5}] * 9
    path = write(json_lines([*rows, {"user": 1, "item": 2**64, "at": 2}]))
    expected = ["7"] * 40 + ["007"] * 9 + [str(2**64)]
    assert list(Corpus.from_events(path, "user", "item", "at")) == [expected]


@pytest.mark.filterwarnings("ignore:40 of 41 events")
def test_a_field_may_first_come_late(write):
    path = write(json_lines([{"user": 1, "x": "y"}] * 40 + [{"user": 1, "item": 5}]))
    assert list(Corpus.from_events(path, "user", "item")) == [[5]]


@pytest.mark.parametrize("empty", ["NULL", "\\N", "NA", "NaN", "None", " "])
def test_empty_cells_make_no_session_and_no_item(write, empty):
    rows = "".join(
        f"{empty},1,1\n{n}.0,{empty},1\n{n},747.0,2\n{n}.0,747,3\n{n},5,{empty}\n"
        for n in range(30)
    )
    with pytest.warns(UserWarning, match="90 of 150 events"):
        corpus = Corpus.from_events(write("user,item,at\n" + rows), "user", "item", "at")
    assert_holds(corpus, [["747", "747"]] * 30)


def test_one_word_anywhere_leaves_a_columns_ids_as_typed(write):
    rows = "NA,1.0\n1,1\n" * 99 + "UK,1.5\n"
    corpus = Corpus.from_events(write("user,item\n" + rows), "user", "item")
    assert list(corpus) == [["1"] * 99, ["1.0"] * 99, ["1.5"]]


def test_uuids_are_their_text(write):
    ids = [uuid.UUID(int=random.Random(seed).getrandbits(128)) for seed in range(3)]
    column = pa.array([None, *(each.bytes for each in ids)], pa.binary(16))
    table = pa.table({"user": [1] * 4, "item": pa.ExtensionArray.from_storage(pa.uuid(), column)})
    frame = pd.DataFrame({"user": ids[0], "item": [None, *ids]})
    for source in table, write(as_parquet(table)), frame:
        with pytest.warns(UserWarning, match="1 of 4"):
            assert list(Corpus.from_events(source, "user", "item")) == [list(map(str, ids))]


@pytest.mark.parametrize("mark", ["\t", "::", ",", " ", "|"])
def test_a_log_with_no_header(write, mark):
    path = write("1,2,3,881250949\n1,7,3,881250000\n2,2,1,878887116\n".replace(",", mark), "u.data")
    assert list(Corpus.from_events(path, 1, 2, 4, header=False)) == [["7", "2"], ["2"]]
    for columns in (1, 2, 4), ("user", "item"):
        with pytest.raises(CorpusError, match="--no-header"):
            Corpus.from_events(path, *columns)


def test_two_stray_quotes_swallow_no_events(write):
    with pytest.raises(CorpusError, match="unmatched quote"):
        Corpus.from_events(write('user,item\n1,"a\n1,b\n1,5"\n'), "user", "item")


def test_columns_by_number(write):
    frame = pd.DataFrame([["x", "u", "a"], ["y", "u", "b"]])
    named = write("note,who,what\nx,u,a\ny,u,b\n")
    for source, columns in (named, (2, 3)), (frame, (2, 3)), (frame, (1, 2)):
        assert list(Corpus.from_events(source, *columns)) == [["a", "b"]]
    assert list(Corpus.from_events(frame, 1, 2, header=False)) == [["u"], ["u"]]


def test_a_partitioned_folder(write, tmp_path):
    for day, user, item in [("2024-02-01", "a%2Fb", 1), ("2024-01-31", "a%2Fb", 2)]:
        write(as_parquet([{"item": item}]), f"log/user={user}/day={day}/part-0.parquet")
    for name in "_metadata", "_common_metadata":
        write(b"PAR1\x15\x04\xff", f"log/{name}")
    for source in tmp_path / "log", sorted(tmp_path.glob("log/*/*/*")):
        corpus = Corpus.from_events(source, "user", "item", "day")
        assert (list(corpus), corpus.sentence_ids.take(np.arange(1))) == ([[2, 1]], ["a/b"])


@pytest.mark.parametrize("as_text", [False, True])
def test_each_sentence_knows_its_session(write, as_text):
    log = [row | {"item": row["user"]} for row in random_log()]
    source = write(delimited(log)) if as_text else pd.DataFrame(log)
    corpus = Corpus.from_events(source, "user", "item", "at", "25h")
    assert len(corpus.sentence_ids) == len(corpus) > 12
    assert corpus.sentence_ids.take(np.arange(len(corpus))) == [items[0] for items in corpus]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_is_not_taken_for_a_failure_to_sort(monkeypatch, number):
    def stop(*_):
        raise Terminated

    def endless(database, *_):
        threading.Timer(0.05, os.kill, [os.getpid(), number]).start()
        database.execute("SELECT sum(hash(range)) FROM range(1_000_000_000)")

    monkeypatch.setattr(events, "read_times", endless)
    earlier = signal.signal(number, stop)
    try:
        with pytest.raises(Terminated):
            sessions_at([1, 2], workers=1)
    finally:
        assert signal.signal(number, earlier) is stop
