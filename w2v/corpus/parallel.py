"""Work on many threads, with results in order and only a few of them held at a time."""

import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from w2v.corpus.memory import free_memory

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_THREADS = 32  # more would only wait for the one thread that takes their results
THREAD_BYTES = 192 * 2**20  # twice the address space of a thread's stack, heap and buffers


def in_order(
    work: Callable[[Item], Result], items: Iterable[Item], workers: int, slow_start: bool = True
) -> Iterator[Result]:
    """`map(work, items)`. A slow start puts one more item in flight after each result.

    That lets the first blocks of a corpus teach the table its common words, before many threads
    miss them all at once. And a corpus of one block starts no thread.
    """
    items = iter(items)
    if slow_start:
        yield from map(work, itertools.islice(items, 1))
    if workers > 1:
        workers = int(min(workers, MAX_THREADS, free_memory() / THREAD_BYTES))
    if workers <= 1:
        yield from map(work, items)
        return

    pool = ThreadPoolExecutor(workers, thread_name_prefix="w2v-read")
    pending: deque[Future[Result]] = deque()
    in_flight = 2 if slow_start else workers
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) >= in_flight:
                yield pending.popleft().result()
                in_flight = min(in_flight + 1, workers + 2)
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
