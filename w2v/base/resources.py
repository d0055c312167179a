"""The cores and the memory that this process may use, and work that is spread over them."""

import contextlib
import itertools
import math
import os
import queue
import re
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from w2v.errors import CorpusError

PROC = Path("/proc")
CGROUPS = Path("/sys/fs/cgroup")
TRIFLE = 2**23  # bytes that are not worth asking about

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_THREADS = 32  # more would only wait for the one thread that takes their results
THREAD_BYTES = 192 * 2**20  # twice the address space of a thread's stack, heap and buffers


def free_memory() -> float:
    """Bytes left under the tightest of the machine's, the cgroup's and `ulimit`'s limits."""
    resident = 1024 * _number(PROC / "self/status", r"RssAnon:\s+(\d+)", default=0)
    mapped = 1024 * _number(PROC / "self/status", r"VmSize:\s+(\d+)", default=0)
    data = 1024 * _number(PROC / "self/status", r"VmData:\s+(\d+)", default=0)
    return min(
        1024 * _number(PROC / "meminfo", r"MemAvailable:\s+(\d+)"),
        _number(PROC / "self/limits", r"Max address space\s+(\d+)") - mapped,
        _number(PROC / "self/limits", r"Max data size\s+(\d+)") - data,
        *(_number(limit, r"(\d+)") - resident for limit in _cgroup_limits()),
    )


def spare_address_space() -> None:
    """Arrow's own allocator reserves a gigabyte at once, which a `ulimit` would count."""
    if re.search(r"Max (address space|data size)\s+\d", _read(PROC / "self/limits")):
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")


def require_memory(needed: int, keys: int) -> None:
    """Refuses a table of `needed` bytes unless as much again would be left for other work."""
    if needed > TRIFLE and 2 * needed > (free := free_memory()):
        raise CorpusError(
            f"there is not enough memory to count more than {keys:,} distinct tokens: "
            f"{2 * needed / 1e6:,.0f} MB more are needed, and {max(free, 0) / 1e6:,.0f} MB are "
            "free. Remove or merge the rare ones first (numbers, URLs), or allow more memory"
        )


@contextlib.contextmanager
def explain_memory_errors() -> Iterator[None]:
    try:
        yield
    except MemoryError as error:
        raise CorpusError(
            "there is not enough memory to read the corpus. Allow more, or use fewer workers"
        ) from error


def _cgroup_limits() -> Iterator[Path]:
    """The files that may limit this process: its own cgroup's, and each ancestor's."""
    memberships = _read(PROC / "self/cgroup")
    for controller, path in re.findall(r"^\d+:(memory|):/(.*)$", memberships, re.MULTILINE):
        name = "memory.limit_in_bytes" if controller else "memory.max"  # version 1 or 2
        for group in (Path(path), *Path(path).parents):
            yield CGROUPS / controller / group / name


def _number(path: Path, pattern: str, default: float = math.inf) -> float:
    match = re.search(pattern, _read(path))
    return int(match[1]) if match else default


def _read(path: Path) -> str:
    with contextlib.suppress(OSError):  # only Linux has these files
        return path.read_text(errors="replace")
    return ""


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


def read_ahead(sources: Iterable[Iterator[Item]], threads: int, depth: int) -> Generator[Item]:
    """`chain(*sources)`, while a thread for each of the next few keeps `depth` items ready."""
    if not threads:
        yield from itertools.chain.from_iterable(sources)
        return
    stopped, end = threading.Event(), object()

    def fill(source: Iterator[Item], ready: queue.Queue) -> None:
        try:
            for item in source:
                if stopped.is_set():
                    break
                ready.put(item)
        finally:
            if not stopped.is_set():
                ready.put(end)

    def start(source: Iterator[Item]) -> tuple[queue.Queue, Future[None]]:
        ready: queue.Queue = queue.Queue(depth)
        return ready, pool.submit(fill, source, ready)

    with ThreadPoolExecutor(threads, thread_name_prefix="w2v-unpack") as pool:
        started, pending = map(start, sources), deque[tuple[queue.Queue, Future[None]]]()
        try:
            pending.extend(itertools.islice(started, threads))
            while pending:
                ready, filled = pending[0]
                while (item := ready.get()) is not end:
                    yield item
                filled.result()
                pending.popleft()
                pending.extend(itertools.islice(started, 1))
        finally:
            stopped.set()
            for ready, _ in pending:  # frees a thread that is waiting for room
                with contextlib.suppress(queue.Empty):
                    ready.get_nowait()


def available_cores() -> int:
    """The cores that this process may run on."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
