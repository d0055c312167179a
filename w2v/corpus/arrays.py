"""Reads a 2-D NumPy array of integer ids, a sentence a row, with no Python object for a token."""

from collections.abc import Iterator

import numpy as np

from w2v.aliases import Key
from w2v.corpus.builder import CorpusBuilder
from w2v.corpus.corpus import Corpus
from w2v.corpus.keys import ArrayKeys
from w2v.corpus.padding import without
from w2v.corpus.parallel import in_order
from w2v.corpus.table import MISSING, StringTable
from w2v.keys import as_integer

BLOCK_IDS = 2**18
ID_BYTES = 8


def read_array(array: np.ndarray, keep_empty: bool, workers: int, padding: Key | None) -> Corpus:
    """Each id is looked up as the string of its eight bytes, so its size does not matter."""
    id_type = np.uint64 if array.dtype.kind == "u" else np.int64
    table, builder = StringTable(), CorpusBuilder(keep_empty)
    starts = ID_BYTES * np.arange(min(array.size, BLOCK_IDS), dtype=np.uint32)
    spans = np.stack([starts, starts + ID_BYTES], axis=1)

    def look_up(block: tuple[np.ndarray, np.ndarray]) -> tuple[np.ndarray, ...]:
        values, ends = block
        if padding is not None:
            values, ends = without(values.ravel(), values.ravel() == as_integer(padding), ends)
        text = values.astype(id_type, order="C").reshape(-1).view(np.uint8)
        ids = table.find(text, spans[: values.size])
        return text, ids, np.flatnonzero(ids == MISSING), ends

    for text, ids, missed, ends in in_order(look_up, _blocks(np.asarray(array)), workers):
        if len(missed):
            ids[missed] = table.add(text, spans.take(missed, axis=0))
        builder.add(ids, ends)

    stored = table.snapshot.text[: len(table) * (ID_BYTES + 1)].reshape(-1, ID_BYTES + 1)
    keys = np.ascontiguousarray(stored[:, :ID_BYTES]).view(id_type).reshape(-1)
    return builder.finish(ArrayKeys(keys), workers)


def _blocks(array: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Runs of whole rows, or pieces of one long row, and where rows end in each."""
    width = array.shape[1]
    step = max(1, BLOCK_IDS // max(width, 1))
    for row in range(0, len(array), step):
        for column in range(0, max(width, 1), BLOCK_IDS):
            values = array[row : row + step, column : column + BLOCK_IDS]
            finished_rows = len(values) if column + BLOCK_IDS >= width else 0
            yield values, values.shape[1] * np.arange(1, finished_rows + 1)
