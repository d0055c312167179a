"""What a card offers, and the shapes that kernels are compiled for. None of this needs a GPU."""

import os
from typing import NamedTuple

from w2v.base.job import TILE, Objective
from w2v.errors import SettingError

WIDEST_DIM = 1024
MOST_INPUTS = 128  # a thread looks after each
# Bytes of shared memory in a multiprocessor, on the cards that W2V_AS_CARD can stand in for.
SHARED_BYTES = {75: 65_536, 80: 167_936, 86: 102_400}
# (rows, copies), best first.
PANELS = [(64, 2), (32, 2), (64, 1), (48, 1), (32, 1), (16, 2), (16, 1)]
RESERVED_BYTES = 1280  # of each block: the driver's, and the kernel's own few variables


class Card(NamedTuple):
    architecture: int  # 90 for sm_90
    shared_bytes: int  # in a multiprocessor
    real_shared_bytes: int  # more, where it stands in for an older card
    multiprocessors: int

    def claim(self, workspace_bytes: int) -> int:
        """What a block asks for, so that no more of them fit than on the older card."""
        needed = workspace_bytes + RESERVED_BYTES
        return needed * self.real_shared_bytes // self.shared_bytes - RESERVED_BYTES


def as_card() -> int | None:
    """The older architecture whose code W2V_AS_CARD asks for."""
    if not (value := os.environ.get("W2V_AS_CARD")):
        return None
    if value not in map(str, SHARED_BYTES):
        raise SettingError(f"W2V_AS_CARD must be 75, 80 or 86, not {value!r}")
    return int(value)


def row_stride(dim: int) -> int:
    """Rows begin on cache lines."""
    return -(-dim // 32) * 32


class TileShape(NamedTuple):
    """The defines of plan.cu and tile.cu, beside the objective's."""

    inputs: int
    panel: int  # outputs that are trained at a time
    panels: int  # with two, one is fetched while the other is trained
    one_panel: bool  # whether all outputs fit the first
    resident_blocks: int  # that a multiprocessor holds, which caps their registers
    workspace_bytes: int


def tile_shape(objective: Objective, shared_negatives: int, shared_bytes: int) -> TileShape | None:
    """The best shape that fits, if there is one."""
    window, stride = objective.window, row_stride(objective.dim)
    inputs = -(-(TILE * objective.tags + (TILE + window.reach) * bool(window.radius)) // 16) * 16
    if inputs > MOST_INPUTS or objective.dim > WIDEST_DIM:
        return None
    row_bytes, hidden = 2 * (stride + 8) + 12, TILE if objective.cbow else inputs
    widest = 64 if stride <= 512 else 32 if stride <= 768 else 16  # or registers would spill
    shapes = []
    for panel, panels in (each for each in PANELS if each[0] <= widest):
        one_panel = not objective.hs and TILE + shared_negatives <= panel
        panels = 1 if one_panel else panels
        # The members of Workspace, which tile.cu checks.
        size = inputs * (row_bytes + 2 * (TILE + 8) + 8) + 4 * TILE + 16
        size += panel * (panels * (row_bytes + 8) + 2 * (hidden + 8) + 8)
        # Between panels the errors stay in registers, and spilling costs more than a block.
        blocks = 3 + one_panel if stride <= 128 else 2 if stride <= 256 + 64 * one_panel else 1
        if blocks := min(blocks, shared_bytes // (size + RESERVED_BYTES)):
            shapes.append(TileShape(inputs, panel, panels, one_panel, blocks, size))
    # A lone block of four warps would mostly wait: two with narrower panels are a third quicker.
    paired = [s for s in shapes if stride <= 128 and s.resident_blocks > 1 and s.panel > 16]
    return next(iter(paired or shapes), None)


def row_defines(dim: int) -> dict[str, int]:
    return {"DIM": dim, "STRIDE": row_stride(dim)}


def objective_defines(objective: Objective) -> dict[str, int]:
    fields = objective._asdict() | objective.window._asdict()
    del fields["window"]
    return {name.upper(): value for name, value in fields.items()} | row_defines(objective.dim)


def tile_defines(objective: Objective, shape: TileShape) -> dict[str, int]:
    """The window and the number of negatives count only through the shape."""
    fields = {name: getattr(objective, name) for name in ("cbow", "mean", "hs", "tags")}
    fields |= shape._asdict() | {"negative": objective.negative > 0}
    return {name.upper(): value for name, value in fields.items()} | row_defines(objective.dim)
