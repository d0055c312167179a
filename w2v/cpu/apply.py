"""Ends a round: each touched row is damped and updated by the one thread that has collected it.

A row's gradients are added in an order that their slots decide, so no sum depends on threads.
"""

import numpy as np

from w2v.base.jit import inner
from w2v.base.job import OPTIMIZERS
from w2v.cpu.gradient_buffer import SCALE, SOURCE, UPDATE, ShardUpdates
from w2v.cpu.rows import accumulate, add_scaled, clear, prefetch_row
from w2v.cpu.simd import LANES, load, prefetch, prefetch_to_write, square_root, store, total, zeros
from w2v.cpu.structs import Floats
from w2v.cpu.workspace import Flag, Model

SGD, ADAGRAD, ADADELTA, NESTEROV = map(
    list(OPTIMIZERS).index, ["sgd", "adagrad", "adadelta", "nesterov"]
)
AHEAD = 8  # rows


@inner
def rate_and_damping(model: Model, row: int, load: float, alpha: float) -> tuple[float, float]:
    table = (row >= model.first_tag) + (row >= model.first_output) + (row >= model.first_node)
    rate = alpha if row >= model.first_new_rows[table] else alpha * model.settled_rate
    return rate, 1 / max(1.0, rate * load * model.stiffness[table])


@inner
def apply_updates(
    model: Model, gradients: Floats, pending: ShardUpdates, updates: int, alpha: float, summed: Flag
) -> None:
    if summed is None:  # a linear step needs no sum first
        add_updates(model, gradients, pending, updates, alpha)
    else:
        sum_then_step(model, gradients, pending, updates, alpha)


@inner
def add_updates(
    model: Model, gradients: Floats, pending: ShardUpdates, updates: int, alpha: float
) -> None:
    stride, weights = model.stride, model.weights
    rows, sources = pending.rows, pending.integers + SOURCE
    for update in range(AHEAD):
        prefetch_row(weights + rows[update] * stride, stride)
        prefetch_row(gradients + sources[update * UPDATE] * stride, stride)
    for update in range(updates):
        out, source = weights + rows[update] * stride, gradients + sources[update * UPDATE] * stride
        later_out = weights + rows[update + AHEAD] * stride
        later_source = gradients + sources[(update + AHEAD) * UPDATE] * stride
        load_in_pairs = pending.loads[pending.owners[update]]
        rate, damped = rate_and_damping(model, rows[update], load_in_pairs, alpha)
        rate = rate * damped * pending.floats[update * UPDATE + SCALE]
        for column in range(0, stride, LANES):
            prefetch_to_write(later_out + column)
            prefetch(later_source + column)
            accumulate(out + column, rate * load(source + column, LANES))


@inner
def sum_then_step(
    model: Model, gradients: Floats, pending: ShardUpdates, updates: int, alpha: float
) -> None:
    stride, weights = model.stride, model.weights
    rows, sources = pending.rows, pending.integers + SOURCE
    owners, latest, distinct = pending.owners, pending.latest, 0
    for update in range(updates):  # chains each row's updates, and keeps one owner for each row
        owner, latest[update] = owners[update], -1
        pending.earlier[update], latest[owner] = latest[owner], update
        owners[distinct] = owner
        distinct += owner == update
    for index in range(distinct):
        owner, later = owners[index], owners[min(index + AHEAD, distinct - 1)]
        for plane in range(model.planes):
            prefetch_row(weights + (plane * model.rows + rows[later]) * stride, stride)
        prefetch_row(gradients + sources[latest[later] * UPDATE] * stride, stride)
        clear(pending.gradient, stride)
        rate, damped = rate_and_damping(model, rows[owner], pending.loads[owner], alpha)
        update = latest[owner]
        while update >= 0:
            # The buffer holds minus the gradient.
            scale = -damped * pending.floats[update * UPDATE + SCALE]
            source = gradients + sources[update * UPDATE] * stride
            add_scaled(pending.gradient, source, scale, stride)
            update = pending.earlier[update]
        update_row(model, weights + rows[owner] * stride, pending.gradient, rate)


@inner
def update_row(model: Model, row: Floats, gradient: Floats, alpha: float) -> None:
    """One step of the optimizer, down the loss's gradient."""
    stride, rule, decay, epsilon = model.stride, model.rule, model.decay, model.epsilon
    first_state, second_state = row + model.rows * stride, row + 2 * model.rows * stride
    kept, added = (1.0, 1.0) if rule == ADAGRAD else (decay, 1.0 - decay)
    if rule == SGD:
        squares = zeros(LANES)
        for column in range(0, stride, LANES):
            squares += load(gradient + column, LANES) * load(gradient + column, LANES)
        alpha /= max(1.0, alpha * np.sqrt(total(squares)) / model.longest_step)

    for column in range(0, stride, LANES):
        g = load(gradient + column, LANES)
        if rule == SGD:
            step = alpha * g
        elif rule == NESTEROV:
            before = load(first_state + column, LANES)
            velocity = decay * before + alpha * g
            store(first_state + column, velocity)
            step = (1 + decay) * velocity - decay * before
        else:
            squares = kept * load(first_state + column, LANES) + added * g * g
            store(first_state + column, squares)
            step = g / square_root(squares + epsilon)
            if rule == ADADELTA:
                past = load(second_state + column, LANES)
                step *= square_root(past + epsilon)
                store(second_state + column, kept * past + added * step * step)
            step *= alpha
        store(row + column, load(row + column, LANES) - step)
