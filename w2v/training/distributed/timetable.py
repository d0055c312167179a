"""Which rows the ranks exchange, and when.

Each chunk is trained in a fixed number of *ticks*. A row has a *period* of 1, 2, 4... ticks, the
shorter the more it is trained. After a *cycle*, the longest period, all replicas are equal.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple, cast

import numpy as np

from w2v.base.job import OUTPUT_TABLE, Job, Objective, SamplingTables
from w2v.devices.ranks import MpiRanks
from w2v.model.encoded_corpus import EncodedCorpus
from w2v.training.distributed.partition import SharedCorpus

# Measured: see docs/distributed.md.
TICKS_IN_RUN = 640
CYCLES_IN_RUN = 10
FEWEST_TICKS = 32  # in a chunk
TOTAL_RATE = 15.0  # alpha × pairs, on all ranks, that a row may take between two exchanges
PAIR_UNIT = 256  # pairs are summed as integers, so that all ranks get the same totals


class Pace(NamedTuple):
    ticks: int  # in a chunk
    cycle: int


class Batch(NamedTuple):
    """Rows that travel together."""

    rows: np.ndarray
    are_inputs: bool
    period: int
    pairs: np.ndarray  # that each takes in a period, on all ranks together
    spread: np.ndarray  # over how many ranks: from 1, if one has nearly all of them


def choose_pace(chunks_in_run: int, rounds_in_chunk: float) -> Pace:
    wanted = min(max(TICKS_IN_RUN / chunks_in_run, FEWEST_TICKS), rounds_in_chunk)
    ticks = _power_of_two(wanted)
    return Pace(ticks, max(1, ticks // _power_of_two(CYCLES_IN_RUN / chunks_in_run)))


def _allowed_total_rate(objective: Objective, ranks: int) -> float:
    """On a few ranks, skip-gram with negative sampling loses nothing to staler rows."""
    tolerant = not (objective.cbow or objective.hs)
    return TOTAL_RATE * max(1, 8 / ranks) if tolerant else TOTAL_RATE


def _power_of_two(least: float) -> int:
    return 2 ** math.ceil(math.log2(max(least, 1)))


class Timetable:
    """Locked rows never travel. Nor, until the weights are read out, do rows that only one rank
    uses, such as nearly all documents."""

    def __init__(
        self, job: Job, ranks: MpiRanks, pairs: np.ndarray, pace: Pace, chunks: int, alpha: float
    ) -> None:
        """`pairs` are this rank's in an epoch of so many `chunks`."""
        own = np.ceil(pairs * PAIR_UNIT).astype(np.int64)
        total, most = ranks.reduce(own, "SUM"), ranks.reduce(own, "MAX")
        self.private = (own == total) & (own > 0) & ~job.locked
        # The pairs of the rows whose values this rank keeps up with.
        self.known_pairs = np.where((total > most) | job.locked, total, own * ranks.count)
        self._rows = rows = np.flatnonzero((total > most) & ~job.locked)
        self._are_inputs = rows < job.first_row(OUTPUT_TABLE)
        self._spread = total[rows] / most[rows]
        self._pairs = total[rows] / (PAIR_UNIT * chunks * pace.ticks)  # in a tick
        total_rate = _allowed_total_rate(job.objective, ranks.count)
        _, exponents = np.frexp(np.clip(total_rate / (alpha * self._pairs), 1, pace.cycle))
        self._periods = 2 ** (exponents - 1)

    def batches(self, most_rows: int) -> Iterator[Batch]:
        for period in np.unique(self._periods).tolist():
            for are_inputs in (True, False):
                tier = np.flatnonzero((self._periods == period) & (self._are_inputs == are_inputs))
                for first in range(0, len(tier), most_rows):
                    part = tier[first : first + most_rows]
                    pairs = self._pairs[part] * period
                    yield Batch(self._rows[part], are_inputs, period, pairs, self._spread[part])


def expected_pairs(
    job: Job, encoded: EncodedCorpus, kept: np.ndarray, noise_weights: np.ndarray
) -> np.ndarray:
    """For each row, its (input, output) pairs in an epoch. That is 0 only for a row never read.

    As in damping, a window's negatives count as √negative outputs: most are easy, and pull little.
    """
    objective, corpus = job.objective, cast(SharedCorpus, encoded.corpus)
    pairs = np.zeros(job.rows)
    words, tags, output_words, nodes = np.split(pairs, [each.first_row for each in job.tables[1:]])
    if not (positions := kept.sum()):
        return pairs

    inputs = objective.usual_inputs
    negatives = math.sqrt(objective.negative)
    outputs = bool(objective.negative) + negatives
    if objective.negative:
        noise = noise_weights * (positions * negatives / noise_weights.sum())
        output_words[:] = inputs * (kept + noise)
    if objective.hs:
        visits = _node_visits(job.sampling, kept)
        nodes[:] = inputs * visits
        outputs += visits.sum() / positions
    words[:] = kept * (inputs - objective.tags) * outputs
    kept_fraction = positions / len(corpus.tokens)
    tags[encoded.tags] = corpus.own_tag_counts * kept_fraction * outputs
    return pairs


def _node_visits(sampling: SamplingTables, kept: np.ndarray) -> np.ndarray:
    """Carries each word's count up its path, a level at a time."""
    visits = np.zeros(len(sampling.node_steps))
    steps, counts = sampling.leaf_steps, kept
    while len(steps):
        visits += np.bincount(steps // 2, counts, len(visits))
        steps = sampling.node_steps[steps // 2]
        steps, counts = steps[steps >= 0], counts[steps >= 0]
    return visits
