"""A GPU as a `Device`."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import cupy
import numpy as np

from w2v.base.job import Backend, Documents, FrozenModel, Job, Objective, Search
from w2v.base.matrix import Matrix
from w2v.cuda import document_vectors, tile, windows
from w2v.cuda.backend import CudaBackend
from w2v.cuda.compiler import current_card
from w2v.cuda.search import search_on_gpu
from w2v.cuda.shapes import tile_shape
from w2v.errors import DeviceError


@dataclass
class Gpu:
    gpu: int | None
    model: str
    xp: Any = cupy
    widest_round: int = tile.WIDEST_ROUND
    _keepers: int = 0

    def __str__(self) -> str:
        return f"cuda:{self.gpu}"

    @contextlib.contextmanager
    def in_use(self) -> Iterator[None]:
        try:
            with cupy.cuda.Device(self.gpu):
                yield
        except cupy.cuda.memory.OutOfMemoryError as error:
            raise DeviceError(
                f"the GPU is full. {error} Free some of it, or use device cpu"
            ) from error

    def tiles_at_once(self, objective: Objective, shared_negatives: int) -> int:
        card = current_card()
        shape = tile_shape(objective, shared_negatives, card.shared_bytes)
        if not (shape and cupy.cuda.Device().attributes["CooperativeLaunch"]):
            return 0
        return card.multiprocessors * shape.resident_blocks

    @contextlib.contextmanager
    def keeping_memory(self) -> Iterator[None]:
        self._keepers += 1
        try:
            yield
        finally:
            self._keepers -= 1
            self.release_memory()

    def release_memory(self) -> None:
        if self._keepers:
            return
        with cupy.cuda.Device(self.gpu):
            cupy.get_default_memory_pool().free_all_blocks()
            cupy.get_default_pinned_memory_pool().free_all_blocks()

    def open_backend(self, job: Job, workers: int) -> Backend:
        return CudaBackend(job)

    def keep(self, matrix: Matrix) -> Any:
        return matrix.derived(("weights", self.gpu), cupy.asarray)

    def infer(self, model: FrozenModel, documents: Documents, workers: int) -> np.ndarray:
        return document_vectors.infer(model, documents)

    def step_windows(self, *arguments: Any) -> None:
        windows.step_windows(*arguments)

    def search(self, search: Search) -> tuple[np.ndarray, np.ndarray]:
        return search_on_gpu(self, search)
