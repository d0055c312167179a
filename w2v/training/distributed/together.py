"""A run and its checkpoint for several ranks, which take every decision together."""

import dataclasses
import time
from collections.abc import Callable, Sequence
from typing import Any, cast

import numpy as np

from w2v.base.device import Device
from w2v.base.job import Job
from w2v.base.random_streams import substream
from w2v.devices import choose_device
from w2v.devices.ranks import join
from w2v.formats.model_file import ModelFile
from w2v.model.network import Network
from w2v.model.storage import model_checksums
from w2v.training.checkpoint import Checkpoint
from w2v.training.distributed.partition import SharedCorpus
from w2v.training.distributed.replica import ReplicaTrainer, Traffic
from w2v.training.monitor import Monitor
from w2v.training.run import Report, Run
from w2v.training.schedule import Schedule
from w2v.training.trainer import Position, Trainer


class SharedCheckpoint(Checkpoint):
    """Only rank 0 touches the file."""

    def __init__(self, *arguments: Any) -> None:
        self._ranks = join()
        self.rank_count = self._ranks.count
        with self._ranks.together():
            super().__init__(*arguments)

    def check(self) -> None:
        if self._ranks.rank == 0:
            super().check()

    def open(self) -> ModelFile | None:
        return None if self._ranks.rank else super().open()

    def agree(self, found: Any) -> Any:
        return self._ranks.gather(found)[0]

    def restore(self, network: Network) -> None:
        super().restore(network)
        for table in network.tables():
            for values in table.planes():
                self._ranks.broadcast(values)
        network.set_records(self.agree(network.records()))

    def save(self, network: Network, position: Position) -> None:
        with self._ranks.together():
            if self._ranks.rank == 0:
                super().save(network, position)
        self._saved_at = time.monotonic()


class SharedMonitor(Monitor):
    def agree(self, *wishes: int) -> Sequence[int]:
        """What any rank wishes, all do."""
        return list(map(max, zip(*join().gather(wishes), strict=True)))


class DistributedRun(Run):
    def run(self, notify: Callable[[str], None] | None) -> Report:
        self._traffic = Traffic()
        with join().together():
            return dataclasses.replace(super().run(notify), traffic=self._traffic)

    def choose_device(self) -> Device:
        self.device = choose_device(join().place(self.runtime.device))
        advice = "Give every rank the same value, and not None for the seed"
        for name, value in (dataclasses.asdict(self.settings) | self.facts).items():
            join().require_same(name, value, advice)
        return self.device

    def open_monitor(self) -> Monitor:
        shows_progress = bool(self.runtime.progress) and not join().rank
        return SharedMonitor(self.words, shows_progress, self.checkpoint)

    def describe_job(self) -> Job:
        advice = "Make every change to the model on all ranks"
        for name, value in model_checksums(self.network, self.settings).items():
            join().require_same(f"their {name}", value, advice)
        return super().describe_job()

    def plan(self, job: Job, key_counts: np.ndarray | None = None) -> Schedule:
        corpus = cast(SharedCorpus, self.encoded.corpus)
        most_segments = max(join().gather(len(corpus.segments)))
        schedule = super().plan(job, corpus.own_counts)
        return dataclasses.replace(schedule, most_segments=most_segments)

    def draw_key(self) -> int:
        return substream(super().draw_key(), join().rank) if join().rank else super().draw_key()

    def open_trainer(self, *parts: Any) -> Trainer:
        return ReplicaTrainer(*parts, run=self, traffic=self._traffic)

    def holds_signals_in_steps(self) -> bool:
        """With no checkpoint to wait for, a signal ends the job at once."""
        return False
