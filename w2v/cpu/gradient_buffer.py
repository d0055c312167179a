"""Carries a round's gradients from the slots that computed them to the shards that apply them.

An *update* says that a row gains scale × one of those gradients, and adds to the row's load.

Over half of a round's updates are *solo*: their row has no other. A shard leaves those to their
slot, whose thread has both the row and the gradient in its cache already.
"""

import numpy as np

from w2v.base.jit import inner
from w2v.cpu.distinct import enter, forget
from w2v.cpu.paths import LOT_BITS
from w2v.cpu.simd import LANES, WIDE, load, prefetch, prefetch_to_write, store
from w2v.cpu.structs import Floats, Int32s, Int64s, Struct, aligned_zeros
from w2v.cpu.workspace import Capacity, Model, Plan

ROW, SOURCE, LOAD, SCALE, UPDATE = range(5)  # the fields of an update, and their number


class GradientBuffer(Struct):
    """A round's gradients: rows for each slot, and its updates, sorted by shard."""

    shards: int
    leaves_solos: bool
    slot_rows: int
    slot_entries: int
    gradients: Floats  # [slots, slot_rows, stride]
    bounds: Int64s  # [slots, shards + 1]: where each shard's updates begin
    integers: Int32s  # [slots, slot_entries, UPDATE]
    floats: Floats  # the same memory


class ShardUpdates(Struct):
    """One thread's copy of the updates of a shard. A row's first update is its *owner*."""

    integers: Int32s  # [updates, UPDATE]
    floats: Floats  # the same memory
    rows: Int32s
    owners: Int32s
    earlier: Int32s  # the update before it with the same row, or -1
    loads: Floats  # by owner, as is the next
    latest: Int32s
    cells: Int32s
    gradient: Floats  # [stride]


def _updates(count: int) -> dict[str, np.ndarray]:
    floats = aligned_zeros((count + LANES) * UPDATE)  # kernels look past the end
    return {"floats": floats, "integers": floats.view(np.int32)}


def new_gradient_buffer(
    stride: int, capacity: Capacity, slots: int, shards: int, leaves_solos: bool
) -> GradientBuffer:
    return GradientBuffer(
        leaves_solos=leaves_solos,
        shards=shards,
        slot_rows=capacity.slot_rows,
        slot_entries=capacity.entries,
        gradients=slots * capacity.slot_rows * stride,
        bounds=slots * (shards + 1),
        **_updates(slots * capacity.entries),
    )


def new_shard_updates(stride: int, capacity: Capacity, slots: int) -> ShardUpdates:
    updates = slots * capacity.entries + LANES
    lists = dict.fromkeys(["rows", "owners", "earlier", "loads", "latest"], updates)
    return ShardUpdates(**_updates(updates), **lists, cells=8 * updates, gradient=stride)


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
        pending.loads[update], pending.latest[owner] = 0, update
        pending.loads[owner] += pending.floats[update * UPDATE + LOAD]
    return _leave_solos(buffer, pending, slots, shard) if buffer.leaves_solos else updates


@inner
def _leave_solos(buffer: GradientBuffer, pending: ShardUpdates, slots: int, shard: int) -> int:
    """Packs the other updates together, and strikes them out of their slots."""
    bounds, pitch, places = buffer.bounds + shard, buffer.shards + 1, pending.earlier
    update = kept = 0
    for slot in range(slots):
        for at in range(bounds[slot * pitch], bounds[slot * pitch + 1], UPDATE):
            owner, row = pending.owners[update], pending.rows[update]
            is_shared = pending.latest[owner] != owner
            buffer.integers[at + ROW] = -1 if is_shared else row
            places[update], pending.loads[kept] = kept, pending.loads[update]
            pending.rows[kept], pending.owners[kept] = row, places[owner]
            store(pending.floats + kept * UPDATE, load(pending.floats + update * UPDATE, UPDATE))
            update, kept = update + 1, kept + is_shared
    return kept


@inner
def collect_solos(buffer: GradientBuffer, pending: ShardUpdates, slot: int) -> int:
    """Gathers what the shards have left in a slot. Returns how many updates there are."""
    bounds, kept = buffer.bounds + slot * (buffer.shards + 1), 0
    for at in range(bounds[0], bounds[buffer.shards], UPDATE):
        pending.rows[kept], pending.owners[kept] = buffer.integers[at + ROW], kept
        pending.loads[kept] = buffer.floats[at + LOAD]
        store(pending.floats + kept * UPDATE, load(buffer.floats + at, UPDATE))
        kept += pending.rows[kept] >= 0
    return kept
