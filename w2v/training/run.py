"""The epoch loop: one call of `train`, from the first upload to the last download."""

import contextlib
import math
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from w2v.config import Runtime, Settings
from w2v.devices import choose_device
from w2v.errors import TrainingError
from w2v.job import WEIGHT_LIMIT, Backend, Job, Rounds
from w2v.streams import substream
from w2v.training import jobs
from w2v.training.checkpoint import Checkpoint
from w2v.training.material import Material, check_trainable
from w2v.training.network import Network
from w2v.training.progress import Position, ProgressBar
from w2v.training.schedule import Schedule

LOSS_UNIT = 2**16
PAUSE_SECONDS = 0.2  # how often the loop looks up, for the bar, checkpoints and Ctrl-C
EXPLODED = 2.0  # times the loss of a model that knows nothing


@dataclass(frozen=True)
class Report:
    device: str
    kernel: str  # "tiles" or "windows"
    loss: list[float | None]  # the mean for each epoch
    words: int  # corpus words × epochs, before subsampling
    kept: int  # after it
    seconds: float  # in the epochs, subsampling included
    words_per_second: float


class Run:
    def __init__(
        self,
        network: Network,
        settings: Settings,
        runtime: Runtime,
        material: Material,
        freeze: jobs.Freeze,
        checkpoint: Checkpoint | None = None,
    ) -> None:
        check_trainable(material)
        self._network, self._settings, self._runtime = network, settings, runtime
        self._material, self._freeze = material, freeze
        self._checkpoint = checkpoint
        self._device = choose_device(runtime.device)
        self._position = Position()
        self._stint = 4  # rounds between two looks at the clock
        self._seconds = 0.0

    def train(self, notify: Callable[[str], None] | None = None) -> Report:
        """`notify(event)` calls the user's callbacks, which may read and change the network."""
        with jobs.working_on(self._device), contextlib.ExitStack() as stack:
            job = self._describe_job()
            self._prepare(job)
            resumed_at = self._words_done(0)
            self._bar = ProgressBar(bool(self._runtime.progress), self._words, resumed_at)
            stack.callback(self._bar.close)
            if self._checkpoint:
                stack.enter_context(self._checkpoint.holding_signals())
            if notify:
                self._train_with_callbacks(notify)
            else:
                self._train_epochs(job, self._settings.epochs)
            if self._checkpoint:
                self._checkpoint.save(self._network, self._position)

        loss = self._network.history.loss[-self._settings.epochs :]
        if all(mean is None for mean in loss):
            warnings.warn("subsampling left nothing to train on. Set sample=0", stacklevel=3)
        speed = (self._words - resumed_at) / self._seconds if self._seconds else 0.0
        kernel, kept = "tiles" if job.tiled else "windows", self._position.kept
        return Report(str(self._device), kernel, loss, self._words, kept, self._seconds, speed)

    def _describe_job(self) -> Job:
        arguments = self._network, self._settings, self._material, self._device, self._freeze
        return jobs.describe_job(*arguments)

    def _prepare(self, job: Job) -> None:
        settings, corpus, history = self._settings, self._material.corpus, self._network.history
        kept = jobs.kept_counts(job, self._material)
        self._words = len(corpus.tokens) * settings.epochs
        self._schedule = Schedule(
            corpus.segments,
            substream(settings.seed, 0, len(history.loss)),  # a second run makes other draws
            settings.epochs,
            settings.alpha,
            settings.min_alpha,
            *jobs.round_shape(job, kept.sum() * settings.epochs, self._device),
        )
        steps = bool(settings.negative) + settings.negative
        steps += np.average(job.lexicon.depths, weights=kept) if settings.hs else 0
        self._untrained_loss = math.log(2) * steps

        history.running_loss = 0.0
        if settings.word_window and not self._freeze.words:
            self._network.words.untrained = None
        if self._checkpoint:
            run = {
                "corpus": corpus.fingerprint(),
                "device": "cpu" if self._device.gpu is None else "cuda",
                "choice of frozen tables": [self._freeze.words, self._freeze.outputs],
                "round size": [self._schedule.unit, self._schedule.width],
            }
            self._position = self._checkpoint.resume(self._network, run)

    def _train_with_callbacks(self, notify: Callable[[str], None]) -> None:
        """The weights come home after each epoch, and the job is described afresh."""
        notify("on_train_begin")
        while self._position.epoch < self._settings.epochs and not self._stopping:
            notify("on_epoch_begin")
            epoch = self._position.epoch
            self._train_epochs(self._describe_job(), epoch + 1)
            if self._position.epoch > epoch:
                notify("on_epoch_end")
        if not self._stopping:
            notify("on_train_end")

    @property
    def _stopping(self) -> bool:
        return bool(self._checkpoint and self._checkpoint.held_signals)

    def _train_epochs(self, job: Job, stop_epoch: int) -> None:
        """If training explodes, the network keeps the weights that it had."""
        backend = jobs.open_backend(job, self._device, self._runtime.workers)
        jobs.upload(self._network, backend)
        started = looked = time.perf_counter()
        try:
            for share_of_chunk in self._stints(backend, stop_epoch):
                if time.perf_counter() - looked > PAUSE_SECONDS:
                    self._collect_loss(backend)
                    self._bar.show(self._words_done(share_of_chunk), self._position)
                    looked = time.perf_counter()
                if self._stopping:
                    self._take_stock(backend)
                    break
                if self._checkpoint and self._checkpoint.due:
                    self._take_stock(backend)
                    jobs.download(backend, self._network)
                    self._checkpoint.save(self._network, self._position)
        except KeyboardInterrupt:
            jobs.download(backend, self._network)
            raise
        self._seconds += time.perf_counter() - started
        jobs.download(backend, self._network)

    def _stints(self, backend: Backend, stop_epoch: int) -> Iterator[float]:
        """Trains a few rounds at a time, and before each says how much of the chunk is done."""
        position, schedule = self._position, self._schedule
        while position.epoch < stop_epoch:
            for chunk in schedule.chunks(position.epoch)[position.chunk :]:
                kept = backend.subsample(chunk, schedule.subsampling_key(position.epoch))
                rounds = schedule.rounds(position.epoch, position.chunk, kept)
                while position.round < rounds.length:
                    yield position.round / rounds.length
                    self._train_stint(backend, rounds)
                position.chunk, position.round = position.chunk + 1, 0
                position.kept += kept
            self._finish_epoch(backend)

    def _train_stint(self, backend: Backend, rounds: Rounds) -> None:
        """Stints grow or shrink to last about a pause. The result does not depend on them."""
        first = self._position.round
        stop = min(first + self._stint, rounds.length)
        started = time.perf_counter()
        backend.train(rounds, first, stop)
        self._position.round = stop
        rounds_a_second = (stop - first) / max(time.perf_counter() - started, 1e-6)
        self._stint = max(1, min(16 * self._stint, int(rounds_a_second * PAUSE_SECONDS)))

    def _collect_loss(self, backend: Backend) -> None:
        loss, predictions = backend.take_loss()
        self._position.loss += loss
        self._position.predictions += predictions

    def _take_stock(self, backend: Backend) -> None:
        """Bring the loss up to date, and stop a run that has exploded."""
        self._collect_loss(backend)
        loss, largest = self._position.mean_loss or 0, backend.largest_weight()
        if not (largest < WEIGHT_LIMIT and 0 <= loss < EXPLODED * self._untrained_loss):
            raise TrainingError(
                f"training exploded in epoch {self._position.epoch + 1}: the loss is {loss:.3g} "
                f"({self._untrained_loss:.3g} untrained) and the largest weight is {largest:.3g}. "
                f"Lower alpha, which is {self._settings.alpha:g}"
            )

    def _finish_epoch(self, backend: Backend) -> None:
        self._take_stock(backend)
        position, history = self._position, self._network.history
        history.loss.append(position.mean_loss)
        history.running_loss += position.loss / LOSS_UNIT
        position.epoch += 1
        position.chunk = position.loss = position.predictions = 0

    def _words_done(self, share_of_chunk: float) -> int:
        position = self._position
        epochs = position.epoch + (position.chunk + share_of_chunk) / self._schedule.chunk_count
        return int(self._words * epochs / self._settings.epochs)
