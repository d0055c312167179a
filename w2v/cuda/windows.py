"""Launches windows.cu, for training and for single steps on windows that a user has listed."""

from typing import Any

import cupy
import numpy as np

from w2v.base.job import NODE_TABLE, Job, Objective, Rounds, Table, Windows
from w2v.base.random_streams import substream
from w2v.cuda.arguments import (
    blocks_for,
    model_struct,
    multiprocessors,
    rounds_struct,
    struct,
)
from w2v.cuda.compiler import load_kernel
from w2v.cuda.resident import Resident
from w2v.cuda.shapes import objective_defines

WARPS = 4  # in a block
BATCH_BYTES = 2**27  # windows are formed for as many rounds at a time as fit in this


def _windows_struct(windows: Windows) -> np.ndarray:
    return struct(*windows, len(windows.rates), windows.inputs.shape[1], windows.outputs.shape[1])


class WindowRound:
    """The three launches of a round."""

    def __init__(self, model: np.ndarray, rows: int, totals: Any, **defines: int) -> None:
        self._model, self._totals = model, totals
        self._tally = load_kernel("windows.cu", "tally_windows", **defines)
        self._sum = load_kernel("windows.cu", "sum_windows", **defines)
        self._apply = load_kernel("windows.cu", "apply_sums", **defines)
        self._loads, self._touched = cupy.zeros(rows, cupy.uint64), cupy.empty(rows, cupy.int32)
        self._touched_count = cupy.zeros(1, cupy.int32)
        self._counters = struct(self._loads, self._touched, self._touched_count)
        self._apply_grid = (min(8 * multiprocessors(), *blocks_for(rows, WARPS)),)

    def run(self, windows: Windows, alpha: float, key: int) -> None:
        grid, block = blocks_for(len(windows.rates), WARPS), (32 * WARPS,)
        common = self._model, _windows_struct(windows), self._counters
        self._touched_count.fill(0)
        self._tally(grid, block, common)
        self._sum(grid, block, (*common, np.uint64(key), self._totals))
        self._apply(self._apply_grid, block, (self._model, self._counters, np.float32(alpha)))


class WindowTrainer:
    def __init__(self, job: Job, resident: Resident) -> None:
        objective = job.objective
        defines = {**objective_defines(objective), "RULE": job.optimizer.rule, "ROUNDED": True}
        self._resident = resident
        self._form = load_kernel("windows.cu", "form_windows", **defines)
        self._round = WindowRound(resident.model, job.rows, resident.totals, **defines)
        outputs = bool(objective.negative) + objective.negative + job.longest_path
        self._widths = objective.tags + objective.window.reach, outputs

    def weights_changed(self) -> None:
        """Windows read the weights themselves, so there is nothing to bring up to date."""

    def train(self, text: np.ndarray, rounds: Rounds, first: int, stop: int) -> None:
        tables = self._resident.model, self._resident.sampling, text, rounds_struct(rounds)
        at_once = max(1, BATCH_BYTES // (4 * rounds.width * sum(self._widths)))
        for begin in range(first, stop, at_once):
            end = min(begin + at_once, stop)
            count = (end - begin) * rounds.width
            inputs, outputs = (cupy.full((count, width), -1, cupy.int32) for width in self._widths)
            batch = Windows(inputs, outputs, cupy.empty(count, cupy.float32))
            arguments = (*tables, np.int32(begin), _windows_struct(batch))
            self._form(blocks_for(count, 128), (128,), arguments)
            for index in range(begin, end):
                part = slice((index - begin) * rounds.width, (index - begin + 1) * rounds.width)
                windows = Windows(*(field[part] for field in batch))
                alpha = rounds.alpha + index * rounds.alpha_step
                self._round.run(windows, alpha, substream(rounds.key, index))


def step_windows(
    objective: Objective, first_node: int, weights: Any, locked: Any, windows: Windows
) -> None:
    """One step on float32[rows, stride] `weights`, in place, with no damping or rounding."""
    rows, stride = weights.shape
    sums = cupy.zeros_like(weights)
    undamped = [Table(0, 0, first_node, 0)] * NODE_TABLE + [Table(first_node, 0, rows, 0)]
    model = model_struct(weights, sums, locked, undamped)
    defines = objective_defines(objective) | {"STRIDE": stride, "RULE": 0, "ROUNDED": False}
    WindowRound(model, rows, cupy.zeros(2, cupy.int64), **defines).run(windows, 1.0, 0)
