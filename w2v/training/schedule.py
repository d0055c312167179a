"""The order of work and the learning rate, as functions of corpus, settings and seed."""

import functools
from dataclasses import dataclass

import numpy as np

from w2v.base.job import Chunk, Rounds
from w2v.base.random_streams import substream
from w2v.base.token_store import Segments
from w2v.training.heuristics import RoundWidths

CHUNK_SEGMENTS = 512  # about 2**25 tokens
_ORDER, _SUBSAMPLING, _WINDOWS = range(3)


@dataclass(frozen=True)
class Schedule:
    segments: Segments
    key: int
    epochs: int
    alpha: float
    min_alpha: float
    widths: RoundWidths
    most_segments: int = 0  # if more, it is cut into as many chunks as so many would be

    @property
    def chunk_count(self) -> int:
        return -(-max(len(self.segments), self.most_segments) // CHUNK_SEGMENTS)

    @property
    def alpha_fall(self) -> float:
        """How alpha changes over a chunk. It falls linearly over the whole run."""
        return (self.min_alpha - self.alpha) / (self.epochs * self.chunk_count)

    def chunks(self, epoch: int) -> list[Chunk]:
        """Each draws its segments from all over the corpus, which may be sorted by topic."""
        if self.chunk_count == 1:
            return [self._whole]
        indices = np.arange(len(self.segments), dtype=np.uint64)
        order = np.argsort(substream(substream(self.key, epoch, _ORDER), indices))  # type: ignore[arg-type]
        return [self._chunk(np.sort(part)) for part in np.array_split(order, self.chunk_count)]

    @functools.cached_property
    def _whole(self) -> Chunk:
        """Kept, since the GPU stands idle while an epoch is being set up."""
        return self._chunk(np.arange(len(self.segments)))

    def _chunk(self, indices: np.ndarray) -> Chunk:
        gaps = np.cumsum(np.diff(indices, prepend=indices[:1]) > 1)
        sentences = self.segments.first_sentence[indices] % 2**31 | gaps % 2 << 31
        starts = self.segments.starts
        return Chunk(starts[indices], starts[indices + 1], sentences.astype(np.uint32))

    def subsampling_key(self, epoch: int) -> int:
        return substream(self.key, epoch, _SUBSAMPLING)

    def rounds(self, epoch: int, chunk: int, kept: int) -> Rounds:
        """Deals out the `kept` positions of that chunk."""
        units = -(-kept // self.widths.unit)
        alpha = self.alpha + self.alpha_fall * (epoch * self.chunk_count + chunk)
        width = self.widths.at(alpha / self.alpha)
        length = -(-units // width)
        key = substream(self.key, epoch, _WINDOWS, chunk)
        return Rounds(length, width, key, alpha, alpha_step=self.alpha_fall / max(length, 1))
