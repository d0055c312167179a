"""Arithmetic on rows of floats. Each length is rounded up to a multiple of LANES."""

from w2v.base.jit import inner
from w2v.cpu.simd import LANES, Vector, load, prefetch, store, zeros
from w2v.cpu.structs import Floats


@inner
def accumulate(line: Floats, vector: Vector) -> None:
    store(line, load(line, LANES) + vector)


@inner
def clear(row: Floats, length: int) -> None:
    for column in range(0, length, LANES):
        store(row + column, zeros(LANES))


@inner
def copy(row: Floats, source: Floats, length: int) -> None:
    for column in range(0, length, LANES):
        store(row + column, load(source + column, LANES))


@inner
def add_scaled(row: Floats, source: Floats, scale: float, length: int) -> None:
    for column in range(0, length, LANES):
        accumulate(row + column, scale * load(source + column, LANES))


@inner
def prefetch_row(row: Floats, length: int) -> None:
    for column in range(0, length, LANES):
        prefetch(row + column)
