"""Infers vectors for new documents. A thread takes a document through all its epochs.

Each sum is taken in the order that a warp takes it, so both devices give the same bits.
"""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from w2v.base.jit import inner, jit
from w2v.base.job import Documents, FrozenModel
from w2v.cpu.logistic import logistic_step
from w2v.cpu.random import State, draw, draw_noise, draw_radius, signed, substream
from w2v.cpu.rows import accumulate, copy, prefetch_row
from w2v.cpu.simd import LANES, WIDE, from_bits, load, load_first, store, total, where, zeros
from w2v.cpu.structs import Floats, Int32s, Int64s, Struct, Uint32s
from w2v.cpu.workspace import WindowRules

BATCH_STEPS = 2**15  # words × epochs: some milliseconds


class Inference(WindowRules):
    """A FrozenModel and Documents. Rows are `dim` floats apart, with no padding."""

    dim: int
    keep: Uint32s
    leaf_steps: Int32s
    node_steps: Int32s
    inputs: Floats
    outputs: Floats
    nodes: Floats
    words: Int32s
    offsets: Int64s
    key: int
    epochs: int
    alphas: Floats
    vectors: Floats


class Scratch(Struct):
    vector: Floats  # padded with zeros
    hidden: Floats
    kept: Int32s
    codes: Int64s  # this window's outputs
    next_codes: Int64s
    steps: Floats  # [LANES]


def infer(model: FrozenModel, documents: Documents, workers: int) -> np.ndarray:
    """float32[documents, dim]. A document with no words gets NaN."""
    objective, sampling, offsets = model.objective, model.sampling, documents.offsets
    vectors = np.full((len(offsets) - 1, objective.dim), np.nan, np.float32)
    job = Inference(
        objective,
        sampling.noise,
        dim=objective.dim,
        keep=sampling.keep,
        leaf_steps=sampling.leaf_steps,
        node_steps=sampling.node_steps,
        inputs=model.words,
        outputs=model.outputs,
        nodes=model.nodes,
        words=documents.words,
        offsets=offsets,
        key=signed(documents.key),
        epochs=len(documents.alphas),
        alphas=documents.alphas,
        vectors=vectors,
    )

    def infer_batch(first: int, stop: int) -> None:
        words = documents.words[offsets[first] : offsets[stop]]
        path = int(sampling.depths[words].max(initial=0)) if objective.hs else 0
        row, codes = objective.stride + LANES, 1 + objective.negative + path
        scratch = Scratch(
            vector=row, hidden=row, kept=len(words), codes=codes, next_codes=codes, steps=LANES
        )
        _infer_documents(job, scratch, first, stop)

    batches = offsets[:-1] * len(documents.alphas) // BATCH_STEPS
    if batches.any():
        cuts = [0, *(np.flatnonzero(np.diff(batches)) + 1).tolist(), len(vectors)]
        with ThreadPoolExecutor(workers) as pool:
            list(pool.map(infer_batch, cuts, cuts[1:]))
    else:
        infer_batch(0, len(vectors))
    return vectors


@jit
def _infer_documents(job: Inference, scratch: Scratch, first: int, stop: int) -> None:
    dim, vector, kept = job.dim, scratch.vector, scratch.kept
    for document in range(first, stop):
        words = job.words + job.offsets[document]
        length = job.offsets[document + 1] - job.offsets[document]
        if not length:
            continue
        key = np.uint64(0)
        for index in range(length):
            key += substream(substream(job.key, index), words[index])
        for column in range(dim):
            fraction = np.float32(draw(substream(substream(key, 0), column))[1] / 2**32)
            vector[column] = np.float32(fraction - 0.5) / dim

        for epoch in range(job.epochs):
            keep_key, count = substream(key, 2 * epoch + 1), 0
            for index in range(length):
                kept[count] = words[index]
                count += draw(substream(keep_key, index))[1] <= job.keep[words[index]]
            # If nothing is kept, use everything, or a short document might keep its random start.
            text, count = (kept, count) if count else (words, length)
            window_key = substream(key, 2 * epoch + 2)
            _train_epoch(job, scratch, text, count, window_key, job.alphas[epoch])

        for column in range(dim):
            job.vectors[document * dim + column] = vector[column]


@inner
def _train_epoch(
    job: Inference, scratch: Scratch, words: Int32s, length: int, key: State, alpha: float
) -> None:
    dim, vector, hidden, steps = job.dim, scratch.vector, scratch.hidden, scratch.steps
    codes, next_codes = scratch.codes, scratch.next_codes
    radius = outputs = 0
    # No draw depends on the vector, so each window's rows are asked for a step ahead.
    for position in range(-1, length):
        next_radius = next_outputs = 0
        if position + 1 < length:
            state = substream(key, position + 1)
            if job.cbow:
                state, next_radius = draw_radius(state, job.radius, job.shrink)
            next_outputs = _list_outputs(job, words[position + 1], state, next_codes)

        copy(hidden, vector, dim)
        count = 1
        left, right = position - min(radius, job.before), position + min(radius, job.after)
        for other in range(max(left, 0), min(right + 1, length)):
            if other != position:
                _add_row(hidden, job.inputs + words[other] * dim, np.float32(1), dim)
                count += 1
        scale, rate = (1 / count, alpha) if job.mean else (1.0, alpha / count)

        for first in range(0, outputs, LANES):
            size, ones, nodes = min(outputs - first, LANES), 0, 0
            for lane in range(size):
                code = codes[first + lane]
                steps[lane] = _dot(hidden, _output_row(job, code), dim)
                ones, nodes = ones | (code & 1) << lane, nodes | (code >> 1 & 1) << lane
            labels = where(from_bits(ones, LANES), 1.0, 0.0)
            is_node = where(from_bits(nodes, LANES), 1.0, 0.0)
            step, _ = logistic_step(scale * load(steps, LANES), labels, 1.0 - labels, is_node)
            store(steps, rate * step)
            for lane in range(size):
                _add_row(vector, _output_row(job, codes[first + lane]), steps[lane], dim)
        codes, next_codes, radius, outputs = next_codes, codes, next_radius, next_outputs


@inner
def _list_outputs(job: Inference, target: int, state: State, codes: Int64s) -> int:
    """A code is 4 × row + 2 × (whether it is a tree node) + label."""
    codes[0], count = 4 * target + 1, int(job.negative > 0)
    for _ in range(job.negative):
        state, word = draw_noise(state, job.noise, job.noise_words)
        codes[count] = 4 * word
        count += word != target
    step = job.leaf_steps[target] if job.hs else -1
    while step >= 0:
        codes[count] = 4 * (step >> 1) + 2 + (~step & 1)
        step, count = job.node_steps[step >> 1], count + 1
    for index in range(count):
        prefetch_row(_output_row(job, codes[index]), job.dim + LANES - 1)
    return count


@inner
def _output_row(job: Inference, code: int) -> Floats:
    return (job.nodes if code & 2 else job.outputs) + (code >> 2) * job.dim


@inner
def _add_row(padded: Floats, row: Floats, scale: float, dim: int) -> None:
    for column in range(0, dim, LANES):
        accumulate(padded + column, scale * load_first(row + column, dim - column))


@inner
def _dot(padded: Floats, row: Floats, dim: int) -> float:
    low = high = zeros(LANES)
    for column in range(0, dim, WIDE):
        other = column + LANES
        low += load(padded + column, LANES) * load_first(row + column, dim - column)
        high += load(padded + other, LANES) * load_first(row + other, dim - other)
    return total(low + high)
