"""Ends a round: each touched row is damped and updated by the one thread that has its shard.

A row's gradients are added in an order that their slots decide, so no sum depends on threads.
"""

import numpy as np

from w2v.cpu.mail import collect
from w2v.cpu.rows import accumulate, add_scaled, clear, prefetch_row
from w2v.cpu.simd import LANES, load, prefetch, prefetch_to_write, square_root, store, total, zeros
from w2v.cpu.state import LETTER, SCALE, SOURCE, Inbox, Mail, Model
from w2v.cpu.structs import Floats
from w2v.jit import inner
from w2v.job import OPTIMIZERS

SGD, ADAGRAD, ADADELTA, NESTEROV = map(
    list(OPTIMIZERS).index, ["sgd", "adagrad", "adadelta", "nesterov"]
)
AHEAD = 8  # rows


@inner
def row_alpha(model: Model, row: int, alpha: float) -> float:
    is_new = (model.first_new_word <= row) & (row < model.first_tag)
    is_new |= (model.first_new_tag <= row) & (row < model.first_output)
    return alpha if is_new else alpha * model.settled_rate


@inner
def damping(model: Model, row: int, load: float, alpha: float) -> float:
    table = (row >= model.first_tag) + (row >= model.first_output) + (row >= model.first_node)
    return 1 / max(1.0, alpha * load * model.stiffness[table])


@inner
def apply_shard(
    model: Model, mail: Mail, inbox: Inbox, slots: int, shard: int, alpha: float
) -> None:
    letters = collect(mail, inbox, slots, shard)
    if model.rule == SGD and not model.longest_step:  # a linear step needs no sum first
        add_letters(model, mail.boxes, inbox, letters, alpha)
    else:
        sum_then_step(model, mail.boxes, inbox, letters, alpha)


@inner
def add_letters(model: Model, boxes: Floats, inbox: Inbox, letters: int, alpha: float) -> None:
    stride, weights = model.stride, model.weights
    rows, sources = inbox.rows, inbox.integers + SOURCE
    for letter in range(AHEAD):
        prefetch_row(weights + rows[letter] * stride, stride)
        prefetch_row(boxes + sources[letter * LETTER] * stride, stride)
    for letter in range(letters):
        out, source = weights + rows[letter] * stride, boxes + sources[letter * LETTER] * stride
        later_out = weights + rows[letter + AHEAD] * stride
        later_source = boxes + sources[(letter + AHEAD) * LETTER] * stride
        rate = row_alpha(model, rows[letter], alpha)
        damped = damping(model, rows[letter], inbox.loads[inbox.owners[letter]], rate)
        rate = rate * damped * inbox.floats[letter * LETTER + SCALE]
        for column in range(0, stride, LANES):
            prefetch_to_write(later_out + column)
            prefetch(later_source + column)
            accumulate(out + column, rate * load(source + column, LANES))


@inner
def sum_then_step(model: Model, boxes: Floats, inbox: Inbox, letters: int, alpha: float) -> None:
    stride, weights = model.stride, model.weights
    rows, sources = inbox.rows, inbox.integers + SOURCE
    owners, latest, distinct = inbox.owners, inbox.latest, 0
    for letter in range(letters):  # chains each row's letters, and keeps one owner for each row
        owner, latest[letter] = owners[letter], -1
        inbox.earlier[letter], latest[owner] = latest[owner], letter
        owners[distinct] = owner
        distinct += owner == letter
    for index in range(distinct):
        owner, later = owners[index], owners[min(index + AHEAD, distinct - 1)]
        for plane in range(model.planes):
            prefetch_row(weights + (plane * model.rows + rows[later]) * stride, stride)
        prefetch_row(boxes + sources[latest[later] * LETTER] * stride, stride)
        clear(inbox.gradient, stride)
        rate = row_alpha(model, rows[owner], alpha)
        letter, damped = latest[owner], damping(model, rows[owner], inbox.loads[owner], rate)
        while letter >= 0:
            scale = -damped * inbox.floats[letter * LETTER + SCALE]  # boxes hold minus the gradient
            add_scaled(inbox.gradient, boxes + sources[letter * LETTER] * stride, scale, stride)
            letter = inbox.earlier[letter]
        update_row(model, weights + rows[owner] * stride, inbox.gradient, rate)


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
                updates = load(second_state + column, LANES)
                step *= square_root(updates + epsilon)
                store(second_state + column, kept * updates + added * step * step)
            step *= alpha
        store(row + column, load(row + column, LANES) - step)
