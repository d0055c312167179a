"""Packs Python values into the defines and structs that the kernels declare in job.cuh."""

import functools
from collections.abc import Sequence
from typing import Any

import cupy
import numpy as np

from w2v.base.job import LOAD_UNIT, Objective, Optimizer, Rounds, SamplingTables, Table
from w2v.cuda.compiler import current_card


def struct(*fields: Any) -> np.ndarray:
    """A C struct to pass by value. A CuPy array becomes a pointer, and Python numbers 32 bits."""
    values = tuple(_field(field) for field in fields)
    layout = _layout(tuple(map(type, values)))
    # As plain bytes, or NumPy would describe every field again for each launch.
    return np.array([values], layout).view(f"V{layout.itemsize}")


@functools.cache
def _layout(types: tuple[type, ...]) -> np.dtype:
    return np.dtype([(f"field{i}", kind) for i, kind in enumerate(types)], align=True)


def _field(value: Any) -> np.generic:
    if isinstance(value, cupy.ndarray):
        return np.uint64(value.data.ptr)
    if isinstance(value, np.generic):
        return value
    return np.float32(value) if isinstance(value, float) else np.int32(value)


def model_struct(
    weights: Any,
    sums: Any,
    locked: Any,
    tables: Sequence[Table],
    settled_rate: float = 1,
    noise_load: int = LOAD_UNIT,
    longest_step: float = np.inf,
    optimizer: Optimizer = Optimizer(),  # noqa: B008
) -> np.ndarray:
    rows = [field for *rows, stiffness in tables for field in (*map(int, rows), float(stiffness))]
    limits = map(float, (longest_step, optimizer.decay, optimizer.epsilon))
    return struct(weights, sums, locked, *rows, float(settled_rate), noise_load, *limits)


def sampling_struct(sampling: SamplingTables) -> np.ndarray:
    return struct(*sampling, len(sampling.keep))


def pairing_struct(objective: Objective, shared_negatives: int) -> np.ndarray:
    radius, before, after, shrink = objective.window
    whole_pair, draws = radius if objective.soft else 1, np.bool_(shrink and not objective.soft)
    weights = objective.negative / max(shared_negatives, 1), 1 / whole_pair
    return struct(radius, before, after, whole_pair, draws, shared_negatives, *weights)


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
    return current_card().multiprocessors
