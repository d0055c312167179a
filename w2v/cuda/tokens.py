"""Brings the corpus's tokens to the card: all at once if they fit, else chunk by chunk."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import cupy
import cupyx
import numpy as np

from w2v.corpus import TokenStore
from w2v.cuda.arguments import free_memory
from w2v.job import Chunk

READERS = 8  # one thread copies from the page cache more slowly than the card trains


class ResidentTokens:
    def __init__(self, store: TokenStore) -> None:
        if store.device_array is not None:
            self._tokens = cupy.asarray(store.device_array)  # a copy only from another card
            return
        self._tokens = cupy.empty(len(store), cupy.uint32)
        start = 0
        for block in store.blocks():
            self._tokens[start : start + len(block)].set(block)
            start += len(block)

    def fetch(self, chunk: Chunk) -> tuple[Any, np.ndarray]:
        """An array on the card, and where each of the chunk's segments begins in it."""
        return self._tokens, chunk.starts


class StreamedTokens:
    """Launches are asynchronous, so a chunk is read and copied while the last is being trained.

    One buffer is enough: subsampling has finished with it before that training is launched.
    """

    def __init__(self, store: TokenStore) -> None:
        self._store = store
        self._stream = cupy.cuda.Stream(non_blocking=True)
        self._staged = np.empty(0, np.uint32)
        self._tokens = cupy.empty(0, cupy.uint32)

    def fetch(self, chunk: Chunk) -> tuple[Any, np.ndarray]:
        offsets = np.concatenate([[0], np.cumsum(chunk.stops - chunk.starts)])
        if offsets[-1] > len(self._staged):
            size = int(offsets[-1]) * 9 // 8  # chunks differ a little, and pinning is slow
            cupy.cuda.get_current_stream().synchronize()  # the pool may hand out busy memory
            self._staged = cupyx.empty_pinned(size, np.uint32)
            self._tokens = cupy.empty(size, cupy.uint32)

        def read(segments: np.ndarray) -> slice:
            for i in segments:
                self._store.read_into(chunk.starts[i], self._staged[offsets[i] : offsets[i + 1]])
            return slice(offsets[segments[0]], offsets[segments[-1] + 1])

        count = len(chunk.starts)
        with ThreadPoolExecutor(READERS) as pool:
            for span in pool.map(read, np.array_split(np.arange(count), min(count, 2 * READERS))):
                self._tokens[span].set(self._staged[span], self._stream)
        self._stream.synchronize()
        return self._tokens, offsets[:-1]


def open_tokens(store: TokenStore) -> ResidentTokens | StreamedTokens:
    """Either way the model is the same, so free memory may decide."""
    free = free_memory()
    if store.device_array is not None or (not store.on_disk and 4 * len(store) < free // 4):
        return ResidentTokens(store)
    return StreamedTokens(store)
