"""Where a run stands, and the bar that shows it."""

import sys
from dataclasses import dataclass
from typing import Any

LAYOUT = "{desc}{percentage:3.0f}% |{bar}| {rate_noinv_fmt}{postfix}, {remaining} left"


@dataclass
class Position:
    """With the weights, this is all that a run needs in order to go on."""

    epoch: int = 0
    chunk: int = 0
    step: int = 0  # in the chunk: a round or, with several ranks, a tick
    loss: int = 0  # so far in this epoch, in a back end's units
    predictions: int = 0
    kept: int = 0  # positions in all finished chunks

    @property
    def mean_loss(self) -> float | None:
        return self.loss / self.predictions if self.predictions else None


@dataclass
class Traffic:
    """What one rank has spent on merging its replica with the others."""

    link: str = ""  # "MPI" or "NCCL"
    exchanges: int = 0
    bytes_sent: int = 0
    seconds: float = 0.0  # without the wait for the slowest rank

    def add(self, bytes_sent: int, seconds: float) -> None:
        self.exchanges += 1
        self.bytes_sent += bytes_sent
        self.seconds += seconds


class ProgressBar:
    """Words a second, loss and time left. It shows only if asked, and only where someone looks."""

    def __init__(self, wanted: bool, words: int, done: int) -> None:
        self._bar: Any = None
        if wanted and (sys.stderr.isatty() or "ipykernel" in sys.modules):
            from tqdm import tqdm

            self._bar = tqdm(
                total=words,
                initial=done,
                unit=" words",
                unit_scale=True,
                leave=False,
                bar_format=LAYOUT,
            )

    def show(self, done: int, position: Position, epoch_losses: list[float | None]) -> None:
        if self._bar is not None:
            self._bar.set_description(f"epoch {position.epoch + 1}", refresh=False)
            # Short epochs may only ever be seen at their start, before they have a loss.
            if loss := position.mean_loss or (epoch_losses and epoch_losses[-1]):
                self._bar.set_postfix_str(f"loss {loss:.4f}", refresh=False)
            self._bar.update(done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
