"""Compiles the .cu files beside this one with NVRTC, specialised by defines.

Kernels test ARCH and not __CUDA_ARCH__, so that a card can run an older one's code.
"""

import functools
import re
from pathlib import Path
from typing import Any

import cupy

from w2v.base import job
from w2v.base.messages import announce_compiling
from w2v.base.random_streams import LCG_INCREMENT, LCG_MULTIPLIER
from w2v.cuda.shapes import SHARED_BYTES, Card, as_card
from w2v.errors import DeviceError, SettingError

FOLDER = Path(__file__).parent
OPTIONS = ("--std=c++17", "--diag-suppress=177")  # not every kernel uses every shared constant

HOT_ROWS, HOT_COPIES = 64, 8  # see hot.cuh
PLANNERS = 4  # warps in a block of plan.cu
SLICES = 32  # and of subsample.cu

# What Python and CUDA must agree on. Every kernel gets these as defines.
_FROM_JOB = (
    *("TILE", "SENTENCE_START", "REPEAT_SPAN", "SCORE_LIMIT", "GRID", "EDITED"),
    *("LOAD_UNIT", "LOSS_UNIT", "SETTLING_UNIT"),
    *("WORD_TABLE", "TAG_TABLE", "OUTPUT_TABLE", "NODE_TABLE"),
)
CONSTANTS = {
    **{name: getattr(job, name) for name in _FROM_JOB},
    **{name.upper(): rule for rule, name in enumerate(job.OPTIMIZERS)},
    "TABLES": len(job.TABLES),
    "LCG_MULTIPLIER": LCG_MULTIPLIER,
    "LCG_INCREMENT": LCG_INCREMENT,
    "HOT_ROWS": HOT_ROWS,
    "HOT_COPIES": HOT_COPIES,
    "PLANNERS": PLANNERS,
    "SLICES": SLICES,
}


def _literal(value: float) -> str:
    return f"{value.hex()}f" if isinstance(value, float) else str(int(value))


def source_text(file: str, **defines: int) -> str:
    """The file with our headers pasted in: CuPy's disk cache would not notice a change to one."""
    seen = set()

    def expand(name: str) -> str:
        if name in seen:
            return ""
        seen.add(name)
        text = (FOLDER / name).read_text(encoding="utf-8").replace("#pragma once", "")
        return re.sub(r'^#include "(.+)"$', lambda match: expand(match[1]), text, flags=re.M)

    named = sorted((CONSTANTS | defines).items())
    header = "".join(f"#define {name} {_literal(value)}\n" for name, value in named)
    return header + expand(file)


class _CompileNotice:
    """CuPy writes NVRTC's log here, so only when its disk cache had nothing to offer."""

    def write(self, _: str) -> None:
        announce_compiling()


@functools.cache
def _card(gpu: int, older: int | None) -> Card:
    device = cupy.cuda.Device(gpu)
    architecture = int(device.compute_capability)
    limit = real = device.attributes["MaxSharedMemoryPerMultiprocessor"]
    if older and older > architecture:
        raise SettingError(f"W2V_AS_CARD is {older}, but this card is only sm_{architecture}")
    if older:
        architecture, limit = older, min(limit, SHARED_BYTES[older])
    return Card(architecture, limit, real, device.attributes["MultiProcessorCount"])


def current_card() -> Card:
    return _card(cupy.cuda.runtime.getDevice(), as_card())


@functools.cache
def _module(file: str, **defines: int) -> Any:
    code = source_text(file, **defines)
    cooperative = "GridBarrier" in code  # all its blocks must be resident, or it would hang
    module = cupy.RawModule(code=code, options=OPTIONS, enable_cooperative_groups=cooperative)
    try:
        module.compile(log_stream=_CompileNotice())
    except (cupy.cuda.compiler.CompileException, RuntimeError) as error:
        lines = str(error).strip().splitlines() or [type(error).__name__]
        cause = next((line for line in lines if "error" in line), lines[0])  # warnings come first
        raise DeviceError(
            f"CuPy {cupy.__version__} cannot compile or load {file} ({cause.strip()}). Install "
            "w2v's cuda12 or cuda13 extra, whichever CUDA nvidia-smi shows, and no other CuPy; or "
            "use device cpu"
        ) from error
    return module


def load_kernel(file: str, name: str, **defines: int) -> Any:
    """The RawKernel `name` of `file`, for the current GPU."""
    return _module(file, ARCH=current_card().architecture, **defines).get_function(name)


def read_constants(file: str, name: str, count: int, **defines: int) -> list[int]:
    """The values of a `__constant__ int name[count]`, so that launchers need not work them out."""
    pointer = _module(file, ARCH=current_card().architecture, **defines).get_global(name)
    return list(cupy.ndarray((count,), cupy.int32, pointer).get().tolist())
