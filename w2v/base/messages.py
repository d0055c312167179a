"""Remarks on the way, through the `w2v` logger. The library is silent unless a program listens."""

import contextlib
import functools
import logging
import sys
import threading
from collections.abc import Iterator
from typing import Any

log = logging.getLogger("w2v")
interrupt_heard = threading.Event()  # until this is set, the command line repeats a signal


def has_display() -> bool:
    return sys.stderr.isatty() or "ipykernel" in sys.modules


@functools.cache
def announce_compiling() -> None:
    log.info("Compiling kernels for this machine. Once they are cached, runs start sooner")


@contextlib.contextmanager
def remarks_on_stderr(wanted: bool) -> Iterator[None]:
    from numba.core import event

    class CompileListener(event.Listener):
        def on_start(self, _: Any) -> None:
            announce_compiling()

        def on_end(self, _: Any) -> None:
            pass

    handler, level = logging.StreamHandler(sys.stderr), log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO if wanted else logging.WARNING)
    try:
        with event.install_listener("numba:compile", CompileListener()):
            yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
