"""Times the export and load of word2vec files, side by side with gensim.

python -m benchmarks.formats
"""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click
import numpy as np

from w2v.vectors import KeyedVectors


def processor_seconds(action: Callable[[], object], repeats: int) -> float:
    """The best of some runs. Both sides use one thread, and the disk's wait is left out."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        action()
        times.append(time.process_time() - start)
    return min(times)


@click.command()
@click.option("--rows", default=30_000, show_default=True)
@click.option("--dim", default=128, show_default=True)
@click.option("--repeats", default=2, show_default=True)
def main(rows: int, dim: int, repeats: int) -> None:
    """Print the processor seconds that each side takes to write and to read each format."""
    weights = np.random.default_rng(1).normal(0, 0.3, (rows, dim))
    ours = KeyedVectors(dim)
    ours.extend([f"word{row}" for row in range(rows)], weights, np.arange(rows, 0, -1))
    sides = (ours, ours.to_gensim())

    click.echo(f"{rows:,} vectors of size {dim}\n{'':<14}{'w2v':>9}{'gensim':>9}{'ratio':>8}")
    with tempfile.TemporaryDirectory() as folder:
        for name, binary in (("text", False), ("binary", True)):
            path = str(Path(folder, name))
            for verb, method in (
                ("export", "save_word2vec_format"),
                ("load", "load_word2vec_format"),
            ):
                we, they = (
                    processor_seconds(partial(getattr(side, method), path, binary=binary), repeats)
                    for side in sides
                )
                click.echo(f"{f'{verb} {name}':<14}{we:>8.2f}s{they:>8.2f}s{they / we:>7.1f}x")


if __name__ == "__main__":
    main()
