"""One rank's replica. It trains a tick at a time, in step with the others."""

import time
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from threadpoolctl import ThreadpoolController

from w2v.base.job import OUTPUT_TABLE, Chunk
from w2v.training.distributed.links import open_link
from w2v.training.distributed.merger import AdagradMerger, Merger
from w2v.training.distributed.merging import Curvature, measure_curvature, sample_by
from w2v.training.distributed.partition import SharedCorpus
from w2v.training.distributed.timetable import Timetable, choose_pace, expected_pairs
from w2v.training.preparation import kept_counts
from w2v.training.run import Run
from w2v.training.trainer import Trainer

CURVATURE_TICKS = 4  # for which one measurement serves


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


class ReplicaTrainer(Trainer):
    """Its steps are ticks. Losses and counts are those of all ranks."""

    def __init__(self, *parts: Any, run: Run, traffic: Traffic) -> None:
        super().__init__(*parts)
        backend, job, schedule, network = self._backend, self._job, self._schedule, self.network
        encoded, settings = run.encoded, run.settings
        corpus = cast(SharedCorpus, encoded.corpus)
        kept = kept_counts(job.sampling, encoded.word_counts(len(network.words), corpus.own_counts))
        self._traffic = traffic
        self._ranks = ranks = corpus.ranks
        self._link = link = open_link(ranks, run.device.gpu)
        self._blas = ThreadpoolController()
        traffic.link = link.name

        chunks = schedule.chunk_count
        positions = kept.sum() / chunks
        rounds = max(ranks.gather(positions / (schedule.widths.unit * schedule.widths.at(1))))
        self._pace = choose_pace(chunks * schedule.epochs, rounds)
        as_sgd = settings.sgd_alpha / settings.alpha
        pairs = expected_pairs(job, encoded, kept, network.counts() ** settings.ns_exponent)
        fastest = as_sgd * max(schedule.alpha, schedule.min_alpha)
        timetable = Timetable(job, ranks, pairs, self._pace, chunks, fastest)
        self._private = timetable.private
        batch_rows = ranks.count * -(-link.batch_floats // (job.objective.stride * ranks.count))
        cargo = backend.planes, timetable.batches(batch_rows), link
        if settings.optimizer == "adagrad":  # its state tells each row's true rate
            self._merger: Merger = AdagradMerger(*cargo, job.objective.dim)
            self._rate_scale = 1.0
        else:
            self._merger, self._rate_scale = Merger(*cargo), as_sgd

        inputs, outputs = np.split(timetable.known_pairs, [job.first_row(OUTPUT_TABLE)])
        samples = np.stack([sample_by(inputs), len(inputs) + sample_by(outputs)])
        self._samples = link.xp.asarray(samples)
        self._curvatures: dict[bool, Curvature] = {}

    def begin(self, chunk: Chunk) -> tuple[int, int]:
        _, kept = super().begin(chunk)
        return self._pace.ticks, sum(self._ranks.gather(kept))

    def advance(self, step: int) -> int:
        rounds, (ticks, cycle), tick = self._rounds, self._pace, step + 1
        first, stop = rounds.length * step // ticks, rounds.length * tick // ticks
        if stop > first:
            self._backend.train(rounds, first, stop)
        self._link.finish()
        self._ranks.gather(None)

        started, sent = time.perf_counter(), self._merger.bytes_sent
        # BLAS threads would fight the other ranks for cores, and make sums depend on their number.
        with self._ranks.or_abort(), self._blas.limit(limits=1), np.errstate(all="ignore"):
            if step % cycle % CURVATURE_TICKS == 0:
                self._measure_curvatures()
            alpha_step = self._rate_scale * self._schedule.alpha_fall / ticks
            alpha = self._rate_scale * rounds.alpha + tick * alpha_step
            self._merger.merge_weights(tick, alpha, alpha_step, self._curvatures)
            if self.can_pause(tick):
                self._merger.merge_state()
            self._backend.weights_changed()
            if self.can_pause(tick):
                self._merger.remember()  # as a resumed run would: the GPU rounds what it is given
            self._link.finish()
        self._traffic.add(self._merger.bytes_sent - sent, time.perf_counter() - started)
        return tick

    def _measure_curvatures(self) -> None:
        objective, link = self._job.objective, self._link
        inputs, outputs = link.to_host(self._backend.planes[0].take(self._samples, axis=0))
        pooled = objective.usual_inputs if objective.cbow else 1
        measured = {
            True: measure_curvature(outputs),
            False: measure_curvature(inputs, pooled, objective.mean),
        }
        for are_inputs, curvature in measured.items():
            self._curvatures[are_inputs] = Curvature(*map(link.xp.asarray, curvature))

    def can_pause(self, step: int) -> bool:
        return step % self._pace.cycle == 0

    def take_loss(self) -> tuple[int, int]:
        losses, predictions = zip(*self._ranks.gather(super().take_loss()), strict=True)
        return sum(losses), sum(predictions)

    def largest_weight(self) -> float:
        return float(np.max(self._ranks.gather(super().largest_weight())))

    def download(self) -> None:
        """Each rank also hands the others the rows that it alone has trained."""
        super().download()
        for table in self.network.tables():
            own_rows = np.flatnonzero(self._private[table.first_row :][: len(table.matrix)])
            for rank, rows in enumerate(self._ranks.gather(own_rows)):
                for values in table.planes():
                    theirs = values[rows]
                    self._ranks.broadcast(theirs, rank)
                    values[rows] = theirs
