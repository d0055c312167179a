"""Finds the one way in which a column of times can be read, as SQL for DuckDB."""

import numbers
import re
from typing import Any, NamedTuple

from w2v.errors import CorpusError, SettingError

SAMPLE_ROWS = 200
UNITS = {"ms": 0.001, "s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600, "d": 86_400, "w": 604_800}
# Below these, a number counts seconds, milliseconds or microseconds since 1970; else nanoseconds.
EPOCH_LIMITS = (10**11, 10**14, 10**17)
# A spreadsheet's days; and 20240131, with or without its minutes and seconds.
DATE_LIKE = [(35_000, 60_000), *((1.9e7 * scale, 2.1e7 * scale) for scale in (1, 1e4, 1e6))]

_YEARS = ("%y", "%Y")
_DATES = [
    *(f"%Y{mark}%m{mark}%d" for mark in "-/."),
    *(f"%d{mark}%m{mark}{year}" for mark in "-/." for year in _YEARS),
    *(f"%m{mark}%d{mark}{year}" for mark in "-/." for year in _YEARS),
    *(f"%d{mark}%b{mark}{year}" for mark in "-/ " for year in _YEARS),
    *("%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y", "%a, %d %b %Y"),
]
_CLOCKS = [
    "%H:%M",
    "%H:%M:%S",
    "%H:%M:%S.%g",
    "%H:%M:%S.%f",
    "%I:%M %p",
    "%I:%M:%S %p",
    "%H:%M:%S %z",
    "%H:%M:%S GMT",
]
_AFTER_DATE = [
    *(" " + clock for clock in _CLOCKS),
    "",
    *(", " + clock for clock in _CLOCKS),
    ":%H:%M:%S %z",
]


class Reading(NamedTuple):
    sql: str  # of the column `time`: a number, or NULL where it cannot be read in this way
    per_second: int | None = None  # None for plain numbers, whose unit is not stated


def _dated(sql: str) -> Reading:
    """A pattern for four-digit years would take any number for one."""
    return Reading(f"nullif(greatest(epoch_us({sql}), -3e16::BIGINT), -3e16::BIGINT)", 10**6)


_READINGS = [
    Reading("CASE WHEN NOT contains(time, '.') THEN try_cast(time AS BIGINT) END"),
    Reading("try_cast(time AS DECIMAL(38, 9))"),
    _dated("CASE WHEN time[5] = '-' THEN try_cast(time AS TIMESTAMPTZ) END"),
    *(_dated(f"try_strptime(time, {[date + clock for clock in _AFTER_DATE]})") for date in _DATES),
]


def reading_of_text(database: Any) -> Reading:
    """For the table `events`."""
    database.execute(f"CREATE TABLE sample AS SELECT time FROM events LIMIT {SAMPLE_ROWS}")
    counts = database.execute(
        f"SELECT {', '.join(f'count({r.sql})' for r in _READINGS)} FROM sample"
    )
    counts = counts.fetchall()[0]
    likeliest = [
        each for each, count in zip(_READINGS, counts, strict=True) if count == max(counts)
    ]
    fitting: list[Reading] = []
    for reading in likeliest:
        fault = database.execute(f"SELECT time FROM events WHERE ({reading.sql}) IS NULL LIMIT 1")
        if not (fault := fault.fetchall()):
            if _READINGS.index(reading) < 3:  # which leave no doubt
                return reading
            fitting.append(reading)
    if not fitting:
        raise CorpusError(
            f"the time {fault[0][0]!r:.60} cannot be read, or is not written like the others. "
            "Write times as 2024-01-31 13:45:00, or as numbers"
        )
    for other in fitting[1:]:
        differs = f"SELECT time FROM events WHERE {fitting[0].sql} != {other.sql} LIMIT 1"
        if doubt := database.execute(differs).fetchall():
            raise CorpusError(
                f"the time {doubt[0][0]!r} could have its day or its month first, and no other "
                "time settles which. Write times as 2024-01-31 13:45:00"
            )
    return fitting[0]


class Gap(NamedTuple):
    amount: float
    is_seconds: bool  # or else it is in the column's own units

    def in_units(self, reading: Reading, earliest: float, latest: float) -> float:
        if reading.per_second:
            return self.amount * reading.per_second
        if self.is_seconds and any(low <= earliest and latest <= high for low, high in DATE_LIKE):
            raise CorpusError(
                f"the time {earliest:.0f} looks like a date, and not like seconds, so a gap cannot "
                "be measured. Write times as 2024-01-31 13:45:00"
            )
        steps = sum(abs(latest) >= limit for limit in EPOCH_LIMITS)
        return self.amount * 1000 ** (steps * self.is_seconds)


def parse_gap(given: Any) -> Gap:
    """From "30m", or a number."""
    text = f"{given:f}" if isinstance(given, numbers.Real) else str(given).strip()
    match = re.fullmatch(rf"(\d+\.?\d*) ?({'|'.join(UNITS)})?", text)
    if not match:
        raise SettingError(f"gap must be a time such as 90s, 30m, 2h or 1d, not {given!r}")
    return Gap(float(match[1]) * UNITS.get(match[2], 1), bool(match[2]))
