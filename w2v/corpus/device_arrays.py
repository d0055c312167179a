"""Reads a 2-D CuPy array of integer ids on its card. Only the distinct ids and counts leave it."""

from typing import Any

import numpy as np

from w2v.corpus.corpus import Corpus
from w2v.corpus.keys import ArrayKeys, check_key_count
from w2v.corpus.segments import SegmentCutter
from w2v.corpus.store import SENTENCE_START, TokenStore
from w2v.errors import DeviceError

CHUNK_IDS = 2**24  # bounds the scratch memory that sorting and searching take


def read_device_array(array: Any, keep_empty: bool) -> Corpus:
    import cupy

    try:
        with array.device:
            tokens, keys, counts = number_ids(array, cupy)
            keys, counts = keys.get(), counts.get()
            cupy.cuda.get_current_stream().synchronize()  # training may use another stream
    except cupy.cuda.memory.OutOfMemoryError as error:
        raise DeviceError(
            f"the card has no room to number {array.size:,} ids ({error}). "
            "Give the array from the host instead, as array.get()"
        ) from error

    rows, width = array.shape
    cutter = SegmentCutter()
    for row in range(0, rows if width else 0, CHUNK_IDS):
        cutter.add(width * np.arange(row, min(row + CHUNK_IDS, rows)))
    return Corpus(
        keys=ArrayKeys(keys),
        counts=counts,
        tokens=TokenStore(tokens),
        sentence_count=rows,
        segments=cutter.finish(array.size),
        tags=None,
        empty_documents=np.arange(rows if keep_empty and not width else 0),
    )


def number_ids(array: Any, xp: Any) -> tuple[Any, Any, Any]:
    """The tokens, keys and counts of `array`. `xp` is CuPy, or NumPy, which has the same calls."""
    ids = array.ravel()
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
    tokens[:: array.shape[1]] |= np.uint32(SENTENCE_START)
    return tokens, distinct[order], counts[order].astype(np.int64)
