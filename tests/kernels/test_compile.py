"""Every kernel compiles for each generation of card. NVRTC needs no GPU for that."""

from pathlib import Path

import pytest

import w2v
from tests.optional import require
from w2v.job import OPTIMIZERS, Objective, Window
from w2v.training.tuning import shared_negatives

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
TENSOR_CORE_FILES = {"plan.cu", "tile.cu"}


def variants():
    """(file, name, defines), as the launchers ask for them."""
    yield "subsample.cu", "plain", {}
    yield "top_scores.cu", "plain", {"WARPS": 4}
    yield "largest.cu", "plain", {"DIM": 100, "STRIDE": 128}
    yield "shadow.cu", "plain", {"DIM": 300, "STRIDE": 320}
    for name, objective in OBJECTIVES.items():
        fields = objective._asdict() | objective.window._asdict()
        defines = {field.upper(): value for field, value in fields.items() if field != "window"}
        defines["STRIDE"] = -(-objective.dim // 32) * 32
        tiled = defines | {"SHARED": shared_negatives(objective)}
        yield "document_vectors.cu", name, defines
        yield "windows.cu", name, defines | {"RULE": RULES[name], "ROUNDED": name != "dbow"}
        yield "plan.cu", name, tiled
        for rule in sorted({0, RULES[name]}):  # SGD adds directly, and the others sum first
            yield "tile.cu", f"{name}-{list(OPTIMIZERS)[rule]}", tiled | {"RULE": rule}


@pytest.mark.parametrize(
    ("file", "capability", "defines"),
    [
        pytest.param(file, capability, defines, id=f"{file}-{name}-sm_{capability}")
        for file, name, defines in variants()
        for capability in (75, 80, 90)
        if capability >= 80 or file not in TENSOR_CORE_FILES
    ],
)
def test_kernel_compiles_without_a_warning(file, capability, defines):
    require("cupy")
    from w2v.cuda.compiler import compile_cubin

    cubin, log = compile_cubin(file, capability, **defines)
    assert cubin.startswith(b"\x7fELF")
    assert f"for 'sm_{capability}'" in log
    assert "warning" not in log


def test_no_kernel_is_left_out():
    shipped = {path.name for path in Path(w2v.__file__).parent.glob("cuda/*.cu")}
    assert {file for file, _, _ in variants()} == shipped
