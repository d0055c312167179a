"""The epoch loop: takes one back end through chunks and rounds, in short steps."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from w2v.base.job import LOSS_UNIT, WEIGHT_LIMIT, Backend, Chunk, Job
from w2v.errors import TrainingError
from w2v.model.network import Network
from w2v.training.schedule import Schedule

POLL_SECONDS = 0.2  # about how long a step lasts
EXPLODED = 2.0  # times the loss of a model that knows nothing


@dataclass
class Position:
    """With the weights, this is all that a run needs in order to go on."""

    epoch: int = 0
    chunk: int = 0
    step: int = 0  # in the chunk
    loss: int = 0  # so far in this epoch, in a back end's units
    predictions: int = 0
    kept: int = 0  # positions in all finished chunks

    @property
    def mean_loss(self) -> float | None:
        return self.loss / self.predictions if self.predictions else None


class Trainer:
    """Its steps are rounds. If training explodes, the network keeps the weights that it had."""

    def __init__(
        self,
        backend: Backend,
        job: Job,
        schedule: Schedule,
        network: Network,
        position: Position,
        kept: np.ndarray,
    ) -> None:
        """`kept` is how often each word is trained in an epoch."""
        self._backend, self._job, self._schedule = backend, job, schedule
        self.network, self.position, self._kept = network, position, kept
        self._rounds_in_step = 4
        outputs = bool(job.objective.negative) + job.objective.negative
        path = np.average(job.sampling.depths, weights=kept) if job.objective.hs else 0
        self._untrained_loss = math.log(2) * (outputs + path)
        for table in network.tables():
            for plane, values in enumerate([table.matrix.read(), *table.state]):
                if plane or not table.matrix.is_zero():  # as a back end's are at first
                    backend.write_rows(plane, table.first_row, values)
        backend.weights_changed()

    def steps(self, stop_epoch: int) -> Iterator[float]:
        """Trains up to that epoch. Before each step, it yields how much of the run is done."""
        position, schedule = self.position, self._schedule
        while position.epoch < stop_epoch:
            for chunk in schedule.chunks(position.epoch)[position.chunk :]:
                steps, kept = self.begin(chunk)
                while position.step < steps:
                    chunks = position.chunk + position.step / steps
                    yield (position.epoch + chunks / schedule.chunk_count) / schedule.epochs
                    position.step = self.advance(position.step)
                position.chunk, position.step = position.chunk + 1, 0
                position.kept += kept
            self.check()
            self.network.history.loss.append(position.mean_loss)
            self.network.history.running_loss += position.loss / LOSS_UNIT
            position.epoch += 1
            position.chunk = position.loss = position.predictions = 0

    def begin(self, chunk: Chunk) -> tuple[int, int]:
        """Subsample a chunk. Returns how many steps it takes, and how many positions it keeps."""
        key = self._schedule.subsampling_key(self.position.epoch)
        kept = self._backend.subsample(chunk, key) if len(chunk.starts) else 0
        self._rounds = self._schedule.rounds(self.position.epoch, self.position.chunk, kept)
        return self._rounds.length, kept

    def advance(self, step: int) -> int:
        """Train for a while, and return the next step. The result does not depend on how far."""
        started = time.perf_counter()
        stop = self.train_rounds(step, min(step + self._rounds_in_step, self._rounds.length))
        if self._schedule.epochs * self._rounds.length == 1 and not self.network.history.words_seen:
            self.train_rounds(step, stop)  # outputs of zero have taught nothing
        rounds_a_second = (stop - step) / max(time.perf_counter() - started, 1e-6)
        in_time = int(rounds_a_second * POLL_SECONDS)
        self._rounds_in_step = max(1, min(16 * self._rounds_in_step, in_time))
        return stop

    def train_rounds(self, first: int, stop: int) -> int:
        """Those at least. Returns the next."""
        self._backend.train(self._rounds, first, stop)
        return stop

    def can_pause(self, step: int) -> bool:
        """Whether, before `step`, the weights are all that it would take to go on."""
        return True

    def take_loss(self) -> tuple[int, int]:
        return self._backend.take_loss()

    def largest_weight(self) -> float:
        return self._backend.largest_weight()

    def collect_loss(self) -> None:
        loss, predictions = self.take_loss()
        self.position.loss += loss
        self.position.predictions += predictions

    def check(self) -> None:
        """Bring the loss up to date, and stop a run that has exploded."""
        self.collect_loss()
        loss, largest = self.position.mean_loss or 0, self.largest_weight()
        is_sound = 0 <= loss < EXPLODED * self._untrained_loss
        if not is_sound and loss >= 0 and self.network.history.words_seen:
            # A trained model may be sure of itself and wrong about new text. Then no weight grows.
            is_sound = largest < EXPLODED * self.network.largest_weight()
        if not (largest < WEIGHT_LIMIT and is_sound):
            raise TrainingError(
                f"training exploded in epoch {self.position.epoch + 1}: the loss is {loss:.3g} "
                f"({self._untrained_loss:.3g} untrained) and the largest weight is {largest:.3g}. "
                f"Lower alpha, which is {self._schedule.alpha:g}"
            )

    def download(self) -> None:
        for table in self.network.tables():
            for plane, values in enumerate(table.planes()):
                self._backend.read_rows(plane, table.first_row, values)
