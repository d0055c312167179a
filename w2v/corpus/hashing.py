"""A checksum of numbers and their positions. Those of an array's parts add up to the whole's."""

import numpy as np
from numba import uint64

from w2v.base.jit import jit
from w2v.cpu.random import substream


def checksum(array: np.ndarray, first: int = 0) -> int:
    """`first` is the position of the array's first element in the whole. Reduce sums mod 2**64."""
    bits = np.ascontiguousarray(array).reshape(-1).view(f"u{array.itemsize}")
    if array.itemsize != 4:  # one compiled loop serves all types
        bits = (bits ^ bits >> 32 if array.itemsize == 8 else bits).astype(np.uint32)
    bits.flags.writeable = False
    return int(_sum_of_hashes(bits, first))


@jit
def _sum_of_hashes(values: np.ndarray, first: int) -> np.uint64:
    total = uint64(0)
    for index in range(len(values)):
        total += substream(uint64(first + index + 1) * uint64(0x9E3779B97F4A7C15), values[index])
    return total


@jit
def hash_sentences(
    tokens: np.ndarray, key_hashes: np.ndarray, hashes: np.ndarray, begun: int
) -> int:
    """Folds each token into `hashes[its sentence, counted from 1]`. Returns how many have begun."""
    for token in tokens:
        begun += token >> 31
        hashes[begun] = hashes[begun] * 0x01000193 + key_hashes[token & 0x7FFFFFFF]
    return begun
