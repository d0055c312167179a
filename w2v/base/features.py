"""The names of an item's features, from a file's cells or from a program."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from w2v.base.keys import cell_key, composed
from w2v.errors import SettingError

_PUNCTUATION = re.compile(r"[|;]|,(?:(?<!\d,)|(?!\d))")  # but not the comma of 1,5
_LIST = re.compile(r"\[('.*')?\]")  # as pandas writes one to CSV
_WHOLE_FLOAT = re.compile(r"^(-?\d+)\.0+$")


def feature_names(given: Any) -> list[str]:
    """From one feature or several. Missing ones, and repeats, are left out."""
    if isinstance(given, Mapping):  # as a table of several columns names them
        columns = ((composed(name), feature_words(cell)) for name, cell in given.items())
        return [f"{name}={word}" for name, words in columns for word in words]
    return _distinct(_texts(given))


def feature_words(cell: Any) -> list[str]:
    """A table's cell holds a feature in each word, or in each part of `Action|Comedy`."""
    words = []
    for text in _texts(cell):
        text = re.sub(r"^\['?|'?\]$|', '", " ", text) if _LIST.fullmatch(text) else text
        words += _PUNCTUATION.sub(" ", text).split()
    return _distinct(words)


def _texts(given: Any) -> list[str]:
    listed = [given] if isinstance(given, str) or not isinstance(given, Iterable) else given
    texts = []
    for feature in map(cell_key, listed):
        if not isinstance(feature, str) and isinstance(feature, Iterable):
            raise SettingError(f"a feature must be a string or a number, not {feature!r:.60}")
        if feature is not None:
            texts.append(str(composed(feature)))
    return texts


def _distinct(names: list[str]) -> list[str]:
    whole = (_WHOLE_FLOAT.sub(r"\1", name) if "." in name else name for name in names)
    return list(dict.fromkeys(whole))
