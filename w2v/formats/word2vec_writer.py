"""Writes word2vec's text and binary formats, and the Embedding Projector's two files."""

import contextlib
import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from w2v.base.keys import Key, PathLike, one_line
from w2v.errors import FormatError, OutputError
from w2v.formats.streams import open_output, split_compression

_BLOCK_VALUES = 1 << 18
# Readers split at ASCII white space. Of the surrogates, only escaped bytes can be written.
_UNWRITABLE = re.compile(r"[ \t\n\r\v\f\0\ud800-\udc7f\udd00-\udfff]")

_FORMULA_OR_QUOTE = ("=", "+", "-", "@", '"')


def write_word2vec(
    path: PathLike,
    words: list[str],
    matrix: np.ndarray,
    order: np.ndarray,
    *,
    binary: bool,
    header_rows: int | None,
    append: bool = False,
    counts: tuple[PathLike, np.ndarray] | None = None,
) -> None:
    """Write `words[i]` with row `order[i]`, under a header unless `header_rows` is None.

    `counts` is a second file to write, and the count of each word for it.
    """
    names = encode_words(path, words)
    with contextlib.ExitStack() as outputs:  # neither file is replaced until both are written
        if counts is not None:
            counts_path, amounts = counts
            places = [os.path.realpath(os.path.expanduser(name)) for name in (path, counts_path)]
            if places[0] == places[1]:
                raise OutputError(f"the vectors and the counts cannot both go to {path}")
            counts_file = outputs.enter_context(open_output(counts_path, append))
            for name, amount in zip(names, amounts.tolist(), strict=True):
                counts_file.write(name + f" {amount}\n".encode())

        file = outputs.enter_context(open_output(path, append))
        if header_rows is not None:
            file.write(f"{header_rows} {matrix.shape[1]}\n".encode())
        for block in row_blocks(matrix):
            rows = matrix[order[block]]
            lines = [row.tobytes() + b"\n" for row in rows] if binary else format_rows(rows, b" ")
            file.write(b"".join(map(b" ".join, zip(names[block], lines, strict=True))))


def format_rows(rows: np.ndarray, separator: bytes) -> list[bytes]:
    """A line for each row, of the shortest decimals that read back exactly."""
    import pyarrow as pa
    import pyarrow.compute as pc

    numbers = pa.array(rows.ravel()).cast(pa.string()).cast(pa.binary())
    offsets = np.arange(0, rows.size + 1, rows.shape[1], dtype=np.int32)
    lists = pa.ListArray.from_arrays(offsets, numbers)
    return [line + b"\n" for line in pc.binary_join(lists, separator).to_pylist()]


def row_blocks(matrix: np.ndarray) -> Iterator[slice]:
    height = max(1, _BLOCK_VALUES // matrix.shape[1])
    return (slice(start, start + height) for start in range(0, len(matrix), height))


def encode_words(path: PathLike, words: list[str]) -> list[bytes]:
    if unwritable := [word for word in words if not word or _UNWRITABLE.search(word)]:
        others = f" and {len(unwritable) - 1:,} more" if len(unwritable) > 1 else ""
        raise FormatError(
            f"cannot write {unwritable[0]!r:.80}{others} to {path}: a word in a word2vec file is "
            "valid text with no space, tab or line end. Join phrases with _, or keep the model file"
        )
    names = [word.encode("utf-8", "surrogateescape") for word in words]
    if len(set(names)) < len(names):
        [(name, _)] = Counter(names).most_common(1)
        raise FormatError(
            f"cannot write {path}: two keys, such as an integer and a string, would both become "
            f"{words[names.index(name)]!r}. Keep the model file, which tells them apart"
        )
    return names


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
