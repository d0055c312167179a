"""Numbers tokens that are Python objects, in order of first appearance."""

import contextlib
import functools
import itertools
import operator
import sys
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from w2v.base.keys import Key
from w2v.base.resources import require_memory
from w2v.corpus.key_lists import ArrayKeys, Keys, as_key, check_key_count, merge_accents, not_a_key
from w2v.corpus.string_table import MISSING, StringTable, pack_lines

WORTH_JOINING = 1024  # tokens

Runs = list[Sequence[Any]]  # of tokens


class Batch(NamedTuple):
    runs: Runs
    size: int
    lines: bytes  # a token on each, or nothing if they were not joined


class Numbering:
    """A batch goes through `join`, `look_up` and `number`. Only the second gains from threads.

    Text is numbered by a `StringTable`. From the first batch that holds anything else, a dictionary
    decides, and the table only recalls its answers.
    """

    def __init__(self) -> None:
        self._table, self._is_large = StringTable(), False
        self._keys: list[Key] = []
        self._index: dict[Any, int] = defaultdict(itertools.count().__next__)
        self._answers, self._answered = np.empty(0, np.uint32), 0  # for the table's strings
        self._next_memory_check = 2**18

    def join(self, runs: Runs) -> Batch:
        lines, size = b"", sum(map(len, runs))
        self._is_large |= size >= WORTH_JOINING
        if self._is_large:
            with contextlib.suppress(TypeError, UnicodeEncodeError):  # a number, a lone surrogate
                lines = b"\n".join([*map(str.encode, map("\n".join, filter(None, runs))), b""])
        return Batch(runs, size, lines if len(lines) < 2**32 else b"")

    def look_up(self, batch: Batch) -> Any:
        if batch.lines:
            text, spans = pack_lines(batch.lines)
            if len(spans) == batch.size:  # no token has a line end in it
                entries = self._table.find(text, spans)
                missed = np.flatnonzero(entries == MISSING)
                return text, entries, missed, spans.take(missed, axis=0)
        return functools.reduce(operator.iadd, batch.runs, [])

    def number(self, found: Any) -> np.ndarray:
        if isinstance(found, list):
            if found:
                self._answer_table()
            return self._ask_dictionary(found)
        text, entries, missed, spans = found
        entries[missed] = self._table.add(text, spans)
        if not self._keys:
            return entries
        self._answer_table()
        return self._answers.take(entries)

    def keys(self) -> tuple[Keys, np.ndarray | None]:
        """The keys, and each number's place among them (None: its own)."""
        if not self._keys:
            return self._table.keys()
        merged, renumbering = merge_accents(self._keys)
        return ArrayKeys(np.array(merged, object)), renumbering

    def _answer_table(self) -> None:
        first, self._answered = self._answered, len(self._table)
        if self._answered > len(self._answers):
            self._answers = np.resize(self._answers, 2 * self._answered)
        self._answers[first : self._answered] = self._ask_dictionary(self._table.strings(first))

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
