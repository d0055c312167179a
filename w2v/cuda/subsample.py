"""Launches subsample.cu, and holds the text that it leaves on the card."""

from typing import Any

import cupy
import numpy as np

from w2v.cuda.arguments import struct
from w2v.cuda.compiler import load_kernel
from w2v.cuda.tokens import open_tokens
from w2v.job import Chunk, Job

SLICES = 32


class Subsampler:
    def __init__(self, job: Job, keep: Any) -> None:
        self._count = load_kernel("subsample.cu", "count_kept")
        self._pack = load_kernel("subsample.cu", "pack_kept")
        self._tokens = open_tokens(job.tokens)
        self._tables = cupy.asarray(job.words), keep
        self._tags = cupy.asarray(job.tag_offsets), cupy.asarray(job.tags)
        self.words = cupy.empty(0, cupy.int32)
        self.sentences = cupy.empty(0, cupy.uint32)
        self.length = 0

    @property
    def text(self) -> np.ndarray:
        """The kernels' `Text`."""
        return struct(self.words, self.sentences, *self._tags, self.length)

    def subsample(self, chunk: Chunk, key: int) -> int:
        tokens, sources = self._tokens.fetch(chunk)
        lengths = chunk.stops - chunk.starts
        if (room := int(lengths.sum())) > len(self.words):
            self.words = cupy.empty(room, cupy.int32)
            self.sentences = cupy.empty(room, cupy.uint32)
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
