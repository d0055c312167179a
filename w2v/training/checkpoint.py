"""Saves a run's progress, and takes it up again. A checkpoint is a model file with a position."""

import contextlib
import dataclasses
import os
import time
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

from w2v.base.keys import PathLike
from w2v.base.messages import log
from w2v.errors import OutputError, SettingError, TrainingError, W2VError
from w2v.formats.model_file import ModelFile, read_model_file
from w2v.formats.output import PRIVATE, check_writable
from w2v.model.network import Network
from w2v.model.settings import Settings
from w2v.model.storage import load_network, model_checksums, save_network
from w2v.training.preparation import Settled
from w2v.training.trainer import Position

CHECKPOINT_SECONDS = 600.0


class Checkpoint:
    rank_count = 1

    def __init__(self, path: PathLike, every: float, settings: Settings) -> None:
        """Refuses as much as can be refused before the corpus is read."""
        if not isinstance(path, str | os.PathLike):
            raise SettingError(f"checkpoint must be the path of a file, not {path!r}")
        if not (isinstance(every, int | float) and every >= 0):
            raise SettingError(f"checkpoint_every must be 0 or more seconds, not {every!r}")
        self.path = path = os.path.expanduser(path)
        self._every, self._settings = every, settings
        self.is_current = False  # whether the latest save succeeded
        self._saved_at = time.monotonic()
        self._run: dict[str, Any] = {}
        self.check()

    def check(self) -> None:
        check_writable(self.path)
        if file := self.open():
            saved = vars(Settings()) | file.meta["settings"]  # an older file lacks newer settings
            self._refuse(_changes(saved, vars(self._settings)))
            self._refuse(_changes(file.meta["checkpoint"]["facts"], {"ranks": self.rank_count}))

    def resume(
        self,
        network: Network,
        facts: dict[str, Any],
        corpus: str,
        rounds: list[float],
        settled: Settled,
    ) -> tuple[Position | None, Settled]:
        """Load what the file holds, if there is one. The `facts` and the hash of the `corpus`
        must be as they were. The size of the `rounds` may have changed, with the GPU or with w2v's
        tuning. The network must be the one that the run began with, or what it has made of that."""
        self._start = model_checksums(network, self._settings)
        position = None
        if file := self.open():
            saved = file.meta["checkpoint"]
            self._refuse(_changes(saved["facts"], facts))
            position, settled = Position(**saved["position"]), Settled(*saved.get("settled", ()))
            if network.unfinished and network.unfinished[0] == self._start:
                self._start = network.unfinished[1]
            elif self._holds_unfinished(file, position):
                self._start = {name: saved["hashes"].get(name) for name in self._start}
            elif file.version < 4 and self._had_another_start(network):
                saved["hashes"]["starting weights"] = self._start["starting weights"]
            hashes = {"corpus": corpus, **self._start}
            differing = [name for name in hashes if saved["hashes"].get(name) != hashes[name]]
            # Whatever follows the first difference is likely to be its consequence.
            self._refuse(f"it differs in its {name}" for name in differing[:1])
            if position.step and saved["hashes"].get("round size") != rounds:
                log.info("Rounds are of another size now, so the latest chunk is begun again")
                position.step = 0
        position, settled = self.agree((position, settled))
        self._run = {
            "facts": facts | {"ranks": self.rank_count},
            "hashes": {"corpus": corpus, **self._start, "round size": rounds},
            "settled": settled,
        }
        if position:
            self.restore(network)
            log.info("Resuming from %s, after %d whole epochs", self.path, position.epoch)
        network.unfinished, self.is_current, self._saved_at = None, bool(position), time.monotonic()
        return position, settled

    def _holds_unfinished(self, file: ModelFile, position: Position) -> bool:
        """Whether the network was loaded from this very checkpoint."""
        if position.epoch == self._settings.epochs:
            return False
        return model_checksums(load_network(file)[0], self._settings) == self._start

    def _had_another_start(self, network: Network) -> bool:
        """Before version 4, plain CBOW's random start was not spread out."""
        words, settings = network.words, self._settings
        is_plain_cbow = not (settings.sg or settings.documents or words.subwords)
        return is_plain_cbow and len(words.untrained_rows) == len(words)

    def break_off(self, network: Network) -> None:
        """The run has stopped early. Let the same network take it up again."""
        if self._run:
            with contextlib.suppress(W2VError):  # a callback may have left it in pieces
                network.unfinished = model_checksums(network, self._settings), self._start

    def agree(self, found: Any) -> Any:
        """What the run is to go by, given what this process has found in the file."""
        return found

    def restore(self, network: Network) -> None:
        if file := self.open():
            saved, _ = load_network(file)
            if (len(saved.words), len(saved.tags)) != (len(network.words), len(network.tags)):
                raise TrainingError(
                    f"a callback added rows to the model, so {self.path} cannot resume"
                )
            network.copy_from(saved)

    @property
    def due(self) -> bool:
        return time.monotonic() - self._saved_at >= self._every

    def save(self, network: Network, position: Position) -> None:
        """A checkpoint that cannot be written must not cost the run that it is there to protect."""
        extra = self._run | {"position": dataclasses.asdict(position)}
        try:
            save_network(self.path, network, self._settings, PRIVATE, checkpoint=extra)
            self.is_current = True
        except OutputError as error:
            self.is_current = False
            warnings.warn(f"progress was not saved: {error}", stacklevel=2)
        self._saved_at = time.monotonic()

    def open(self) -> ModelFile | None:
        if not os.path.exists(self.path):
            return None
        file = read_model_file(self.path)
        if "checkpoint" not in file.meta:
            raise TrainingError(f"{self.path} is a model, not a checkpoint. Name another file")
        try:
            saved = file.meta["checkpoint"]
            dict(file.meta["settings"]), dict(saved["facts"]), dict(saved["hashes"])
            Position(**saved["position"])
        except (KeyError, TypeError, ValueError) as error:
            raise file.damaged("its position cannot be read") from error
        return file

    def _refuse(self, differences: Iterable[str]) -> None:
        if named := "; ".join(differences):
            raise TrainingError(
                f"the checkpoint {self.path} belongs to another run: {named}. Repeat that run to "
                "resume it, or delete the file to start afresh. Each run, and each call of "
                "train, needs a file of its own"
            )


def _changes(before: dict[str, Any], now: dict[str, Any]) -> Iterator[str]:
    for name, value in now.items():
        if before.get(name) != value:
            yield f"it had {name} {before.get(name)}, not {value}"
