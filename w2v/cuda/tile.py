"""Launches plan.cu and tile.cu."""

from typing import NamedTuple

import cupy
import numpy as np

from w2v.cuda.arguments import (
    blocks_for,
    free_memory,
    multiprocessors,
    objective_defines,
    rounds_struct,
    row_defines,
    struct,
)
from w2v.cuda.compiler import PLANNERS, load_kernel, read_constants
from w2v.cuda.resident import Resident, adds_directly
from w2v.job import TILE, Job, Objective, Rounds

WIDEST_TILE_DIM = 1024
WIDEST_TILE_WINDOW = 32
MOST_TILE_INPUTS = 128
PLAN_BYTES = 2**30  # plans are made for as many rounds at a time as fit in this
OUTPUT_BYTES = 16
WIDEST_ROUND = 4752  # tiles


class Sizes(NamedTuple):
    """`tile_sizes` in tile.cu."""

    threads: int
    shared_bytes: int
    plan_bytes: int
    inputs: int
    panel: int


def _defines(objective: Objective, shared_negatives: int) -> dict[str, int]:
    return {**objective_defines(objective), "SHARED": shared_negatives}


def _sizes(**defines: int) -> Sizes:
    return Sizes(*read_constants("tile.cu", "tile_sizes", len(Sizes._fields), **defines))


def tiles_fit(objective: Objective, shared_negatives: int, rule: int) -> bool:
    """Whether the current GPU has the instructions and the shared memory for this shape."""
    card = cupy.cuda.Device()
    inputs = TILE * objective.tags + (
        TILE + objective.window.reach if objective.window.radius else 0
    )
    return bool(
        int(card.compute_capability) >= 80
        and card.attributes["CooperativeLaunch"]
        and objective.dim <= WIDEST_TILE_DIM
        and objective.window.radius <= WIDEST_TILE_WINDOW
        and inputs <= MOST_TILE_INPUTS
        and _sizes(**_defines(objective, shared_negatives), RULE=rule).shared_bytes
        < card.attributes["MaxSharedMemoryPerBlockOptin"] - 1024
    )


class TileTrainer:
    def __init__(self, job: Job, resident: Resident) -> None:
        self._job, self._resident = job, resident
        defines = _defines(job.objective, job.shared_negatives)
        self._sizes = sizes = _sizes(**defines, RULE=job.optimizer.rule)
        self._cast_shadow = load_kernel(
            "shadow.cu", "cast_shadow", **row_defines(job.objective.dim)
        )
        self._plan = load_kernel("plan.cu", "plan_tiles", **defines)
        self._train = load_kernel("tile.cu", "train_tiles", **defines, RULE=job.optimizer.rule)
        self._train.max_dynamic_shared_size_bytes = sizes.shared_bytes
        self._most_blocks = multiprocessors() * (
            cupy.cuda.driver.occupancyMaxActiveBlocksPerMultiprocessor(
                self._train.kernel.ptr, sizes.threads, sizes.shared_bytes
            )
        )
        most_outputs = TILE * (bool(job.objective.negative) + job.longest_path)
        self._capacity = -(-(most_outputs + job.shared_negatives) // sizes.panel) * sizes.panel
        self._shadow = cupy.empty(resident.planes.shape[1:], cupy.float16)
        self._loads = cupy.zeros((3, 1024, max(16, -(-job.rows // 1024))), cupy.uint64)
        # These two grow if they must, but allocating between launches stalls the card.
        self._claimed = cupy.empty(0, cupy.int32)
        self._load_counters(WIDEST_ROUND, self._most_blocks)
        self._tile_bytes = sizes.plan_bytes + self._capacity * OUTPUT_BYTES
        for_all = len(job.tokens) // TILE * self._tile_bytes
        self._room = cupy.empty(min(PLAN_BYTES, free_memory() // 8, for_all), cupy.uint8)

    def _load_counters(self, width: int, blocks: int) -> np.ndarray:
        """The kernel's `LoadCounters`, with room for a block to claim every row of its tiles."""
        sizes = self._sizes
        most_claims = -(-width // blocks) * (sizes.inputs + self._capacity) + sizes.threads
        if len(self._claimed) < 2 * blocks * most_claims:
            self._claimed = cupy.empty(2 * blocks * most_claims, cupy.int32)
        return struct(self._loads, self._claimed, self._loads.shape[2], most_claims)

    def weights_changed(self) -> None:
        snap = np.bool_(adds_directly(self._job))
        self._cast_shadow(
            (8 * multiprocessors(),), (256,), (self._resident.model, self._shadow, snap)
        )

    def train(self, text: np.ndarray, rounds: Rounds, first: int, stop: int) -> None:
        resident, sizes, dealing = self._resident, self._sizes, rounds_struct(rounds)
        round_bytes = rounds.width * self._tile_bytes
        if len(self._room) < round_bytes:
            self._room = cupy.empty(round_bytes, cupy.uint8)
        at_once = len(self._room) // round_bytes
        plans, outputs = self._room, self._room[at_once * rounds.width * sizes.plan_bytes :]
        blocks = min(rounds.width, self._most_blocks)
        counters = self._load_counters(rounds.width, blocks)

        for begin in range(first, stop, at_once):
            end = min(begin + at_once, stop)
            batch = struct(plans, outputs, self._capacity, begin, end)
            self._plan(
                blocks_for((end - begin) * rounds.width, PLANNERS),
                (32 * PLANNERS,),
                (resident.model, resident.sampling, text, dealing, batch),
            )
            arrivals = cupy.zeros(1, cupy.uint32)
            self._train(
                (blocks,),
                (sizes.threads,),
                (resident.model, self._shadow, dealing, batch, counters, arrivals, resident.totals),
                shared_mem=sizes.shared_bytes,
            )
