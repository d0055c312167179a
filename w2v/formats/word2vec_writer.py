"""Writes word2vec's text and binary formats."""

import contextlib
import os
import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from w2v.aliases import PathLike
from w2v.errors import FormatError, OutputError
from w2v.formats.decimals import format_rows
from w2v.formats.streams import open_output

_BLOCK_VALUES = 1 << 14  # the formatter's arrays stay in the cache
# Readers split at ASCII white space. Of the surrogates, only escaped bytes can be written.
_UNWRITABLE = re.compile(r"[ \t\n\r\v\f\0\ud800-\udc7f\udd00-\udfff]")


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
    names = _encode_words(path, words)
    with contextlib.ExitStack() as outputs:  # neither file is replaced until both are written
        if counts is not None:
            counts_path, amounts = counts
            if (
                len({os.path.realpath(os.path.expanduser(name)) for name in (path, counts_path)})
                == 1
            ):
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


def row_blocks(matrix: np.ndarray) -> Iterator[slice]:
    """The rows, in blocks of the size that `format_rows` is fastest with."""
    height = max(1, _BLOCK_VALUES // matrix.shape[1])
    return (slice(start, start + height) for start in range(0, len(matrix), height))


def _encode_words(path: PathLike, words: list[str]) -> list[bytes]:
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
