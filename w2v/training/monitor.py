"""What a run sees to between its steps: the bar, checkpoints and signals."""

import contextlib
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from typing import Any

from w2v.base.messages import has_display
from w2v.errors import TrainingError
from w2v.training.checkpoint import Checkpoint
from w2v.training.trainer import POLL_SECONDS, Position, Trainer

LAYOUT = "{desc}{percentage:3.0f}% |{bar}| {rate_noinv_fmt}{postfix}, {remaining} left"

ECHO_SECONDS = 1.0  # timeout, sudo and launchers may deliver one signal twice
# A study sets this, to hear what fraction of a run is done.
listener: ContextVar[Callable[[float], None] | None] = ContextVar("listener", default=None)


class Monitor:
    def __init__(self, words: int, shows_progress: bool, checkpoint: Checkpoint | None) -> None:
        self._words, self._checkpoint = words, checkpoint
        self._wants_bar = shows_progress and has_display()
        self._bar: Any = None
        self.signal = HeldSignal()

    def watch(self, trainer: Trainer, stop_epoch: int) -> None:
        """Train up to that epoch, or until a signal comes and the trainer can pause."""
        losses = trainer.network.history.loss
        epochs_kept, polled = len(losses), time.perf_counter()
        try:
            for fraction in trainer.steps(stop_epoch):
                due = bool(self._checkpoint and self._checkpoint.due)
                show, save, stop = self.agree(
                    time.perf_counter() - polled > POLL_SECONDS, due, self.signal.number
                )
                if show:
                    trainer.collect_loss()
                    self._show(fraction, trainer.position, losses)
                    polled = time.perf_counter()
                if (save or stop) and trainer.can_pause(trainer.position.step):
                    trainer.check()
                    if stop or not self._checkpoint:
                        break
                    trainer.download()
                    self._checkpoint.save(trainer.network, trainer.position)
                    epochs_kept = len(losses)
        except TrainingError:
            del losses[epochs_kept:]  # as the network's weights are those of that time
            raise

    def agree(self, *wishes: int) -> Sequence[int]:
        """What is to be done, given what this process wishes."""
        return wishes

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()

    def _show(self, fraction: float, position: Position, losses: list[float | None]) -> None:
        """Words a second, loss and time left."""
        if tell := listener.get():
            tell(fraction)
        if not self._wants_bar:
            return
        if self._bar is None:
            from tqdm import tqdm

            style = {"unit": " words", "unit_scale": True, "leave": False, "bar_format": LAYOUT}
            self._bar = tqdm(total=self._words, initial=int(fraction * self._words), **style)  # type: ignore[call-overload]
        self._bar.set_description(f"epoch {position.epoch + 1}", refresh=False)
        # Short epochs may only ever be seen at their start, before they have a loss.
        if loss := position.mean_loss or (losses and losses[-1]):
            self._bar.set_postfix_str(f"loss {loss:.4f}", refresh=False)
        self._bar.update(int(fraction * self._words) - self._bar.n)


class HeldSignal:
    def __init__(self) -> None:
        self.number = 0  # of the signal that has come, if any

    @contextlib.contextmanager
    def holding(self) -> Iterator[None]:
        """A signal acts when the block ends. A second one acts at once."""
        handlers: dict[int, Any] = {}
        first_came: list[float] = []

        def release() -> None:
            for number, handler in handlers.items():
                signal.signal(number, handler)

        def hold(number: int, _: Any) -> None:
            self.number = number
            if not first_came:
                first_came.append(time.monotonic())
            elif time.monotonic() - first_came[0] > ECHO_SECONDS:
                release()
                signal.raise_signal(number)

        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                if signal.getsignal(number) not in (None, signal.SIG_IGN):
                    handlers[number] = signal.signal(number, hold)
        try:
            yield
        finally:
            release()
        if self.number:
            signal.raise_signal(self.number)
            raise KeyboardInterrupt  # the program's own handler returned, but the run has stopped
