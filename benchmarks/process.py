"""What a user waits for: whole `w2v train` processes, from the text file to the model file.

python -m benchmarks.process --data DIR
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import click

from benchmarks.datasets import Datasets, data_option
from benchmarks.harness import device_option, heading, row

OPTIONS = ["--skipgram", "--vector-size", "128", "--alpha", "0.025", "--json"]


def run_train(text: Path, folder: Path, device: str) -> tuple[float, float, dict[str, float]]:
    """(seconds, peak bytes of host memory, seconds by phase)"""
    caches = {"NUMBA_CACHE_DIR": str(folder / "numba"), "CUPY_CACHE_DIR": str(folder / "cupy")}
    command = [sys.executable, "-m", "w2v", "train", str(text), "-o", str(folder / "model.w2v")]
    started = time.perf_counter()
    with subprocess.Popen(
        [*command, *OPTIONS, "--device", device, "--quiet"],
        env=os.environ | caches,
        stdout=subprocess.PIPE,
    ) as process:
        output = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    return time.perf_counter() - started, 1024 * usage.ru_maxrss, json.loads(output)["seconds"]


@click.command()
@data_option
@device_option
@click.option("--repeats", default=3, show_default=True, help="The median is shown.")
def main(data: Datasets, device: str, repeats: int) -> None:
    tenfold = data.scratch / "tenfold.txt"
    with tenfold.open("wb") as file:
        for _ in range(10):
            file.write(data.wiki.read_bytes())
        os.fsync(file.fileno())  # or the first save would wait for this

    heading(["Run", "Text, MB", "Seconds", "Peak memory, MB", "Of the seconds"])
    for name, text, count in [
        ("empty compile caches", data.wiki, 1),
        ("warm caches", data.wiki, repeats),
        ("ten copies of the text", tenfold, repeats),
    ]:
        runs = sorted(run_train(text, data.scratch, device) for _ in range(count))
        seconds, memory, phases = runs[count // 2]
        phases = {"start and exit": seconds - sum(phases.values())} | phases
        parts = ", ".join(f"{phase} {spent:.2f}" for phase, spent in phases.items())
        size = text.stat().st_size
        row(name, f"{size / 1e6:,.0f}", f"{seconds:.2f}", f"{memory / 1e6:,.0f}", parts)


if __name__ == "__main__":
    main()
