"""The error for a key that has no vector, with the closest spellings."""

import difflib
from typing import Any

import numpy as np

from w2v.aliases import Key
from w2v.errors import UnknownKeyError
from w2v.vectors.search import best_of

_SUGGESTIONS = 3
_SHORTLIST = 1000
_LONGEST = 200


def unknown_key(key: Any, keys: list[Key]) -> UnknownKeyError:
    return UnknownKeyError(_Message(key, keys))


def closest_spellings(word: str, keys: list[Key]) -> list[Key]:
    """The keys most like `word`, whatever their case. Of equals, the earliest comes first."""
    word, texts = word.lower()[:_LONGEST], [str(key).lower() for key in keys]
    matcher = difflib.SequenceMatcher(b=word)
    scored = []
    for row in _shortlist(word, texts).tolist():
        matcher.set_seq1(texts[row])
        if matcher.quick_ratio() >= 0.7 and matcher.ratio() >= 0.6:
            scored.append((-matcher.ratio() - matcher.quick_ratio(), row))
    return [keys[row] for _, row in sorted(scored)[:_SUGGESTIONS]]


def _shortlist(word: str, texts: list[str]) -> np.ndarray:
    """The texts that share most letter pairs with `word`; difflib is too slow to see them all."""
    wanted = np.zeros(1 << 16, bool)
    wanted[_letter_pairs([word])] = True
    sizes = 1 + np.fromiter(map(len, texts), np.int64, len(texts))
    ends = np.cumsum(wanted[_letter_pairs(texts)], dtype=np.uint32)[np.cumsum(sizes) - 1]
    shared = np.diff(ends, prepend=0).clip(max=len(word) + 1)
    return best_of(shared / (sizes + len(word)), _SHORTLIST)


def _letter_pairs(texts: list[str]) -> np.ndarray:
    """A 16-bit hash of each pair of neighbours, a text's two ends included. ab equals ba."""
    joined = "\0".join(["", *texts, ""]).encode("utf-32-le", "surrogatepass")
    hashes = np.frombuffer(joined, "<u4").astype(np.uint16) ** 3
    return hashes[:-1] + hashes[1:]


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
