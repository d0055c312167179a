"""Numbers tokens that are Python objects, in order of first appearance."""

import array
import contextlib
import functools
import itertools
import operator
import sys
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from w2v.base.keys import Key
from w2v.base.resources import require_memory
from w2v.corpus.key_lists import ArrayKeys, Keys, as_key, check_key_count, merge_accents, not_a_key
from w2v.corpus.string_table import StringTable, pack_integers, pack_lines

WORTH_PACKING = 1024  # tokens

Runs = list[Sequence[Any]]  # of tokens


class Batch(NamedTuple):
    runs: Runs
    size: int
    packed: bytes | np.ndarray | None  # as lines or as integers, if all its tokens can be


class _Recall:
    """A table of packed tokens, and the dictionary's answers for them."""

    def __init__(self, unpack: Callable[[StringTable, int], list[Any]]) -> None:
        self.table, self._unpack = StringTable(), unpack
        self.answers, self._answered = np.empty(0, np.uint32), 0

    def catch_up(self, ask: Callable[[list[Any]], np.ndarray]) -> None:
        first, self._answered = self._answered, len(self.table)
        if self._answered > len(self.answers):
            self.answers = np.resize(self.answers, 2 * self._answered)
        self.answers[first : self._answered] = ask(self._unpack(self.table, first))


def _listed(runs: Runs) -> list[Any]:
    return functools.reduce(operator.iadd, runs, [])


class Numbering:
    """A batch goes through `pack`, `look_up` and `number`. Only the second gains from threads.

    Text is numbered by its table. From the first batch that holds anything else, a dictionary
    decides, and the tables only recall its answers.
    """

    def __init__(self) -> None:
        self._text = _Recall(StringTable.strings)
        self._integers = _Recall(lambda table, first: table.integers(first).tolist())
        self._keys: list[Key] = []
        self._index: dict[Any, int] = defaultdict(itertools.count().__next__)
        self._is_large, self._next_memory_check = False, 2**18

    def pack(self, runs: Runs) -> Batch:
        size = sum(map(len, runs))
        self._is_large |= size >= WORTH_PACKING
        if self._is_large and 0 < size < 2**28:
            with contextlib.suppress(TypeError, UnicodeEncodeError):  # a number, a lone surrogate
                lines = b"\n".join([*map(str.encode, map("\n".join, filter(None, runs))), b""])
                return Batch(runs, size, lines if len(lines) < 2**32 else None)
            with contextlib.suppress(TypeError, OverflowError):  # unsigned ones convert faster
                return Batch(runs, size, np.frombuffer(array.array("Q", _listed(runs)), np.uint64))
        return Batch(runs, size, None)

    def look_up(self, batch: Batch) -> Any:
        if batch.packed is not None:
            if isinstance(batch.packed, bytes):
                recall, (text, spans) = self._text, pack_lines(batch.packed)
            else:
                recall, (text, spans) = self._integers, pack_integers(batch.packed)
            if len(spans) == batch.size:  # no token has a line end in it
                return recall, recall.table.look_up(text, spans)
        return _listed(batch.runs)

    def number(self, found: Any) -> np.ndarray:
        if isinstance(found, list):
            if found:
                self._text.catch_up(self._ask_dictionary)
            return self._ask_dictionary(found)
        recall, looked_up = found
        entries = recall.table.finish(looked_up)
        if recall is self._text and not self._keys:
            return entries
        for each in self._text, self._integers:
            each.catch_up(self._ask_dictionary)
        return recall.answers.take(entries)

    def keys(self) -> tuple[Keys, np.ndarray | None]:
        """The keys, and each number's place among them (None: its own)."""
        if not self._keys:
            return self._text.table.keys()
        merged, renumbering = merge_accents(self._keys)
        return ArrayKeys(np.array(merged, object)), renumbering

    def _ask_dictionary(self, tokens: list[Any]) -> np.ndarray:
        try:
            ids = np.fromiter(map(self._index.__getitem__, tokens), np.uint32, len(tokens))
        except TypeError:
            unhashable = (token for token in tokens if not isinstance(token, Hashable))
            raise not_a_key(next(unhashable, tokens), "token") from None
        new = list(itertools.islice(reversed(self._index), len(self._index) - len(self._keys)))
        if not set(map(type, new)) <= {str, int}:
            new = [as_key(token, "token") for token in new]
        self._keys += reversed(new)

        check_key_count(len(self._keys))
        if len(self._keys) > self._next_memory_check:
            require_memory(2 * sys.getsizeof(self._index), len(self._keys))
            self._next_memory_check += self._next_memory_check // 4
        return ids
