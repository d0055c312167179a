"""The processes that train one model together: those that `mpiexec` started.

Ranks talk at *roll calls*, which they all reach in the same order. A rank that fails or exits
answers the next roll call with its error, and the others raise that too, so none is left waiting.
"""

import atexit
import contextlib
import functools
import os
import signal
import sys
import traceback
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeVar

import numpy as np

from w2v.base.resources import available_cores
from w2v.devices.choice import gpu_count
from w2v.errors import DeviceError, SettingError, TrainingError, W2VError

Value = TypeVar("Value")

BROADCAST_BYTES = 2**30  # before MPI 4, a message's length is a 32-bit integer
TASK_COUNTS = ("OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS")  # the innermost first


class _Failure(NamedTuple):
    kind: type[Exception]
    message: str
    exited: bool = False


class Ranks:
    """One process alone, for which there is nothing to agree on."""

    rank, count, _rivals = 0, 1, 1

    @property
    def cores(self) -> int:
        """How many threads this rank can run without crowding the others."""
        return max(1, available_cores() // self._rivals)

    def place(self, device: str) -> str:
        return device

    def gather(self, value: Value) -> list[Value]:
        return [value]

    def together(self) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext()


ALONE = Ranks()


class MpiRanks(Ranks):
    def __init__(self) -> None:
        try:
            import threadpoolctl  # noqa: F401  # better missed now than after the reading
            from mpi4py import MPI
        except (ImportError, RuntimeError) as error:
            raise DeviceError(
                f"distributed training needs mpi4py and an MPI library ({error}). Run "
                'pip install ".[mpi]" in the w2v checkout, and pip install mpich if there is no '
                "mpiexec"
            ) from error
        self._mpi = MPI
        self.comm = MPI.COMM_WORLD.Dup()  # the program may use MPI for its own ends
        self.rank, self.count = self.comm.rank, self.comm.size
        _check_launcher(self.count)
        machine = self.comm.Split_type(MPI.COMM_TYPE_SHARED)
        self._local_rank = machine.rank
        allowed = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else {0}
        self._rivals = sum(bool(allowed & theirs) for theirs in machine.allgather(allowed))
        self._known: Exception | None = None  # the latest error that all ranks have heard of
        self._departed: _Failure | None = None
        atexit.register(self._depart)

    def place(self, device: str) -> str:
        """The device setting, with a machine's ranks taking its GPUs in turn."""
        with contextlib.suppress(DeviceError):  # choose_device will report it
            if device in ("auto", "cuda") and (gpus := gpu_count()) > 1:
                return f"cuda:{self._local_rank % gpus}"
        return device

    def require_same(self, what: str, value: object, advice: str) -> None:
        for rank, theirs in enumerate(values := self.gather(value)):
            if theirs != values[0]:
                raise SettingError(f"ranks 0 and {rank} differ in {what}. {advice}")

    def gather(self, value: Value) -> list[Value]:
        """A roll call: every rank's `value`, in order."""
        answers: list[Any] = [self._departed] if self._departed else self.comm.allgather(value)
        for answer in answers:
            if isinstance(answer, _Failure):
                self._note_departures(answers)
                self._known = answer.kind(answer.message)
                raise self._known
        return answers

    def reduce(self, array: np.ndarray, operation: str) -> np.ndarray:
        """The elementwise "SUM" or "MAX" of every rank's `array`."""
        result = np.empty_like(array)
        self.gather(None)
        with self.or_abort():
            self.comm.Allreduce(array, result, getattr(self._mpi, operation))
        return result

    def broadcast(self, array: np.ndarray, root: int = 0) -> None:
        """Overwrite a contiguous array with that of the rank `root`."""
        data = array.reshape(-1).view(np.uint8)
        self.gather(None)
        with self.or_abort():
            for start in range(0, len(data), BROADCAST_BYTES):
                self.comm.Bcast(data[start : start + BROADCAST_BYTES], root)

    @contextlib.contextmanager
    def together(self) -> Iterator[None]:
        """If this block raises on any rank, it does on all."""
        try:
            yield
        except Exception as error:
            if error is not self._known and not self._departed:
                self._known = error
                self._note_departures(self.comm.allgather(self._describe(error)))
            raise
        except KeyboardInterrupt:
            # It may have struck between a roll call and the transfer for which the others wait.
            self._abort(128 + signal.SIGINT)
        else:
            self.gather(None)

    @contextlib.contextmanager
    def or_abort(self) -> Iterator[None]:
        """For bulk transfers, which a rank cannot leave halfway without ending the job."""
        try:
            yield
        except Exception:
            traceback.print_exc()
            self._abort(1)

    def _describe(self, error: Exception) -> _Failure:
        if isinstance(error, W2VError):
            return _Failure(type(error), f"rank {self.rank}: {error}")
        return _Failure(TrainingError, f"rank {self.rank}: {type(error).__name__}: {error}")

    def _note_departures(self, answers: list[Any]) -> None:
        failures = (answer for answer in answers if isinstance(answer, _Failure))
        self._departed = next((failure for failure in failures if failure.exited), None)

    def _depart(self) -> None:
        if not self._departed and not self._mpi.Is_finalized():
            message = f"rank {self.rank} has exited. Every rank must make the same calls"
            self.comm.allgather(_Failure(TrainingError, message, exited=True))

    def _abort(self, status: int) -> None:
        sys.stdout.flush()
        self.comm.Abort(status)


def _check_launcher(ranks: int) -> None:
    """If the launcher and the MPI library cannot talk, each task takes itself for the only rank."""
    for variable in TASK_COUNTS:
        if (tasks := os.environ.get(variable, "")).isdigit():
            if ranks == 1 and int(tasks) > 1:
                raise DeviceError(
                    f"{tasks} tasks were started ({variable}), but MPI sees this one alone. Use "
                    "the mpiexec of the library that mpi4py loads, or srun --mpi=pmix or --mpi=pmi2"
                )
            return


@functools.cache
def join() -> MpiRanks:
    """The ranks of this MPI job. The first call returns when all of them have made it."""
    return MpiRanks()
