"""Real MPI ranks that last for many tests, and call whatever function they are sent."""

import os
import subprocess
import sys
from multiprocessing.connection import Client, Listener, wait
from pathlib import Path

import pytest

from tests.optional import require

ROOT = Path(__file__).parents[2]
PATIENCE = 120  # seconds until a hang is a failure; a cold start compiles the kernels


def launch(count, *arguments):
    """`mpiexec -n count python arguments`, with both streams captured."""
    require("mpi4py")
    beside_python = Path(sys.executable).with_name("mpiexec")
    mpiexec = beside_python if beside_python.exists() else "mpiexec"
    return subprocess.Popen(
        [mpiexec, "-n", str(count), sys.executable, *map(str, arguments)],
        cwd=ROOT,
        env=os.environ | {"MPIR_CVAR_ENABLE_HEAVY_YIELD": "1"},  # there may be too few cores
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def outcome(process):
    """(status, output, errors)."""
    try:
        streams = process.communicate(timeout=PATIENCE)
    finally:
        process.terminate()
    return process.returncode, *streams


class Team:
    def __init__(self, count, folder):
        with Listener(str(folder / "socket"), backlog=count) as listener:
            self._process = launch(count, "-m", __name__, listener.address)
            connections = [self._accept(listener) for _ in range(count)]
        self._connections = sorted(connections, key=lambda connection: connection.recv())

    def _accept(self, listener):
        for _ in range(10 * PATIENCE):
            if wait([listener._listener._socket], timeout=0.1):
                return listener.accept()
            if self._process.poll() is not None:
                break
        self._process.terminate()
        pytest.fail(
            "mpiexec did not start the ranks: status {}\n{}{}".format(*outcome(self._process))
        )

    def __call__(self, function, *arguments, **keywords):
        """What each rank's call returned."""
        results = self.attempt(function, *arguments, **keywords)
        for result in results:
            if isinstance(result, BaseException):
                raise result
        return results

    def attempt(self, function, *arguments, **keywords):
        """What each rank's call returned or raised."""
        for connection in self._connections:
            connection.send((function, arguments, keywords))
        if not all(connection.poll(PATIENCE) for connection in self._connections):
            self._process.terminate()
            pytest.fail("the ranks hang")
        return [connection.recv() for connection in self._connections]

    def close(self):
        for connection in self._connections:
            connection.send(None)
        status, _, errors = outcome(self._process)
        assert status == 0, errors


def serve(address):
    from mpi4py import MPI

    from tests.training.breaks import shrink_chunks

    shrink_chunks(pytest.MonkeyPatch())
    connection = Client(address)
    connection.send(MPI.COMM_WORLD.rank)
    while call := connection.recv():
        function, arguments, keywords = call
        try:
            result = function(*arguments, **keywords)
        except (Exception, KeyboardInterrupt) as error:
            result = error
        connection.send(result)


if __name__ == "__main__":
    serve(sys.argv[1])
