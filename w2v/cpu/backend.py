"""A Job's weights in host memory, and the threads that train them."""

import numpy as np

from w2v.base.jit import jit
from w2v.base.job import LOAD_UNIT, Chunk, Composition, Exchange, Job, Rounds
from w2v.cpu.apply import SGD
from w2v.cpu.gradient_buffer import new_gradient_buffer, new_shard_updates
from w2v.cpu.paths import list_paths
from w2v.cpu.random import signed
from w2v.cpu.rounds import run_rounds
from w2v.cpu.structs import aligned_zeros
from w2v.cpu.subsample import subsample
from w2v.cpu.threads import Team, new_task_queues
from w2v.cpu.tile import is_sparse, tile_capacity
from w2v.cpu.windows import window_capacity
from w2v.cpu.workspace import Model, Text, new_plan

SHARDS = 32  # even for one thread: a shard's rows then stay in its cache while it is applied
SHARD_ENTRIES = 256  # with room for fewer, a shard is not worth its overhead
MANY_THREADS = 4  # with fewer, a phase for solo updates costs what it saves


class CpuBackend:
    """The `Backend` of `w2v.base.job`. Its results do not depend on `workers`."""

    def __init__(self, job: Job, workers: int) -> None:
        self._job, self._team = job, Team(workers)
        self.planes = aligned_zeros((job.plane_count, job.rows, job.objective.stride))
        self._model = _describe(job, self.planes)
        self._words = self._documents = np.empty(0, np.uint32)
        summed = job.optimizer.rule != SGD or not job.tiled
        flags = job.objective.cbow and job.tiled, is_sparse(job.objective) and job.tiled, summed
        self._flags = [True if flag else None for flag in flags]
        self._width = self._loss = self._predictions = 0
        # No work, but it loads or compiles the kernels, which is then not timed as training.
        zero = np.zeros(1, np.int64)
        self.subsample(Chunk(zero, zero, zero.astype(np.uint32)), key=0)
        self.train(Rounds(length=0, width=1, key=0, alpha=0, alpha_step=0), 0, 0)
        _largest_bits(self.planes[0, :0].view(np.int32), job.locked)

    def write_rows(self, plane: int, first_row: int, values: np.ndarray) -> None:
        self.planes[plane, first_row : first_row + len(values), : self._job.objective.dim] = values

    def read_rows(self, plane: int, first_row: int, out: np.ndarray) -> None:
        out[:] = self.planes[plane, first_row : first_row + len(out), : self._job.objective.dim]

    def weights_changed(self) -> None:
        """Nothing here is derived from the weights."""

    def subsample(self, chunk: Chunk, key: int) -> int:
        self._words = self._documents = np.empty(0, np.uint32)  # never hold two chunks at once
        self._words, self._documents = subsample(self._job, chunk, key, self._team.size)
        return len(self._words)

    def train(self, rounds: Rounds, first: int, stop: int) -> None:
        if not rounds.width:
            return
        if rounds.width != self._width:
            self._allocate(rounds.width)
        text = Text(
            words=self._words,
            documents=self._documents,
            positions=len(self._words),
            length=rounds.length,
            width=rounds.width,
            key=signed(rounds.key),
        )
        threads = len(self._scratch)
        shared = self._model, text, self._buffer, new_task_queues(threads)
        schedule = int(first), int(stop), float(rounds.alpha), float(rounds.alpha_step)

        def work(thread: int) -> tuple[int, int]:
            plan, pending = self._scratch[thread]
            plans = (plan, None) if self._job.tiled else (None, plan)
            return run_rounds(*shared, thread, *plans, pending, *self._flags, *schedule)

        for loss, predictions in self._team.run(work, threads):
            self._loss += loss
            self._predictions += predictions

    def open_exchange(self, composition: Composition) -> Exchange:
        from w2v.cpu.exchange import CpuExchange

        weights = self.planes[0]
        return CpuExchange(self._job, composition, weights, lambda: self._words, self._team)

    def take_loss(self) -> tuple[int, int]:
        sums = self._loss, self._predictions
        self._loss = self._predictions = 0
        return sums

    def largest_weight(self) -> float:
        bits = _largest_bits(self.planes[0].view(np.int32), self._job.locked)
        return float(np.int32(bits).view(np.float32))

    def _allocate(self, width: int) -> None:
        job, stride = self._job, self._job.objective.stride
        if job.tiled:
            capacity = tile_capacity(job.objective, job.shared_negatives, job.longest_path)
        else:
            inputs = job.objective.window.reach + job.objective.tags
            outputs = 1 + job.objective.negative + job.longest_path
            capacity = window_capacity(job.objective.cbow, inputs, outputs)
        threads = min(self._team.size, width)
        wanted = min(SHARDS, width * capacity.entries // SHARD_ENTRIES)
        shards = threads * max(1, -(-wanted // threads))
        leaves_solos = job.tiled and threads >= MANY_THREADS
        self._buffer = new_gradient_buffer(stride, capacity, width, shards, leaves_solos)
        self._scratch = [
            (new_plan(stride, capacity, shards), new_shard_updates(stride, capacity, width))
            for _ in range(threads)
        ]
        self._width = width


@jit
def _largest_bits(weights: np.ndarray, locked: np.ndarray) -> int:
    """Magnitudes are compared by their bits, which puts NaN above all else."""
    largest = 0
    for row in range(len(weights)):
        for column in range(0 if locked[row] else weights.shape[1]):
            largest = max(largest, weights[row, column] & 0x7FFFFFFF)
    return largest


def _describe(job: Job, planes: np.ndarray) -> Model:
    objective = job.objective
    _, tags, outputs, nodes = job.tables
    return Model(
        objective,
        job.sampling.noise,
        weights=planes,
        planes=len(planes),
        locked=job.locked.view(np.uint8),
        has_locks=bool(job.locked.any()),
        stride=objective.stride,
        soft=objective.soft,
        shared_negatives=job.shared_negatives,
        sparse=is_sparse(objective),
        has_tags=objective.tags > 0,
        first_tag=tags.first_row,
        first_output=outputs.first_row,
        first_node=nodes.first_row,
        rows=job.rows,
        stiffness=np.array([table.stiffness for table in job.tables]),
        first_new_rows=np.array([table.first_new_row for table in job.tables]),
        noise_load=job.noise_load / LOAD_UNIT,
        longest_step=0 if job.tiled else job.longest_step,
        settled_rate=job.settled_rate,
        **job.optimizer._asdict(),
        **list_paths(job),
        tag_offsets=job.tag_offsets,
        tags=job.tags,
    )
