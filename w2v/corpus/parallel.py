"""Work on many threads, with results in order and only a few of them held at a time."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_THREADS = 32  # more would only wait for the one thread that takes their results


def in_order(
    work: Callable[[Item], Result], items: Iterable[Item], workers: int, at_first: int = 1
) -> Iterator[Result]:
    """`map(work, items)`, with `at_first` items in flight, and one more after each result.

    The slow start lets the first blocks of a corpus teach the table its common words, before many
    threads miss them all at once.
    """
    if workers == 1:
        yield from map(work, items)
        return
    workers = min(workers, MAX_THREADS)
    pool = ThreadPoolExecutor(workers, thread_name_prefix="w2v-read")
    pending: deque[Future[Result]] = deque()
    in_flight = at_first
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
