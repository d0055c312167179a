"""Reads a 2-D CuPy array of integer ids on its card. Only the distinct ids and counts leave it."""

from typing import Any

import numpy as np

from w2v.aliases import Key
from w2v.corpus.corpus import Corpus
from w2v.corpus.keys import ArrayKeys, check_key_count
from w2v.corpus.segments import SegmentCutter
from w2v.corpus.store import SENTENCE_START, TokenStore
from w2v.errors import DeviceError
from w2v.keys import as_integer

CHUNK_IDS = 2**24  # bounds the scratch memory that sorting and searching take


def read_device_array(array: Any, keep_empty: bool, padding: Key | None) -> Corpus:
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
    return Corpus(
        keys=ArrayKeys(keys),
        counts=counts,
        tokens=TokenStore(tokens),
        sentence_count=len(array),
        segments=cutter.finish(len(tokens)),
        tags=None,
        empty_documents=np.flatnonzero((lengths == 0) & keep_empty),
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
