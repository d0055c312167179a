"""Keeps the best few of many rows, in compiled loops."""

from typing import Any

import numpy as np

from w2v.base.jit import inner

LAST_ROW = 2**31 - 1


@inner
def entry(score: float, row: int) -> int:
    """One integer that sorts as the score does. Of equal scores, the earlier row is higher."""
    bits: Any = np.int64(np.float32(score).view(np.int32))
    return (bits ^ LAST_ROW if bits < 0 else bits) << 32 | LAST_ROW - row


@inner
def row_of(entry: int) -> int:
    return LAST_ROW - (entry & LAST_ROW)


@inner
def score_of(entry: int) -> float:
    bits = entry >> 32
    return float(np.int32(bits ^ LAST_ROW if bits < 0 else bits).view(np.float32))


@inner
def select(entries: np.ndarray, most: int) -> int:
    """Moves the highest to the front, as a heap with the least on top. Returns their number."""
    size = min(most, len(entries))
    for at in range(size // 2 - 1, -1, -1):
        _sink(entries, size, at, entries[at])
    for at in range(size, len(entries)):
        if entries[at] > entries[0]:
            _sink(entries, size, 0, entries[at])
    return size


@inner
def sort(heap: np.ndarray) -> None:
    """The highest first."""
    for size in range(len(heap) - 1, 0, -1):
        last, heap[size] = heap[size], heap[0]
        _sink(heap, size, 0, last)


@inner
def _sink(heap: np.ndarray, size: int, at: int, value: int) -> None:
    while 2 * at + 1 < size:
        child = 2 * at + 1
        child += heap[min(child + 1, size - 1)] < heap[child]
        if heap[child] >= value:
            break
        heap[at], at = heap[child], child
    heap[at] = value
