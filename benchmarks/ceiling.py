"""The row ceiling: words a second if reading and adding to each tile's rows were the only cost."""

from pathlib import Path

import cupy
import numpy as np

from w2v.base.job import NODE_TABLE, OUTPUT_TABLE, SENTENCE_START, TAG_TABLE, TILE, Job
from w2v.cuda.arguments import multiprocessors
from w2v.cuda.compiler import load_kernel
from w2v.cuda.shapes import row_defines, row_stride

SAMPLED_TOKENS = 2**22
SAMPLED_TILES = 2**15


def tile_rows(job: Job) -> tuple[np.ndarray, float]:
    """The distinct rows of each of a sample of tiles, and the corpus words that those cover."""
    rng, sampling = np.random.default_rng(0), job.sampling
    tokens = np.empty(min(len(job.tokens), SAMPLED_TOKENS), np.uint32)
    job.tokens.read_into(0, tokens)
    words = job.words[tokens % SENTENCE_START]
    kept = (words >= 0) & (rng.integers(2**32, size=len(words)) <= sampling.keep[words])
    words, documents = words[kept], np.cumsum(tokens >= SENTENCE_START)[kept] - 1

    window = job.objective.window
    tiles = rng.permutation(np.arange(1, len(words) // TILE - 2))[:SAMPLED_TILES, None]
    own = TILE * tiles + np.arange(TILE)
    nearby = np.arange(-window.before, TILE + window.after)
    columns = [words[TILE * tiles + nearby]] if window.radius else []
    if job.objective.tags:
        columns.append(job.first_row(TAG_TABLE) + documents[own])
    if job.objective.negative:
        drawn = rng.integers(len(sampling.noise), size=(len(tiles), job.shared_negatives))
        stays = rng.integers(2**32, size=drawn.shape) <= sampling.noise[drawn, 0]
        columns.append(job.first_row(OUTPUT_TABLE) + words[own])
        columns.append(
            job.first_row(OUTPUT_TABLE) + np.where(stays, drawn, sampling.noise[drawn, 1])
        )
    steps = sampling.leaf_steps[words[own]] if job.objective.hs else np.array(-1)
    while (steps >= 0).any():
        columns.append(np.where(steps >= 0, job.first_row(NODE_TABLE) + steps // 2, -1))
        steps = np.where(steps >= 0, sampling.node_steps[steps // 2], -1)

    rows = np.sort(np.hstack(columns, dtype=np.int32, casting="unsafe"), axis=1)
    distinct = rows[(np.diff(rows, axis=1, prepend=-1) > 0)]
    return rng.permutation(distinct), len(tiles) * TILE / kept.mean()


def ceiling(job: Job) -> tuple[float, float]:
    """(rows a second, corpus words a second)"""
    rows, words = tile_rows(job)
    dim = job.objective.dim
    kernel = load_kernel(str(Path(__file__).with_suffix(".cu")), "touch_rows", **row_defines(dim))
    table = cupy.ones((job.rows, row_stride(dim)), cupy.float32)
    arguments = cupy.asarray(rows), np.int32(len(rows)), table
    times = []
    for _ in range(5):
        start, stop = cupy.cuda.Event(), cupy.cuda.Event()
        start.record()
        kernel((8 * multiprocessors(),), (256,), arguments)
        stop.record()
        stop.synchronize()
        times.append(cupy.cuda.get_elapsed_time(start, stop) / 1e3)
    return len(rows) / min(times), words / min(times)
