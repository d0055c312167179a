"""Training speed on the GPU in every mode and shape, beside the card's row ceiling.

python -m benchmarks.speed --data DIR
"""

import functools
import statistics
from typing import Any

import click
import cupy
import numpy as np

from benchmarks.ceiling import ceiling
from benchmarks.datasets import Datasets, data_option
from benchmarks.harness import MODES, USUAL, announce, heading, read, row, untrained
from w2v.config import Runtime
from w2v.corpus import Corpus
from w2v.devices import choose_device
from w2v.training.jobs import Freeze, describe_job
from w2v.training.run import Run

# name: (corpus, settings beyond skip-gram NS at the usual ones)
CASES: dict[str, tuple[str, dict[str, Any]]] = {
    **{name: ("wiki", mode) for name, mode in MODES.items()},
    "skip-gram HS and NS": ("wiki", {"hs": 1}),
    "CBOW HS and NS": ("wiki", {"sg": 0, "hs": 1}),
    "skip-gram NS, default rate": ("wiki", {"alpha": None}),
    "CBOW NS, default rate": ("wiki", {"sg": 0, "alpha": None}),
    **{f"dim {dim}": ("wiki", {"vector_size": dim}) for dim in (100, 300, 512)},
    "sample 0": ("wiki", {"sample": 0}),
    "window 10, 15 negatives": ("wiki", {"window": 10, "negative": 15}),
    "sentences of 3 to 8 tokens": ("short", {}),
    "5M words (Zipf)": ("zipf", {"min_count": 1}),
    "PV-DBOW": ("documents", {}),
    "PV-DM": ("documents", {"sg": 0}),
    **{
        rule: ("wiki", {"optimizer": rule, "alpha": None})
        for rule in ("adagrad", "rmsprop", "adadelta", "nesterov")
    },
    "dim 1,024": ("wiki", {"vector_size": 1024, "epochs": 1}),
    "CBOW, window 500": ("wiki", {"sg": 0, "window": 500, "epochs": 1}),
}


@functools.cache
def corpus_named(data: Datasets, name: str) -> Corpus:
    if name == "zipf":
        ranks = cupy.exp(cupy.random.default_rng(0).random(10**8) * np.log(5e6)).astype(cupy.int32)
        ranks[::20] = cupy.arange(5 * 10**6)  # so that every word occurs
        return read(ranks.reshape(-1, 100))
    if name == "short":
        text = np.fromfile(data.wiki, np.uint8)
        gaps = np.flatnonzero((text == ord(" ")) | (text == ord("\n")))
        ends = np.cumsum(np.random.default_rng(0).integers(3, 9, len(gaps) // 3))
        text[gaps] = ord(" ")
        text[gaps[ends[ends < len(gaps)]]] = ord("\n")
        text.tofile(data.scratch / "short.txt")
        return read(data.scratch / "short.txt")
    return read(data.wiki, documents=name == "documents")


@click.command()
@data_option
@click.option("--repeats", default=3, show_default=True, help="The median is shown.")
@click.option("--only", multiple=True, type=click.Choice(list(CASES)))
def main(data: Datasets, repeats: int, only: tuple[str, ...]) -> None:
    announce("cuda")
    heading(["Case", "M words/s", "Ceiling", "Share", "G rows/s at the ceiling"])
    for name in only or CASES:
        corpus, settings = CASES[name]
        chosen = USUAL | {"sg": 1} | settings
        model, material = untrained(corpus_named(data, corpus), Runtime("cuda"), **chosen)
        parts = model.network, model.settings, model.runtime, material, Freeze()
        speeds = [Run(*parts).train().words_per_second for _ in range(repeats)]
        speed = statistics.median(speeds)
        job = describe_job(*parts[:2], material, choose_device("cuda"), Freeze())
        if job.tiled:
            rows, most = ceiling(job)
            figures = f"{most / 1e6:,.0f}", f"{speed / most:.0%}", f"{rows / 1e9:.2f}"
        else:
            figures = "window kernel", "", ""
        row(name, f"{speed / 1e6:,.0f}", *figures)


if __name__ == "__main__":
    main()
