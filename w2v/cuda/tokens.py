"""Brings a chunk's tokens to the card. They are resident, streamed or walked."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import cupy
import numpy as np

from w2v.base.job import Chunk, Walks
from w2v.base.token_store import TokenStore
from w2v.cuda.arguments import blocks_for, free_memory, struct
from w2v.cuda.compiler import load_kernel

WALKERS = 128  # threads in a block
READERS = 8  # one thread copies from the page cache more slowly than the card trains


def _copy_to_card(store: TokenStore) -> Any:
    if store.device_array is not None:
        return cupy.asarray(store.device_array)  # a copy only from another card
    tokens, start = cupy.empty(len(store), cupy.uint32), 0
    for block in store.blocks():
        tokens[start : start + len(block)].set(block)
        start += len(block)
    return tokens


class ResidentTokens:
    def __init__(self, store: TokenStore) -> None:
        gpu = cupy.cuda.Device().id
        if gpu not in store.on_cards:
            store.on_cards[gpu] = _copy_to_card(store)
        self._tokens = store.on_cards[gpu]

    def fetch(self, chunk: Chunk, key: int) -> tuple[Any, np.ndarray]:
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

    def fetch(self, chunk: Chunk, key: int) -> tuple[Any, np.ndarray]:
        offsets = np.concatenate([[0], np.cumsum(chunk.stops - chunk.starts)])
        if offsets[-1] > len(self._staged):
            size = int(offsets[-1]) * 9 // 8  # chunks differ a little, and pinning is slow
            cupy.cuda.get_current_stream().synchronize()  # the pool may hand out busy memory
            # Not cupyx.empty_pinned, since importing cupyx takes longer than most runs train.
            self._staged = np.frombuffer(cupy.cuda.alloc_pinned_memory(4 * size), np.uint32, size)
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


class WalkedTokens:
    """Launches walk.cu for each chunk."""

    def __init__(self, store: Walks) -> None:
        self._store, self._walk = store, load_kernel("walk.cu", "walk")
        gpu = cupy.cuda.Device().id
        if gpu not in store.on_cards:
            store.on_cards[gpu] = list(map(cupy.asarray, store.graph))
        self._arrays = *store.on_cards[gpu], cupy.asarray(store.starts)
        is_weighted = np.bool_(len(store.graph.thresholds))
        self._graph = struct(*self._arrays, len(store.starts), store.padding, is_weighted)

    def fetch(self, chunk: Chunk, key: int) -> tuple[Any, np.ndarray]:
        rule, sizes = self._store.rule, chunk.stops - chunk.starts
        offsets = np.cumsum(sizes) - sizes
        bounds = np.stack([chunk.starts // rule.length, sizes // rule.length, offsets], 1)
        tokens = cupy.empty(int(sizes.sum()), cupy.uint32)
        grid = *blocks_for(int(bounds[:, 1].max()), WALKERS), len(bounds)
        draws = struct(*map(np.uint32, rule)), np.uint64(self._store.for_epoch(key).key)
        self._walk(grid, (WALKERS,), (self._graph, *draws, cupy.asarray(bounds, np.int64), tokens))
        return tokens, offsets


def open_tokens(store: TokenStore) -> ResidentTokens | StreamedTokens | WalkedTokens:
    """Resident or streamed, the model is the same, so free memory may decide."""
    if isinstance(store, Walks):
        return WalkedTokens(store)
    is_there = store.device_array is not None or cupy.cuda.Device().id in store.on_cards
    if is_there or (not store.on_disk and 4 * len(store) < free_memory() // 4):
        return ResidentTokens(store)
    return StreamedTokens(store)
