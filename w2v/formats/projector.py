"""Writes the two files that the Embedding Projector loads: the vectors, and their labels."""

from pathlib import Path

import numpy as np

from w2v.aliases import Key, PathLike
from w2v.formats.decimals import format_rows
from w2v.formats.keys import one_line
from w2v.formats.streams import open_output, split_compression
from w2v.formats.word2vec_writer import row_blocks

_FORMULA_OR_QUOTE = ("=", "+", "-", "@", '"')


def labels_path(path: PathLike) -> Path:
    """words.tsv has its labels in words_metadata.tsv."""
    plain, compression = split_compression(path)
    return plain.with_name(f"{plain.stem}_metadata{plain.suffix}{compression}")


def write_projector(path: PathLike, keys: list[Key], matrix: np.ndarray) -> None:
    """Line n of one file labels line n of the other. A single column takes no header."""
    with open_output(labels_path(path)) as labels, open_output(path) as vectors:
        labels.writelines(f"{_cell(key)}\n".encode() for key in keys)
        labels.flush()  # a full disk must show before the vectors are replaced
        for block in row_blocks(matrix):
            vectors.writelines(format_rows(matrix[block], b"\t"))


def _cell(key: Key) -> str:
    """One cell of text, also in a spreadsheet, where a leading ' means just that."""
    text = one_line(key)
    active = isinstance(key, str) and text.lstrip().startswith(_FORMULA_OR_QUOTE)
    return f"'{text}" if active else text
