"""Puts off Ctrl-C and SIGTERM, so that a run can stop where it is able to resume."""

import contextlib
import signal
import threading
import time
from collections.abc import Iterator
from typing import Any

ECHO_SECONDS = 1.0  # timeout, sudo and launchers may deliver one signal twice


class HeldSignal:
    def __init__(self) -> None:
        self.number = 0  # of the signal that has come, if any

    @contextlib.contextmanager
    def holding(self) -> Iterator[None]:
        """A signal acts when the block ends. A second one acts at once."""
        handlers: dict[int, Any] = {}
        first_came: list[float] = []

        def release() -> None:
            for number, handler in handlers.items():
                signal.signal(number, handler)

        def hold(number: int, _: Any) -> None:
            self.number = number
            if not first_came:
                first_came.append(time.monotonic())
            elif time.monotonic() - first_came[0] > ECHO_SECONDS:
                release()
                signal.raise_signal(number)

        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                if signal.getsignal(number) not in (None, signal.SIG_IGN):
                    handlers[number] = signal.signal(number, hold)
        try:
            yield
        finally:
            release()
        if self.number:
            signal.raise_signal(self.number)
            raise KeyboardInterrupt  # the program's own handler returned, but the run has stopped
