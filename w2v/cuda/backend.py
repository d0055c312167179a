"""A training job on the current GPU. See `w2v.base.job.Backend`."""

import cupy
import numpy as np

from w2v.base.job import Chunk, Composition, Job, Rounds
from w2v.cuda.arguments import free_memory, multiprocessors
from w2v.cuda.compiler import load_kernel
from w2v.cuda.exchange import CudaExchange
from w2v.cuda.resident import Resident, table_bytes
from w2v.cuda.shapes import row_defines
from w2v.cuda.subsample import Subsampler
from w2v.cuda.tile import TileTrainer
from w2v.cuda.windows import WindowTrainer
from w2v.errors import DeviceError

WORKING_BYTES = 2**30  # about what a chunk, its subsampled text and its plans take


class CudaBackend:
    def __init__(self, job: Job) -> None:
        _check_room(job)
        self._job = job
        self._resident = resident = Resident(job)
        self._trainer = TileTrainer(job, resident) if job.tiled else WindowTrainer(job, resident)
        self._subsampler = Subsampler(job, resident.keep)
        defines = row_defines(job.objective.dim)
        self._find_largest = load_kernel("largest.cu", "find_largest", **defines)
        self.planes = resident.planes

    def write_rows(self, plane: int, first_row: int, values: np.ndarray) -> None:
        values = np.ascontiguousarray(values, np.float32)
        host, card, size = self._copy_arguments(plane, first_row, values)
        if len(values):
            cupy.cuda.runtime.memcpy2D(*card, *host, *size, cupy.cuda.runtime.memcpyHostToDevice)

    def read_rows(self, plane: int, first_row: int, out: np.ndarray) -> None:
        host, card, size = self._copy_arguments(plane, first_row, out)
        if len(out):
            cupy.cuda.runtime.memcpy2D(*host, *card, *size, cupy.cuda.runtime.memcpyDeviceToHost)

    def _copy_arguments(
        self, plane: int, first_row: int, table: np.ndarray
    ) -> list[tuple[int, int]]:
        """(address, pitch) on the host and on the card, and (width, height). A pitched copy adds
        or drops the padding with no second table on either side."""
        rows = self.planes[plane, first_row : first_row + len(table)]
        assert table.shape == (len(rows), self._job.objective.dim)
        assert table.flags.c_contiguous
        assert table.dtype == np.float32
        width = 4 * table.shape[1]
        return [(table.ctypes.data, width), (rows.data.ptr, 4 * rows.shape[1]), (width, len(rows))]

    def weights_changed(self) -> None:
        self._trainer.weights_changed()

    def subsample(self, chunk: Chunk, key: int) -> int:
        return self._subsampler.subsample(chunk, key)

    def train(self, rounds: Rounds, first: int, stop: int) -> None:
        self._trainer.train(self._subsampler.text, rounds, first, stop)

    def open_exchange(self, composition: Composition) -> CudaExchange:
        return CudaExchange(self._job, composition, self._resident.model, self._subsampler)

    def take_loss(self) -> tuple[int, int]:
        loss, predictions = self._resident.totals.get().tolist()
        self._resident.totals.fill(0)
        return loss, predictions

    def largest_weight(self) -> float:
        largest = cupy.zeros(1, cupy.float32)
        self._find_largest((8 * multiprocessors(),), (256,), (self._resident.model, largest))
        return float(largest.get()[0])


def _check_room(job: Job) -> None:
    needed = table_bytes(job) + WORKING_BYTES
    free = free_memory()
    if needed > free:
        raise DeviceError(
            f"the model needs {needed / 2**30:.1f} GiB on the GPU ({job.rows:,} rows of "
            f"{job.objective.dim}) and {free / 2**30:.1f} GiB are free. Lower vector_size or "
            "max_final_vocab, raise min_count, or use device cpu"
        )
