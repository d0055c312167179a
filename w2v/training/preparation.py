"""Describes a run to a back end."""

from typing import Any, NamedTuple

import numpy as np

from w2v.base.device import Device
from w2v.base.job import OPTIMIZERS, TILE, Job, Objective, Optimizer, SamplingTables, Table, Window
from w2v.errors import SettingError
from w2v.model.encoded_corpus import EncodedCorpus
from w2v.model.network import Network
from w2v.model.settings import Settings
from w2v.training import heuristics
from w2v.training.heuristics import RoundWidths
from w2v.vectors.keyed_vectors import KeyedVectors

MOST_ROWS = 2**30  # an output is listed as 2 × row + label, in 32 bits
WIDEST_WINDOW = 10_000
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

    rate = heuristics.settled_rate(new / whole)
    return Settled(rate, first_new(network.words), first_new(network.tags))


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
    objective = objective._replace(window=objective.window.within(corpus.longest_sentence))
    if objective.window.reach > 2 * WIDEST_WINDOW:
        raise SettingError(f"window may be over {WIDEST_WINDOW:,} only if no sentence is that long")
    optimizer = Optimizer(
        rule=list(OPTIMIZERS).index(settings.optimizer),
        decay=settings.momentum if settings.optimizer == "nesterov" else settings.rho,
        epsilon=EPSILON.get(settings.optimizer, 0.0),
    )
    sampling, counts = network.sampling(settings), encoded.word_counts(len(network.words))
    kept = kept_counts(sampling, counts) * settings.epochs
    crowded = heuristics.is_crowded(objective, kept)
    shared = heuristics.shared_negatives(objective, settings.sgd_alpha, kept.sum(), crowded)
    if network.words.subwords:
        shared = heuristics.with_subwords(objective, shared)
    wave = device.tiles_at_once(objective, shared)
    shared *= bool(wave)
    tiles = _first_tiles(objective, shared, kept, device)
    pressure = heuristics.pressure(settings.sgd_alpha, tiles, int(np.count_nonzero(counts)))
    stiffness = heuristics.stiffness(objective, settings.optimizer, settings.momentum, pressure)
    return Job(
        objective=objective,
        tables=_tables(network, stiffness, settled),
        settled_rate=settled.rate,
        noise_load=heuristics.noise_load(objective, shared),
        longest_step=heuristics.LONGEST_STEP,
        optimizer=optimizer,
        sampling=sampling,
        wave=wave,
        shared_negatives=shared,
        locked=_locked_rows(network, settings, encoded, freeze, counts),
        tokens=corpus.tokens,
        words=np.append(encoded.words, np.int32(-1)),  # for what pads a walk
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
    network: Network, settings: Settings, encoded: EncodedCorpus, freeze: Freeze, counts: np.ndarray
) -> np.ndarray:
    """Rows that the run has no use for count as locked too, so they also keep every bit."""
    unused_tags = np.ones(len(network.tags), bool)
    unused_tags[encoded.tags] = False
    return np.concatenate(
        [
            network.words.locked | (counts == 0) | (freeze.words or not settings.word_window),
            network.tags.locked | unused_tags,
            np.full(len(network.outputs), freeze.outputs or not settings.negative),
            np.full(len(network.nodes), freeze.outputs or not settings.hs),
        ]
    )


def kept_counts(sampling: SamplingTables, counts: np.ndarray) -> np.ndarray:
    """How often each word is expected to survive an epoch's subsampling."""
    return counts * ((sampling.keep + 1.0) / 2**32)


def _first_tiles(objective: Objective, shared: int, kept: np.ndarray, device: Device) -> float:
    crowded = heuristics.is_crowded(objective, kept)
    return min(heuristics.round_tiles(objective, shared, kept.sum(), crowded), device.widest_round)


def round_widths(job: Job, kept: np.ndarray, device: Device) -> RoundWidths:
    """For a run that trains each word `kept` times."""
    first = _first_tiles(job.objective, job.shared_negatives, kept, device)
    widest = device.widest_round
    if job.tiled:
        return RoundWidths(TILE, first, widest, job.wave)
    windows = (heuristics.round_windows(job.objective, tiles) for tiles in (first, widest))
    return RoundWidths(1, *windows)


def way_to_tiles(job: Job, device: Device) -> str:
    """For a job of single windows: the settings, each of which would let it have tiles."""

    def fits(**change: Any) -> bool:
        changed = job.objective._replace(**change)
        return bool(device.tiles_at_once(changed, heuristics.shared_negatives(changed)))

    dim, window, tags = job.objective.dim, job.objective.window, job.objective.tags
    radii, shrink = range(min(window.radius, 1000), 0, -1), window.shrink
    fitting = {  # the largest first
        "a window of {} or less": (n for n in radii if fits(window=Window.around(n, shrink))),
        "a vector_size of {} or less": (n for n in range(dim // 32 * 32, 0, -32) if fits(dim=n)),
        "at most {} tags on a document": (n for n in range(tags, 0, -1) if fits(tags=n)),
    }
    ways = [way.format(limit) for way, values in fitting.items() if (limit := next(values, 0))]
    return ", or ".join(ways) or "a smaller window and vector_size, and fewer tags"
