"""The epoch loop: one call of `train`, from the first upload to the last download."""

import contextlib
import dataclasses
import math
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from w2v.config import Runtime, Settings
from w2v.devices import choose_device
from w2v.errors import EmptyCorpusError, TrainingError, W2VError
from w2v.job import LOSS_UNIT, WEIGHT_LIMIT, Backend, Job, Settled
from w2v.messages import log
from w2v.streams import substream
from w2v.training import identity, jobs
from w2v.training.checkpoint import Checkpoint
from w2v.training.material import Material, why_nothing_to_train
from w2v.training.network import Network
from w2v.training.progress import Position, ProgressBar, Traffic
from w2v.training.schedule import Schedule
from w2v.training.signals import HeldSignal
from w2v.training.trainer import PAUSE_SECONDS, Trainer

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
    traffic: Traffic | None = None  # with several ranks


class Run:
    """With several ranks each has a Run, and all take every decision together."""

    def __init__(
        self,
        network: Network,
        settings: Settings,
        runtime: Runtime,
        material: Material,
        freeze: jobs.Freeze,
        checkpoint: Checkpoint | None = None,
        full_rate: bool = False,
    ) -> None:
        self._network, self._settings, self._runtime = network, settings, runtime
        self._material, self._freeze, self._checkpoint = material, freeze, checkpoint
        self._ranks = ranks = material.corpus.ranks
        with ranks.together():
            self._device = choose_device(ranks.place(runtime.device))
            self._facts = {
                "device": "cpu" if self._device.gpu is None else "cuda",
                "train_words": not freeze.words,
                "train_outputs": not freeze.outputs,
            }
            identity.require_same_settings(ranks, settings, **self._facts)
            self._obstacle = why_nothing_to_train(material)
        self._is_first = network.knows_nothing(settings)
        self._settled = Settled()
        if not (full_rate or self._obstacle):
            self._settled = jobs.settled_rows(network, settings, material)
        self._words = material.corpus.token_count * settings.epochs
        self._position, self._resumed = Position(), False
        self._signal, self._traffic = HeldSignal(), Traffic()
        self._seconds, self._prepared = 0.0, False

    def train(self, notify: Callable[[str], None] | None = None) -> Report:
        """`notify(event)` calls the user's callbacks, which may read and change the network."""
        if self._obstacle:
            self._found_nothing(self._obstacle)
            return Report(str(self._device), "none", [], self._words, 0, 0.0, 0.0)
        try:
            return self._train(notify)
        except BaseException:
            if self._checkpoint and self._prepared:
                with contextlib.suppress(W2VError):  # a callback may have left it in pieces
                    self._checkpoint.break_off(self._network)
            raise

    def _found_nothing(self, cause: str) -> None:
        """One batch of many may well be empty, but a model's first must teach it something."""
        if self._is_first:
            raise EmptyCorpusError(cause)
        warnings.warn(f"nothing was trained: {cause}", stacklevel=4)

    def _train(self, notify: Callable[[str], None] | None) -> Report:
        # A held signal acts last, when all ranks have finished talking.
        with contextlib.ExitStack() as stack, self._ranks.together(), jobs.working_on(self._device):
            job = self._describe_job()
            job = self._prepare(job)
            resumed_at = self._words_done(0)
            wanted = bool(self._runtime.progress) and self._ranks.rank == 0
            self._bar = ProgressBar(wanted, self._words, resumed_at)
            if self._checkpoint:
                stack.enter_context(self._signal.holding())
            with contextlib.closing(self._bar):
                self._train_and_save(job, notify)

        loss = self._network.history.loss[-self._settings.epochs :]
        if all(mean is None for mean in loss):
            self._found_nothing("subsampling left no word beside another. Set sample=0")
            self._position.kept = 0
        return Report(
            device=str(self._device),
            kernel="tiles" if job.tiled else "windows",
            loss=loss,
            words=self._words,
            kept=self._position.kept,
            seconds=self._seconds,
            words_per_second=(self._words - resumed_at) / self._seconds if self._seconds else 0.0,
            traffic=self._traffic if self._ranks.count > 1 else None,
        )

    def _describe_job(self) -> Job:
        if self._ranks.count > 1:
            identity.require_same_model(self._ranks, self._network, self._settings)
        arguments = self._network, self._settings, self._material, self._device, self._freeze
        return jobs.describe_job(*arguments, self._settled)

    def _prepare(self, job: Job) -> Job:
        settings, corpus, network = self._settings, self._material.corpus, self._network
        own_kept = jobs.kept_counts(job, self._material, own=True) * settings.epochs
        rounds = jobs.round_shape(job, own_kept, self._device)
        kept = jobs.kept_counts(job, self._material)
        steps = bool(settings.negative) + settings.negative
        steps += np.average(job.lexicon.depths, weights=kept) if settings.hs else 0
        self._untrained_loss = math.log(2) * steps

        network.history.running_loss = 0.0
        if settings.word_window and not self._freeze.words:
            network.words.refusal = None
        if self._checkpoint:
            facts = self._facts | {"a corpus of length": corpus.token_count}
            position, self._settled = self._checkpoint.resume(
                network, facts, corpus.fingerprint(), list(rounds), self._settled
            )
            if position:
                self._position, self._resumed = position, True
        self._prepared = True

        earlier_epochs = len(network.history.loss) - self._position.epoch
        key = substream(settings.seed, 0, earlier_epochs)  # a second run makes other draws
        self._schedule = Schedule(
            corpus.segments,
            substream(key, self._ranks.rank) if self._ranks.rank else key,
            settings.epochs,
            settings.alpha,
            settings.min_alpha,
            *rounds,
            most_segments=max(self._ranks.gather(len(corpus.segments))),
        )
        return dataclasses.replace(job, settled=self._settled)

    @property
    def _finished(self) -> bool:
        return self._position.epoch == self._settings.epochs

    def _train_and_save(self, job: Job, notify: Callable[[str], None] | None) -> None:
        was_finished = self._finished
        if notify:
            self._train_with_callbacks(notify)
        elif not was_finished:
            self._train_epochs(job, self._settings.epochs)
        if self._checkpoint and not was_finished:
            self._checkpoint.save(self._network, self._position)
        self._signal.number = max(self._ranks.gather(self._signal.number))
        if self._checkpoint and self._checkpoint.is_current and self._signal.number:
            log.info("Progress is saved in %s. The same command resumes", self._checkpoint.path)

    def _train_with_callbacks(self, notify: Callable[[str], None]) -> None:
        """The weights come home after each epoch, and the job is described afresh."""
        notify("on_train_begin")
        while not self._finished:
            notify("on_epoch_begin")
            self._undo_repeated_callbacks()
            epoch = self._position.epoch
            self._train_epochs(self._describe_job(), epoch + 1)
            if self._position.epoch == epoch:  # a signal stopped it
                return
            notify("on_epoch_end")
        notify("on_train_end")
        self._undo_repeated_callbacks()

    def _undo_repeated_callbacks(self) -> None:
        """A resumed run repeats the first events, since callbacks may rely on them. But what they
        do to the model is in the checkpoint already."""
        if self._checkpoint and self._resumed:
            self._checkpoint.restore(self._network)
        self._resumed = False

    def _train_epochs(self, job: Job, stop_epoch: int) -> None:
        """If training explodes, the network keeps the last sound weights that it was given."""
        backend = jobs.open_backend(job, self._device, self._runtime.workers)
        jobs.upload(self._network, backend)
        trainer = self._open_trainer(job, backend)
        # Raised inside one of CuPy's calls, a KeyboardInterrupt can get lost. So even a run with
        # nothing to save holds the signal until the next step.
        alone = not self._checkpoint and self._ranks.count == 1
        started = time.perf_counter()
        try:
            with self._signal.holding() if alone else contextlib.nullcontext():
                self._train_and_look_up(trainer, stop_epoch)
        except KeyboardInterrupt:
            jobs.download(backend, self._network)
            raise
        self._seconds += time.perf_counter() - started
        trainer.download(self._network)
        if self._finished:
            self._network.history.words_seen += int(
                self._material.word_counts(len(self._network.words)).sum()
            )
            self._network.clear_passed_over(~job.locked)

    def _train_and_look_up(self, trainer: Trainer, stop_epoch: int) -> None:
        """Between steps it sees to the bar, checkpoints and signals."""
        losses, epochs_kept = self._network.history.loss, len(self._network.history.loss)
        looked = time.perf_counter()
        try:
            for share_of_chunk in self._steps(trainer, stop_epoch):
                due = bool(self._checkpoint and self._checkpoint.due)
                wishes = time.perf_counter() - looked > PAUSE_SECONDS, due, self._signal.number
                look, save, stop = map(max, zip(*self._ranks.gather(wishes), strict=True))
                if look:
                    self._collect_loss(trainer)
                    self._bar.show(self._words_done(share_of_chunk), self._position, losses)
                    looked = time.perf_counter()
                if (save or stop) and trainer.can_pause(self._position.step):
                    self._take_stock(trainer)
                    if stop or not self._checkpoint:
                        break
                    trainer.download(self._network)
                    self._checkpoint.save(self._network, self._position)
                    epochs_kept = len(losses)
        except TrainingError:
            del losses[epochs_kept:]
            raise

    def _open_trainer(self, job: Job, backend: Backend) -> Trainer:
        if self._ranks.count == 1:
            return Trainer(backend, self._schedule, self._is_first)
        from w2v.training.replicas.trainer import ReplicaTrainer

        whole = self._material, self._network, self._settings, self._device, self._traffic
        return ReplicaTrainer(backend, self._schedule, job, *whole)

    def _steps(self, trainer: Trainer, stop_epoch: int) -> Iterator[float]:
        """Trains a little at a time, and before each step says how much of the chunk is done."""
        position = self._position
        while position.epoch < stop_epoch:
            for chunk in self._schedule.chunks(position.epoch)[position.chunk :]:
                steps, kept = trainer.begin(position.epoch, position.chunk, chunk)
                while position.step < steps:
                    yield position.step / steps
                    position.step = trainer.advance(position.step)
                position.chunk, position.step = position.chunk + 1, 0
                position.kept += kept
            self._finish_epoch(trainer)

    def _collect_loss(self, trainer: Trainer) -> None:
        loss, predictions = trainer.take_loss()
        self._position.loss += loss
        self._position.predictions += predictions

    def _take_stock(self, trainer: Trainer) -> None:
        """Bring the loss up to date, and stop a run that has exploded."""
        self._collect_loss(trainer)
        loss, largest = self._position.mean_loss or 0, trainer.largest_weight()
        is_sound = 0 <= loss < EXPLODED * self._untrained_loss
        if not is_sound and loss >= 0 and self._network.history.words_seen:
            # A trained model may be sure of itself and wrong about new text. Then no weight grows.
            is_sound = largest < EXPLODED * max(
                np.abs(table.read()).max() for *_, table in self._network.tables()
            )
        if not (largest < WEIGHT_LIMIT and is_sound):
            raise TrainingError(
                f"training exploded in epoch {self._position.epoch + 1}: the loss is {loss:.3g} "
                f"({self._untrained_loss:.3g} untrained) and the largest weight is {largest:.3g}. "
                f"Lower alpha, which is {self._settings.alpha:g}"
            )

    def _finish_epoch(self, trainer: Trainer) -> None:
        self._take_stock(trainer)
        position, history = self._position, self._network.history
        history.loss.append(position.mean_loss)
        history.running_loss += position.loss / LOSS_UNIT
        position.epoch += 1
        position.chunk = position.loss = position.predictions = 0

    def _words_done(self, share_of_chunk: float) -> int:
        position = self._position
        epochs = position.epoch + (position.chunk + share_of_chunk) / self._schedule.chunk_count
        return int(self._words * epochs / self._settings.epochs)
