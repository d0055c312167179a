"""Blends, beside one model with subwords and beside a graph's defaults.

python -m benchmarks.blend --data DIR speed words german small search graphs
"""

import itertools
import statistics
from collections.abc import Callable
from pathlib import Path
from typing import Any

import w2v
from benchmarks.datasets import Datasets
from benchmarks.harness import command_of, heading, read, row
from benchmarks.process import run_command
from benchmarks.studies import shared_neighbours
from benchmarks.subwords import SCORES
from benchmarks.tasks import GRAPHS, graph_task, speeches
from benchmarks.trials import shown
from w2v.base.matrix import unit

SEEDS = 1, 2, 3
FOR_TEXT = {"`--subwords`": {"subwords": True}, "`--blend`": {"blend": True}}
FOR_GRAPHS = {"The defaults": {}, "`--blend`": {"blend": True}}


def vectors(corpus: w2v.Corpus, device: str, options: dict[str, Any]) -> list[w2v.KeyedVectors]:
    options = options | {"vector_size": 128, "device": device}
    return [w2v.train(corpus, seed=seed, **options).wv for seed in SEEDS]


def means(score: Callable, runs: list[w2v.KeyedVectors], device: str) -> dict[str, float]:
    scores = [score(each, device) for each in runs]
    return {name: statistics.fmean(each[name] for each in scores) for name in scores[0]}


def speed(data: Datasets, device: str) -> None:
    heading(["The whole process", "Seconds", "Peak MB"])
    command = [
        "train",
        data.wiki,
        "--vector-size",
        128,
        "-o",
        data.scratch / "m",
        "--device",
        device,
    ]
    for option in ("--blend", "--subwords", "--skipgram"):
        spent, memory = sorted(run_command(*command, option)[:2] for _ in range(3))[1]
        row(f"`{option}`", f"{spent:.2f}", f"{memory / 1e6:,.0f}")


def on_english(data: Datasets, device: str, path: Path, label: str) -> None:
    heading([label, *SCORES, "Neighbours shared with another seed, %"])
    corpus = read(path)
    for name, options in FOR_TEXT.items():
        runs = vectors(corpus, device, options)
        scores, pairs = means(data.score_words, runs, device), itertools.combinations(runs, 2)
        shared = statistics.fmean(shared_neighbours(*pair, device) for pair in pairs)
        row(name, *(shown(scores, each) for each in SCORES), f"{shared:.1f}")


def words(data: Datasets, device: str) -> None:
    on_english(data, device, data.wiki, "wiki18m")


def german(data: Datasets, device: str) -> None:
    heading(["German", "analogies"])
    corpus = read(data.german)
    for name, options in FOR_TEXT.items():
        scores = means(data.score_german, vectors(corpus, device, options), device)
        row(name, shown(scores, "analogies"))


def small(data: Datasets, device: str) -> None:
    (half := data.scratch / "half.txt").write_bytes(data.prefix.read_bytes()[:6_000_000])
    on_english(data, device, half, "Its first 6 MB")
    on_english(data, device, data.prefix, "Its first 12 MB")


def search(data: Datasets, device: str) -> None:
    task = speeches(data.folder)
    documents, queries = map(w2v.Corpus.from_texts, (task.documents, task.queries))
    heading(["The speeches", "Recall@10"])
    for name, options in FOR_TEXT.items():
        runs = vectors(documents, device, options)
        scores = (unit(wv.embed(queries)) @ unit(wv.embed(documents)).T for wv in runs)
        row(name, f"{statistics.fmean(map(task.recall, scores)):.3f}")


def graphs(data: Datasets, device: str) -> None:
    heading(["", *(f"{name}: {score}" for name in GRAPHS for score in ("classes", "links"))])
    cases = [
        (score, w2v.Corpus.from_graph(edges))
        for task in (graph_task(data.folder, graph) for graph in GRAPHS)
        for score, edges in ((task.classes, task.edges), (task.links, task.edges[~task.is_hidden]))
    ]
    for name, options in FOR_GRAPHS.items():
        scores = (map(score, vectors(corpus, device, options)) for score, corpus in cases)
        row(name, *(f"{statistics.fmean(each):.3f}" for each in scores))


PARTS = {part.__name__: part for part in (speed, words, german, small, search, graphs)}
main = command_of(PARTS)


if __name__ == "__main__":
    main()
