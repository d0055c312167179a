"""Describes a run to a back end."""

from typing import NamedTuple

import numpy as np

from w2v.devices import Device
from w2v.errors import SettingError
from w2v.job import OPTIMIZERS, TILE, Job, Optimizer, SamplingTables, Table
from w2v.model.encoded_corpus import EncodedCorpus
from w2v.model.network import Network
from w2v.settings import Settings
from w2v.training import tuning
from w2v.vectors.keyed_vectors import KeyedVectors

MOST_ROWS = 2**30  # an output is listed as 2 × row + label, in 32 bits
EPSILON = {"adagrad": 1e-8, "rmsprop": 1e-8, "adadelta": 1e-6}


class Freeze(NamedTuple):
    """Whole tables to hold still for one run."""

    words: bool = False
    outputs: bool = False


class Settled(NamedTuple):
    """What earlier runs have learned moves at a fraction of alpha. That is every row but the words
    and tags from these on, counted within their tables."""

    rate: float = 1.0
    first_new_word: int = 0
    first_new_tag: int = 0


def settled_rows(network: Network, settings: Settings, encoded: EncodedCorpus) -> Settled:
    """A small corpus must not undo what a large one has taught."""
    if network.knows_nothing(settings):
        return Settled()
    new = int(encoded.word_counts(len(network.words)).sum())
    whole = min(int(network.counts().sum()), network.history.words_seen + new)

    def first_new(vectors: KeyedVectors) -> int:
        untrained = vectors.untrained_rows
        at_end = untrained == np.arange(len(vectors) - len(untrained), len(vectors))
        return len(vectors) - int(at_end.sum())

    return Settled(
        tuning.settled_rate(new / whole), first_new(network.words), first_new(network.tags)
    )


def describe_job(
    network: Network,
    settings: Settings,
    encoded: EncodedCorpus,
    device: Device,
    freeze: Freeze,
    settled: Settled,
) -> Job:
    network.fit_tables(settings)
    corpus, tags = encoded.corpus, encoded.corpus.tags
    objective = settings.objective(corpus.most_tags)
    optimizer = Optimizer(
        rule=list(OPTIMIZERS).index(settings.optimizer),
        decay=settings.momentum if settings.optimizer == "nesterov" else settings.rho,
        epsilon=EPSILON.get(settings.optimizer, 0.0),
    )
    sampling, counts = network.sampling(settings), encoded.word_counts(len(network.words))
    crowded = tuning.is_crowded(objective, kept_counts(sampling, counts))
    words, on_gpu = corpus.token_count * settings.epochs, device.gpu is not None
    shared = tuning.shared_negatives(objective, settings.sgd_alpha, words, on_gpu, crowded)
    tiled = tuning.tiles_suit(objective) and device.tiles_fit(objective, shared, optimizer.rule)
    return Job(
        objective=objective,
        tables=_tables(
            network, tuning.stiffness(objective, settings.optimizer, settings.momentum), settled
        ),
        settled_rate=settled.rate,
        noise_load=tuning.noise_load(objective, shared * tiled),
        longest_step=tuning.LONGEST_STEP,
        optimizer=optimizer,
        sampling=sampling,
        tiled=tiled,
        shared_negatives=shared * tiled,
        locked=_locked_rows(network, settings, encoded, freeze, counts == 0),
        tokens=corpus.tokens,
        words=encoded.words,
        tag_offsets=tags.offsets if tags else np.zeros(1, np.int64),
        tags=encoded.tags[tags.ids] if tags else np.zeros(0, np.int32),
    )


def _tables(network: Network, stiffness: list[float], settled: Settled) -> tuple[Table, ...]:
    first_new = {"words": settled.first_new_word, "tags": settled.first_new_tag}
    tables = tuple(
        Table(first, first + first_new.get(name, len(matrix)), first + len(matrix), each)
        for (name, first, matrix, _), each in zip(network.tables(), stiffness, strict=True)
    )
    if (rows := tables[-1].stop_row) > MOST_ROWS:
        raise SettingError(f"the model has {rows:,} rows, and the limit is {MOST_ROWS:,}")
    return tables


def _locked_rows(
    network: Network,
    settings: Settings,
    encoded: EncodedCorpus,
    freeze: Freeze,
    unused_words: np.ndarray,
) -> np.ndarray:
    """Rows that the run has no use for count as locked too, so they also keep every bit."""
    unused_tags = np.ones(len(network.tags), bool)
    unused_tags[encoded.tags] = False
    return np.concatenate(
        [
            network.words.locked | unused_words | (freeze.words or not settings.word_window),
            network.tags.locked | unused_tags,
            np.full(len(network.outputs), freeze.outputs or not settings.negative),
            np.full(len(network.nodes), freeze.outputs or not settings.hs),
        ]
    )


def kept_counts(sampling: SamplingTables, counts: np.ndarray) -> np.ndarray:
    """How often each word is expected to survive an epoch's subsampling."""
    return counts * ((sampling.keep + 1.0) / 2**32)


def round_shape(job: Job, kept: np.ndarray, device: Device) -> tuple[int, int, int]:
    """Positions in a unit, and units in the first and the widest round, for a run that trains each
    word `kept` times."""
    crowded, widest = tuning.is_crowded(job.objective, kept), device.widest_round
    first = min(
        tuning.round_tiles(job.objective, job.shared_negatives, kept.sum(), crowded), widest
    )
    if job.tiled:
        return TILE, first, widest
    return (
        1,
        tuning.round_windows(job.objective, first),
        tuning.round_windows(job.objective, widest),
    )
