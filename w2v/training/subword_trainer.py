"""Trains words that share rows. The tile kernels know nothing of it: see `w2v.job.Composition`."""

from typing import Any

import numpy as np

from w2v.errors import SettingError
from w2v.job import WORD_TABLE, Composition
from w2v.training import tuning
from w2v.training.trainer import Trainer
from w2v.vectors.key_index import rows_at


class SubwordTrainer(Trainer):
    """Its steps are whole periods."""

    def __init__(self, *parts: Any) -> None:
        super().__init__(*parts)
        words, job = self.network.words, self._job
        assert words.subwords
        self._subwords = subwords = words.subwords
        owners, ids = subwords.ids_of(words.aligned_keys())
        if not len(ids) and not subwords.ngrams:
            raise SettingError("no key that has features is in the vocabulary")
        is_free = ~job.locked[owners]  # the device gets only the rows that this run trains
        used, members = np.unique(ids[is_free], return_inverse=True)
        self._rows = subwords.add_rows(used)
        sizes = np.bincount(owners[is_free], minlength=len(words))
        self._composition = Composition(
            offsets=np.append(0, np.cumsum(sizes)),
            members=members.astype(np.int32),
            own=rows_at(self.network.own_rows, np.arange(len(words))),
            shared=subwords.table.read()[self._rows],
            stiffness=tuning.SETTLING_SHARE * job.tables[WORD_TABLE].stiffness,
            most_settled=tuning.MOST_SETTLED,
            retention=tuning.RETENTION,
        )
        self._exchange = self._backend.open_exchange(self._composition)

    def train_rounds(self, first: int, stop: int) -> int:
        rounds = self._rounds
        positions = self._kept.sum() * self._schedule.epochs
        period = tuning.period(positions, rounds.width * self._schedule.widths.unit)
        while first < stop:
            end = min(first + period, rounds.length)
            self._exchange.compose(rounds, first, end)
            self._backend.train(rounds, first, end)
            self._exchange.spread()
            first = end
        return first

    def download(self) -> None:
        self._exchange.finish()
        super().download()
        self.network.own_rows = self._composition.own.copy()
        self._subwords.table.write()[self._rows] = self._composition.shared
