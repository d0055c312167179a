"""The names of an item's features, from a file's cells or from a program."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from w2v.base.keys import cell_key, composed
from w2v.errors import SettingError

_BETWEEN_WORDS = re.compile(r"[\s|;]+|(?<!\d),|,(?!\d)")
_LIST = re.compile(r"\[('.*')?\]")  # as pandas writes one to CSV
_WHOLE_FLOAT = re.compile(r"(-?\d+)\.0+")


def feature_names(given: Any) -> list[str]:
    """From one feature or several. Missing ones, and repeats, are left out."""
    if isinstance(given, Mapping):  # as a table of several columns names them
        given = [f"{name}={word}" for name, cell in given.items() for word in feature_words(cell)]
    listed = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    names = []
    for feature in map(cell_key, listed):
        if isinstance(feature, Iterable) and not isinstance(feature, str):
            raise SettingError(f"a feature must be a string or a number, not {feature!r:.60}")
        if feature is not None:
            name = str(composed(feature))
            names.append(whole[1] if (whole := _WHOLE_FLOAT.fullmatch(name)) else name)
    return list(dict.fromkeys(names))


def feature_words(cell: Any) -> list[str]:
    """A table's cell holds a feature in each word, or in each part of `Action|Comedy`."""
    texts = (
        re.sub(r"^\['?|'?\]$|', '", " ", text) if _LIST.fullmatch(text) else text
        for text in feature_names(cell)
    )
    return feature_names(word for text in texts for word in _BETWEEN_WORDS.split(text))
