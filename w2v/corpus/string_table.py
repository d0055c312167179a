"""Numbers byte strings in order of first appearance: one writer, any number of readers, no lock.

The table only grows, and an entry never changes. So a reader works from a `Snapshot`, and takes any
entry newer than that for an empty slot. What it misses goes to the writer, in the corpus's order,
which is why the numbers do not depend on the threads.
"""

import itertools
import unicodedata
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import int64, types, uint64
from numba.extending import intrinsic

from w2v.base.jit import inner, lean
from w2v.base.prefetch import prefetch
from w2v.base.resources import require_memory
from w2v.corpus.key_lists import (
    BATCH,
    SEPARATOR,
    ArrayKeys,
    Keys,
    TextKeys,
    check_key_count,
    merge_accents,
)

PADDING = 8  # strings are read eight bytes at a time, so every text needs this much after its end
MISSING = 0xFFFFFFFF
GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)
ALL_ONES = np.uint64(2**64 - 1)
LOOKAHEAD = 64  # slots that are fetched from memory at once


class Snapshot(NamedTuple):
    """String i is `text[offsets[i] : offsets[i + 1] - 1]`, and is followed by a separator.

    A slot holds a string's first eight bytes, then `check << 32 | number`, where the check is made
    of its length and its hash. Most words are thus recognised from one cache line.
    """

    slots: np.ndarray  # uint64[a power of two, 2], with linear probing
    text: np.ndarray
    offsets: np.ndarray
    size: int


class LookedUp(NamedTuple):
    """Strings' numbers so far, and what the writer needs in order to give the rest theirs."""

    text: np.ndarray
    numbers: np.ndarray
    missed: np.ndarray  # places in `numbers`
    missed_spans: np.ndarray


class StringTable:
    def __init__(self) -> None:
        self.snapshot = Snapshot(_empty_slots(16), np.zeros(64, np.uint8), np.zeros(8, np.int64), 0)

    def __len__(self) -> int:
        return self.snapshot.size

    def find(self, text: np.ndarray, spans: np.ndarray) -> np.ndarray:
        """The number of each `text[start:stop]`, or MISSING. Any thread may call this."""
        return _numbers(self.snapshot, text, spans, insert=False)[0]

    def look_up(self, text: np.ndarray, spans: np.ndarray) -> LookedUp:
        """All of `add` that any thread may do."""
        missed = np.flatnonzero((numbers := self.find(text, spans)) == MISSING)
        return LookedUp(text, numbers, missed, spans.take(missed, axis=0))

    def finish(self, found: LookedUp) -> np.ndarray:
        """The rest of it."""
        if len(found.missed):
            found.numbers[found.missed] = self.add(found.text, found.missed_spans)
        return found.numbers

    def add(self, text: np.ndarray, spans: np.ndarray) -> np.ndarray:
        """The number of each `text[start:stop]`, new or old. One thread only may call this."""
        self._reserve(len(spans), int((spans[:, 1] - spans[:, 0]).sum()) + len(spans))
        numbers, size = _numbers(self.snapshot, text, spans, insert=True)
        check_key_count(size)
        self.snapshot = self.snapshot._replace(size=size)
        return numbers

    def strings(self, first: int = 0) -> list[Any]:
        """From that number on."""
        _, text, offsets, size = self.snapshot
        strings = str(text[offsets[first] : offsets[size]].data, "utf-8").split("\n")[:-1]
        if len(strings) == size - first:
            return strings
        bounds = itertools.pairwise(offsets[first : size + 1])  # some string has a line end in it
        return [str(text[start : stop - 1].data, "utf-8") for start, stop in bounds]

    def integers(self, first: int = 0) -> np.ndarray:
        """The same for what came from `pack_integers`, as uint64."""
        _, text, offsets, size = self.snapshot
        return text[offsets[first] : offsets[size]].reshape(-1, 9)[:, :8].flatten().view(np.uint64)

    def keys(self) -> tuple[Keys, np.ndarray | None]:
        """As `merge_accents` gives them. Strings such as a text file has are left as bytes."""
        _, text, offsets, size = self.snapshot
        lines = str(text[: offsets[size]].data, "utf-8")
        are_plain = lines.count("\n") == size and "\0" not in lines
        if are_plain and unicodedata.is_normalized("NFC", lines):
            return TextKeys(text, offsets[:size], offsets[1 : size + 1]), None
        merged, renumbering = merge_accents(self.strings())
        return ArrayKeys(np.array(merged, object)), renumbering

    def _reserve(self, strings: int, text_bytes: int) -> None:
        """Grows into new arrays, since readers may still be using the old ones."""
        slots, text, offsets, size = self.snapshot
        text = _with_room(text, offsets[size] + text_bytes + PADDING, size)
        offsets = _with_room(offsets, size + strings + 1, size)
        if 2 * (size + strings) > len(slots):
            capacity = 1 << (2 * (size + strings)).bit_length()
            require_memory(16 * capacity, size)
            slots = _empty_slots(capacity)
            _fill(slots, text, offsets, size)
        self.snapshot = Snapshot(slots, text, offsets, size)


def padded(data: bytes) -> np.ndarray:
    return np.concatenate([np.frombuffer(data, np.uint8), np.zeros(PADDING, np.uint8)])


def pack(strings: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """A text and a span for each string, or more spans where a string holds the separator."""
    return pack_lines((chr(SEPARATOR).join(strings) + chr(SEPARATOR)).encode())


def pack_lines(lines: bytes) -> tuple[np.ndarray, np.ndarray]:
    """The same for strings that each end with the separator."""
    text = padded(lines)
    stops = np.flatnonzero(text == SEPARATOR)
    spans = np.zeros((len(stops), 2), np.uint32)
    spans[1:, 0], spans[:, 1] = stops[:-1] + 1, stops
    return text, spans


def pack_integers(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each of these 64-bit numbers as the string of its bytes, which needs no padding."""
    spans = np.arange(4, 8 * len(values) + 4, 4, dtype=np.uint32)
    spans &= ~np.uint32(7)  # 0, 8, 8, 16, 16...
    return values.view(np.uint8), spans.reshape(-1, 2)


def _empty_slots(capacity: int) -> np.ndarray:
    return np.full((capacity, 2), ALL_ONES)


def _with_room(array: np.ndarray, needed: int, keys: int) -> np.ndarray:
    if needed <= len(array):
        return array
    require_memory(2 * needed * array.itemsize, keys)
    larger = np.zeros(2 * needed, array.dtype)
    larger[: len(array)] = array
    return larger


def _fill(slots: np.ndarray, text: np.ndarray, offsets: np.ndarray, size: int) -> None:
    """Enters the strings again. Each is written over itself, which readers cannot notice."""
    for first in range(0, size, BATCH):
        bounds = offsets[first : min(first + BATCH, size) + 1] - offsets[first]
        spans = np.stack([bounds[:-1], bounds[1:] - 1], axis=1).astype(np.uint32)
        _numbers(Snapshot(slots, text, offsets, first), text[offsets[first] :], spans, insert=True)


def _numbers(
    table: Snapshot, text: np.ndarray, spans: np.ndarray, insert: bool
) -> tuple[np.ndarray, int]:
    """With the table's size afterwards."""
    numbers, hashes = np.empty(len(spans), np.uint32), np.empty(LOOKAHEAD, np.uint64)
    return numbers, _look_up(*table, text, spans, numbers, hashes, insert)


@inner
def _piece(text: np.ndarray, at: int, stop: int) -> np.uint64:
    """Up to eight bytes of `text[at:stop]`."""
    half = uint64(4 * min(stop - at, 8))  # one shift by all 64 bits would be undefined
    return load_eight(text, at) & ~(ALL_ONES << half << half)


@inner
def _mix(value: np.uint64) -> np.uint64:
    value = (value ^ value >> uint64(29)) * GOLDEN_RATIO
    return value ^ value >> uint64(32)


@lean
def _look_up(
    slots: np.ndarray,
    stored: np.ndarray,
    offsets: np.ndarray,
    size: int,
    text: np.ndarray,
    spans: np.ndarray,
    numbers: np.ndarray,
    hashes: np.ndarray,
    insert: bool,
) -> int:
    """Fills `numbers`, and returns the table's size afterwards."""
    last_slot = uint64(len(slots) - 1)
    for first in range(0, len(spans), LOOKAHEAD):
        batch = range(uint64(first), uint64(min(first + LOOKAHEAD, len(spans))))
        for i in batch:
            start, stop = int64(spans[i, 0]), int64(spans[i, 1])
            hashed = _mix(_piece(text, start, stop))
            for at in range(start + 8, stop, 8):
                hashed = _mix(hashed + _piece(text, at, stop))
            hashes[i - uint64(first)] = hashed
            prefetch(slots, 2 * int64(hashed & last_slot))

        for i in batch:
            start, stop = int64(spans[i, 0]), int64(spans[i, 1])
            length, head = stop - start, _piece(text, start, stop)
            hashed = hashes[i - uint64(first)]
            check = hashed >> uint64(36) << uint64(4) | uint64(min(length, 9))
            slot = hashed & last_slot
            while True:
                entry = slots[slot, 1]
                number = int64(entry & uint64(MISSING))
                if number >= size:
                    break
                if entry >> uint64(32) == check and slots[slot, 0] == head:
                    if length <= 8:
                        break
                    origin, end = offsets[number], offsets[number + 1] - 1
                    same, at = end - origin == length, int64(8)
                    while same and at < length:
                        same = _piece(text, start + at, stop) == _piece(stored, origin + at, end)
                        at += 8
                    if same:
                        break
                slot = slot + uint64(1) & last_slot

            if number < size:
                numbers[i] = number
            elif insert:
                origin = offsets[size]
                for at in range(length):
                    stored[origin + at] = text[start + at]
                stored[origin + length] = SEPARATOR
                offsets[size + 1] = origin + length + 1
                slots[slot, 0] = head
                slots[slot, 1] = check << uint64(32) | uint64(size)
                numbers[i] = size
                size += 1
            else:
                numbers[i] = MISSING
    return size


@intrinsic
def load_eight(_: Any, array: Any, index: Any) -> Any:
    """The eight bytes at `array[index]`, aligned or not, as a little-endian integer."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.gep(data, [arguments[1]])
        return builder.load(builder.bitcast(address, ir.IntType(64).as_pointer()), align=1)

    return types.uint64(array, types.int64), generate
