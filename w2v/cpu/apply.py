"""Ends a round: each touched row is damped and updated by the one thread that has its shard.

A row's gradients are added in an order that their slots decide, so no sum depends on threads.
"""

import numpy as np

from w2v.cpu.distinct import enter, forget
from w2v.cpu.rows import accumulate, add_scaled, clear, prefetch_row
from w2v.cpu.simd import LANES, load, prefetch, prefetch_to_write, square_root, store, total, zeros
from w2v.cpu.state import Inbox, Mail, Model, Plan
from w2v.cpu.structs import Floats
from w2v.jit import inner
from w2v.job import OPTIMIZERS

SGD, ADAGRAD, ADADELTA, NESTEROV = map(
    list(OPTIMIZERS).index, ["sgd", "adagrad", "adadelta", "nesterov"]
)
AHEAD = 4  # rows


@inner
def post(model: Model, plan: Plan, mail: Mail, slot: int) -> None:
    """Copies a plan's entries to its slot in order of shard, with a counting sort."""
    shards, entries = mail.shards, plan.inputs + plan.outputs + plan.pairs
    rows, loads, shard_of = plan.rows, plan.loads, plan.shards
    bounds = mail.bounds + slot * (shards + 2)
    for shard in range(shards + 2):
        bounds[shard] = 0
    for index in range(entries):
        # The golden ratio deals consecutive rows out evenly, and the busiest are consecutive.
        shard = (rows[index] * 0x9E3779B9 & 0xFFFFFFFF) * shards >> 32
        if loads[index] <= 0 or (model.has_locks and model.locked[rows[index]]):
            shard = shards  # which no thread reads
        shard_of[index] = shard
        bounds[shard] += 1
    for shard in range(shards):
        bounds[shard + 1] += bounds[shard]

    first, first_source = 2 * slot * mail.box_entries, slot * mail.box_rows
    addresses, amounts = mail.addresses + first, mail.amounts + first
    for index in range(entries - 1, -1, -1):
        place = bounds[shard_of[index]] - 1
        bounds[shard_of[index]] = place
        addresses[2 * place] = rows[index]
        addresses[2 * place + 1] = first_source + plan.sources[index]
        amounts[2 * place], amounts[2 * place + 1] = loads[index], plan.scales[index]


@inner
def collect(mail: Mail, inbox: Inbox, slots: int, shard: int) -> tuple[int, int]:
    """Gathers a shard's entries and sums their rows' loads. Returns how many there are of each."""
    addresses, amounts, pitch, entries = mail.addresses, mail.amounts, mail.shards + 2, 0
    for slot in range(slots):
        begin = mail.bounds[slot * pitch + shard]
        entries += mail.bounds[slot * pitch + shard + 1] - begin
        prefetch(addresses + 2 * (slot * mail.box_entries + begin))
        prefetch(amounts + 2 * (slot * mail.box_entries + begin))
    bits = 1
    while 1 << bits <= 2 * entries:
        bits += 1
    cells, rows, loads, latest = inbox.cells, inbox.rows, inbox.loads, inbox.latest
    forget(cells, bits)

    entry = distinct = 0
    for slot in range(slots):
        first, bounds = slot * mail.box_entries, mail.bounds + slot * pitch + shard
        for sent in range(first + bounds[0], first + bounds[1]):
            loads[distinct], latest[distinct] = 0, -1
            owner, distinct = enter(cells, bits, rows, distinct, np.int64(addresses[2 * sent]))
            loads[owner] += amounts[2 * sent]
            inbox.sources[entry] = addresses[2 * sent + 1]
            inbox.scales[entry], inbox.owners[entry] = amounts[2 * sent + 1], owner
            inbox.earlier[entry], latest[owner] = latest[owner], entry
            entry += 1
    return entries, distinct


@inner
def apply_shard(
    model: Model, mail: Mail, inbox: Inbox, slots: int, shard: int, alpha: float
) -> None:
    entries, distinct = collect(mail, inbox, slots, shard)
    damping = inbox.loads  # each takes its load's place
    for index in range(distinct):
        row = inbox.rows[index]
        table = (row >= model.first_tag) + (row >= model.first_output) + (row >= model.first_node)
        damping[index] = 1 / max(1.0, alpha * inbox.loads[index] * model.stiffness[table])

    stride, weights, boxes = model.stride, model.weights, mail.boxes
    rows, sources, scales, owners = inbox.rows, inbox.sources, inbox.scales, inbox.owners
    if model.rule == SGD and not model.longest_step:  # a linear step needs no sum first
        for entry in range(entries):
            out, source = weights + rows[owners[entry]] * stride, boxes + sources[entry] * stride
            later_out = weights + rows[owners[entry + AHEAD]] * stride
            later_source = boxes + sources[entry + AHEAD] * stride
            rate = alpha * damping[owners[entry]] * scales[entry]
            for column in range(0, stride, LANES):
                prefetch_to_write(later_out + column)
                prefetch(later_source + column)
                accumulate(out + column, rate * load(source + column, LANES))
        return

    for index in range(distinct):
        later = min(index + AHEAD, distinct - 1)
        for plane in range(model.planes):
            prefetch_row(weights + (plane * model.rows + rows[later]) * stride, stride)
        prefetch_row(boxes + sources[inbox.latest[later]] * stride, stride)
        clear(inbox.gradient, stride)
        entry = inbox.latest[index]
        while entry >= 0:
            scale = -damping[index] * scales[entry]  # boxes hold minus the gradient
            add_scaled(inbox.gradient, boxes + sources[entry] * stride, scale, stride)
            entry = inbox.earlier[entry]
        update_row(model, weights + rows[index] * stride, inbox.gradient, alpha)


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
