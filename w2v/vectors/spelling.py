"""The error for a key that has no vector, with the closest spellings."""

import difflib
from typing import Any

from w2v.errors import UnknownKeyError
from w2v.formats.keys import Key

_SUGGESTIONS = 3


def unknown_key(key: Any, keys: list[Key]) -> UnknownKeyError:
    return UnknownKeyError(_Message(key, keys))


def closest_spellings(word: str, keys: list[Key]) -> list[Key]:
    """The keys most like `word`, whatever their case. Of equals, the earliest comes first."""
    word = word.lower()
    matcher = difflib.SequenceMatcher(b=word)
    scored = []
    for key in keys:
        text = str(key).lower()
        # A slip seldom changes both ends, and this test spares the matcher most of the keys.
        if abs(len(text) - len(word)) <= 2 and (text[:1] == word[:1] or text[-1:] == word[-1:]):
            matcher.set_seq1(text)
            if matcher.quick_ratio() >= 0.7 and matcher.ratio() >= 0.6:
                scored.append((matcher.ratio() + matcher.quick_ratio(), key))
    scored.sort(key=lambda entry: -entry[0])
    return [key for _, key in scored[:_SUGGESTIONS]]


class _Message:
    """Searches for spellings only when shown: `except KeyError` in a loop must stay cheap."""

    def __init__(self, key: Any, keys: list[Key]) -> None:
        self._key = key
        self._keys = keys

    def __str__(self) -> str:
        message = f"{self._key!r} is not in the vocabulary"
        if closest := closest_spellings(str(self._key), self._keys):
            message += f". Closest spellings: {', '.join(map(repr, closest))}"
        return message

    def __repr__(self) -> str:
        return repr(str(self))

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return str, (str(self),)  # a worker process sends the words, not the vocabulary
