"""Describes a run to a back end, and moves the network's tables in and out of it."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from w2v.config import Settings
from w2v.devices import Device
from w2v.errors import SettingError
from w2v.job import (
    GPU_WIDEST_ROUND,
    OPTIMIZERS,
    TILE,
    Backend,
    Job,
    Lexicon,
    Objective,
    Optimizer,
    Settled,
)
from w2v.training import tuning
from w2v.training.material import Material
from w2v.training.network import Network
from w2v.vectors import KeyedVectors

MOST_ROWS = 2**30  # an output is listed as 2 × row + label, in 32 bits
EPSILON = {"adagrad": 1e-8, "rmsprop": 1e-8, "adadelta": 1e-6}


@dataclass(frozen=True)
class Freeze:
    """Whole tables to hold still for one run."""

    words: bool = False
    outputs: bool = False


def objective_of(settings: Settings, tags: int = 0) -> Objective:
    return Objective(
        dim=settings.vector_size,
        cbow=not settings.sg,
        mean=bool(settings.cbow_mean or settings.sg),
        window=settings.word_window,
        shrink=bool(settings.shrink_windows),
        negative=settings.negative,
        hs=bool(settings.hs),
        tags=tags,
    )


def describe_job(
    network: Network,
    settings: Settings,
    material: Material,
    device: Device,
    freeze: Freeze,
    settled: Settled,
) -> Job:
    network.conform(settings)
    if (layout := network.layout()).rows > MOST_ROWS:
        raise SettingError(f"the model has {layout.rows:,} rows, and the limit is {MOST_ROWS:,}")
    tags = material.corpus.tags
    most_tags = int(np.diff(tags.offsets).max(initial=0)) if tags else 0
    objective = objective_of(settings, max(material.corpus.ranks.gather(most_tags)))
    optimizer = Optimizer(
        rule=list(OPTIMIZERS).index(settings.optimizer),
        decay=settings.momentum if settings.optimizer == "nesterov" else settings.rho,
        epsilon=EPSILON.get(settings.optimizer, 0.0),
    )
    words = material.corpus.token_count * settings.epochs
    lexicon, counts = network.lexicon(settings), material.word_counts(len(network.words))
    crowded = tuning.is_crowded(objective, _kept(lexicon, counts))
    on_gpu = device.gpu is not None
    shared = tuning.shared_negatives(objective, settings.sgd_alpha, words, on_gpu, crowded)
    tiled = tuning.tiles_suit(objective)
    if tiled and on_gpu:
        from w2v.cuda.tile import tiles_fit

        tiled = tiles_fit(objective, shared, optimizer.rule)
    return Job(
        objective=objective,
        layout=layout,
        damping=tuning.damping(objective, shared * tiled, settings.optimizer, settings.momentum),
        optimizer=optimizer,
        lexicon=lexicon,
        tiled=tiled,
        shared_negatives=shared * tiled,
        locked=_locked_rows(network, settings, material, freeze, counts == 0),
        tokens=material.corpus.tokens,
        words=material.own_words,
        tag_offsets=tags.offsets if tags else np.zeros(1, np.int64),
        tags=material.tags[tags.ids] if tags else np.zeros(0, np.int32),
        settled=settled,
    )


def settled_rows(network: Network, settings: Settings, material: Material) -> Settled:
    """A small corpus must not undo what a large one has taught."""
    if network.knows_nothing(settings):
        return Settled()
    new = int(material.word_counts(len(network.words)).sum())
    whole = min(int(network.counts().sum()), network.history.words_seen + new)

    def first_new(vectors: KeyedVectors) -> int:
        untrained = vectors.untrained_rows
        at_end = untrained == np.arange(len(vectors) - len(untrained), len(vectors))
        return len(vectors) - int(at_end.sum())

    return Settled(
        tuning.settled_rate(new / whole), first_new(network.words), first_new(network.tags)
    )


def _locked_rows(
    network: Network,
    settings: Settings,
    material: Material,
    freeze: Freeze,
    unused_words: np.ndarray,
) -> np.ndarray:
    """Rows that the run has no use for count as locked too, so they also keep every bit."""
    unused_tags = np.ones(len(network.tags), bool)
    unused_tags[material.tags] = False
    return np.concatenate(
        [
            network.locked["words"] | unused_words | (freeze.words or not settings.word_window),
            network.locked["tags"] | unused_tags,
            np.full(len(network.outputs), freeze.outputs or not settings.negative),
            np.full(len(network.nodes), freeze.outputs or not settings.hs),
        ]
    )


def kept_counts(job: Job, material: Material, own: bool = False) -> np.ndarray:
    """How often each word is expected to survive an epoch's subsampling, on all ranks or this."""
    return _kept(job.lexicon, material.word_counts(len(job.lexicon.keep), own))


def _kept(lexicon: Lexicon, counts: np.ndarray) -> np.ndarray:
    return counts * ((lexicon.keep + 1.0) / 2**32)


def round_shape(job: Job, kept: np.ndarray, device: Device) -> tuple[int, int, int]:
    """Positions in a unit, and units in the first and the widest round, for a run that trains each
    word `kept` times."""
    if device.gpu is None:
        from w2v.cpu.backend import WIDEST_ROUND as widest
    else:
        widest = GPU_WIDEST_ROUND
    crowded = tuning.is_crowded(job.objective, kept)
    first = min(
        tuning.round_tiles(job.objective, job.shared_negatives, kept.sum(), crowded), widest
    )
    if job.tiled:
        return TILE, first, widest
    windows = tuning.round_windows
    return 1, windows(job.objective, first), windows(job.objective, widest)


@contextlib.contextmanager
def working_on(device: Device) -> Iterator[None]:
    if device.gpu is None:
        yield
    else:
        from w2v.cuda.backend import using_gpu

        with using_gpu(device.gpu):
            yield


def open_backend(job: Job, device: Device, workers: int) -> Backend:
    if device.gpu is None:
        from w2v.cpu.backend import CpuBackend

        return CpuBackend(job, workers)
    from w2v.cuda.backend import CudaBackend

    return CudaBackend(job)


def upload(network: Network, backend: Backend) -> None:
    for name, first_row, table in network.tables():
        for plane, values in enumerate([table.read(), *network.state.get(name, ())]):
            backend.write_rows(plane, first_row, values)
    backend.weights_changed()


def download(backend: Backend, network: Network) -> None:
    for name, first_row, table in network.tables():
        for plane, values in enumerate([table.write(), *network.state.get(name, ())]):
            backend.read_rows(plane, first_row, values)
