"""Trains one window at a time: drawn from the corpus, or given explicitly."""

import numpy as np

from w2v.base.jit import inner, jit
from w2v.base.job import Objective, Windows
from w2v.cpu.blocks import train_blocks
from w2v.cpu.pairs import train_pairs
from w2v.cpu.plan import sentence_bounds, set_output, set_pair
from w2v.cpu.random import draw_noise, draw_radius, substream
from w2v.cpu.rows import add_scaled, clear, copy, prefetch_row
from w2v.cpu.structs import Floats, Int32s, Struct, aligned_zeros
from w2v.cpu.subsample import WORD_BITS
from w2v.cpu.workspace import GROUP, Capacity, Model, Plan, Text, new_plan


def window_capacity(cbow: bool, inputs: int, outputs: int) -> Capacity:
    if cbow:
        return Capacity(inputs, outputs=0, pairs=outputs, vectors=0, slot_rows=2)
    return Capacity(inputs, outputs, pairs=0, vectors=inputs, slot_rows=inputs + outputs + GROUP)


@inner
def add_input(model: Model, plan: Plan, row: int) -> None:
    if plan.inputs < GROUP:  # `train_window` asks for the rest as it goes
        prefetch_row(model.weights + row * model.stride, model.stride)
    plan.rows[plan.inputs], plan.loads[plan.inputs] = row, 1
    plan.inputs += 1


@inner
def add_output(model: Model, plan: Plan, row: int, label: int, load: float) -> None:
    if plan.outputs + plan.pairs < 2 * GROUP:  # the kernels ask for the rest as they go
        prefetch_row(model.weights + row * model.stride, model.stride)
    if model.cbow:
        set_pair(plan, plan.inputs + plan.pairs, row, 0, label, load)
        plan.pairs += 1
    else:
        set_output(plan, plan.outputs, row, 1 - label, label, 1.0, load)
        plan.outputs += 1


@inner
def plan_window(model: Model, text: Text, plan: Plan, position: int) -> float:
    """Adds the rows of the window at `position`. Returns its number of predictions."""
    state, radius = draw_radius(substream(text.key, position), model.radius, model.shrink)
    if model.has_tags:
        document = text.documents[position]
        for tag in range(model.tag_offsets[document], model.tag_offsets[document + 1]):
            add_input(model, plan, model.first_tag + model.tags[tag])
    low = max(position - min(radius, model.before), 0)
    high = min(position + min(radius, model.after) + 1, text.positions)
    begin, end = sentence_bounds(text, position, low, high)
    for other in range(begin, end - 1):
        add_input(model, plan, text.words[other + (other >= position)] & WORD_BITS)
    if not plan.inputs:
        return 0.0

    target, load = text.words[position] & WORD_BITS, 1.0 if model.cbow else plan.inputs
    if model.negative:
        add_output(model, plan, model.first_output + target, 1, load)
    for _ in range(model.negative):
        state, word = draw_noise(state, model.noise, model.noise_words)
        if word != target:
            add_output(model, plan, model.first_output + word, 0, load * model.noise_load)
    if model.hs:
        for at in range(model.path_starts[target], model.path_starts[target + 1]):
            add_output(model, plan, model.paths[at] >> 1, model.paths[at] & 1, load)
    return load


@inner
def train_window(model: Model, plan: Plan, slot: Floats) -> float:
    """Fills `slot` and completes the plan's entries. Returns the loss."""
    stride, weights, inputs = model.stride, model.weights, plan.inputs
    if model.cbow:  # the slot is the hidden vector and its error
        clear(slot, 2 * stride)
        forward, backward = (1 / inputs, 1.0) if model.mean else (1.0, 1 / inputs)
        for index in range(inputs):
            prefetch_row(weights + plan.rows[index + GROUP] * stride, stride)
            add_scaled(slot, weights + plan.rows[index] * stride, forward, stride)
            plan.sources[index], plan.scales[index] = 1, backward
        return train_pairs(model, plan, slot, slot + stride)

    clear(slot, inputs * stride)
    clear(plan.band, inputs)
    for index in range(inputs):
        prefetch_row(weights + plan.rows[index + GROUP] * stride, stride)
        copy(plan.vectors + index * stride, weights + plan.rows[index] * stride, stride)
        plan.band[index] = 1
    for index in range(inputs + plan.outputs):
        plan.sources[index], plan.scales[index] = index, 1
    return train_blocks(model, plan, plan.vectors, inputs, slot, slot + inputs * stride)


class Batch(Struct):
    """Windows, with room for one window's gradients and for the sums of all."""

    windows: int
    input_columns: int
    output_columns: int
    inputs: Int32s
    outputs: Int32s
    rates: Floats
    slot: Floats
    sums: Floats


def step_windows(
    objective: Objective, first_node: int, weights: np.ndarray, locked: np.ndarray, windows: Windows
) -> None:
    """One undamped step on an explicit batch, in place. All its windows read the same weights."""
    inputs, outputs, stride = windows.inputs, windows.outputs, objective.stride
    sums, no_noise = aligned_zeros(weights.shape), np.empty(0, np.uint32)
    capacity = window_capacity(objective.cbow, inputs.shape[1], outputs.shape[1])
    model = Model(objective, no_noise, weights=weights, stride=stride, first_node=first_node)
    batch = Batch(
        windows=len(inputs),
        input_columns=inputs.shape[1],
        output_columns=outputs.shape[1],
        inputs=inputs,
        outputs=outputs,
        rates=windows.rates,
        slot=capacity.slot_rows * stride,
        sums=sums,
    )
    _sum_gradients(model, new_plan(stride, capacity), batch)
    weights[~locked] += sums[~locked]


@jit
def _sum_gradients(model: Model, plan: Plan, batch: Batch) -> None:
    stride, slot, sums = model.stride, batch.slot, batch.sums
    for window in range(batch.windows):
        plan.inputs = plan.outputs = plan.pairs = 0
        for column in range(batch.input_columns):
            row = np.int64(batch.inputs[window * batch.input_columns + column])
            if row >= 0:
                add_input(model, plan, row)
        for column in range(batch.output_columns):
            code = batch.outputs[window * batch.output_columns + column]
            if code >= 0:
                add_output(model, plan, code >> 1, code & 1, 0.0)
        if plan.inputs:
            train_window(model, plan, slot)
            for entry in range(plan.inputs + plan.outputs + plan.pairs):
                row, source = plan.rows[entry] * stride, plan.sources[entry] * stride
                scale = np.float64(batch.rates[window]) * plan.scales[entry]
                add_scaled(sums + row, slot + source, scale, stride)
