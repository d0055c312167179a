"""The CPU as a `Device`. Numba is imported only by the work that needs it."""

import contextlib
from typing import Any

import numpy as np

from w2v.base.job import Backend, Documents, FrozenModel, Job, Objective, Search
from w2v.base.matrix import Matrix
from w2v.cpu.search import search_on_cpu


class Cpu:
    gpu: int | None = None
    model = ""
    xp: Any = np
    widest_round = 64  # four tiles for each of 16 threads. More would only crowd the caches

    def __str__(self) -> str:
        return "cpu"

    def in_use(self) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext()

    def tiles_at_once(self, objective: Objective, shared_negatives: int) -> int:
        """A tile keeps room for all that its windows might hold."""
        return int(objective.window.reach <= 2000 and objective.tags <= 32)

    def release_memory(self) -> None:
        pass

    keeping_memory = in_use

    def open_backend(self, job: Job, workers: int) -> Backend:
        from w2v.cpu.backend import CpuBackend

        return CpuBackend(job, workers)

    def keep(self, matrix: Matrix) -> np.ndarray:
        return matrix.read()

    def infer(self, model: FrozenModel, documents: Documents, workers: int) -> np.ndarray:
        from w2v.cpu.document_vectors import infer

        return infer(model, documents, workers)

    def step_windows(self, *arguments: Any) -> None:
        from w2v.cpu.windows import step_windows

        step_windows(*arguments)

    def search(self, search: Search) -> tuple[np.ndarray, np.ndarray]:
        return search_on_cpu(search)


CPU = Cpu()
