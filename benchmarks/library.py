"""Whole library calls on the GPU: lists of strings and arrays of walks in, and batched inference.

python -m benchmarks.library --data DIR
"""

import itertools
from functools import partial
from typing import Any

import click
import cupy
import gensim
import numpy as np

from benchmarks.datasets import Datasets, data_option
from benchmarks.harness import USUAL, announce, heading, row, seconds
from w2v import Doc2Vec, Word2Vec

WALKS = (1_250_000, 80)


def time_lists(data: Datasets) -> None:
    with data.wiki.open(encoding="utf-8") as file:
        train = partial(Word2Vec, [line.split() for line in file], **USUAL, sg=1)
    row("wiki18m as lists of strings to vectors", f"{min(seconds(train) for _ in range(3)):.2f} s")


def time_arrays(nodes: int) -> None:
    on_card = cupy.random.default_rng(0).integers(0, nodes, WALKS, cupy.int32)
    for name, walks in (("NumPy", on_card.get()), ("CuPy", on_card)):
        Word2Vec(walks[:1000], **USUAL, sg=1, min_count=1)  # compiles the reader
        train = partial(Word2Vec, walks, **USUAL, sg=1, min_count=1)
        spent = min(seconds(train) for _ in range(2))
        row(f"100M ids of {nodes:,} nodes, {name} array to vectors", f"{spent:.2f} s")


def time_inference(data: Datasets, name: str, dm: int) -> None:
    model = Doc2Vec(corpus_file=data.wiki, dm=dm, vector_size=100, epochs=10)
    with data.wiki.open(encoding="utf-8") as file:
        texts = [line.split() for line in file]
    model.infer_vector(texts[0])
    for source, arguments in (
        ("a file", {"corpus_file": data.wiki}),
        ("lists", {"documents": texts}),
    ):
        spent = min(seconds(partial(model.infer_vectors, epochs=10, **arguments)) for _ in range(2))
        row(f"{name} inference from {source}", f"{len(texts) / spent:,.0f} documents/s")
    some = [text for text in texts if len(text) > 5][:100]
    theirs = gensim.models.Doc2Vec(vector_size=100, dm=dm, epochs=10)
    theirs.build_vocab_from_freq(dict(zip(model.wv.index_to_key, model.wv.counts, strict=True)))
    theirs.syn1neg[:] = model.syn1neg  # zeros that were never written would all share one page

    def loop(inferrer: Any) -> float:
        return len(some) / seconds(
            lambda: [inferrer.infer_vector(text, epochs=10) for text in some]
        )

    turns = [(loop(model), loop(theirs)) for _ in range(9)]  # a host's speed drifts
    for whose, speed in zip(("infer_vector", "gensim's"), np.median(turns, axis=0), strict=True):
        row(f"{name}, {whose} in a loop", f"{speed:,.0f} documents/s")
    book = list(itertools.islice(itertools.chain(*texts), 200_000))
    row(
        f"{name}, one document of 200,000 words",
        f"{seconds(lambda: model.infer_vector(book)):.2f} s",
    )


@click.command()
@data_option
@click.option("--arrays/--no-arrays", default=True)
def main(data: Datasets, arrays: bool) -> None:
    announce("cuda")
    heading(["Call", "Result"])
    time_lists(data)
    for nodes in (100_000, 1_000_000) * arrays:
        time_arrays(nodes)
    time_inference(data, "PV-DBOW", dm=0)
    time_inference(data, "PV-DM", dm=1)


if __name__ == "__main__":
    main()
