"""Times batch queries on one device, and a whole `w2v nearest` process on a large model.

python -m benchmarks.queries --device cuda
python -m benchmarks.queries --device cpu --queries 2000
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click
import numpy as np

from benchmarks.harness import seconds
from w2v.base.matrix import Matrix
from w2v.devices import choose_device
from w2v.vectors import KeyedVectors

CHECKED_QUERIES = 20


def random_vectors(rows: int, dim: int) -> KeyedVectors:
    weights = np.random.default_rng(1).random((rows, dim), np.float32)
    weights -= 0.5
    return KeyedVectors.from_table([f"word{row}" for row in range(rows)], Matrix(weights))


def report(case: str, elapsed: float, remark: str = "") -> None:
    click.echo(f"{case:<48}{elapsed:>9.3f} s  {remark}".rstrip())


def time_batches(rows: int, dim: int, queries: int, topn: int, device: str) -> None:
    vectors = random_vectors(rows, dim)
    keys = vectors.index_to_key[:queries]
    for case in ("one query, first call", "one query, again"):
        report(case, seconds(lambda: vectors.nearest(keys[:1], topn, device=device)))

    start = time.perf_counter()
    _, scores = vectors.nearest(keys, topn, device=device)
    elapsed = time.perf_counter() - start
    teraflops = 2 * len(keys) * rows * dim / elapsed / 1e12
    report(f"top {topn} for {len(keys):,} keys", elapsed, f"{teraflops:.2f} TFLOP/s")

    for query in np.linspace(0, len(keys) - 1, CHECKED_QUERIES, dtype=int):
        expected = [score for _, score in vectors.most_similar(keys[query], topn=topn)]
        np.testing.assert_allclose(scores[query], expected, atol=1e-5)


def time_process(rows: int, dim: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "large.w2v")
        random_vectors(rows, dim).save(path)
        command = [sys.executable, "-m", "w2v", "nearest", str(path), f"word{rows - 1}"]
        times = [
            seconds(lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL))
            for _ in range(5)
        ]
    report(f"w2v nearest on {rows:,} × {dim}, whole process", np.median(times), "median of 5")


@click.command()
@click.option("--device", default="auto", show_default=True)
@click.option("--rows", default=1_000_000, show_default=True)
@click.option("--dim", default=128, show_default=True)
@click.option("--queries", type=int, help="[default: every row on a GPU, 1,000 on the CPU]")
@click.option("--topn", default=10, show_default=True)
def main(device: str, rows: int, dim: int, queries: int | None, topn: int) -> None:
    """Print the seconds that each kind of query takes. A sample of the answers is checked."""
    chosen = choose_device(device)
    click.echo(f"{rows:,} vectors of size {dim} on {chosen} {chosen.model}")
    time_batches(rows, dim, queries or (1000 if chosen.gpu is None else rows), topn, str(chosen))
    time_process(rows, 300)


if __name__ == "__main__":
    main()
