"""Trains words that share rows. The tile kernels know nothing of it: see `job.Composition`."""

from typing import Any

import numpy as np

from w2v.base.job import WORD_TABLE, Composition
from w2v.errors import SettingError
from w2v.training import heuristics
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
        used, members = _distinct(ids[is_free])
        is_new = not len(subwords.ids) and not len(self.network.own_rows)
        rows = subwords.add_rows(used)
        self._rows = slice(None) if len(rows) == len(subwords.ids) else rows  # which spares a copy
        self._composition = Composition(
            offsets=np.append(0, np.cumsum(np.bincount(owners[is_free], minlength=len(words)))),
            members=members,
            own=rows_at(self.network.own_rows, np.arange(len(words))),
            shared=subwords.table.write()[self._rows],
            stiffness=heuristics.shared_stiffness(
                job.objective, self._schedule.alpha, job.tables[WORD_TABLE].stiffness
            ),
            is_new=is_new,
        )
        self._exchange = self._backend.open_exchange(self._composition)

    def train_rounds(self, first: int, stop: int) -> int:
        rounds = self._rounds
        positions = self._kept.sum() * self._schedule.epochs
        period = heuristics.period(positions, rounds.width * self._schedule.widths.unit)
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
        self.network.own_rows = self._composition.own
        if isinstance(self._rows, np.ndarray):
            self._subwords.table.write()[self._rows] = self._composition.shared


def _distinct(ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct ids in order, and each one's place among them. A sort takes ten times as long,
    unless they are very sparse."""
    if ids.max(initial=0) > 16 * len(ids):
        used, places = np.unique(ids, return_inverse=True)
        return used, places.astype(np.int32)
    is_used = np.bincount(ids) > 0
    return np.flatnonzero(is_used), np.cumsum(is_used, dtype=np.int32)[ids] - 1
