"""Divides the tasks of each phase among threads, and holds the next phase until they are done.

Each thread has a queue, and takes from the others' when its own is empty. A phase ends when its
tasks do, not when every thread has arrived: one that has no core delays nobody unless it holds a
task, and the others yield their cores to it.
"""

import platform
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from llvmlite import ir
from numba import extending, types

from w2v.base.jit import inner
from w2v.cpu.simd import call, operation
from w2v.cpu.structs import Int64s, Struct

APART = 16  # int64s between counters: processors fetch cache lines in pairs
SPINS, YIELDS = 200, 400

Result = TypeVar("Result")

if sys.platform == "win32":
    YIELD, SLEEP, NAP = "SwitchToThread", "Sleep", 0  # its shortest real sleep is 15 ms
else:
    YIELD, SLEEP, NAP = "sched_yield", "usleep", 50  # microseconds
_yield_core = types.ExternalFunction(YIELD, types.intc())
_sleep = types.ExternalFunction(SLEEP, types.void(types.uintc))


class Team:
    """The threads of one run, the caller's among them. They end with it, so a fork loses none."""

    def __init__(self, size: int) -> None:
        self.size, self._pool = size, ThreadPoolExecutor(size)

    def run(self, work: Callable[[int], Result], threads: int) -> list[Result]:
        """`work(thread)` on so many of them at once."""
        others = self._pool.map(work, range(1, threads))
        return [work(0), *others]


class TaskQueues(Struct):
    threads: int
    done: Int64s  # tasks, over all phases
    queues: Int64s  # [threads, APART]: phase × 2**32 + the next task


def new_task_queues(threads: int) -> TaskQueues:
    return TaskQueues(threads=threads, done=APART, queues=threads * APART)


@inner
def claim(queues: TaskQueues, queue: int, phase: int, tasks: int) -> int:
    """A task of this phase from that queue, or -1 if it has none left."""
    counter, base = queues.queues + queue * APART, phase << 32
    first, stop = tasks * queue // queues.threads, tasks * (queue + 1) // queues.threads
    while True:
        seen = _read(counter)
        task = max(seen - base, first)
        if task >= stop:
            return -1
        if _replace(counter, seen, base + task + 1):
            return task


@inner
def report(queues: TaskQueues, tasks: int) -> None:
    if tasks:
        _add(queues.done, tasks)


@inner
def wait(queues: TaskQueues, tasks: int) -> None:
    """Until that many have been reported. All that they wrote is then visible."""
    tries = 0
    while _read(queues.done) < tasks:
        tries += 1
        if tries < SPINS:
            _pause()
        elif tries < SPINS + YIELDS:
            _yield_core()
        else:
            _sleep(NAP)


@extending.intrinsic
def _read(_: Any, counter: Any) -> Any:
    return operation(types.int64, (counter,), lambda b, at: b.load_atomic(at, "acquire", align=8))


@extending.intrinsic
def _add(_: Any, counter: Any, amount: Any) -> Any:
    kinds = counter, types.int64
    return operation(types.int64, kinds, lambda b, *args: b.atomic_rmw("add", *args, "acq_rel"))


@extending.intrinsic
def _replace(_: Any, counter: Any, expected: Any, value: Any) -> Any:
    def emit(builder: Any, *args: Any) -> Any:
        return builder.extract_value(builder.cmpxchg(*args, "monotonic"), 1)

    return operation(types.boolean, (counter, types.int64, types.int64), emit)


@extending.intrinsic
def _pause(_: Any) -> Any:
    """On x86, leaves the core to its other hardware thread for a moment."""

    def emit(builder: Any) -> None:
        if platform.machine() in ("x86_64", "AMD64"):
            call(builder, "llvm.x86.sse2.pause", ir.VoidType())

    return operation(types.void, (), emit)
