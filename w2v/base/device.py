"""What the CPU and a GPU each provide."""

from contextlib import AbstractContextManager
from typing import Any, Protocol

import numpy as np

from w2v.base.job import Backend, Documents, FrozenModel, Job, Objective, Search, Windows
from w2v.base.matrix import Matrix


class Device(Protocol):
    """All that differs between the CPU and a GPU. Its `str` is its `device` setting."""

    gpu: int | None  # its index
    model: str
    xp: Any  # NumPy or CuPy
    widest_round: int  # tiles

    def in_use(self) -> AbstractContextManager[None]:
        """The other methods must be called within this."""

    def tiles_at_once(self, objective: Objective, shared_negatives: int) -> int:
        """A wave: rounds are best a multiple of it. 0 if such tiles do not fit."""

    def release_memory(self) -> None:
        """Give back what finished work has left allocated."""

    def keeping_memory(self) -> AbstractContextManager[None]:
        """For many models in a row: memory is given back only at the end."""

    def open_backend(self, job: Job, workers: int) -> Backend: ...

    def keep(self, matrix: Matrix) -> Any:
        """The matrix on this device, for reading. A copy is kept for as long as it is current."""

    def infer(self, model: FrozenModel, documents: Documents, workers: int) -> np.ndarray: ...

    def step_windows(
        self, objective: Objective, first_node: int, weights: Any, locked: Any, windows: Windows
    ) -> None:
        """One undamped step on an explicit batch, in place."""

    def search(self, search: Search) -> tuple[np.ndarray, np.ndarray]:
        """Each query's best places among the candidates, or -1, and their scores."""
