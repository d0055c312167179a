"""Training speed on the GPU in every mode and shape, beside the card's row ceiling. Every
repeat starts from the same seed, and must end with the same bytes.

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
from benchmarks.harness import MODES, SHAPES, USUAL, announce, heading, read, row, train
from w2v.corpus import Corpus
from w2v.corpus.hashing import checksum
from w2v.cuda.compiler import current_card
from w2v.devices import choose_device
from w2v.model.encoded_corpus import encode
from w2v.training.preparation import Freeze, Settled, describe_job

# name: (corpus, settings beyond skip-gram NS at the usual ones)
CASES: dict[str, tuple[str, dict[str, Any]]] = {
    **{name: ("wiki", settings) for name, settings in (MODES | SHAPES).items()},
    "skip-gram NS, default rate": ("wiki", {"alpha": None}),
    "CBOW NS, default rate": ("wiki", {"sg": 0, "alpha": None}),
    "sentences of 3 to 8 tokens": ("short", {}),
    "window 999,999 on lines of 12": ("baskets", {"window": 999_999}),
    "CBOW, the same": ("baskets", {"sg": 0, "window": 999_999}),
    "5M words (Zipf)": ("zipf", {"min_count": 1}),
    "PV-DBOW": ("documents", {}),
    "PV-DM": ("documents", {"sg": 0}),
    **{
        rule: ("wiki", {"optimizer": rule, "alpha": None})
        for rule in ("adagrad", "rmsprop", "adadelta", "nesterov")
    },
    "dim 1,100": ("wiki", {"vector_size": 1100}),
    "CBOW, window 500": ("wiki", {"sg": 0, "window": 500}),
}


@functools.cache
def corpus_named(data: Datasets, name: str) -> Corpus:
    if name == "zipf":
        ranks = cupy.exp(cupy.random.default_rng(0).random(10**8) * np.log(5e6)).astype(cupy.int32)
        ranks[::20] = cupy.arange(5 * 10**6)  # so that every word occurs
        return read(ranks.reshape(-1, 100))
    if name == "baskets":
        ids = np.concatenate(list(corpus_named(data, "wiki").tokens.blocks())) % 2**31
        return read(ids[: len(ids) // 12 * 12].reshape(-1, 12))
    return read(data.short if name == "short" else data.wiki, documents=name == "documents")


@click.command()
@data_option
@click.option(
    "--repeats", type=click.IntRange(2), default=3, show_default=True, help="The median is shown."
)
@click.option("--only", multiple=True, type=click.Choice(list(CASES)))
def main(data: Datasets, repeats: int, only: tuple[str, ...]) -> None:
    announce("cuda")
    heading(["Case", "M words/s", "Ceiling", "Share", "G rows/s at the ceiling", "Same bytes"])
    for name in only or CASES:
        corpus, settings = CASES[name]
        chosen = USUAL | {"sg": 1} | settings
        speeds, checksums = [], set()
        for _ in range(repeats):
            model = train(corpus_named(data, corpus), "cuda", **chosen)
            speeds.append(model.report.words_per_second)
            checksums.add(tuple(checksum(table.matrix.read()) for table in model.network.tables()))
        speed = statistics.median(speeds)
        encoded = encode(model.network, corpus_named(data, corpus))
        job = describe_job(
            model.network, model.settings, encoded, choose_device("cuda"), Freeze(), Settled()
        )
        if current_card().architecture < 90:
            figures = "needs sm_90", "", ""
        elif job.tiled:
            rows, most = ceiling(job)
            figures = f"{most / 1e6:,.0f}", f"{speed / most:.0%}", f"{rows / 1e9:.2f}"
        else:
            figures = "window kernel", "", ""
        row(name, f"{speed / 1e6:,.0f}", *figures, "yes" if len(checksums) == 1 else "NO")


if __name__ == "__main__":
    main()
