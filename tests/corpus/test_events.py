"""A log in any order and any form gives the sessions that sorting it by hand gives."""

import datetime
import itertools
import random

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from tests.corpus.checks import assert_holds
from tests.corpus.test_tables import as_parquet, delimited, json_lines
from w2v import Corpus
from w2v.corpus.reading import LogReading
from w2v.corpus.sessions import events
from w2v.corpus.tables import ids
from w2v.errors import CorpusError, SettingError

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


def spelled(log, spell):
    return [row | {"at": spell(row["at"])} for row in log]


@pytest.fixture(autouse=True)
def small_batches(monkeypatch, small_blocks):
    monkeypatch.setattr(events, "SORTED_ROWS", 37)
    monkeypatch.setattr(ids, "BATCH_ROWS", 41)


@pytest.mark.parametrize("gap", [None, "25h"])
def test_every_form_of_table(write, gap):
    log = random_log()
    expected = by_hand(log, *[datetime.timedelta(hours=25)] * bool(gap))
    shards = [write(as_parquet(log[:99])), write(as_parquet(log[99:]))]
    files = delimited(log, delimiter=";"), json_lines(spelled(log, str))
    frames = pd.DataFrame(log), pl.DataFrame(log), pa.Table.from_pylist(log)
    for source in (*map(write, files), shards, *frames):
        assert_holds(Corpus.from_events(source, "User", "item", "at", gap, workers=2), expected)


def seconds(time):
    return int(time.replace(tzinfo=datetime.UTC).timestamp())


SPELLINGS = {
    **{
        pattern: lambda time, pattern=pattern: time.strftime(pattern)
        for pattern in (
            *("%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%d %H:%M:%S.%f", "%Y/%m/%d %H:%M", "%d.%m.%Y %H:%M"),
            *("%d/%m/%y %H:%M:%S", "%m/%d/%Y %I:%M %p", "%d %b %Y %H:%M", "%B %d, %Y %H:%M"),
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
    ],
    ids=["numbers", "a late fraction", "a late day", "ties"],
)
def test_order(times, order):
    items = list(itertools.islice(itertools.cycle("abcde"), len(times)))
    log = {"user": [1] * len(times), "item": items, "at": times}
    assert list(Corpus.from_events(log, "user", "item", "at")) == [list(order)]
    assert list(Corpus.from_events(log, "user", "item")) == [items]


@pytest.mark.parametrize(
    ("times", "cause"),
    [
        (["01/02/2011", "02/01/2011"], "day or its month first"),
        (["13/01/2011", "01/13/2011"], "cannot be read"),
        (["2011-01-01", "soon"], "'soon' cannot be read"),
    ],
)
def test_times_that_are_refused(times, cause):
    with pytest.raises(CorpusError, match=cause):
        Corpus.from_events({"user": [1, 1], "item": ["a", "b"], "at": times}, "user", "item", "at")


def test_integers_stay_integers_and_incomplete_events_are_counted():
    log = pd.DataFrame(
        {"user": ["a", "a", "", "a", "a"], "item": [5, None, 6, 2**40, 7], "at": [3, 1, 1, 2, None]}
    )
    with pytest.warns(UserWarning, match="3 of 5 events"):
        assert_holds(Corpus.from_events(log, "user", "item", "at"), [[2**40, 5]])


def test_a_fault_late_in_the_file_keeps_its_message(write):
    path = write(delimited(random_log()) + b"1,2,3,4\n", "log.csv")
    with pytest.raises(CorpusError, match=r"^\S*log.csv cannot be read as CSV.*Row #301"):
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


def test_what_would_be_misread_is_refused(write):
    log = {"user": [1, 1], "item": ["a", "b"], "at": [20240131235900, 20240201000100]}
    with pytest.raises(CorpusError, match="looks like a date"):
        Corpus.from_events(log, "user", "item", "at", "30m")
    files = [write(as_parquet([{"user": 1, "item": 7}])), write("user,item\n1,007\n")]
    with pytest.raises(CorpusError, match="differ in type"):
        Corpus.from_events(files, "user", "item")
