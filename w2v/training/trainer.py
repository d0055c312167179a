"""Takes a back end through a chunk in short steps, between which the run can look up."""

import time

from w2v.job import Backend, Chunk
from w2v.training import jobs
from w2v.training.network import Network
from w2v.training.schedule import Schedule

PAUSE_SECONDS = 0.2  # how often the run looks up, for the bar, checkpoints and Ctrl-C


class Trainer:
    """For one process. Its steps are rounds."""

    def __init__(self, backend: Backend, schedule: Schedule, is_first_run: bool = False) -> None:
        self._backend, self._schedule, self._is_first_run = backend, schedule, is_first_run
        self._stint = 4  # rounds in one call

    def begin(self, epoch: int, index: int, chunk: Chunk) -> tuple[int, int]:
        """Subsample a chunk. Returns how many steps it takes, and how many positions it keeps."""
        key = self._schedule.subsampling_key(epoch)
        kept = self._backend.subsample(chunk, key) if len(chunk.starts) else 0
        self._rounds = self._schedule.rounds(epoch, index, kept)
        return self._rounds.length, kept

    def advance(self, step: int) -> int:
        """Train for about a pause, and return the next step. The result does not depend on how
        far that is."""
        stop = min(step + self._stint, self._rounds.length)
        started = time.perf_counter()
        self._backend.train(self._rounds, step, stop)
        if self._is_first_run and self._schedule.epochs * self._rounds.length == 1:
            self._backend.train(
                self._rounds, step, stop
            )  # the outputs were zero, and taught nothing
        rounds_a_second = (stop - step) / max(time.perf_counter() - started, 1e-6)
        self._stint = max(1, min(16 * self._stint, int(rounds_a_second * PAUSE_SECONDS)))
        return stop

    def can_pause(self, step: int) -> bool:
        """Whether, before `step`, the weights are all that it would take to go on."""
        return True

    def take_loss(self) -> tuple[int, int]:
        return self._backend.take_loss()

    def largest_weight(self) -> float:
        return self._backend.largest_weight()

    def download(self, network: Network) -> None:
        jobs.download(self._backend, network)
