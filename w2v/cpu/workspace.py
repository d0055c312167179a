"""The memory that the training kernels work in: what all threads share, and what each has."""

from typing import NamedTuple

import numpy as np

from w2v.base.job import TILE
from w2v.cpu.simd import LANES
from w2v.cpu.structs import Bytes, Floats, Int32s, Int64s, Struct, Uint32s, Variable, aligned_zeros

GROUP = 4  # outputs that are trained together, against as many hidden vectors at a time
SPAN = 4 * LANES  # hidden vectors that are weighed at a time
# After a row for each window, `Plan.band` has these.
ALL_WINDOWS, NO_WINDOW, SUMMED = TILE, TILE + 1, TILE + 2
ROW, SOURCE, LOAD, SCALE, UPDATE = range(5)  # the fields of an update, and their number
BAND_ROWS = SUMMED + 2 * GROUP


Flag = bool | None  # None for false, which Numba can tell as it compiles


class Model(Struct):
    """A Job and its weights. Most names are those of its parts."""

    weights: Floats  # [planes, rows, stride]
    planes: int
    locked: Bytes
    has_locks: bool
    stride: int
    cbow: bool
    mean: bool
    radius: int
    before: int
    after: int
    shrink: bool
    soft: bool
    negative: int
    shared_negatives: int
    hs: bool
    has_tags: bool
    sparse: bool  # a window has few hidden vectors: CBOW's one, or only its tags
    first_tag: int
    first_output: int
    first_node: int
    rows: int
    stiffness: Floats  # this and the next are by table
    first_new_rows: Int32s
    noise_load: float  # in pairs, as all loads here are
    longest_step: float  # 0 for no limit
    settled_rate: float
    rule: int
    decay: float
    epsilon: float
    noise: Uint32s
    noise_words: int
    path_starts: Int64s
    paths: Int32s
    lots: Bytes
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
    """One thread's tile, or its single window. Sets of windows are bit masks.

    Its entries say what the round must add up: rows[i] gains scales[i] × row sources[i] of the
    slot's gradients. First come the inputs, then the outputs for `blocks`, then those for `pairs`.
    """

    inputs: Variable
    outputs: Variable
    pairs: Variable
    rows: Int32s
    loads: Floats
    sources: Int32s
    scales: Floats  # a pair's holds its label until it is trained
    shards: Int32s  # which one each entry goes to
    ranks: Int32s  # and its place among that shard's
    shard_counts: Int32s  # [shards + 1]
    labels: Int64s  # [outputs, 2]: the windows in which its label is 0, and those in which it is 1
    output_weights: Floats

    # The span is the positions that a tile's windows can see, and is counted from its start.
    windows: Variable
    active: Variable  # the windows that have an input
    span: Variable
    centre: Variable  # of window 0
    nearby: Int32s  # [span]: the input at each position
    repeats: Floats  # [inputs]
    edges: Int64s  # [windows, 2]: each window's positions, with its centre
    tag_starts: Int64s  # [windows + 1], into tag_inputs
    tag_inputs: Int32s
    sizes: Floats  # [windows]: the summed weight of its inputs

    # Scratch for planning.
    cells: Int32s  # a hash table, for the inputs and then for the targets
    cell_bits: int
    coverage: Floats  # [span + 1]
    targets: Int32s  # the distinct ones
    target_of: Int64s  # [windows]
    target_windows: Int64s
    target_loads: Floats
    below: Int32s  # [outputs, 2]: the node that each label leads to

    # Scratch for training.
    vectors: Floats  # skip-gram's hidden vectors, or CBOW's running sums
    errors: Floats  # [windows, stride], for CBOW
    pitch: int  # more than the most hidden vectors, and a multiple of SPAN
    band: Floats  # [BAND_ROWS, pitch]: each hidden vector's weight in each window
    band_rows: Int64s  # [GROUP, 2]: offsets into those
    pair_weights: Floats  # [2, pitch, GROUP]: for labels 0 and 1
    partners: Int64s  # the hidden vectors that meet a group
    steps: Floats  # [partners, GROUP]: scores, and then the steps that they give


class GradientBuffer(Struct):
    """A round's gradients: rows for each slot, and its updates, sorted by shard."""

    shards: int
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


class Capacity(NamedTuple):
    """The most that one slot of a round can hold."""

    inputs: int  # before repeats are merged
    outputs: int
    pairs: int
    vectors: int  # in Plan.vectors
    slot_rows: int
    tags: int = 0

    @property
    def entries(self) -> int:
        return self.inputs + self.outputs + self.pairs


def new_plan(stride: int, capacity: Capacity, shards: int = 0) -> Plan:
    pitch = (capacity.vectors // SPAN + 1) * SPAN
    entries, inputs = capacity.entries + 2 * LANES, capacity.inputs + 1  # kernels look past the end
    cell_bits = (4 * capacity.inputs).bit_length()  # a tile has no more targets than that
    return Plan(
        **dict.fromkeys(["rows", "loads", "sources", "scales", "shards", "ranks"], entries),
        **dict.fromkeys(["nearby", "repeats", "coverage"], inputs),
        **dict.fromkeys(["tag_starts", "sizes", "target_of"], TILE + 1),
        **dict.fromkeys(["targets", "target_windows", "target_loads"], TILE + 1),
        shard_counts=shards + 1,
        edges=2 * TILE,
        output_weights=capacity.outputs + GROUP,
        **dict.fromkeys(["labels", "below"], 2 * (capacity.outputs + GROUP)),
        tag_inputs=TILE * capacity.tags,
        cells=2**cell_bits,
        cell_bits=cell_bits,
        vectors=capacity.vectors * stride,
        errors=TILE * stride,
        pitch=pitch,
        band=BAND_ROWS * pitch,
        band_rows=2 * GROUP,
        pair_weights=2 * pitch * GROUP,
        partners=pitch + GROUP,
        steps=(pitch + GROUP) * GROUP,
    )


def _updates(count: int) -> dict[str, np.ndarray]:
    floats = aligned_zeros((count + LANES) * UPDATE)  # kernels look past the end
    return {"floats": floats, "integers": floats.view(np.int32)}


def new_gradient_buffer(stride: int, capacity: Capacity, slots: int, shards: int) -> GradientBuffer:
    return GradientBuffer(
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
