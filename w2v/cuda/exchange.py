"""Launches exchange.cu. See `w2v.base.job.Exchange`."""

from typing import Any

import cupy
import numpy as np

from w2v.base.job import TILE, Composition, Job, Rounds
from w2v.base.random_streams import substream
from w2v.cuda.arguments import blocks_for, multiprocessors, rounds_struct, struct
from w2v.cuda.compiler import load_kernel
from w2v.cuda.shapes import row_defines
from w2v.cuda.subsample import Subsampler

THREADS = 256


class CudaExchange:
    def __init__(
        self, job: Job, composition: Composition, model: np.ndarray, subsampler: Subsampler
    ) -> None:
        self._job, self._home, self._model, self._subsampler = job, composition, model, subsampler
        dim = job.objective.dim
        self._list, self._compose, self._sum, self._spread, self._reconcile, snap = (
            load_kernel("exchange.cu", name, **row_defines(dim))
            for name in ("list_words", "compose", "sum_moves", "spread", "reconcile", "snap_rows")
        )
        self._grid = (8 * multiprocessors(),), (THREADS,)
        self._small_grid = (2 * multiprocessors(),), (THREADS,)  # its warps all add to one row
        words, shared = len(composition.own), len(composition.shared)
        offsets, members, own, rows, stiffness, is_new = composition
        tables = (
            cupy.zeros(each.shape, "f4") if is_new else cupy.asarray(each) for each in (own, rows)
        )
        self._arrays = (
            cupy.asarray(offsets),
            cupy.asarray(members),
            *tables,
            cupy.empty(own.shape, "f4"),
        )
        self._rows = struct(*self._arrays, *map(float, stiffness))
        starts = np.cumsum([0, dim, 1, words, 2 * shared]).tolist()
        self._counters = cupy.empty(starts.pop(), cupy.uint64)
        self._lists: list[Any] = [self._counters[start:] for start in starts]
        self._lists.append(cupy.empty(words, cupy.int32))
        snap(*self._grid, (self._arrays[3], np.int32(shared)))
        self._reconcile(*self._grid, (model, self._rows, np.True_))

    def compose(self, rounds: Rounds, first: int, stop: int) -> None:
        window, unit = self._job.objective.window, TILE if self._job.tiled else 1
        self._period = struct(*self._lists, float(rounds.alpha + first * rounds.alpha_step))
        self._key = np.uint64(substream(rounds.key, first))
        self._counters.data.memset_async(0, self._counters.nbytes)
        shape = *map(np.int32, (first, stop, unit, *window[:3])), np.bool_(window.shrink)
        self._list(
            blocks_for(rounds.width * ((stop - first) * unit + window.reach), THREADS),
            (THREADS,),
            (self._model, self._subsampler.text, rounds_struct(rounds), *shape, self._period),
        )
        self._compose(*self._grid, (self._model, self._rows, self._period))

    def spread(self) -> None:
        self._sum(*self._small_grid, (self._model, self._rows, self._period))
        self._spread(*self._grid, (self._model, self._rows, self._period, self._key))

    def finish(self) -> None:
        self._reconcile(*self._grid, (self._model, self._rows, np.False_))
        self._arrays[2].get(out=self._home.own)
        self._arrays[3].get(out=self._home.shared)
