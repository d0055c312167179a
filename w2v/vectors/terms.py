"""What a query may be given: keys, vectors and weights, and the keys to search among."""

import itertools
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from w2v.base.keys import Key
from w2v.errors import NoKeysError, SettingError
from w2v.vectors.key_index import KEY_TYPES, KeyIndex


def rows_among(index: KeyIndex, among: Any) -> np.ndarray:
    """The rows that keys, booleans by row or by key, or None (all) stand for."""
    listed = on_host(among) if _is_array(among) else as_terms(among)
    if isinstance(listed, np.ndarray) and listed.ndim > 1:
        raise SettingError("among takes one column, not a table")
    is_mask = _are_flags(listed)
    if isinstance(among, Mapping) or (is_mask and hasattr(among, "iloc")):
        listed, is_mask = _flagged_keys(index, among), False
    wanted = np.full(len(index), among is None)
    if is_mask:
        if np.shape(listed) != (len(index),):
            raise SettingError(f"a mask for among needs {len(index):,} entries, one for each key")
        wanted[:] = _flags(listed)
    elif len(listed):
        rows = index.find_rows(listed, asked=True)
        if unknown := np.count_nonzero(rows < 0):
            warnings.warn(
                f"{unknown:,} of the {len(rows):,} keys in among are unknown, and skipped",
                stacklevel=4,
            )
        wanted[rows[rows >= 0]] = True
    return np.flatnonzero(wanted)


def _flagged_keys(index: KeyIndex, flags: Any) -> list[Key]:
    """Of a dict or a pandas Series: its labels are keys, in whatever order."""
    if isinstance(flags, Mapping):
        if flags and not _are_flags(values := list(flags.values())):
            raise SettingError(
                "the values of a dict for among must be True or False. For all its keys, give "
                "list(among)"
            )
        return list(itertools.compress(flags, _flags(values))) if flags else []
    numbers = np.arange(len(flags))
    is_numbered = flags.index.name is None and np.array_equal(flags.index, numbers)
    if is_numbered and not np.array_equal(index.find_rows(numbers), numbers):
        raise SettingError(
            "among is a Series with the labels 0, 1, 2..., which may be keys or places. Give "
            "the keys, as table[column][mask] or mask.index[mask]; or mask.to_numpy() if it "
            "is in the order of index_to_key"
        )
    return list(flags.index[_flags(np.asarray(flags))])


def is_key(term: Any) -> bool:
    return isinstance(term, (*KEY_TYPES, float, np.floating))  # pandas makes floats of ids


def on_host(array: Any) -> np.ndarray:
    on_card = hasattr(array, "__cuda_array_interface__")
    return array.get() if on_card else np.atleast_1d(array)


def _is_array(values: Any) -> bool:
    return hasattr(values, "dtype") or hasattr(values, "__array__")


def _are_flags(values: Any) -> bool:
    """Whether the first that is not missing is a boolean."""
    present = (value for value in values if isinstance(value, (*KEY_TYPES, np.bool_)))
    return isinstance(next(present, None), bool | np.bool_)


def _flags(values: Any) -> np.ndarray:
    """A missing value counts as False."""
    if getattr(values, "dtype", None) == np.bool_:
        return values
    return np.array([value is True or value is np.True_ for value in values], bool)


def as_terms(terms: Any) -> list[Any]:
    """None, one key, one vector or several terms, as a list of terms."""
    if terms is None:
        return []
    alone = not isinstance(terms, Iterable) or (isinstance(terms, np.ndarray) and terms.ndim == 1)
    is_keys = isinstance(terms, np.ndarray) and terms.dtype.kind in "UO"
    return [terms] if is_key(terms) or (alone and not is_keys) else list(terms)


def several(terms: Any) -> list[Any]:
    """A list that must hold something. A bare string would be taken letter by letter."""
    if is_key(terms):
        raise SettingError(f"expected a list of keys, such as [{terms!r:.40}] or model.split(text)")
    if not (listed := list(terms)):
        raise NoKeysError("at least one key or vector is needed")
    return listed


def with_weight(term: Any, default: float) -> tuple[Any, float]:
    if isinstance(term, tuple | list) and len(term) == 2 and not isinstance(term[0], float):
        if not isinstance(term[1], int | float | np.number):
            raise SettingError(f"expected (key, weight), not {term!r:.60}")
        return term[0], float(term[1])
    return term, default
