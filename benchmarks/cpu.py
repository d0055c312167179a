"""The CPU back end beside gensim's `corpus_file` mode, with the same threads, for one epoch.

python -m benchmarks.cpu --data DIR --workers 2
"""

import statistics
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import click
import gensim

from benchmarks.datasets import Datasets, data_option
from benchmarks.harness import MODES, USUAL, heading, read, row, seconds, train
from w2v import Corpus, Doc2Vec, Word2Vec
from w2v.training import heuristics

CASES: dict[str, dict[str, Any]] = MODES | {
    "PV-DBOW": {"sg": 1},
    "PV-DM": {"sg": 0},
    "CBOW, window 500": {"sg": 0, "window": 500},
}
INFERRED = 2000
KEPT_SHARE = 0.66  # so that one epoch is as long a run as five of the whole text


def gensim_model(text: Path, documents: bool, workers: int, **settings: Any) -> tuple[Any, float]:
    """The trained model, and its words a second."""
    if documents:
        model = gensim.models.Doc2Vec(dm=1 - settings.pop("sg"), workers=workers, **settings)
    else:
        model = gensim.models.Word2Vec(workers=workers, **settings)
    model.build_vocab(corpus_file=str(text))
    totals = {"total_words": model.corpus_total_words, "total_examples": model.corpus_count}
    spent = seconds(lambda: model.train(corpus_file=str(text), epochs=1, **totals))
    return model, model.corpus_total_words / spent


def whole_call(text: Path, workers: int, settings: dict[str, Any]) -> float:
    """M words a second for all of `train`, with the rounds of a run that is really this short."""
    model = Word2Vec(device="cpu", workers=workers, **settings)
    model.build_vocab(corpus_file=text)
    spent = seconds(lambda: model.train(corpus_file=text, epochs=1))
    return model.corpus_total_words / spent / 1e6


def one_epoch(corpus: Corpus, workers: int, settings: dict[str, Any]) -> Any:
    """It stands in for the whole run, so it gets that run's rounds."""
    with patch.object(heuristics, "LONG_RUN", corpus.token_count * KEPT_SHARE):
        return train(corpus, "cpu", workers, **settings | {"epochs": 1})


def compare_threads(corpus: Corpus, workers: int, repeats: int) -> None:
    for name in ("skip-gram NS", "CBOW NS"):
        runs = (one_epoch(corpus, n, USUAL | MODES[name]) for n in (workers, 1) * repeats)
        speeds = [model.report.words_per_second / 1e6 for model in runs]
        many, one = statistics.median(speeds[::2]), statistics.median(speeds[1::2])
        compare(f"{name}, beside w2v on one thread", many, one, "M words/s")


def compare_lookups(texts: list[list[str]]) -> None:
    ours = Word2Vec(texts, epochs=1, device="cpu").wv
    theirs = gensim.models.KeyedVectors(ours.vector_size)
    theirs.add_vectors(ours.index_to_key, ours[ours.index_to_key])
    words = [word for text in texts for word in text]
    known = [word for word in words if word in theirs]
    for name, items, call in (
        ("wv[word]", known, lambda wv: [wv[word] for word in known]),
        ("word in wv", words, lambda wv: [word in wv for word in words]),
        ("get_mean_vector", texts, lambda wv: [wv.get_mean_vector(text) for text in texts]),
    ):
        spent = (min(seconds(partial(call, wv)) for _ in range(3)) for wv in (ours, theirs))
        compare(name, *(len(items) / each / 1e3 for each in spent), "k calls/s")


def compare(name: str, ours: float, theirs: float, unit: str) -> None:
    row(name, f"{ours:,.2f} {unit}", f"{theirs:,.2f}", f"{ours / theirs:.1f}")


def compare_inference(name: str, ours: Doc2Vec, theirs: Any, texts: list[list[str]]) -> None:
    ours.workers = 1
    ours.infer_vectors(texts[:1])
    batch = seconds(lambda: ours.infer_vectors(texts, epochs=10))
    loop = seconds(lambda: [theirs.infer_vector(text, epochs=10) for text in texts])
    compare(
        f"{name} inference, one core",
        INFERRED / batch / 1e3,
        INFERRED / loop / 1e3,
        "k documents/s",
    )


@click.command()
@data_option
@click.option("--workers", default=2, show_default=True)
@click.option("--megabytes", default=110, show_default=True, help="Of the text's beginning.")
@click.option("--repeats", default=3, show_default=True, help="In turns. Medians are shown.")
@click.option("--only", multiple=True, type=click.Choice([*CASES, "lists", "lookups", "threads"]))
def main(data: Datasets, workers: int, megabytes: int, repeats: int, only: tuple[str, ...]) -> None:
    lines = data.wiki.read_bytes()[: megabytes * 10**6].decode(errors="ignore").splitlines()
    text = data.scratch / "part.txt"
    text.write_text("\n".join(lines), encoding="utf-8")
    heading([f"{workers} threads", "w2v", "gensim", "Ratio"])
    for name in [name for name in CASES if name in only or not only]:
        documents, settings = name.startswith("PV"), USUAL | CASES[name]
        train(read([["a", "b"] * 99]), "cpu", workers, **settings)  # loads the kernels
        corpus, speeds = read(text, documents), []
        for _ in range(repeats):
            ours = one_epoch(corpus, workers, settings)
            theirs, speed = gensim_model(text, documents, workers, **settings)
            speeds.append((ours.report.words_per_second / 1e6, speed / 1e6))
        compare(name, *map(statistics.median, zip(*speeds, strict=True)), "M words/s")
        if name in ("skip-gram NS", "CBOW NS"):
            calls = [whole_call(text, workers, settings) for _ in range(repeats)]
            theirs_speed = statistics.median(speed for _, speed in speeds)
            compare(f"{name}, a whole call", statistics.median(calls), theirs_speed, "M words/s")
        if documents:
            compare_inference(name, ours, theirs, [line.split() for line in lines[:INFERRED]])
    if "threads" in only or not only:
        compare_threads(read(text), workers, repeats)
    if "lookups" in only or not only:
        compare_lookups([line.split() for line in lines[:INFERRED] if line.strip()])
    if "lists" in only or not only:
        texts = [line.split() for line in lines]
        words = sum(map(len, texts)) / 1e6
        ours = seconds(lambda: Word2Vec(workers=workers, device="cpu").build_vocab(texts))
        theirs = seconds(lambda: gensim.models.Word2Vec().scan_vocab(texts))
        compare("lists: our build_vocab, gensim's scan", words / ours, words / theirs, "M words/s")


if __name__ == "__main__":
    main()
