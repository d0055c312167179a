"""Numbers distinct rows in order of first appearance, with a hash table that seldom branches."""

from w2v.base.jit import inner
from w2v.cpu.structs import Int32s

EMPTY = 2**31 - 1


@inner
def forget(cells: Int32s, bits: int) -> None:
    for cell in range(1 << bits):
        cells[cell] = EMPTY


@inner
def find(cells: Int32s, bits: int, rows: Int32s, count: int, row: int) -> tuple[int, int]:
    """(cell, index) for `row` among rows[:count]. If it is not there, it becomes rows[count]."""
    rows[count] = row  # so that an empty cell ends the search just as a match does
    cell = (row * 0x85EBCA6B & 0xFFFFFFFF) >> 32 - bits
    while rows[min(cells[cell], count)] != row:
        cell = cell + 1 & (1 << bits) - 1
    return cell, min(cells[cell], count)


@inner
def enter(cells: Int32s, bits: int, rows: Int32s, count: int, row: int) -> tuple[int, int]:
    """The index of `row`, which is added if it is new, and the count afterwards."""
    cell, index = find(cells, bits, rows, count, row)
    cells[cell] = index
    return index, count + (index == count)
