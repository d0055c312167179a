"""Launches subsample.cu."""

from typing import Any

import cupy
import numpy as np

from w2v.base.job import Chunk, Job
from w2v.cuda.arguments import struct
from w2v.cuda.compiler import SLICES, load_kernel
from w2v.cuda.tokens import open_tokens

USUAL_CHUNK = 2**25 + 2**20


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
        tokens, sources = self._tokens.fetch(chunk, key)
        lengths = chunk.stops - chunk.starts
        if (room := int(lengths.sum())) > len(self.words):
            self._make_room(room)
        table = np.stack([sources, chunk.starts, lengths, chunk.sentences], 1, dtype=np.int64)
        segments = cupy.asarray(table)
        slice_sizes = cupy.empty((len(table), SLICES, 2), cupy.int32)
        segment_sizes = cupy.zeros(len(table), cupy.int32)

        shape = (len(table),), (32 * SLICES,)
        source = struct(tokens, segments, *self._tables, np.uint64(key))
        counting = source, slice_sizes, segment_sizes
        self._count(*shape, counting)
        self._pack(*shape, (*counting, self.words, self.sentences))
        self.length = int(segment_sizes.get().sum())
        return self.length
