"""Kills `w2v train` at random moments, and checks that it still ends with the same bytes.

    python -m benchmarks.crashes -- data/wordnet.txt.xz --epochs 10 --device cpu

What follows `--` goes to `w2v train`. Linux only: /proc shows whether a save was under way.
"""

import contextlib
import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click

from w2v.formats.model_file import read_model_file
from w2v.model.storage import load_network

SAVES_IN_RUN = 50
ATTEMPTS = 20  # at one kill
TRAIN = [sys.executable, "-m", "w2v", "train", "--quiet"]


class Victim:
    """One command, with a folder for its checkpoint and its model."""

    def __init__(self, arguments: Sequence[str], folder: Path, every: float) -> None:
        folder.mkdir()
        self.folder, self.checkpoint, self.model = folder, folder / "progress", folder / "model"
        self.command = [*TRAIN, *arguments, "-o", str(self.model)]
        self.command += ["--checkpoint", str(self.checkpoint), "--checkpoint-every", str(every)]

    def kill(self, delay: float, in_save: bool) -> str | None:
        """Start it, and kill it so long after its first save. None if it finished before that."""
        before = self._version()
        with subprocess.Popen(self.command) as process:
            self._wait(process, lambda: self._version() != before)
            time.sleep(delay)
            self._wait(process, lambda: not in_save or self._freeze_if_saving(process))
            process.send_signal(signal.SIGSTOP)
            moment = "inside a save" if self._is_saving(process) else "between saves"
            process.kill()
        if process.returncode == 0:
            return None
        assert process.returncode == -signal.SIGKILL, "the command failed by itself"
        load_network(read_model_file(self.checkpoint))  # raises unless it is whole
        return moment

    def finish(self) -> bytes:
        """The model's bytes. The next start is a fresh one."""
        subprocess.run(self.command, check=True)
        self.checkpoint.unlink()
        return self.model.read_bytes()

    def _version(self) -> int | None:
        return self.checkpoint.stat().st_mtime_ns if self.checkpoint.exists() else None

    def _wait(self, process: subprocess.Popen, condition: Callable[[], bool]) -> None:
        while process.poll() is None and not condition():
            time.sleep(0.0002)

    def _freeze_if_saving(self, process: subprocess.Popen) -> bool:
        if not self._is_saving(process):
            return False
        process.send_signal(signal.SIGSTOP)
        time.sleep(0.05)  # for it to return from a system call
        if not (frozen_in_save := self._is_saving(process)):
            process.send_signal(signal.SIGCONT)
        return frozen_in_save

    def _is_saving(self, process: subprocess.Popen) -> bool:
        """Whether it has written to a file in the folder that is not yet in its place."""
        with contextlib.suppress(OSError):
            for link in Path(f"/proc/{process.pid}/fd").iterdir():
                if os.readlink(link).startswith((f"{self.folder}/#", f"{self.folder}/.w2v-")):
                    return link.stat().st_size > 0
        return False


def crash(arguments: Sequence[str], kills: int, lanes: int, folder: Path) -> Counter[str]:
    """Every second kill waits for a save. Each lane is a run of its own."""
    alone = [*TRAIN, *arguments, "-o", str(folder / "alone"), "--json"]
    report = json.loads(subprocess.run(alone, check=True, stdout=subprocess.PIPE).stdout)
    seconds, expected = report["seconds"]["train"], (folder / "alone").read_bytes()

    def lane(index: int) -> list[str]:
        victim = Victim(arguments, folder.resolve() / str(index), seconds / SAVES_IN_RUN)
        turns, events, rng = range(kills)[index::lanes], [], random.Random(index)

        def finish() -> None:
            events.append("same bytes" if victim.finish() == expected else "other bytes")

        for turn in range(len(turns)):
            in_save = (index + turn) % 2 == 0
            for _ in range(ATTEMPTS):
                if moment := victim.kill(rng.uniform(0, seconds / len(turns)), in_save):
                    break
                finish()
            else:
                raise click.ClickException("the run keeps ending before a kill. Give more --epochs")
            events.append(moment)
        finish()
        return events

    with ThreadPoolExecutor(lanes) as pool:
        return sum(map(Counter, pool.map(lane, range(lanes))), Counter())


@click.command(help=__doc__)
@click.argument("arguments", nargs=-1, required=True)
@click.option("--kills", default=20, show_default=True)
@click.option("--lanes", default=1, show_default=True, help="Runs to kill side by side.")
def main(arguments: tuple[str, ...], kills: int, lanes: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        events = crash(arguments, kills, lanes, Path(folder))
    click.echo(
        f"{kills} kills: {events['inside a save']} inside a save and {events['between saves']} "
        "between saves. Every checkpoint could be read.\n"
        f"Finished runs: {events['same bytes']} with the bytes of one left alone, "
        f"{events['other bytes']} with others."
    )
    sys.exit(bool(events["other bytes"]))


if __name__ == "__main__":
    main()
