"""Trains one window at a time: drawn from the corpus, or given explicitly."""

import numpy as np

from w2v.cpu.plan import sentence_bounds, set_output
from w2v.cpu.predict import predict
from w2v.cpu.random import draw_noise, draw_radius, substream
from w2v.cpu.rows import add_scaled, clear, prefetch_row, set_scaled
from w2v.cpu.state import GROUP, Model, Plan, Room, Text, new_plan
from w2v.cpu.structs import Floats, Int32s, Struct, aligned_zeros
from w2v.cpu.subsample import WORD_BITS
from w2v.jit import inner, jit
from w2v.job import TILE, Objective, Windows


@inner
def plan_window(model: Model, text: Text, plan: Plan, position: int) -> float:
    """Lists the rows of the window at `position`. Returns its number of predictions."""
    state, radius = draw_radius(substream(text.key, position), model.window, model.shrink)
    inputs = 0
    if model.has_tags:
        document = text.documents[position]
        for tag in range(model.tag_offsets[document], model.tag_offsets[document + 1]):
            plan.input_rows[inputs], plan.input_loads[inputs] = model.first_tag + model.tags[tag], 1
            inputs += 1
    low, high = max(position - radius, 0), min(position + radius + 1, text.positions)
    begin, end = sentence_bounds(text, position, low, high)
    for other in range(begin, end - 1):
        word = text.words[other + (other >= position)] & WORD_BITS
        plan.input_rows[inputs], plan.input_loads[inputs] = word, 1
        inputs += 1

    load = float(min(inputs, 1) if model.cbow else inputs)
    target, outputs = text.words[position] & WORD_BITS, 0
    if inputs and model.negative:
        set_output(plan, 0, model.first_output + target, 0, 1, 1.0, load)
        outputs = 1
        for _ in range(model.negative):
            state, word = draw_noise(state, model.noise, model.noise_words)
            set_output(plan, outputs, model.first_output + word, 1, 0, 1.0, load * model.noise_load)
            outputs += word != target
    step = model.leaf_steps[target] if inputs and model.hs else -1
    while step >= 0:
        set_output(plan, outputs, model.first_node + (step >> 1), step & 1, ~step & 1, 1.0, load)
        step, outputs = model.node_steps[step >> 1], outputs + 1
    plan.inputs, plan.outputs = inputs, outputs
    return load


@inner
def train_window(model: Model, plan: Plan, box: Floats) -> float:
    """Writes the inputs' gradients to `box` (CBOW's are all one row), then the outputs'."""
    stride, inputs, hidden = model.stride, plan.inputs, plan.hidden
    for index in range(min(plan.outputs, 2 * GROUP)):  # `predict` asks for the rest
        prefetch_row(model.weights + plan.output_rows[index] * stride, stride)
    plan.active = 1
    if model.cbow:
        clear(hidden, stride)
        scale = 1 / inputs if model.mean else 1.0
        for index in range(inputs):
            add_scaled(hidden, model.weights + plan.input_rows[index] * stride, scale, stride)
    else:
        shares = plan.shares + TILE * plan.pitch
        clear(shares, plan.pitch)
        for index in range(inputs):
            row = model.weights + plan.input_rows[index] * stride
            set_scaled(hidden + index * stride, row, 1.0, stride)
            shares[index] = 1
    hiddens = 1 if model.cbow else inputs
    loss = predict(model, plan, hiddens, box, box + hiddens * stride)
    if model.cbow and not model.mean:
        set_scaled(box, box, 1 / inputs, stride)
    return loss


class Batch(Struct):
    """Windows, with room for one window's gradients and for the sums of all."""

    windows: int
    input_columns: int
    output_columns: int
    inputs: Int32s
    outputs: Int32s
    rates: Floats
    box: Floats
    sums: Floats


def step_windows(
    objective: Objective, first_node: int, weights: np.ndarray, locked: np.ndarray, windows: Windows
) -> None:
    """One undamped step on an explicit batch, in place. All its windows read the same weights."""
    # Work on the touched rows alone, renumbered in order.
    inputs, outputs = windows.inputs, windows.outputs
    rows = np.union1d(inputs[inputs >= 0], outputs[outputs >= 0] >> 1)
    inputs = np.where(inputs < 0, -1, rows.searchsorted(inputs))
    outputs = np.where(outputs < 0, -1, 2 * rows.searchsorted(outputs >> 1) + (outputs & 1))
    touched, sums = aligned_zeros((2, len(rows), objective.stride))
    touched[:] = weights[rows]

    room = Room(1, inputs.shape[1], inputs.shape[1], outputs.shape[1])
    model = Model(
        weights=touched,
        stride=objective.stride,
        cbow=bool(objective.cbow),
        mean=bool(objective.mean),
        first_node=rows.searchsorted(first_node),
    )
    batch = Batch(
        windows=len(inputs),
        input_columns=room.inputs,
        output_columns=room.outputs,
        inputs=inputs,
        outputs=outputs,
        rates=windows.rates,
        box=(room.inputs + room.outputs + GROUP) * objective.stride,
        sums=sums,
    )
    _sum_gradients(model, new_plan(objective, room), batch)
    free = ~locked[rows]
    weights[rows[free]] += sums[free]


@jit
def _sum_gradients(model: Model, plan: Plan, batch: Batch) -> None:
    stride, box, sums = model.stride, batch.box, batch.sums
    for window in range(batch.windows):
        inputs = outputs = 0
        for column in range(batch.input_columns):
            row = batch.inputs[window * batch.input_columns + column]
            if row >= 0:
                plan.input_rows[inputs] = row
                inputs += 1
        for column in range(batch.output_columns):
            code = batch.outputs[window * batch.output_columns + column]
            if code >= 0:
                set_output(plan, outputs, code >> 1, ~code & 1, code & 1, 1.0, 0.0)
                outputs += 1
        if not inputs:
            continue
        plan.inputs, plan.outputs = inputs, outputs
        train_window(model, plan, box)
        hiddens, rate = 1 if model.cbow else inputs, float(batch.rates[window])
        for index in range(inputs):
            gradient = box + min(index, hiddens - 1) * stride
            add_scaled(sums + plan.input_rows[index] * stride, gradient, rate, stride)
        for index in range(outputs):
            gradient = box + (hiddens + index) * stride
            add_scaled(sums + plan.output_rows[index] * stride, gradient, rate, stride)
