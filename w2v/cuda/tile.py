"""Launches plan.cu and tile.cu."""

import cupy
import numpy as np

from w2v.base.job import TILE, Job, Rounds
from w2v.cuda.arguments import (
    blocks_for,
    free_memory,
    multiprocessors,
    pairing_struct,
    rounds_struct,
    struct,
)
from w2v.cuda.compiler import PLANNERS, current_card, load_kernel, read_constants
from w2v.cuda.resident import Resident, adds_directly
from w2v.cuda.shapes import row_defines, tile_defines, tile_shape

PLAN_BYTES = 2**30  # plans are made for as many rounds at a time as fit in this
OUTPUT_BYTES = 16
LAUNCH_FLOATS = 2**28  # for each multiprocessor: far from the two seconds that a display allows
WIDEST_ROUND = 4752  # tiles


class TileTrainer:
    def __init__(self, job: Job, resident: Resident) -> None:
        self._job, self._resident = job, resident
        card = current_card()
        shape = tile_shape(job.objective, job.shared_negatives, card.shared_bytes)
        assert shape
        self._shape, defines = shape, tile_defines(job.objective, shape)
        self._pairing = pairing_struct(job.objective, job.shared_negatives)
        with_rule = defines | {"RULE": job.optimizer.rule}
        self._threads, self._plan_bytes = read_constants("tile.cu", "tile_sizes", 2, **with_rule)
        of_rows = row_defines(job.objective.dim)
        self._cast_shadow = load_kernel("shadow.cu", "cast_shadow", **of_rows)
        self._plan = load_kernel("plan.cu", "plan_tiles", **defines)
        self._train = load_kernel("tile.cu", "train_tiles", **with_rule)
        self._workspace_bytes = card.claim(shape.workspace_bytes)
        self._train.max_dynamic_shared_size_bytes = self._workspace_bytes
        occupancy = cupy.cuda.driver.occupancyMaxActiveBlocksPerMultiprocessor
        resident_blocks = occupancy(self._train.kernel.ptr, self._threads, self._workspace_bytes)
        self._most_blocks = card.multiprocessors * resident_blocks
        most_outputs = TILE * (bool(job.objective.negative) + job.longest_path)
        self._capacity = -(-(most_outputs + job.shared_negatives) // shape.panel) * shape.panel
        self._shadow = cupy.empty(resident.planes.shape[1:], cupy.float16)
        self._loads = cupy.zeros((3, 1024, max(16, -(-job.rows // 1024))), cupy.uint64)
        # These two grow if they must, but allocating between launches stalls the card.
        self._claimed = cupy.empty(0, cupy.int32)
        self._load_counters(WIDEST_ROUND, self._most_blocks)
        self._tile_bytes = self._plan_bytes + self._capacity * OUTPUT_BYTES
        for_all = len(job.tokens) // TILE * self._tile_bytes
        self._room = cupy.empty(min(PLAN_BYTES, free_memory() // 8, for_all), cupy.uint8)

    def _load_counters(self, width: int, blocks: int) -> np.ndarray:
        """The kernel's `LoadCounters`, with room for a block to claim every row of its tiles."""
        most_claims = -(-width // blocks) * (self._shape.inputs + self._capacity) + self._threads
        if len(self._claimed) < 2 * blocks * most_claims:
            self._claimed = cupy.empty(2 * blocks * most_claims, cupy.int32)
        return struct(self._loads, self._claimed, self._loads.shape[2], most_claims)

    def weights_changed(self) -> None:
        arguments = self._resident.model, self._shadow, np.bool_(adds_directly(self._job))
        self._cast_shadow((8 * multiprocessors(),), (256,), arguments)

    def train(self, text: np.ndarray, rounds: Rounds, first: int, stop: int) -> None:
        resident, shape = self._resident, self._shape
        dealing = self._pairing, rounds_struct(rounds)
        round_bytes = rounds.width * self._tile_bytes
        if len(self._room) < round_bytes:
            self._room = cupy.empty(round_bytes, cupy.uint8)
        round_floats = rounds.width * (shape.inputs + self._capacity) * resident.planes.shape[2]
        in_time = max(1, LAUNCH_FLOATS * multiprocessors() // round_floats)
        at_once = min(len(self._room) // round_bytes, in_time)
        plans, outputs = self._room, self._room[at_once * rounds.width * self._plan_bytes :]
        blocks = min(rounds.width, self._most_blocks)
        counters = self._load_counters(rounds.width, blocks)

        for begin in range(first, stop, at_once):
            end = min(begin + at_once, stop)
            batch = struct(plans, outputs, self._capacity, begin, end)
            sources = resident.model, resident.sampling, text
            tiles = (end - begin) * rounds.width
            self._plan(blocks_for(tiles, PLANNERS), (32 * PLANNERS,), (*sources, *dealing, batch))
            tallies = counters, cupy.zeros(1, cupy.uint32), resident.totals
            arguments = resident.model, self._shadow, *dealing, batch, *tallies
            self._train((blocks,), (self._threads,), arguments, shared_mem=self._workspace_bytes)
