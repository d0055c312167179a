"""Prints float32 rows as the shortest decimals that read back exactly, a block at a time.

Each number gets a fixed field, in which NUL stands for a character that is not needed:

    sign  4 digits  point  12 digits  separator
"""

import functools

import numpy as np

_FIELD = np.dtype(
    [("sign", "u1"), ("whole", "S4"), ("point", "u1"), ("fraction", "S4", 3), ("end", "u1")]
)
_GROUP = 10**4  # digits are looked up four at a time
_DECIMALS = 12
_SMALLEST, _LARGEST = 1e-4, 1e4  # what the field holds to 9 significant digits
_POWERS = 10.0 ** np.arange(_DECIMALS + 1)


def format_rows(rows: np.ndarray, separator: bytes) -> list[bytes]:
    """A line for each row, with its line end."""
    values = rows.ravel()
    sizes = np.abs(values)
    usual = (sizes > _SMALLEST) & (sizes < _LARGEST)
    fields = _fixed_point(_shortest(np.where(usual, sizes, np.float32(1))) * usual)
    fields["sign"] = np.signbit(values) * np.uint8(ord("-"))

    rare = np.flatnonzero(~usual & (values != 0))  # NumPy prints these, with an exponent
    fields[rare] = values[rare].astype(f"S{_FIELD.itemsize}").view(_FIELD)

    fields["end"] = ord(separator)
    fields["end"][rows.shape[1] - 1 :: rows.shape[1]] = ord("\n")
    return fields.tobytes().translate(None, b"\0").splitlines(keepends=True)


def _shortest(sizes: np.ndarray) -> np.ndarray:
    """Each size in units of 1e-12, rounded to the fewest digits that give the same float32.

    Nine significant digits are always enough. Under six, the rest come out as zeros anyway.
    """
    exact = sizes.astype(np.float64)
    decimals = 8 - np.floor(np.log10(exact)).astype(np.intp)
    scale = finest = _POWERS[decimals]
    digits = np.rint(exact * scale)
    for dropped in (10, 100, 1000):
        scale = finest / dropped
        rounded = np.rint(exact * scale)
        digits = np.where((rounded / scale).astype(np.float32) == sizes, rounded * dropped, digits)
    return digits.astype(np.int64) * _POWERS[_DECIMALS - decimals].astype(np.int64)


def _fixed_point(units: np.ndarray) -> np.ndarray:
    wholes, groups = _digit_tables()
    fields = np.empty(len(units), _FIELD)
    last = np.ones(len(units), bool)  # no digit but 0 follows this group
    for place in (2, 1, 0):
        higher = units // _GROUP
        group = units - higher * _GROUP
        fields["fraction"][:, place] = groups[group + _GROUP * last]
        last &= group == 0
        units = higher
    fields["fraction"][last, 0] = b"0"
    fields["whole"] = wholes[units]
    fields["point"] = ord(".")
    return fields


@functools.cache
def _digit_tables() -> tuple[np.ndarray, np.ndarray]:
    """0 to 9999 without leading zeros; and with them, then again without trailing zeros."""
    wholes = np.arange(_GROUP).astype("S4")
    padded = np.strings.zfill(wholes, 4)
    return wholes, np.concatenate([padded, np.strings.rstrip(padded, b"0")])
