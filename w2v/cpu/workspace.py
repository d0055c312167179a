"""The memory that the training kernels work in: what all threads share, and what each has."""

from typing import Any, NamedTuple

import numpy as np

from w2v.base.job import TILE, Objective
from w2v.cpu.simd import LANES
from w2v.cpu.structs import Bytes, Floats, Int32s, Int64s, Struct, Uint32s, Variable

GROUP = 4  # outputs that are trained together, against as many hidden vectors at a time
SPAN = 4 * LANES  # hidden vectors that are weighed at a time
# After a row for each window, `Plan.band` has these.
ALL_WINDOWS, NO_WINDOW, SUMMED = TILE, TILE + 1, TILE + 2
BAND_ROWS = SUMMED + 2 * GROUP

Flag = bool | None  # None for false, which Numba can tell as it compiles


class WindowRules(Struct):
    """How training and inference both form a window and its outputs."""

    cbow: bool
    mean: bool
    radius: int
    before: int
    after: int
    shrink: bool
    negative: int
    hs: bool
    noise: Uint32s
    noise_words: int

    def __init__(self, objective: Objective, noise: np.ndarray, **fields: Any) -> None:
        fields |= {name: getattr(objective, name) for name in ("cbow", "mean", "negative", "hs")}
        fields |= objective.window._asdict()
        super().__init__(noise=noise, noise_words=len(noise), **fields)


class Model(WindowRules):
    """A Job and its weights. Most names are those of its parts."""

    weights: Floats  # [planes, rows, stride]
    planes: int
    locked: Bytes
    has_locks: bool
    stride: int
    soft: bool
    shared_negatives: int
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
    path_starts: Int64s  # [words + 1]
    paths: Int32s  # 2 × row + label, from the root down
    # Each node's place across the tree. A shard takes a range of these, so the lower part of a
    # path, whose gradients lie together, goes to one shard.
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
