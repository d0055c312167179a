"""Trains and scores many models, several at a time: one alone leaves the GPU mostly idle."""

import functools
import multiprocessing
import statistics
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import click
import numpy as np

from benchmarks.datasets import Datasets
from benchmarks.harness import USUAL, read, train
from w2v.corpus import Corpus
from w2v.devices import choose_device
from w2v.errors import TrainingError
from w2v.training import heuristics

OWN_SETTINGS: dict[str, dict[str, Any]] = {
    "cora": {"min_count": 1},
    "polarity": {"vector_size": 100, "min_count": 2, "epochs": 20},
}
DIGITS = {"analogies": 1, "semantic": 1, "syntactic": 1, "norm": 1, "seconds": 2}

jobs_option = click.option("--jobs", default=1, show_default=True, help="Runs at a time.")
seeds_option = click.option("--seeds", default=3, show_default=True)


class Trial(NamedTuple):
    corpus: str  # an attribute of Datasets
    settings: dict[str, Any]  # beyond the usual ones
    # These override w2v.training.heuristics.
    damping: float = 1  # times the stiffness
    shared: int = 0  # negatives in a tile
    tiled: bool = True


@functools.cache
def _datasets(folder: Path) -> Datasets:
    return Datasets(folder)


@functools.cache
def _corpus(data: Datasets, name: str) -> Corpus:
    return read(getattr(data, name), documents=name == "polarity")


def largest_norm(vectors: np.ndarray) -> float:
    return float(np.sqrt(np.einsum("ij,ij->i", vectors, vectors).max()))


def _score(folder: Path, device: str, trial: Trial, seed: int) -> dict[str, float]:
    data = _datasets(folder)
    settings = USUAL | OWN_SETTINGS.get(trial.corpus, {}) | trial.settings
    stiffness = {
        k: tuple(trial.damping * v for v in row) for k, row in heuristics.STIFFNESS.items()
    }
    with ExitStack() as stack:
        stack.enter_context(patch.object(heuristics, "STIFFNESS", stiffness))
        if trial.shared:
            stack.enter_context(
                patch.object(heuristics, "shared_negatives", lambda *_: trial.shared)
            )
        if not trial.tiled:
            stack.enter_context(
                patch.object(type(choose_device(device)), "tiles_at_once", lambda *_: 0)
            )
        try:
            model = train(_corpus(data, trial.corpus), device, seed=seed, **settings)
        except TrainingError:
            return {}
    if trial.corpus == "polarity":
        return data.score_polarity(model)
    if trial.corpus == "german":
        return data.score_german(model.wv, device)
    scores = (
        data.score_cora(model.wv) if trial.corpus == "cora" else data.score_words(model.wv, device)
    )
    return scores | {"norm": largest_norm(model.wv.table.read()), "seconds": model.report.seconds}


def mean_scores(
    data: Datasets, device: str, trials: Iterable[Trial], seeds: int, jobs: int
) -> Iterator[dict[str, float]]:
    """For each trial, the means over seeds 1, 2, ...; nothing if any of its runs exploded."""
    score = functools.partial(_score, data.folder, device)
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn")) as pool:
        started = [
            [pool.submit(score, trial, 1 + seed) for seed in range(seeds)] for trial in trials
        ]
        for futures in started:
            runs = [future.result() for future in futures]
            names = runs[0] if all(runs) else ()
            yield {name: statistics.fmean(run[name] for run in runs) for name in names}


def shown(scores: dict[str, float], name: str) -> str:
    return f"{scores[name]:.{DIGITS.get(name, 3)}f}" if scores else "exploded"
