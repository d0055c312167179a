"""Writes vectors as a NumPy file, with their keys in a file beside it."""

import json
from pathlib import Path

import numpy as np
from numpy.lib import format as npy

from w2v.base.keys import Key, PathLike
from w2v.formats.output import atomic_output

KEYS_ENDING = "_keys.jsonl"


def keys_path(path: PathLike) -> Path:
    """words.npy has its keys in words_keys.jsonl."""
    return Path(path).with_name(Path(path).stem + KEYS_ENDING)


def write_array(path: PathLike, keys: list[Key], matrix: np.ndarray) -> None:
    """Line n is the key of row n, in JSON, which tells 7 from "7" and keeps a key on one line."""
    with atomic_output(keys_path(path)) as lines, atomic_output(path) as array:
        lines.writelines(f"{json.dumps(key)}\n".encode() for key in keys)
        lines.flush()  # a full disk must show before the vectors are replaced
        # np.save would ask for the position, which a pipe does not have.
        npy.write_array_header_1_0(array, npy.header_data_from_array_1_0(matrix))
        array.write(matrix.data)
