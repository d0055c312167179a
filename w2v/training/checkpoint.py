"""Saves a run's progress, and takes it up again. A checkpoint is a model file with a position."""

import contextlib
import dataclasses
import hashlib
import os
import signal
import threading
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from w2v.config import Settings
from w2v.errors import SettingError, TrainingError
from w2v.formats.model_file import read_model_file
from w2v.formats.output import PathLike, check_writable
from w2v.messages import log
from w2v.training.network import Network
from w2v.training.progress import Position
from w2v.training.storage import load_network, network_tensors, save_network

CHECKPOINT_SECONDS = 600.0


class Checkpoint:
    def __init__(self, path: PathLike, every: float, settings: Settings) -> None:
        """Refuses as much as can be refused before the corpus is read."""
        if not every >= 0:
            raise SettingError(f"checkpoint_every must be 0 or more seconds, not {every!r}")
        check_writable(path)
        self.path, self._every = path, every
        self._saved_at = time.monotonic()
        self._run: dict[str, Any] = {}
        self._settings = settings
        self.held_signals: list[int] = []
        if os.path.exists(self.path):
            meta = read_model_file(self.path).meta
            if "checkpoint" not in meta:
                raise TrainingError(f"{self.path} is a model, not a checkpoint. Name another file")
            self._refuse(
                f"{name} was {meta['settings'].get(name)}, not {value}"
                for name, value in dataclasses.asdict(settings).items()
                if meta["settings"].get(name) != value
            )

    def resume(self, network: Network, run: dict[str, Any]) -> Position:
        """Load what the file holds, if there is one. `run` names all else that must be the same."""
        self._run = {**run, "starting model": _digest(network_tensors(network, self._settings))}
        self._saved_at = time.monotonic()
        if not os.path.exists(self.path):
            return Position()
        file = read_model_file(self.path)
        try:
            before, position = file.meta["checkpoint"]["run"], file.meta["checkpoint"]["position"]
            differing = [name for name, value in self._run.items() if before.get(name) != value]
            position = Position(**position)
        except (KeyError, TypeError, AttributeError) as error:
            raise file.damaged("its position cannot be read") from error
        # Whatever follows the first difference is likely to be its consequence.
        self._refuse(f"its {name} is different" for name in differing[:1])

        saved, _ = load_network(file)
        for mine, theirs in zip(network.tables(), saved.tables(), strict=True):
            mine.table.write()[:] = theirs.table.read()
        network.state = {name: state.copy() for name, state in saved.state.items()}
        network.history, network.locked = (
            saved.history,
            {n: v.copy() for n, v in saved.locked.items()},
        )
        log.info("Resuming from %s, after %d whole epochs", self.path, position.epoch)
        return position

    def _refuse(self, differences: Iterator[str]) -> None:
        if named := "; ".join(differences):
            raise TrainingError(
                f"the checkpoint {self.path} belongs to another run: {named}. "
                "Repeat that run's command, or delete the file to start afresh"
            )

    @property
    def due(self) -> bool:
        return bool(self.held_signals) or time.monotonic() - self._saved_at >= self._every

    def save(self, network: Network, position: Position) -> None:
        extra = {"run": self._run, "position": dataclasses.asdict(position)}
        save_network(self.path, network, self._settings, checkpoint=extra)
        self._saved_at = time.monotonic()

    @contextlib.contextmanager
    def holding_signals(self) -> Iterator[None]:
        """Put off Ctrl-C and SIGTERM until the block ends, so that it can stop between two rounds.
        A second one acts at once."""
        handlers: dict[int, Any] = {}

        def release() -> None:
            for number, handler in handlers.items():
                signal.signal(number, handler)

        def hold(number: int, _: Any) -> None:
            self.held_signals.append(number)
            if len(self.held_signals) > 1:
                release()
                signal.raise_signal(self.held_signals.pop())

        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                if signal.getsignal(number) not in (None, signal.SIG_IGN):
                    handlers[number] = signal.signal(number, hold)
        try:
            yield
        finally:
            release()
        if self.held_signals:
            log.info("Progress is saved in %s. The same command resumes", self.path)
            signal.raise_signal(self.held_signals.pop())
            raise KeyboardInterrupt  # the program's own handler returned, but the run has stopped


def _digest(tensors: dict[str, np.ndarray]) -> str:
    digest = hashlib.sha256()
    for name in sorted(tensors):
        digest.update(np.ascontiguousarray(tensors[name]).data)
    return digest.hexdigest()[:32]
