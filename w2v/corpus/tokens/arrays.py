"""Reads a 2-D array of integer ids, a sentence a row, with no Python object for a token.

A CuPy array is read on its card, and only the distinct ids and their counts leave it.
"""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from w2v.base.job import SENTENCE_START
from w2v.base.keys import Key, as_integer
from w2v.base.resources import in_order
from w2v.base.token_store import SegmentCutter, TokenStore
from w2v.corpus.builder import CorpusBuilder, without
from w2v.corpus.key_lists import ArrayKeys, check_key_count
from w2v.corpus.string_table import LookedUp, StringTable, pack_integers
from w2v.corpus.token_ids import TokenIds
from w2v.errors import CorpusError, DeviceError

BLOCK_IDS = 2**18

CHUNK_IDS = 2**24  # bounds the scratch memory that sorting and searching take


def is_id_array(source: Any) -> bool:
    cupy = sys.modules.get("cupy")  # whoever has a CuPy array has imported it
    on_card = cupy is not None and isinstance(source, cupy.ndarray)
    return on_card or (isinstance(source, np.ndarray) and source.dtype.kind in "iufcb")


def read_array(array: Any, tagged: bool | None, padding: Key | None, workers: int) -> TokenIds:
    _check_id_matrix(array, tagged)
    if isinstance(array, np.ndarray):
        return _read_on_host(array, padding, workers)
    return _read_on_card(array, padding)


def _check_id_matrix(array: Any, tagged: bool | None) -> None:
    if tagged:
        raise CorpusError(
            "an array has no tags. Write [TaggedDocument(row, [i]) for i, row in enumerate(array)]"
        )
    if array.dtype.kind not in "iu":
        raise CorpusError(
            f"an array of ids must hold integers, not {array.dtype}. Convert it with .astype(int)"
        )
    if array.ndim != 2:
        raise CorpusError(
            f"an array of ids must be 2-D, a sentence a row, and this one has shape {array.shape}. "
            "Use .reshape(-1, sentence_length)"
        )
    if isinstance(array, np.ma.MaskedArray):
        raise CorpusError("a mask would be ignored. Give [row.compressed() for row in array]")


def _read_on_host(array: np.ndarray, padding: Key | None, workers: int) -> TokenIds:
    """Each id is looked up as the string of its eight bytes, so its size does not matter."""
    id_type = np.uint64 if array.dtype.kind == "u" else np.int64
    table, builder = StringTable(), CorpusBuilder()

    def look_up(block: tuple[np.ndarray, np.ndarray]) -> tuple[LookedUp, np.ndarray]:
        values, ends = block
        if padding is not None:
            values, ends = without(values.ravel(), values.ravel() == as_integer(padding), ends)
        return table.look_up(*pack_integers(values.astype(id_type, order="C").reshape(-1))), ends

    for found, ends in in_order(look_up, _blocks(np.asarray(array)), workers):
        builder.add(table.finish(found), ends)
    return builder.finish(ArrayKeys(table.integers().view(id_type)), workers)


def _blocks(array: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Runs of whole rows, or pieces of one long row, and where rows end in each."""
    width = array.shape[1]
    step = max(1, BLOCK_IDS // max(width, 1))
    for row in range(0, len(array), step):
        for column in range(0, max(width, 1), BLOCK_IDS):
            values = array[row : row + step, column : column + BLOCK_IDS]
            finished_rows = len(values) if column + BLOCK_IDS >= width else 0
            yield values, values.shape[1] * np.arange(1, finished_rows + 1)


def _read_on_card(array: Any, padding: Key | None) -> TokenIds:
    import cupy

    try:
        with array.device:
            ids, lengths = array.ravel(), np.full(len(array), array.shape[1])
            if padding is not None and isinstance(padding := as_integer(padding), int | np.integer):
                is_item = array != np.int64(padding)
                ids, lengths = array[is_item], is_item.sum(axis=1).get()
            starts = (np.cumsum(lengths) - lengths)[lengths > 0]
            tokens, keys, counts = number_ids(ids, cupy.asarray(starts), cupy)
            keys, counts = keys.get(), counts.get()
            cupy.cuda.get_current_stream().synchronize()  # training may use another stream
    except cupy.cuda.memory.OutOfMemoryError as error:
        raise DeviceError(
            f"the card has no room to number {array.size:,} ids ({error}). "
            "Give the array from the host instead, as array.get()"
        ) from error

    cutter = SegmentCutter()
    cutter.add(starts)
    return TokenIds(
        keys=ArrayKeys(keys),
        counts=counts,
        tokens=TokenStore(tokens),
        sentence_count=len(array),
        segments=cutter.finish(len(tokens)),
        empty_sentences=np.flatnonzero(lengths == 0),
    )


def number_ids(ids: Any, starts: Any, xp: Any) -> tuple[Any, Any, Any]:
    """The tokens, keys and counts of sentences that begin at `starts`. `xp` is CuPy, or NumPy."""
    tokens = xp.empty(len(ids), np.uint32)
    if not len(ids):
        return tokens, ids, xp.zeros(0, np.int64)
    chunks = [slice(start, start + CHUNK_IDS) for start in range(0, len(ids), CHUNK_IDS)]

    distinct = ids[:0]
    for chunk in chunks:
        distinct = xp.unique(xp.concatenate([distinct, ids[chunk]]))
    check_key_count(len(distinct))

    # The card has 64-bit atomics for unsigned integers only.
    counts = xp.zeros(len(distinct), np.uint64)
    first_seen = xp.full(len(distinct), len(ids), np.uint64)
    for chunk in chunks:
        ranks = xp.searchsorted(distinct, ids[chunk])
        positions = xp.arange(chunk.start, chunk.start + len(ranks), dtype=np.uint64)
        xp.minimum.at(first_seen, ranks, positions)
        xp.add.at(counts, ranks, xp.ones_like(positions))
        tokens[chunk] = ranks.astype(np.uint32)

    order = xp.argsort(first_seen)
    numbers = xp.empty(len(distinct), np.uint32)
    numbers[order] = xp.arange(len(distinct), dtype=np.uint32)
    for chunk in chunks:
        tokens[chunk] = numbers[tokens[chunk]]
    tokens[starts] |= np.uint32(SENTENCE_START)
    return tokens, distinct[order], counts[order].astype(np.int64)
