"""Launches subsample.cu on the corpus's tokens, which are on the card if they fit, and else
are brought to it chunk by chunk."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import cupy
import cupyx
import numpy as np

from w2v.corpus.tokens import TokenStore
from w2v.cuda.arguments import free_memory, struct
from w2v.cuda.compiler import SLICES, load_kernel
from w2v.job import Chunk, Job

USUAL_CHUNK = 2**25 + 2**20

READERS = 8  # one thread copies from the page cache more slowly than the card trains


class Subsampler:
    def __init__(self, job: Job, keep: Any) -> None:
        self._count = load_kernel("subsample.cu", "count_kept")
        self._pack = load_kernel("subsample.cu", "pack_kept")
        self._tokens = open_tokens(job.tokens)
        self._tables = cupy.asarray(job.words), keep
        self._tags = cupy.asarray(job.tag_offsets), cupy.asarray(job.tags)
        self._make_room(min(len(job.tokens), USUAL_CHUNK))
        self.length = 0

    def _make_room(self, positions: int) -> None:
        self.words = cupy.empty(positions, cupy.int32)
        self.sentences = cupy.empty(positions, cupy.uint32)

    @property
    def text(self) -> np.ndarray:
        """The kernels' `Text`."""
        return struct(self.words, self.sentences, *self._tags, self.length)

    def subsample(self, chunk: Chunk, key: int) -> int:
        tokens, sources = self._tokens.fetch(chunk)
        lengths = chunk.stops - chunk.starts
        if (room := int(lengths.sum())) > len(self.words):
            self._make_room(room)
        table = np.stack([sources, chunk.starts, lengths, chunk.sentences], 1, dtype=np.int64)
        segments = cupy.asarray(table)
        slice_sizes = cupy.empty((len(table), SLICES, 2), cupy.int32)
        segment_sizes = cupy.zeros(len(table), cupy.int32)

        shape = (len(table),), (32 * SLICES,)
        counting = (
            struct(tokens, segments, *self._tables, np.uint64(key)),
            slice_sizes,
            segment_sizes,
        )
        self._count(*shape, counting)
        self._pack(*shape, (*counting, self.words, self.sentences))
        self.length = int(segment_sizes.get().sum())
        return self.length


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
    is_there = store.device_array is not None or cupy.cuda.Device().id in store.on_cards
    if is_there or (not store.on_disk and 4 * len(store) < free_memory() // 4):
        return ResidentTokens(store)
    return StreamedTokens(store)
