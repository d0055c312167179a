"""Carries a round's gradients from the slots that computed them to the shards that apply them.

An *update* says that a row gains scale × one of those gradients, and adds to the row's load.
"""

import numpy as np

from w2v.base.jit import inner
from w2v.cpu.distinct import enter, forget
from w2v.cpu.paths import LOT_BITS
from w2v.cpu.simd import LANES, WIDE, load, prefetch, prefetch_to_write, store
from w2v.cpu.workspace import (
    LOAD,
    ROW,
    SCALE,
    SOURCE,
    UPDATE,
    GradientBuffer,
    Model,
    Plan,
    ShardUpdates,
)


@inner
def sort_updates(model: Model, plan: Plan, buffer: GradientBuffer, slot: int) -> None:
    """Writes an update for each of a plan's entries, in order of shard: a counting sort."""
    shards, entries = buffer.shards, plan.inputs + plan.outputs + plan.pairs
    first = slot * buffer.slot_entries * UPDATE
    for line in range(first, first + entries * UPDATE, LANES):  # other threads have read these
        prefetch_to_write(buffer.floats + line)
    counts = plan.shard_counts
    for shard in range(shards + 1):
        counts[shard] = 0
    for index in range(entries):
        row = plan.rows[index]
        if row >= model.first_node:
            shard = model.lots[row - model.first_node] * shards >> LOT_BITS
        else:  # the golden ratio deals consecutive rows out evenly, and the busiest are consecutive
            shard = (row * 0x9E3779B9 & 0xFFFFFFFF) * shards >> 32
        if plan.loads[index] <= 0 or (model.has_locks and model.locked[row]):
            shard = shards  # which no thread reads
        plan.shards[index], plan.ranks[index] = shard, counts[shard]
        counts[shard] += 1
    bounds, begin = buffer.bounds + slot * (shards + 1), first
    for shard in range(shards + 1):
        bounds[shard] = begin
        begin += counts[shard] * UPDATE

    for index in range(entries):
        at = bounds[plan.shards[index]] + plan.ranks[index] * UPDATE
        buffer.integers[at + ROW] = plan.rows[index]
        buffer.integers[at + SOURCE] = slot * buffer.slot_rows + plan.sources[index]
        buffer.floats[at + LOAD], buffer.floats[at + SCALE] = plan.loads[index], plan.scales[index]


@inner
def collect(buffer: GradientBuffer, pending: ShardUpdates, slots: int, shard: int) -> int:
    """Gathers a shard's updates and sums their rows' loads. Returns how many updates there are."""
    bounds, pitch = buffer.bounds + shard, buffer.shards + 1
    for slot in range(slots):
        prefetch(buffer.floats + bounds[slot * pitch])
        prefetch(buffer.floats + bounds[slot * pitch] + LANES)
    filled = 0
    for slot in range(slots):
        begin, size = bounds[slot * pitch], bounds[slot * pitch + 1] - bounds[slot * pitch]
        for at in range(0, size, WIDE):
            store(pending.floats + filled + at, load(buffer.floats + begin + at, WIDE))
        filled += size
    updates, bits = filled // UPDATE, 1
    while 1 << bits <= 4 * updates:
        bits += 1
    forget(pending.cells, bits)
    for update in range(updates):
        row = np.int64(pending.integers[update * UPDATE + ROW])
        owner = pending.owners[update] = enter(pending.cells, bits, pending.rows, update, row)[0]
        pending.loads[update] = 0
        pending.loads[owner] += pending.floats[update * UPDATE + LOAD]
    return updates
