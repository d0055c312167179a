"""Keeps words in step with the rows that they share. See `w2v.base.job.Exchange`.

Threads divide the words, and then the shared rows. A row's steps are added in the order of the
words, so the result does not depend on the threads.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from w2v.base.jit import inner, jit
from w2v.base.job import (
    EDITED,
    LOAD_UNIT,
    SENTENCE_START,
    SETTLING_UNIT,
    TILE,
    WORD_TABLE,
    Composition,
    Job,
    Rounds,
)
from w2v.base.prefetch import prefetch
from w2v.cpu.threads import Team

WORDS_FOR_A_THREAD = 500  # fewer are not worth waking it
LINE = 16  # floats in a cache line
AHEAD = 4  # rows


class CpuExchange:
    def __init__(
        self,
        job: Job,
        rows: Composition,
        weights: np.ndarray,
        text: Callable[[], np.ndarray],
        team: Team,
    ) -> None:
        self._job, self._home, self._weights = job, rows, weights
        self._rows = rows = rows._replace(own=rows.own.copy(), shared=rows.shared.copy())
        self._text, self._team = text, team
        self._free = np.flatnonzero(~job.locked[: len(rows.own)])
        self._moves = np.empty_like(rows.own)  # by place in a list: the mean, and then its movement
        self._settling = np.zeros((len(rows.shared), 2), np.int64)
        is_new = np.arange(len(rows.own)) >= job.tables[WORD_TABLE].first_new_row
        self._shared_rates = np.where(is_new, job.settled_rate, 1).astype(np.float32)

        self._in_parallel(_average, self._free, self._moves)
        gaps = weights[self._free, : job.objective.dim] - self._moves[: len(self._free)]
        edited = np.abs(gaps).max(axis=1) > EDITED
        sizes = np.diff(rows.offsets)[self._free[edited], None] + 1
        rows.own[self._free[edited]] += sizes.astype(np.float32) * gaps[edited]

    def compose(self, rounds: Rounds, first: int, stop: int) -> None:
        job, rows, unit = self._job, self._rows, TILE if self._job.tiled else 1
        loads = np.zeros(len(rows.own), np.int64)
        starts = (first + rounds.length * np.arange(rounds.width)) * unit
        _count_loads(self._text(), starts, (stop - first) * unit, *job.objective.window, loads)
        self._words = self._free[loads[self._free] > 0]
        rate = (rounds.alpha + first * rounds.alpha_step) * job.settled_rate
        self._settling[:] = 0
        _settle(rows, self._words, loads, rate, self._settling)
        self._write_means(self._words)

    def spread(self) -> None:
        arguments = self._moves, self._shared_rates
        self._in_parallel(_move_own, self._words, self._weights, *arguments)
        moves = self._moves[: len(self._words)]
        drift = moves.sum(axis=0)
        drift /= np.linalg.norm(drift) or 1
        along = np.einsum("ij,j->i", moves, drift)  # BLAS would leave its own threads spinning
        self._in_parallel(_move_shared, self._words, self._settling, drift, along, *arguments)

    def finish(self) -> None:
        self._write_means(self._free)
        self._home.own[:], self._home.shared[:] = self._rows.own, self._rows.shared

    def _write_means(self, words: np.ndarray) -> None:
        self._in_parallel(_average, words, self._moves)
        self._weights[words, : self._job.objective.dim] = self._moves[: len(words)]

    def _in_parallel(self, loop: Any, words: np.ndarray, *arguments: Any) -> None:
        threads = min(self._team.size, 1 + len(words) // WORDS_FOR_A_THREAD)

        def work(thread: int) -> None:
            loop(self._rows, words, thread, threads, *arguments)

        self._team.run(work, threads)


@jit
def _count_loads(
    text: np.ndarray,
    starts: np.ndarray,
    length: int,
    radius: int,
    before: int,
    after: int,
    shrink: bool,
    loads: np.ndarray,
) -> None:
    """Each word's pairs with the targets in these stretches of the text, in LOAD_UNITs."""
    for begin in starts:
        end = min(begin + length, len(text))
        for position in range(max(begin - before, 0), min(end + after, len(text))):
            pairs = 0
            for target in range(position + 1, min(position + before + 1, end)):
                if text[target] >= SENTENCE_START:
                    break
                pairs += (target >= begin) * (radius - shrink * (target - position - 1))
            for target in range(position - 1, max(position - after, begin) - 1, -1):
                if text[target + 1] >= SENTENCE_START:
                    break
                pairs += (target < end) * (radius - shrink * (position - target - 1))
            loads[text[position] % SENTENCE_START] += -(-pairs * LOAD_UNIT // radius)


@jit
def _settle(
    rows: Composition, words: np.ndarray, loads: np.ndarray, rate: float, settling: np.ndarray
) -> None:
    for word in words:
        members = rows.members[rows.offsets[word] : rows.offsets[word + 1]]
        pull = rate * loads[word] / LOAD_UNIT
        along = math.ceil(min(pull * rows.stiffness[0], 1) * SETTLING_UNIT)
        across = math.ceil(min(pull * rows.stiffness[1], 1) * SETTLING_UNIT)
        for row in members:
            settling[row, 0] += along
            settling[row, 1] += across


@inner
def _fetch_ahead(rows: Composition, member: int) -> None:
    dim = rows.shared.shape[1]
    row = rows.members[min(member + AHEAD, len(rows.members) - 1)]
    for column in range(0, dim, LINE):
        prefetch(rows.shared, row * dim + column)


@inner
def _add_scaled(target: np.ndarray, source: np.ndarray, scale: float) -> None:
    for column in range(len(target)):
        target[column] += np.float32(scale) * source[column]


@jit
def _average(
    rows: Composition,
    words: np.ndarray,
    thread: int,
    threads: int,
    means: np.ndarray,
) -> None:
    for place in range(thread, len(words), threads):
        first, stop = rows.offsets[words[place]], rows.offsets[words[place] + 1]
        mean, scale = means[place], 1 / (stop - first + 1)
        mean[:] = 0
        _add_scaled(mean, rows.own[words[place]], scale)
        for member in range(first, stop):
            _fetch_ahead(rows, member)
            _add_scaled(mean, rows.shared[rows.members[member]], scale)


@jit
def _move_own(
    rows: Composition,
    words: np.ndarray,
    thread: int,
    threads: int,
    weights: np.ndarray,
    moves: np.ndarray,
    shared_rates: np.ndarray,
) -> None:
    for place in range(thread, len(words), threads):
        word, move = words[place], moves[place]
        for column in range(len(move)):
            move[column] = weights[word, column] - move[column]
        held_back = (1 - shared_rates[word]) * (rows.offsets[word + 1] - rows.offsets[word])
        _add_scaled(rows.own[word], move, 1 + held_back)


@jit
def _move_shared(
    rows: Composition,
    words: np.ndarray,
    thread: int,
    threads: int,
    settling: np.ndarray,
    drift: np.ndarray,
    along: np.ndarray,
    moves: np.ndarray,
    shared_rates: np.ndarray,
) -> None:
    low, high = len(settling) * thread // threads, len(settling) * (thread + 1) // threads
    for place, word in enumerate(words):
        members = rows.members[rows.offsets[word] : rows.offsets[word + 1]]
        for row in members:
            for column in range(0, moves.shape[1] * (low <= row < high), LINE):
                prefetch(rows.shared, row * moves.shape[1] + column)
        rate, move = shared_rates[word] * SETTLING_UNIT, moves[place]
        for row in members:
            if low <= row < high:
                gain = np.float32(rate / max(settling[row, 1], SETTLING_UNIT))
                excess = gain - np.float32(rate / max(settling[row, 0], SETTLING_UNIT))
                target, back = rows.shared[row], excess * along[place]
                for column in range(len(target)):
                    target[column] += gain * move[column] - back * drift[column]
