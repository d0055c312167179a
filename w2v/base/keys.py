"""Keys, which are words or tags, and when two spellings are one key.

A key is found as it is given. Failing that, it is found by its text in NFC, where an integer's
text is its digits. So 7 finds "7" and "7" finds 7, but "007" finds neither.
"""

import os
import re
import unicodedata
from numbers import Integral, Number
from typing import Any

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,99}")

EMPTY_CELLS = frozenset(["", "NULL", "\\N", "<NA>", "NaT", "#N/A"])
NO_NUMBER = frozenset(["NA", "N/A", "n/a", "NaN", "nan", "None", "null", "-"])  # but maybe a name

Key = str | int  # a word or a tag
PathLike = str | os.PathLike[str]


def cell_key(cell: Any) -> Any:
    """The key in a table's cell, or None if it is empty. What is no key, such as 0.5, stays."""
    if isinstance(cell, str):
        text = str.strip(cell)
        return None if text in EMPTY_CELLS else text
    if isinstance(cell, Integral):
        return int(cell)
    if hasattr(cell, "as_py"):  # Arrow's
        return cell_key(cell.as_py())
    if cell is None or str(cell) in ("nan", "NaN", "NaT", "<NA>"):
        return None
    if isinstance(number := cell, Number):  # pandas makes floats of ids with gaps
        is_exact = abs(cell) < (2**53 if isinstance(number, float) else 10**38)
        return int(cell) if is_exact and cell == int(cell) else cell
    if type(cell).__name__ in ("UUID", "Period"):
        return str(cell)
    return cell.isoformat() if hasattr(cell, "isoformat") else cell


def composed(key: Key) -> Key:
    """The key with its accents composed, as text from files has them."""
    return unicodedata.normalize("NFC", key) if isinstance(key, str) else key


def as_integer(key: Key) -> Key:
    """The integer that a key spells, or else the key."""
    return int(key) if isinstance(key, str) and _INTEGER.fullmatch(key) else key


def has_one_spelling(key: object) -> bool:
    """A quick test that holds for most words, and spares them `respelled`."""
    return type(key) is str and key.isascii() and not key[-1:].isdigit()


def respelled(key: Key) -> Key:
    """What to look for when a key is not found as it is given."""
    if isinstance(key, str):
        return as_integer(key) if key.isascii() else composed(key)
    return str(key) if abs(key) < 10**100 else key


def one_line(key: Key) -> str:
    """The key for people to read: tabs, line ends, controls and blanks appear as escapes."""
    text = str(key)
    if not text.replace("\ufeff", "").strip():
        return ascii(text)
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)
