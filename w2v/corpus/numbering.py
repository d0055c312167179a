"""Numbers tokens that are Python objects, in order of first appearance."""

import itertools
import sys
from collections import defaultdict
from collections.abc import Hashable
from typing import Any

import numpy as np

from w2v.aliases import Key
from w2v.corpus.keys import as_key, check_key_count, not_a_key
from w2v.corpus.memory import require_memory
from w2v.corpus.table import MISSING, StringTable, pack

WORTH_PACKING = 1024  # tokens
MAX_CACHED = 2**21  # strings; the frequent ones come early


class Numbering:
    """A dictionary decides. A `StringTable` in front of it, twice as fast, recalls its answers."""

    def __init__(self) -> None:
        self.keys: list[Key] = []
        self._index: dict[Any, int] = defaultdict(itertools.count().__next__)
        self._cache = StringTable()
        self._cached_ids = np.empty(MAX_CACHED, np.uint32)
        self._next_memory_check = 2**18

    def number(self, tokens: list[Any]) -> np.ndarray:
        packed = _try_to_pack(tokens) if len(tokens) >= WORTH_PACKING else None
        if packed is None:
            return self._ask_dictionary(tokens)
        text, spans = packed
        entries = self._cache.find(text, spans)
        ids = self._cached_ids.take(entries, mode="clip")
        missed = np.flatnonzero(entries == MISSING)
        ids[missed] = self._ask_dictionary([tokens[i] for i in missed.tolist()])
        cached = missed[: MAX_CACHED - len(self._cache)]
        self._cached_ids[self._cache.add(text, spans[cached])] = ids[cached]
        return ids

    def _ask_dictionary(self, tokens: list[Any]) -> np.ndarray:
        try:
            ids = np.fromiter(map(self._index.__getitem__, tokens), np.uint32, len(tokens))
        except TypeError:
            unhashable = (token for token in tokens if not isinstance(token, Hashable))
            raise not_a_key(next(unhashable, tokens), "token") from None
        new = list(itertools.islice(reversed(self._index), len(self._index) - len(self.keys)))
        if not set(map(type, new)) <= {str, int}:
            new = [as_key(token, "token") for token in new]
        self.keys += reversed(new)

        check_key_count(len(self.keys))
        if len(self.keys) > self._next_memory_check:
            require_memory(2 * sys.getsizeof(self._index), len(self.keys))
            self._next_memory_check += self._next_memory_check // 4
        return ids


def _try_to_pack(tokens: list[Any]) -> tuple[np.ndarray, np.ndarray] | None:
    try:
        text, spans = pack(tokens)
    except (TypeError, UnicodeEncodeError):  # an integer, or a lone surrogate
        return None
    return (text, spans) if len(spans) == len(tokens) and len(text) < 2**32 else None
