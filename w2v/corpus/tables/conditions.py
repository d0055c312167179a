"""`where`: which rows of a table to keep, as a value that a model can remember."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from w2v.base.keys import cell_key, composed
from w2v.errors import SettingError

Conditions = tuple[tuple[str, tuple[str, ...]], ...]  # columns, each with the values that pass

_FLAGS = {"true": "1", "false": "0"}
_WHOLE = re.compile(r"(-?\d+)\.0+|([\d-]+)[T ]00:00:00(?:\.0+)?")  # a number, or a day


def conditions_of(where: Any) -> Conditions:
    """From `{column: value or values}`, or from such pairs."""
    pairs = list(where.items()) if isinstance(where, Mapping) else where or ()
    if not (isinstance(pairs, list | tuple) and all(_is_pair(each) for each in pairs)):
        raise SettingError(f'where must be a dict such as {{"event": ["cart"]}}, not {where!r:.60}')
    found: dict[str, list[str]] = {}
    for column, given in pairs:
        values = [given] if isinstance(given, str) or not isinstance(given, Iterable) else [*given]
        if not values or any(map(callable, values)):
            raise SettingError(f"where needs the values of {column!r} to keep, not {given!r:.60}")
        found.setdefault(str(column), []).extend(map(as_value, values))
    return tuple((column, tuple(sorted(set(values)))) for column, values in found.items())


def _is_pair(given: Any) -> bool:
    return isinstance(given, list | tuple) and len(given) == 2 and isinstance(given[0], str | int)


def as_value(cell: Any) -> str:
    """One spelling for what each format holds in its own way: 5 and 5.0, True and 1, a day and its
    midnight. But 007 is not 7, as among ids."""
    if (key := cell_key(cell)) is None:
        return ""
    if whole := _WHOLE.fullmatch(text := str(composed(key))):
        return whole[1] or whole[2]
    return _FLAGS.get(text.lower(), text)
