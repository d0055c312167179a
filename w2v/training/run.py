"""One call of `train`: from a network and a corpus to a trained network and a report."""

import contextlib
import dataclasses
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from w2v.base.device import Device
from w2v.base.job import Job
from w2v.base.messages import log
from w2v.base.random_streams import substream
from w2v.devices import choose_device
from w2v.errors import EmptyCorpusError
from w2v.model.encoded_corpus import EncodedCorpus, why_nothing_to_train
from w2v.model.network import Network
from w2v.model.settings import Runtime, Settings
from w2v.training import preparation
from w2v.training.checkpoint import Checkpoint
from w2v.training.monitor import Monitor
from w2v.training.preparation import Freeze, Settled, kept_counts
from w2v.training.schedule import Schedule
from w2v.training.subword_trainer import SubwordTrainer
from w2v.training.trainer import Position, Trainer


@dataclass(frozen=True)
class Report:
    device: str
    kernel: str  # "tiles" or "windows"
    loss: list[float | None]  # the mean for each epoch
    words: int  # corpus words × epochs, before subsampling
    kept: int  # after it
    seconds: float  # in the epochs, subsampling included
    words_per_second: float
    traffic: Any = None  # between ranks, if there are several


@dataclass
class Run:
    network: Network
    settings: Settings
    runtime: Runtime
    encoded: EncodedCorpus
    freeze: Freeze = Freeze()  # noqa: RUF009
    checkpoint: Checkpoint | None = None
    full_rate: bool = False  # for every row, even those that earlier runs have trained

    def train(self, notify: Callable[[str], None] | None = None) -> Report:
        """`notify(event)` calls the user's callbacks, which may read and change the network."""
        self.words = self.encoded.corpus.token_count * self.settings.epochs
        self.position, self._seconds, self._resumed = Position(), 0.0, False
        self.monitor = self.open_monitor()
        try:
            with self._signals_held(self.checkpoint is not None), contextlib.closing(self.monitor):
                return self.run(notify)
        except BaseException:
            if self.checkpoint:
                self.checkpoint.break_off(self.network)
            raise

    def run(self, notify: Callable[[str], None] | None) -> Report:
        self.device = self.choose_device()
        is_first = self.network.knows_nothing(self.settings)
        if cause := why_nothing_to_train(self.encoded):
            _found_nothing(cause, is_first)
            return Report(str(self.device), "none", [], self.words, 0, 0.0, 0.0)

        with self.device.in_use():
            job = self._prepare()
            was_finished, done = self._finished, self._fraction_done()
            if notify:
                self._train_with_callbacks(notify)
            elif not was_finished:
                self._train_epochs(job, self.settings.epochs)
        if self.checkpoint and not was_finished:
            self.checkpoint.save(self.network, self.position)
        [self.monitor.signal.number] = self.monitor.agree(self.monitor.signal.number)
        if self.checkpoint and self.checkpoint.is_current and self.monitor.signal.number:
            log.info("Progress is saved in %s. The same command resumes", self.checkpoint.path)

        loss = self.network.history.loss[-self.settings.epochs :]
        if self._finished and all(mean is None for mean in loss):
            _found_nothing("subsampling left no word beside another. Set sample=0", is_first)
            self.position.kept = 0
        speed = self.words * (1 - done) / self._seconds if self._seconds else 0.0
        kernel = "tiles" if job.tiled else "windows"
        kept = self.position.kept
        return Report(str(self.device), kernel, loss, self.words, kept, self._seconds, speed)

    def release_memory(self) -> None:
        if hasattr(self, "device"):  # it may have failed before it had one
            self.device.release_memory()

    # A distributed run replaces these.

    def choose_device(self) -> Device:
        return choose_device(self.runtime.device)

    def open_monitor(self) -> Monitor:
        return Monitor(self.words, bool(self.runtime.progress), self.checkpoint)

    def describe_job(self) -> Job:
        return preparation.describe_job(
            self.network, self.settings, self.encoded, self.device, self.freeze, self._settled
        )

    def plan(self, job: Job, key_counts: np.ndarray | None = None) -> Schedule:
        """The schedule, for a key of 0."""
        counts = self.encoded.word_counts(len(self.network.words), key_counts)
        kept = kept_counts(job.sampling, counts)
        widths = preparation.round_widths(job, kept * self.settings.epochs, self.device)
        rates = self.settings.alpha, self.settings.min_alpha
        return Schedule(self.encoded.corpus.segments, 0, self.settings.epochs, *rates, widths)

    def draw_key(self) -> int:
        """A second run makes other draws."""
        earlier_epochs = len(self.network.history.loss) - self.position.epoch
        return substream(self.settings.seed, 0, earlier_epochs)

    def open_trainer(self, *parts: Any) -> Trainer:
        return (SubwordTrainer if self.network.words.subwords else Trainer)(*parts)

    def holds_signals_in_steps(self) -> bool:
        """Raised inside one of CuPy's calls, a KeyboardInterrupt can get lost."""
        return self.checkpoint is None

    @property
    def facts(self) -> dict[str, Any]:
        """What must not change in a run, beside its settings and its data."""
        return {
            "device": "cpu" if self.device.gpu is None else "cuda",
            "train_words": not self.freeze.words,
            "train_outputs": not self.freeze.outputs,
        }

    def _signals_held(self, wanted: bool) -> contextlib.AbstractContextManager[None]:
        return self.monitor.signal.holding() if wanted else contextlib.nullcontext()

    @property
    def _finished(self) -> bool:
        return self.position.epoch == self.settings.epochs

    def _fraction_done(self) -> float:
        epochs = self.position.epoch + self.position.chunk / self.schedule.chunk_count
        return epochs / self.settings.epochs

    def _prepare(self) -> Job:
        network, corpus = self.network, self.encoded.corpus
        self._settled = Settled()
        if not self.full_rate:
            self._settled = preparation.settled_rows(network, self.settings, self.encoded)
        job = self.describe_job()
        if not job.tiled:
            log.warning(
                "This shape does not fit tiles on %s, so it trains single windows, several times "
                "more slowly. Tiles need %s",
                self.device,
                preparation.way_to_tiles(job, self.device),
            )
        schedule = self.plan(job)
        network.history.running_loss = 0.0
        if self.settings.word_window and not self.freeze.words:
            network.words.refusal = None
        if self.checkpoint:
            facts = self.facts | {"a corpus of length": corpus.token_count}
            rounds = list(schedule.widths)
            position, self._settled = self.checkpoint.resume(
                network, facts, corpus.fingerprint(), rounds, self._settled
            )
            if position:
                self.position, self._resumed, job = position, True, self.describe_job()
        self.schedule = dataclasses.replace(schedule, key=self.draw_key())
        return job

    def _train_with_callbacks(self, notify: Callable[[str], None]) -> None:
        """The weights come home after each epoch, and the job is described afresh."""
        notify("on_train_begin")
        while not self._finished:
            notify("on_epoch_begin")
            self._undo_repeated_callbacks()
            epoch = self.position.epoch
            self._train_epochs(self.describe_job(), epoch + 1)
            if self.position.epoch == epoch:  # a signal stopped it
                return
            notify("on_epoch_end")
        notify("on_train_end")
        self._undo_repeated_callbacks()

    def _undo_repeated_callbacks(self) -> None:
        """A resumed run repeats the first events, since callbacks may rely on them. But what they
        do to the model is in the checkpoint already."""
        if self.checkpoint and self._resumed:
            self.checkpoint.restore(self.network)
        self._resumed = False

    def _train_epochs(self, job: Job, stop_epoch: int) -> None:
        counts = self.encoded.word_counts(len(self.network.words))
        backend = self.device.open_backend(job, self.runtime.workers)
        kept = kept_counts(job.sampling, counts)
        trainer = self.open_trainer(backend, job, self.schedule, self.network, self.position, kept)
        started = time.perf_counter()
        with self._signals_held(self.holds_signals_in_steps()):
            self.monitor.watch(trainer, stop_epoch)
            self._seconds += time.perf_counter() - started
            trainer.download()
            if self._finished:
                self.network.history.words_seen += int(counts.sum())
                self.network.clear_passed_over(~job.locked)


def _found_nothing(cause: str, is_first_run: bool) -> None:
    """One batch of many may well be empty, but a model's first must teach it something."""
    if is_first_run:
        raise EmptyCorpusError(cause)
    warnings.warn(f"nothing was trained: {cause}", stacklevel=5)
