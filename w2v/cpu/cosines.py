"""One vector's cosines with rows whose norms are not known: each row is read once, for both."""

import contextlib
import functools
import math
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from w2v.base.jit import inner, jit
from w2v.base.resources import available_cores
from w2v.cpu.simd import LANES, load, load_first, prefetch, total
from w2v.cpu.structs import Floats, Struct
from w2v.cpu.threads import TaskQueues, claim, new_task_queues, report, wait

TASK_ROWS = 512
WEIGHTS_FOR_A_THREAD = 1 << 20  # fewer are not worth waking it
AHEAD = 512  # floats


class Scan(Struct):
    values: Floats
    direction: Floats
    scores: Floats
    rows: int
    dim: int


def scan_cosines(values: np.ndarray, direction: np.ndarray) -> np.ndarray:
    """`direction` has length 1. The result does not depend on the threads."""
    scores, (rows, dim) = np.empty(len(values), np.float32), values.shape
    scan = Scan(values=values, direction=direction, scores=scores, rows=rows, dim=dim)
    cores, pool = _threads(os.getpid())
    queues = new_task_queues(max(1, min(cores, values.size // WEIGHTS_FOR_A_THREAD)))
    with contextlib.suppress(RuntimeError):  # Python is ending: this thread takes every task
        for thread in range(1, queues.threads):
            pool.submit(_work, scan, queues, thread)
    _work(scan, queues, 0)
    return scores


@functools.cache
def _threads(process: int) -> tuple[int, ThreadPoolExecutor]:
    """Starting threads takes as long as a query, so they are kept. A fork does not inherit them."""
    return (cores := available_cores()), ThreadPoolExecutor(cores, "w2v-query")


@jit
def _work(scan: Scan, queues: TaskQueues, thread: int) -> None:
    tasks = -(-scan.rows // TASK_ROWS)
    for turn in range(queues.threads):
        while True:
            task = claim(queues, (thread + turn) % queues.threads, 0, tasks)
            if task < 0:
                break
            for row in range(task * TASK_ROWS, min((task + 1) * TASK_ROWS, scan.rows)):
                scan.scores[row] = _cosine(scan.values + row * scan.dim, scan.direction, scan.dim)
            report(queues, 1)
    if thread == 0:
        wait(queues, tasks)


@inner
def _cosine(row: Floats, direction: Floats, dim: int) -> float:
    whole = dim // LANES * LANES
    line = load_first(row + whole, dim - whole)
    products, squares = line * load_first(direction + whole, dim - whole), line * line
    for column in range(0, whole, LANES):
        prefetch(row + column + AHEAD)
        line = load(row + column, LANES)
        products += line * load(direction + column, LANES)
        squares += line * line
    length = math.sqrt(total(squares))
    return total(products) / length if length else total(products)
