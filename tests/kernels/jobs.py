"""Small random jobs that reach the awkward cases: repeats, short sentences, large scores, locks."""

from types import SimpleNamespace

import numpy as np
import pytest

from w2v import Corpus
from w2v.base.job import OPTIMIZERS, Chunk, Job, Objective, Optimizer, SamplingTables, Table, Window
from w2v.devices import choose_device
from w2v.model.huffman import huffman_tree
from w2v.model.sampling import keep_thresholds, noise_table
from w2v.model.vocabulary import build_vocabulary
from w2v.training.preparation import describe_job

SKIPGRAM = Objective(
    dim=24, cbow=False, mean=True, window=Window.around(5), negative=5, hs=False, tags=0
)
CBOW = SKIPGRAM._replace(cbow=True)
TAG_COUNT = 12


def random_job(objective, *, tiled, shared_negatives=19, optimizer="sgd", sentences=60, kinds=150):
    """(job, tokens, chunk). With few `kinds` of word, negatives often equal their target."""
    rng = np.random.default_rng(0)
    lengths = rng.choice([1, 2, 3, 7, 20, 90], sentences)
    corpus = Corpus.from_tokens([(rng.zipf(1.2, n) % kinds).tolist() for n in lengths], workers=1)
    vocabulary, words = build_vocabulary(corpus, 2, None)
    counts, size = vocabulary.counts, len(vocabulary.counts)
    tree = huffman_tree(counts)
    first_output = size + (TAG_COUNT if objective.tags else 0)
    first_node = first_output + (size if objective.negative else 0)
    rows = first_node + (size - 1) * objective.hs
    tables = (
        Table(0, size // 3, size, 0.6),
        Table(size, size + TAG_COUNT // 2, first_output, 0.4),
        Table(first_output, first_node, first_node, 0.8),
        Table(first_node, rows, rows, 0.5),
    )
    tag_offsets = np.cumsum([0, *rng.integers(0, objective.tags + 1, sentences)])
    job = Job(
        objective=objective,
        tables=tables,
        settled_rate=0.9,
        noise_load=23,
        longest_step=0.7,
        optimizer=Optimizer(list(OPTIMIZERS).index(optimizer), decay=0.8, epsilon=1e-2),
        sampling=SamplingTables(
            keep_thresholds(counts, 0.02),
            noise_table(counts, 0.75),
            tree.leaf_steps,
            tree.node_steps,
            tree.depths,
        ),
        wave=int(tiled),
        shared_negatives=shared_negatives if tiled and objective.negative else 0,
        locked=rng.random(rows) < 0.15,
        tokens=corpus.tokens,
        words=words,
        tag_offsets=tag_offsets.astype(np.int64),
        tags=rng.integers(0, TAG_COUNT, tag_offsets[-1], dtype=np.int32),
    )
    tokens = np.concatenate(list(corpus.tokens.blocks()))
    return job, tokens, uneven_chunk(tokens)


def uneven_chunk(tokens):
    """Three segments, cut without regard to sentences. A gap lies before the last."""
    size = len(tokens)
    starts = np.array([0, size // 3, 2 * size // 3 + 5])
    sentences = np.cumsum(tokens >> 31)[starts] - 1 + np.array([0, 0, 2**31])
    return Chunk(starts, np.array([size // 3, 2 * size // 3, size]), sentences.astype(np.uint32))


def random_weights(job, seed=1):
    """Rows of many lengths, so that scores fall on both sides of ±6.

    Each value is a multiple of 1/64, and exact in half precision. Scores are then the same on
    every device, and none falls on the other side of a limit by rounding.
    """
    rng = np.random.default_rng(seed)
    rows, dim = job.rows, job.objective.dim
    values = rng.normal(size=(rows, dim)) * rng.uniform(0.3, 3.2, (rows, 1)) / dim**0.25
    return (np.rint(values * 64) / 64).astype(np.float32)


def open_backend(job, device, workers):
    chosen = choose_device(device)
    if (
        job.tiled
        and chosen.gpu is not None
        and not chosen.tiles_at_once(job.objective, job.shared_negatives)
    ):
        pytest.skip("this GPU has no room for such tiles")
    return chosen.open_backend(job, workers)


def use_tiles(patch, wanted):
    """Unless `wanted`, no device has room for tiles."""

    def describe(network, settings, encoded, device, *others):
        device = device if wanted else SimpleNamespace(widest_round=64, tiles_at_once=lambda *_: 0)
        return describe_job(network, settings, encoded, device, *others)

    patch.setattr("w2v.training.preparation.describe_job", describe)
