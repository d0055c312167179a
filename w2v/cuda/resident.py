"""A job's arrays on the card."""

from typing import Any

import cupy

from w2v.base.job import TABLES, Job, SamplingTables
from w2v.cuda.arguments import model_struct, sampling_struct
from w2v.cuda.compiler import HOT_COPIES, HOT_ROWS
from w2v.cuda.shapes import row_stride

SPARE_ROWS = len(TABLES) * HOT_ROWS * HOT_COPIES


def adds_directly(job: Job) -> bool:
    """SGD tiles add to the weights themselves, and need no table of sums."""
    return job.tiled and job.optimizer.rule == 0


def table_bytes(job: Job) -> int:
    """The weights, the optimizer's state, the sums and the half-precision shadow."""
    bytes_for_each = 4 * (job.plane_count + (not adds_directly(job))) + 2 * job.tiled
    return job.rows * row_stride(job.objective.dim) * bytes_for_each


def _with_spare_rows(rows: int, stride: int) -> Any:
    return cupy.zeros((rows + SPARE_ROWS, stride), cupy.float32)


class Resident:
    """Keeps the arrays alive for as long as the structs point to them."""

    def __init__(self, job: Job) -> None:
        shape = (job.rows, row_stride(job.objective.dim))
        rows = job.plane_count * shape[0]
        self.planes = _with_spare_rows(rows, shape[1])[:rows].reshape(-1, *shape)
        self.totals = cupy.zeros(2, cupy.int64)
        self._sums = _with_spare_rows(0 if adds_directly(job) else shape[0], shape[1])
        self._locked = cupy.asarray(job.locked)
        self._sampling = SamplingTables(*map(cupy.asarray, job.sampling))
        self.keep = self._sampling.keep
        self.sampling = sampling_struct(self._sampling)
        rates = job.settled_rate, job.noise_load, job.longest_step, job.optimizer
        self.model = model_struct(self.planes, self._sums, self._locked, job.tables, *rates)
