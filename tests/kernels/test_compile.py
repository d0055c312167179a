"""Every kernel compiles for each generation of card. NVRTC needs no GPU for that."""

import itertools
from pathlib import Path

import pytest

import w2v
from tests.optional import require
from w2v.base.job import OPTIMIZERS, Objective, Window
from w2v.cuda.shapes import (
    RESERVED_BYTES,
    SHARED_BYTES,
    Card,
    objective_defines,
    tile_defines,
    tile_shape,
)
from w2v.training.heuristics import shared_negatives

SKIPGRAM = Objective(
    128, cbow=False, mean=True, window=Window.around(5), negative=5, hs=False, tags=0
)
OBJECTIVES = {
    "skipgram": SKIPGRAM,
    "cbow": SKIPGRAM._replace(dim=100, cbow=True),
    "skipgram-hs": SKIPGRAM._replace(dim=300, negative=0, hs=True),
    "dm-sum-hs-ns": SKIPGRAM._replace(
        dim=1, cbow=True, mean=False, window=Window.around(5, False), hs=True, tags=2
    ),
    "dbow": SKIPGRAM._replace(dim=600, window=Window.around(0), tags=1),
}
RULES = dict(zip(OBJECTIVES, range(len(OPTIMIZERS)), strict=True))
CARDS = {75: SHARED_BYTES[75], 86: SHARED_BYTES[86], 90: 233_472}


def variants(shared_bytes):
    """(file, name, defines), as the launchers ask for them."""
    yield "subsample.cu", "plain", {}
    yield "walk.cu", "plain", {}
    yield "search.cu", "plain", {"DIM": 1, "WARPS": 4, "QUERIES": 64, "TILES": 16, "TILE_ROWS": 128}
    yield "largest.cu", "plain", {"DIM": 100, "STRIDE": 128}
    yield "exchange.cu", "plain", {"DIM": 100, "STRIDE": 128}
    yield "shadow.cu", "plain", {"DIM": 300, "STRIDE": 320}
    for name, objective in OBJECTIVES.items():
        defines = objective_defines(objective)
        yield "document_vectors.cu", name, defines | {"PATH": 32 * objective.hs, "WARPS": 2}
        yield "windows.cu", name, defines | {"RULE": RULES[name], "ROUNDED": name != "dbow"}
        if shape := tile_shape(objective, shared_negatives(objective), shared_bytes):
            defines = tile_defines(objective, shape)
            yield "plan.cu", name, defines
            for rule in sorted({0, RULES[name]}):  # SGD adds directly, and the others sum first
                yield "tile.cu", f"{name}-{list(OPTIMIZERS)[rule]}", defines | {"RULE": rule}


@pytest.mark.parametrize(
    ("file", "capability", "defines"),
    [
        pytest.param(file, capability, defines, id=f"{file}-{name}-sm_{capability}")
        for capability, shared_bytes in CARDS.items()
        for file, name, defines in variants(shared_bytes)
    ],
)
def test_kernel_compiles_without_a_warning(file, capability, defines):
    require("cupy")
    from tests.kernels.cubin import compile_cubin

    cubin, log = compile_cubin(file, capability, **defines)
    assert cubin.startswith(b"\x7fELF")
    assert f"for 'sm_{capability}'" in log
    assert "warning" not in log


def test_the_benchmarks_yardstick_compiles():
    require("cupy")
    from tests.kernels.cubin import compile_cubin

    path = Path(__file__).parents[2] / "benchmarks/ceiling.cu"
    assert compile_cubin(str(path), 90, DIM=128, STRIDE=128)[0].startswith(b"\x7fELF")


def test_no_kernel_is_left_out():
    shipped = {path.name for path in Path(w2v.__file__).parent.glob("cuda/*.cu")}
    assert {file for file, _, _ in variants(CARDS[90])} == shipped


@pytest.mark.parametrize(
    "changes",
    [
        {"window": Window.around(10)},
        {"negative": 10},
        {"hs": True},
        {"cbow": True, "tags": 1},
        {"window": Window.around(0), "tags": 1},
        {"tags": 1},
    ],
)
def test_an_rtx_card_has_tiles_at_dim_300_and_a_t4_at_dim_128(changes):
    for dim, card in ((300, 86), (128, 75)):
        objective = SKIPGRAM._replace(dim=dim, **changes)
        assert tile_shape(objective, shared_negatives(objective), SHARED_BYTES[card])


@pytest.mark.parametrize(("card", "blocks"), [(75, 2), (86, 2), (90, 4)])
def test_registers_are_capped_only_for_the_blocks_that_fit(card, blocks):
    require("cupy")
    from tests.kernels.cubin import compile_cubin

    shape = tile_shape(SKIPGRAM, 18, CARDS[card])
    assert shape.resident_blocks == blocks
    _, log = compile_cubin("tile.cu", card, RULE=0, **tile_defines(SKIPGRAM, shape))
    assert " 0 bytes spill stores" in log
    claimed = Card(card, CARDS[card], CARDS[90], 132).claim(shape.workspace_bytes)
    assert card == 90 or CARDS[90] // (claimed + RESERVED_BYTES) == blocks


def test_windows_and_negatives_share_a_few_kernels():
    kernels = set()
    for radius, negative in itertools.product(range(1, 17), range(1, 21)):
        objective = SKIPGRAM._replace(window=Window.around(radius), negative=negative)
        shape = tile_shape(objective, shared_negatives(objective), CARDS[90])
        kernels.add(str(tile_defines(objective, shape)))
    assert len(kernels) == 4
