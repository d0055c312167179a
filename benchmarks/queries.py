"""Times single queries, batches and analogies, and a whole `w2v nearest` on a large model.

python -m benchmarks.queries --device cuda --analogies questions-words.txt
python -m benchmarks.queries --device cpu
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import click
import numpy as np

from benchmarks.harness import announce, device_option, seconds
from w2v.base.matrix import Matrix
from w2v.devices import choose_device
from w2v.vectors import KeyedVectors

BLAS_SPIN = 0.2  # seconds: after a product, its threads hold the cores for less than this
CHECKED_QUERIES = 20
CPU_QUERIES = 1000
WIKI_WORDS = 75_601


def random_vectors(rows: int, dim: int, first_keys: tuple[str, ...] = ()) -> KeyedVectors:
    weights = np.random.default_rng(1).random((rows, dim), np.float32)
    weights -= 0.5
    keys = [*first_keys, *(f"word{row}" for row in range(len(first_keys), rows))]
    return KeyedVectors.from_table(list(keys), Matrix(weights))


def race(cases: dict[str, Callable[[], object]], turns: int, repeats: int = 1) -> None:
    """Print each one's best time. They take turns, so that a busy moment favours none."""

    def turn(action: Callable[[], object]) -> float:
        time.sleep(BLAS_SPIN)
        return min(seconds(action) for _ in range(repeats))

    times = [list(map(turn, cases.values())) for _ in range(turns)]
    for case, best in zip(cases, np.min(times, axis=0), strict=True):
        click.echo(f"{case:<64}{1000 * best:>10.2f} ms")


def time_one_query(rows: int, dim: int) -> None:
    ours, read = random_vectors(rows, dim), random_vectors(rows, dim)
    theirs, key = ours.to_gensim(), f"word{len(read.vectors) - 1}"
    cases = {"most_similar": ours, "the same once vectors has been read": read, "gensim": theirs}
    asks = {
        f"{rows:,} rows: {case}": lambda it=it: it.most_similar(key) for case, it in cases.items()
    }
    race(asks, turns=10, repeats=20)


def time_batch(vectors: KeyedVectors, queries: int, topn: int, device: str) -> None:
    keys = vectors.index_to_key[:queries]
    cases: dict[str, Callable[[], object]] = {
        f"{device}: top {topn} for {len(keys):,} keys": lambda: vectors.nearest(
            keys, topn, device=device
        )
    }
    if device == "cpu":
        units = vectors.get_normed_vectors()
        cases["BLAS and argpartition, on rows already of length 1"] = lambda: [
            np.argpartition(some @ units.T, -topn)[:, -topn:].copy()
            for some in np.array_split(units[:queries], -(-queries // 250))
        ]
    else:
        cases[f"{device}: one key"] = lambda: vectors.nearest(keys[:1], topn, device=device)
    race(cases, turns=3)

    checked = keys[:: max(1, len(keys) // CHECKED_QUERIES)]
    expected = [[score for _, score in vectors.most_similar(key, topn=topn)] for key in checked]
    np.testing.assert_allclose(
        vectors.nearest(checked, topn, device=device)[1], expected, atol=1e-6
    )


def time_analogies(path: Path, dim: int, device: str) -> None:
    """The vocabulary has every word of the file, so no question is left out."""
    vectors = random_vectors(
        WIKI_WORDS, dim, tuple(dict.fromkeys(path.read_text().lower().split()))
    )
    case = f"{device}: evaluate_word_analogies on {WIKI_WORDS:,} words"
    race({case: lambda: vectors.evaluate_word_analogies(path, device=device)}, turns=3)


def time_process(rows: int, dim: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "large.w2v")
        random_vectors(rows, dim).save(path)
        command = [sys.executable, "-m", "w2v", "nearest", str(path), f"word{rows - 1}"]
        case = f"w2v nearest on {rows:,} × {dim}, whole process"
        race(
            {case: lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL)}, turns=5
        )


@click.command()
@device_option
@click.option("--rows", default=1_000_000, show_default=True)
@click.option("--dim", default=128, show_default=True)
@click.option("--queries", default=100_000, show_default=True, help="On a GPU.")
@click.option("--topn", default=10, show_default=True)
@click.option("--analogies", type=click.Path(exists=True, path_type=Path))
def main(device: str, rows: int, dim: int, queries: int, topn: int, analogies: Path | None) -> None:
    """Print the time that each kind of query takes. A sample of the answers is checked."""
    announce(device)
    vectors, chosen = random_vectors(rows, dim), str(choose_device(device))
    if chosen != "cpu":
        time_batch(vectors, queries, topn, chosen)
    time_batch(vectors, CPU_QUERIES, topn, "cpu")
    if analogies:
        time_analogies(analogies, dim, chosen)
    for size in (WIKI_WORDS, rows):
        time_one_query(size, dim)
    time_process(rows, 300)


if __name__ == "__main__":
    main()
