"""Carries a round's gradients from the slots that computed them to the shards that apply them.

A *letter* says that a row gains scale × one row of the boxes, and adds to the row's load.
"""

import numpy as np

from w2v.cpu.distinct import enter, forget
from w2v.cpu.paths import LOT_BITS
from w2v.cpu.simd import LANES, WIDE, load, prefetch, prefetch_to_write, store
from w2v.cpu.state import LETTER, LOAD, ROW, SCALE, SOURCE, Inbox, Mail, Model, Plan
from w2v.jit import inner


@inner
def post(model: Model, plan: Plan, mail: Mail, slot: int) -> None:
    """Writes a letter for each of a plan's entries, in order of shard: a counting sort."""
    shards, entries = mail.shards, plan.inputs + plan.outputs + plan.pairs
    first = slot * mail.box_entries * LETTER
    for line in range(first, first + entries * LETTER, LANES):  # other threads have read these
        prefetch_to_write(mail.floats + line)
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
    bounds, begin = mail.bounds + slot * (shards + 1), first
    for shard in range(shards + 1):
        bounds[shard] = begin
        begin += counts[shard] * LETTER

    for index in range(entries):
        at = bounds[plan.shards[index]] + plan.ranks[index] * LETTER
        mail.integers[at + ROW] = plan.rows[index]
        mail.integers[at + SOURCE] = slot * mail.box_rows + plan.sources[index]
        mail.floats[at + LOAD], mail.floats[at + SCALE] = plan.loads[index], plan.scales[index]


@inner
def collect(mail: Mail, inbox: Inbox, slots: int, shard: int) -> int:
    """Gathers a shard's letters and sums their rows' loads. Returns how many letters there are."""
    bounds, pitch = mail.bounds + shard, mail.shards + 1
    for slot in range(slots):
        prefetch(mail.floats + bounds[slot * pitch])
        prefetch(mail.floats + bounds[slot * pitch] + LANES)
    filled = 0
    for slot in range(slots):
        begin, size = bounds[slot * pitch], bounds[slot * pitch + 1] - bounds[slot * pitch]
        for at in range(0, size, WIDE):
            store(inbox.floats + filled + at, load(mail.floats + begin + at, WIDE))
        filled += size
    letters, bits = filled // LETTER, 1
    while 1 << bits <= 4 * letters:
        bits += 1
    forget(inbox.cells, bits)
    for letter in range(letters):
        row = np.int64(inbox.integers[letter * LETTER + ROW])
        owner = inbox.owners[letter] = enter(inbox.cells, bits, inbox.rows, letter, row)[0]
        inbox.loads[letter] = 0
        inbox.loads[owner] += inbox.floats[letter * LETTER + LOAD]
    return letters
