"""A column's cells as ids: `cell_key` for a whole column, and what only a whole column shows."""

from collections.abc import Callable
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from w2v.base.keys import EMPTY_CELLS, NO_NUMBER
from w2v.corpus.tables.arrays import from_strings, nulled, plain
from w2v.errors import CorpusError

_EMPTY, _NO_NUMBER = from_strings(sorted(EMPTY_CELLS)), from_strings(sorted(NO_NUMBER))
_EXPONENT = r"^-?\d(\.\d+)?[eE]\+(0\d|1[0-4])$"  # as NumPy and R write; a float holds these exactly
_SEPARATOR = "[., \u00a0\u202f]"
_GROUPED = rf"^[1-9]\d?\d?({_SEPARATOR}\d\d\d)+$"  # as a spreadsheet shows thousands
_NUMBER = rf"^-?\d+(\.\d+)?([eE][-+]\d+)?$|{_GROUPED}"


def as_ids(column: Any, role: str) -> Any:
    """Integers or strings, with null for a cell that is empty."""
    column = plain(column)
    if pa.types.is_floating(column.type):  # as pandas holds integers with gaps
        column = nulled(column, pc.is_nan(column))
        if (pc.max(pc.abs(column)).as_py() or 0) >= 2 ** (53 if column.type.bit_width > 32 else 24):
            raise CorpusError(
                f"the {role} column holds floats, too large to be exact ids. Read it as text"
            )
    try:
        if pa.types.is_decimal(column.type):
            return column.cast(pa.decimal128(38, 0))
        if pa.types.is_floating(column.type) or pa.types.is_null(column.type):
            return column.cast(pa.int64())
        if pa.types.is_integer(column.type):
            return column
        text = column.cast(pa.string())
    except pa.ArrowException as error:
        raise CorpusError(f"each {role} must be a string or a whole number ({error})") from error
    if not pc.ascii_is_decimal(text).false_count:
        return text
    text = pc.utf8_trim_whitespace(text)
    shortest = pc.min(pc.binary_length(text)).as_py() or 0
    return nulled(text, pc.is_in(text, _EMPTY)) if shortest <= max(map(len, EMPTY_CELLS)) else text


def without_no_numbers(ids: Any) -> Any:
    return nulled(ids, pc.is_in(ids, _NO_NUMBER)) if ids.type == pa.string() else ids


class IdColumn:
    """Numbers that were written as text. If a column has no other ids, `NA` is an empty cell in it,
    and if they are all whole, `747.0` is `747` and `1,234` is `1234`. Any thread may `watch` the
    batches of `as_ids`."""

    def __init__(self, may_have_fractions: bool = False) -> None:
        self._seen = {"fraction", "ungrouped"} if may_have_fractions else set()

    def watch(self, ids: Any) -> Any:
        if self.has_words or ids.null_count == len(ids):
            return ids
        if ids.type != pa.string() or not (are_digits := pc.ascii_is_decimal(ids)).false_count:
            self._seen.add("number")
            return ids
        others = ids.filter(pc.invert(are_digits))
        numbers = without_no_numbers(others).drop_null()
        if not _all_match(numbers, _NUMBER):
            self._seen.add("word")
            return ids
        found = {
            "number": are_digits.true_count + len(numbers),
            "gap": len(others) - len(numbers),
            "float": not (whole := _as_whole(numbers)).equals(numbers),
            "fraction": pc.ascii_is_decimal(pc.ascii_ltrim(whole, "-")).false_count,
            "ungrouped": not _all_match(numbers, _GROUPED),
        }
        self._seen.update(kind for kind, count in found.items() if count)
        return ids

    @property
    def has_words(self) -> bool:
        return "word" in self._seen

    @property
    def _respelling(self) -> Callable[[Any], Any] | None:
        if "fraction" not in self._seen:
            return _as_whole if "float" in self._seen else None
        return None if "ungrouped" in self._seen else _ungrouped

    @property
    def needs_mending(self) -> bool:
        are_numbers = "number" in self._seen and not self.has_words
        return are_numbers and ("gap" in self._seen or bool(self._respelling))

    def mended(self, ids: Any) -> Any:
        """Any of its ids, once all have been watched."""
        if ids.type != pa.string() or not self.needs_mending:
            return ids
        return without_no_numbers(self._respelling(ids) if self._respelling else ids)


def _all_match(ids: Any, pattern: str) -> bool:
    """The first few mostly tell."""
    return not any(pc.match_substring_regex(some, pattern).false_count for some in (ids[:9], ids))


def _ungrouped(numbers: Any) -> Any:
    return pc.replace_substring_regex(numbers, _SEPARATOR, "")


def _as_whole(numbers: Any) -> Any:
    if pc.match_substring(numbers, "+").true_count:
        has_exponent = pc.match_substring_regex(numbers, _EXPONENT)
        values = numbers.filter(has_exponent).cast(pa.float64())
        if pc.floor(values).equals(values):
            texts = values.cast(pa.int64()).cast(pa.string())
            numbers = pc.replace_with_mask(numbers, has_exponent.fill_null(False), texts)
    trimmed = pc.ascii_rtrim(numbers, "0")  # several times as fast as a regular expression
    return pc.if_else(pc.ends_with(trimmed, "."), pc.ascii_rtrim(trimmed, "."), numbers)
