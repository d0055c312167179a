"""Packs Python values into the defines and structs that the kernels declare in job.cuh."""

import functools
from typing import Any

import cupy
import numpy as np

from w2v.job import Damping, Layout, Lexicon, Objective, Optimizer, Rounds, Settled


def struct(*fields: Any) -> np.ndarray:
    """A C struct to pass by value. A CuPy array becomes a pointer, and Python numbers 32 bits."""
    values = tuple(_field(field) for field in fields)
    return np.array([values], _layout(tuple(map(type, values))))


@functools.cache
def _layout(types: tuple[type, ...]) -> np.dtype:
    return np.dtype([(f"field{i}", kind) for i, kind in enumerate(types)], align=True)


def _field(value: Any) -> np.generic:
    if isinstance(value, cupy.ndarray):
        return np.uint64(value.data.ptr)
    if isinstance(value, np.generic):
        return value
    return np.float32(value) if isinstance(value, float) else np.int32(value)


def row_stride(dim: int) -> int:
    """Rows begin on cache lines."""
    return -(-dim // 32) * 32


def row_defines(dim: int) -> dict[str, int]:
    return {"DIM": dim, "STRIDE": row_stride(dim)}


def objective_defines(objective: Objective) -> dict[str, int]:
    named = {name.upper(): value for name, value in objective._asdict().items()}
    return named | row_defines(objective.dim)


def model_struct(
    weights: Any,
    sums: Any,
    locked: Any,
    layout: Layout,
    damping: Damping,
    optimizer: Optimizer,
    settled: Settled,
) -> np.ndarray:
    return struct(
        weights,
        sums,
        locked,
        *map(np.int32, layout),
        *map(np.float32, damping[:4]),
        np.int32(damping.noise_load),
        *map(np.float32, (damping.longest_step, optimizer.decay, optimizer.epsilon)),
        np.float32(settled.rate),
        *map(np.int32, (settled.first_new_word, layout.first_tag + settled.first_new_tag)),
    )


def lexicon_struct(lexicon: Lexicon) -> np.ndarray:
    return struct(*lexicon, len(lexicon.keep))


def rounds_struct(rounds: Rounds) -> np.ndarray:
    rates = map(np.float32, (rounds.alpha, rounds.alpha_step))
    return struct(np.uint64(rounds.key), np.int32(rounds.length), np.int32(rounds.width), *rates)


def blocks_for(items: int, per_block: int) -> tuple[int]:
    """The grid that covers `items`."""
    return (max(1, -(-items // per_block)),)


def free_memory() -> int:
    """Bytes that can still be allocated on the current GPU."""
    return int(cupy.cuda.runtime.memGetInfo()[0] + cupy.get_default_memory_pool().free_bytes())


def multiprocessors() -> int:
    return int(cupy.cuda.Device().attributes["MultiProcessorCount"])
