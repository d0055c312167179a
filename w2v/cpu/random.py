"""`w2v.base.random_streams`, compiled. A stream is its uint64 state, which each draw replaces."""

from typing import Any

import numpy as np

from w2v.base.jit import inner
from w2v.base.random_streams import LCG_INCREMENT, LCG_MULTIPLIER
from w2v.cpu.structs import Uint32s

State = Any


def signed(key: int) -> int:
    """The same 64 bits, as a struct's field holds them."""
    return (key + 2**63) % 2**64 - 2**63


@inner
def substream(key: int, index: int) -> State:
    state = np.uint64(key) + np.uint64(index)
    state = (state ^ state >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ state >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return state ^ state >> np.uint64(31)


@inner
def draw(state: State) -> tuple[State, Any]:
    """32 random bits."""
    state = state * np.uint64(LCG_MULTIPLIER) + np.uint64(LCG_INCREMENT)
    return state, np.int64(state >> np.uint64(32))


@inner
def draw_radius(state: State, window: int, shrink: bool) -> tuple[State, int]:
    if not (shrink and window):
        return state, window
    state, bits = draw(state)
    return state, 1 + (bits * window >> 32)


@inner
def draw_noise(state: State, noise: Uint32s, words: int) -> tuple[State, int]:
    """A word from the alias table, whose rows are (threshold, alias)."""
    state, bits = draw(state)
    column = bits * words >> 32
    state, bits = draw(state)
    beyond = noise[2 * column] - bits >> 63  # all ones or all zeros, as a branch would often miss
    return state, column + (noise[2 * column + 1] - column & beyond)
