"""A NumPy file of float32 rows that can be told from another program's.

The format has no room for a maker's name. But its header may be padded to any multiple of 64 bytes,
and NumPy's own for a matrix takes 128.
"""

import re
from collections.abc import Iterable
from typing import BinaryIO

import numpy as np

_HEADER_BYTES = 192
_START = b"\x93NUMPY\x01\x00" + (_HEADER_BYTES - 10).to_bytes(2, "little")
_HEADER = _START + b"{'descr': '<f4', 'fortran_order': False, 'shape': (%d, %d), }"


def _header(rows: int, columns: int) -> bytes:
    return (_HEADER % (rows, columns)).ljust(_HEADER_BYTES - 1) + b"\n"


def write_matrix(file: BinaryIO, shape: tuple[int, int], batches: Iterable[np.ndarray]) -> None:
    """The file may be a pipe."""
    file.write(_header(*shape))
    for batch in batches:
        file.write(np.ascontiguousarray(batch, "<f4").data)


def starts_like_own_matrix(head: bytes) -> bool:
    shape = re.search(rb"\((\d+), (\d+)\)", head[:_HEADER_BYTES])
    return shape is not None and head.startswith(_header(*map(int, shape.groups())))
