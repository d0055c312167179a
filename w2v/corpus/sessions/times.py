"""Finds the one way in which a column of times can be read, as SQL for DuckDB."""

import re
from typing import Any, NamedTuple

import duckdb
import pyarrow as pa

from w2v.errors import CorpusError, SettingError

SAMPLE_ROWS = 200
FORMAT_OPTION = "--time-format (time_format=)"

_YEARS = ("%y", "%Y")
_DATES = [
    *(f"%d{mark}%m{mark}{year}" for mark in "-/." for year in _YEARS),
    *(f"%m{mark}%d{mark}{year}" for mark in "-/." for year in _YEARS),
    *(f"{year}{mark}%m{mark}%d" for mark in "-/." for year in _YEARS),
    *(f"%d{mark}%b{mark}{year}" for mark in "-/ " for year in _YEARS),
    *("%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y", "%a, %d %b %Y"),
]
_LOCAL_CLOCKS = ["%H:%M", "%H:%M:%S", "%H:%M:%S.%g", "%H:%M:%S.%f", "%I:%M %p", "%I:%M:%S %p"]
_CLOCKS = [*_LOCAL_CLOCKS, "%H:%M:%S %z", "%H:%M:%S GMT"]
_AFTER_DATE = [
    *(" " + clock for clock in _CLOCKS),
    "",
    *(", " + clock for clock in _CLOCKS),
    ":%H:%M:%S %z",
]


# DuckDB would take BST for Bangladesh's time. Offsets and the names of places leave no doubt.
_SURE_ZONE = r"(@[-1] <= '9' OR @[-1] = 'Z' OR regexp_matches(@, '(UTC|GMT|[a-z]/[\w/-]+)$'))"
_BASIC = r"'^(\d{4})(\d\d)(\d\d)T(\d\d):?(\d\d):?(\d\d)?', '\1-\2-\3T\4:\5:0\6'"


class Time(NamedTuple):
    sql: str  # of the column @: a number, or NULL where it cannot be read in this way
    per_second: int | None = None  # None for plain numbers, whose unit is not stated
    is_clock: bool = False  # a time of day
    date: str = ""  # the pattern of one that another might fit too
    finer: str = ""  # SQL for digits that `sql` drops
    guard: str = "true"  # without which `sql` would take text that it misreads

    @property
    def checked(self) -> str:
        return f"CASE WHEN {self.guard} THEN {self.sql} END"

    @property
    def order(self) -> str:
        return ", ".join(filter(None, [self.sql, self.finer]))


def _dated(sql: str, date: str = "", guard: str = "true") -> Time:
    """A pattern for four-digit years would take any number for one."""
    sql = f"nullif(greatest(epoch_us({sql}), -3e16::BIGINT), -3e16::BIGINT)"
    return Time(sql, 10**6, date=date, guard=guard)


def _iso(text: str, test: str) -> Time:
    return _dated(f"try_cast({text} AS TIMESTAMPTZ)", guard=f"{test} AND {_SURE_ZONE}")


def _clock(sql: str) -> Time:
    return Time(f"epoch_us({sql}::TIME)", 10**6, is_clock=True, guard="':' IN (@[2], @[3])")


def _number(kind: str, without: str) -> Time:
    """A cast to a narrower type would round."""
    tests = " OR ".join(f"contains(@, '{letter}')" for letter in without)
    return Time(f"try_cast(@ AS {kind})", guard=f"NOT ({tests})")


_READINGS = [
    _number("BIGINT", ".eE"),
    _number("DECIMAL(38, 18)", "eE"),
    Time("try_cast(@ AS DOUBLE)", guard="isfinite(try_cast(@ AS DOUBLE))"),
    # This spares the slower reading below, where there is no zone.
    _dated("try_cast(@ AS TIMESTAMP)", guard="@ LIKE '____-__-_____:__:__'"),
    _iso("@", "@[5] = '-'"),
    _iso(
        f"regexp_replace(regexp_replace(replace(@, ',', '.'), {_BASIC}), ':0(\\d\\d)', ':\\1')",
        "(@[5] = '-' OR @[9] = 'T')",
    ),
    _clock("try_cast(replace(@, ',', '.') AS TIME)"),
    _clock(f"try_strptime(@, {_LOCAL_CLOCKS})"),
    *(_dated(f"try_strptime(@, {[date + end for end in _AFTER_DATE]})", date) for date in _DATES),
]


def read_times(database: Any, types: dict[str, Any], time_format: str | None) -> list[Time]:
    """For the columns of times in the table `events`. The format is that of the first."""
    times = []
    for column, kind in types.items():
        if not column.startswith("time"):
            continue
        if pa.types.is_timestamp(kind) and kind.unit == "ns":
            times.append(Time(f"epoch_ns({column})", 10**9))
        elif pa.types.is_temporal(kind):
            is_clock = pa.types.is_time(kind) or pa.types.is_duration(kind)
            times.append(Time(f"epoch_us({column})", 10**6, is_clock))
        elif time_format and not times:
            times.append(_in_format(database, column, kind, time_format))
        else:
            times.append(_of_text(database, column) if kind == pa.string() else Time(column))
    return times


def _first_where(database: Any, column: str, condition: str) -> list[Any]:
    """Not the first to be found, which would depend on the threads."""
    query = f"SELECT arg_min({column}, place) FROM events WHERE {condition}"
    return [cell for (cell,) in database.execute(query).fetchall() if cell is not None]


def _in_format(database: Any, column: str, kind: Any, time_format: str) -> Time:
    if "%Z" in time_format:
        raise SettingError(f"{FORMAT_OPTION} takes offsets, as %z, but no zones' names, as %Z")
    quoted = time_format.replace("'", "''")
    text = f"{column}::BIGINT::VARCHAR" if pa.types.is_floating(kind) else f"{column}::VARCHAR"
    time = _dated(f"try_strptime({text}, '{quoted}')")
    try:
        faults = _first_where(database, column, f"{time.sql} IS NULL")
    except (duckdb.InvalidInputException, duckdb.NotImplementedException) as error:
        raise SettingError(
            f"{FORMAT_OPTION} must be one such as '%d/%m/%y %H:%M', not {time_format!r}"
        ) from error
    if faults:
        raise CorpusError(f"the time {faults[0]!r:.60} is not in the format {time_format!r}")
    return time


def _of_text(database: Any, column: str) -> Time:
    readings = [
        each._replace(sql=each.sql.replace("@", column), guard=each.guard.replace("@", column))
        for each in _READINGS
    ]
    sample = f"FROM events WHERE rowid < {SAMPLE_ROWS}"
    fitting, faults = [], []
    for some in readings[:5], readings:  # the usual ones spare the rest
        counted = ", ".join(f"count({each.checked})" for each in some)
        *counts, rows = database.execute(f"SELECT {counted}, count(*) {sample}").fetchall()[0]
        if some is not readings and max(counts) < rows:
            continue
        for reading in (a for a, count in zip(some, counts, strict=True) if count == max(counts)):
            if fault := _first_where(database, column, f"({reading.checked}) IS NULL"):
                faults += fault
            elif reading.date:
                fitting.append(reading)
            else:
                return _with_nanoseconds(database, column, reading, sample)
    if not fitting:
        advice = f"Write times as 2024-01-31 13:45:00, or give {FORMAT_OPTION}"
        if re.search(r"\d (?!AM|PM|GMT|UTC)[A-Z]{3,5}$", faults[-1]):
            advice = "A zone's abbreviation may mean several. Write its offset, such as +01:00"
        raise CorpusError(
            f"the time {faults[-1]!r:.60} cannot be read, or is not written like the others. "
            + advice
        )
    for other in fitting[1:]:
        if doubt := _first_where(database, column, f"{fitting[0].sql} != {other.sql}"):
            dates = " or ".join(each.date for each in fitting)
            raise CorpusError(
                f"the date in {doubt[0]!r} could be {dates}, and no other time settles which. "
                f"Give the whole pattern with {FORMAT_OPTION}"
            )
    return fitting[0]


def _with_nanoseconds(database: Any, column: str, time: Time, sample: str) -> Time:
    digits = rf"regexp_extract({column}, ':\d\d[.,]\d{{6}}(\d*[1-9])', 1)"
    if time.per_second and database.execute(f"SELECT max({digits}) {sample}").fetchall()[0][0]:
        return time._replace(finer=digits)
    return time
