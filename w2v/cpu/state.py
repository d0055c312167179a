"""The memory that the training kernels work in: what all threads share, and what each has."""

from typing import NamedTuple

from w2v.cpu.simd import LANES
from w2v.cpu.structs import Bytes, Floats, Int32s, Int64s, Struct, Uint32s
from w2v.job import TILE, Objective

GROUP = 4  # outputs that are trained together, against as many hidden vectors at a time
SPAN = 4 * LANES  # hidden vectors that are weighed at a time


class Model(Struct):
    """A Job and its weights. Most names are those of its parts."""

    weights: Floats  # [planes, rows, stride]
    locked: Bytes
    stride: int
    cbow: bool
    mean: bool
    window: int
    shrink: bool
    soft: bool
    negative: int
    shared_negatives: int
    hs: bool
    has_tags: bool
    first_tag: int
    first_output: int
    first_node: int
    rows: int
    stiffness: Floats  # for words, tags, outputs and nodes
    noise_load: float  # in pairs, as all loads here are
    longest_step: float  # 0 for no limit
    rule: int
    decay: float
    epsilon: float
    noise: Uint32s
    noise_words: int
    leaf_steps: Int32s
    node_steps: Int32s
    tag_offsets: Int64s
    tags: Int32s


class Text(Struct):
    """A subsampled chunk, and the Rounds in which it is dealt out."""

    words: Uint32s
    documents: Uint32s
    positions: int
    length: int
    width: int
    key: int


class Plan(Struct):
    """One thread's tile, or its single window. Sets of windows are bit masks."""

    windows: int
    active: int  # the windows that have an input
    starts: Int64s  # [TILE + 1]: where each window's members begin
    members: Int32s  # indices into the inputs
    member_weights: Floats
    inputs: int
    input_rows: Int32s
    input_loads: Floats
    outputs: int
    output_rows: Int32s
    output_loads: Floats
    output_weights: Floats
    labels: Int64s  # [outputs, 2]: the windows in which its label is 0, and those in which it is 1

    # Room for making the plan.
    cells: Int32s  # a hash table
    cell_bits: int
    nearby: Int32s  # the input for each position that the tile can see
    repeats: Int32s  # of each input among those
    hidden_counts: Floats  # [TILE]
    targets: Int32s  # [TILE]: the distinct ones
    target_windows: Int64s
    target_loads: Floats

    # Room for carrying it out.
    pitch: int  # the most hidden vectors, rounded up to SPAN
    hidden: Floats  # [pitch, stride]
    errors: Floats  # [TILE, stride], for CBOW
    shares: Floats  # [TILE + 1, pitch]: each hidden vector's weight in each window, and in all
    columns: Floats  # [GROUP, 2, SPAN]
    pairs: Floats  # [2, pitch + 1, GROUP]: a group's weights for labels 0 and 1; the last are 0
    partners: Int64s  # the hidden vectors that have any
    steps: Floats  # [partners, GROUP]


class Mail(Struct):
    """A round's gradients: a box for each slot, with a list of entries that is sorted by shard."""

    shards: int
    box_rows: int
    box_entries: int
    gradients: Floats  # [slots, box_rows, stride]
    bounds: Int32s  # [slots, shards + 2]: where each shard's entries begin
    rows: Int32s  # [slots, box_entries]
    loads: Floats
    sources: Int32s  # rows of `gradients`


class Inbox(Struct):
    """One thread's room for the entries of a shard, and for their distinct rows."""

    sources: Int32s
    owners: Int32s  # each entry's place among the distinct rows
    earlier: Int32s  # the entry before it with the same row, or -1
    cells: Int32s
    rows: Int32s
    loads: Floats
    latest: Int32s
    gradient: Floats  # [stride]


class Room(NamedTuple):
    """The most that one slot of a round can hold."""

    windows: int
    inputs: int  # in one window
    nearby: int  # in all of them, before repeats are merged
    outputs: int


def new_plan(objective: Objective, room: Room) -> Plan:
    hidden = TILE if objective.cbow else room.nearby
    pitch = (hidden // SPAN + 1) * SPAN
    members, inputs, outputs = room.windows * room.inputs + 1, room.nearby + 1, room.outputs + GROUP
    cell_bits = (3 * max(inputs, outputs)).bit_length()
    return Plan(
        starts=TILE + 1,
        members=members,
        member_weights=members,
        input_rows=inputs,
        input_loads=inputs,
        output_rows=outputs,
        output_loads=outputs,
        output_weights=outputs,
        labels=2 * outputs,
        cells=2**cell_bits,
        cell_bits=cell_bits,
        nearby=inputs,
        repeats=inputs,
        hidden_counts=TILE,
        targets=TILE + 1,
        target_windows=TILE + 1,
        target_loads=TILE + 1,
        pitch=pitch,
        hidden=hidden * objective.stride,
        errors=TILE * objective.stride,
        shares=(TILE + 1) * pitch,
        columns=GROUP * 2 * SPAN,
        pairs=2 * (pitch + 1) * GROUP,
        partners=pitch + GROUP,
        steps=(pitch + GROUP) * GROUP,
    )


def new_mail(objective: Objective, room: Room, slots: int, shards: int) -> Mail:
    entries = room.nearby + room.outputs
    # The inputs of a single CBOW window all have the same gradient.
    rows = (1 if objective.cbow and room.windows == 1 else room.nearby) + room.outputs + GROUP
    return Mail(
        shards=shards,
        box_rows=rows,
        box_entries=entries,
        gradients=slots * rows * objective.stride,
        bounds=slots * (shards + 2),
        rows=slots * entries,
        loads=slots * entries,
        sources=slots * entries,
    )


def new_inbox(objective: Objective, room: Room, slots: int) -> Inbox:
    entries = slots * (room.nearby + room.outputs) + LANES
    lists = dict.fromkeys(["sources", "owners", "earlier", "rows", "loads", "latest"], entries)
    return Inbox(**lists, cells=4 * entries, gradient=objective.stride)
