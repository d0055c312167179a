"""The pause that ends a session, in the units of a log's times."""

import numbers
import re
from typing import Any, NamedTuple

from w2v.corpus.sessions.times import Time
from w2v.errors import CorpusError, SettingError

DAY = 86_400
UNITS = {"ms": 0.001, "s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600, "d": DAY, "w": 7 * DAY}
EPOCH_SECONDS = 10**8, 10**10  # from 1973 to 2286
DATE_LIKE = [(1.9e7 * scale, 2.1e7 * scale) for scale in (1, 1e4, 1e6)]  # 20240131, with its time


class Gap(NamedTuple):
    amount: float
    is_seconds: bool  # or else it is in the column's own units

    def measure(self, database: Any, times: list[Time]) -> tuple[str, float]:
        """SQL for each event's moment, and the gap in its units. Later columns only break ties,
        but for a time of day after a date."""
        first, *others = times

        def over_events(sql: str) -> Any:
            return database.execute(f"SELECT {sql} FROM events").fetchall()[0]

        if not first.per_second:
            if not self.is_seconds:
                return first.sql, self.amount
            extremes = over_events(f"min({first.sql})::DOUBLE, max({first.sql})::DOUBLE")
            return first.sql, self.amount * _per_second(*extremes)
        if self.amount and not self.is_seconds:
            raise SettingError(
                f"a gap between timestamps needs a unit: --gap {self.amount:g}m, or s, h or d"
            )
        moment, day = first.sql, DAY * first.per_second
        if others and over_events(f"bool_and({first.sql} % {day} = 0)")[0]:
            if others[0].is_clock:
                moment += f" + {others[0].sql} * ({first.per_second} / {others[0].per_second})"
            elif self.amount < DAY:
                raise CorpusError(
                    "the first --time has only dates, and the second is no time of day such as "
                    "13:45:00, so a gap of under a day cannot be measured"
                )
        return moment, self.amount * first.per_second


def _per_second(earliest: float, latest: float) -> int:
    if any(low <= earliest and latest <= high for low, high in DATE_LIKE):
        raise CorpusError(
            f"the time {earliest:.0f} looks like a date, and not like seconds, so a gap cannot be "
            "measured. Say how it is written with --time-format (time_format=), such as %Y%m%d"
        )
    for scale in 1, 10**3, 10**6, 10**9:
        if EPOCH_SECONDS[0] <= latest / scale < EPOCH_SECONDS[1]:
            return scale
    raise CorpusError(
        f"times from {earliest:g} to {latest:g} do not count from 1970, so their unit is unknown. "
        "Give --gap (gap=) as a bare number, in the times' own unit"
    )


def parse_gap(given: Any) -> Gap:
    """From "30m", or a number."""
    text = f"{given:f}" if isinstance(given, numbers.Real) else str(given).strip()
    match = re.fullmatch(rf"(\d+\.?\d*) ?({'|'.join(UNITS)})?", text)
    if not match:
        raise SettingError(f"gap must be a time such as 90s, 30m, 2h or 1d, not {given!r}")
    return Gap(float(match[1]) * UNITS.get(match[2], 1), bool(match[2]))
