"""Graphs: scores beside gensim's on PecanPy's walks, and speed on a power-law graph.

python -m benchmarks.graphs --data DIR scores speed peers
"""

import statistics
import time
from functools import partial
from pathlib import Path
from typing import Any

import click
import numpy as np
import pyarrow as pa
from pyarrow import csv

from benchmarks.datasets import Datasets, data_option
from benchmarks.harness import announce, device_option, heading, row, seconds
from benchmarks.process import HEADINGS, report_command
from benchmarks.tasks import GRAPHS, graph_task
from w2v import Corpus, Word2Vec
from w2v.base.job import Chunk
from w2v.base.resources import available_cores

NODES, EDGES = 10**6, 5 * 10**6


def power_law_edges(scale: int = 1) -> np.ndarray:
    """Every node has an edge. The other ends are drawn by rank^-1/2, so degrees fall as k^-3."""
    rng, nodes = np.random.default_rng(0), scale * NODES
    edges = (rng.random((scale * EDGES, 2), np.float32) ** 2 * (nodes - 1)).astype(np.int32)
    edges[:nodes, 0] = np.arange(nodes)
    return rng.permutation(nodes).astype(np.int32)[edges]


def write_edges(edges: np.ndarray, path: Path, header: bool = True) -> Path:
    table = pa.table({"source": edges[:, 0], "target": edges[:, 1]})
    csv.write_csv(table, path, csv.WriteOptions(include_header=header))
    return path


def pecanpy_graph(path: Path) -> Any:
    from pecanpy.pecanpy import FirstOrderUnweighted

    graph = FirstOrderUnweighted(workers=available_cores(), random_state=0)
    graph.read_edg(str(path), weighted=False, directed=False, delimiter=",")
    return graph


def gensim_vectors(walks: list, **settings: Any) -> Any:
    import gensim

    usual = {"sg": 1, "min_count": 1, "epochs": 1, "workers": available_cores()}
    return gensim.models.Word2Vec(walks, **usual, **settings).wv


def scores(data: Datasets, device: str) -> None:
    def ours(edges: np.ndarray, seed: int) -> Any:
        return Word2Vec(Corpus.from_graph(edges), seed=seed, device=device).wv

    def theirs(edges: np.ndarray, seed: int) -> Any:
        graph = pecanpy_graph(write_edges(edges, data.scratch / "edges.csv", header=False))
        return gensim_vectors(graph.simulate_walks(10, 79), seed=seed)

    heading(["", *(f"{name}: {score}" for name in GRAPHS for score in ("classes", "links"))])
    for name, train in (("w2v", ours), ("gensim on PecanPy's walks", theirs)):
        means = []
        for task in (graph_task(data.folder, graph) for graph in GRAPHS):
            for score, edges in (
                (task.classes, task.edges),
                (task.links, task.edges[~task.is_hidden]),
            ):
                means.append(statistics.fmean(score(train(edges, seed)) for seed in (1, 2, 3)))
        row(name, *(f"{mean:.3f}" for mean in means))


def steps_a_second(corpus: Corpus) -> float:
    import cupy

    from w2v.cuda.tokens import open_tokens

    starts, tokens = corpus.segments.starts[:513], open_tokens(corpus.tokens)
    chunk = Chunk(starts[:-1], starts[1:], starts[:-1])

    def walk(chunks: int) -> None:
        for key in range(chunks):
            tokens.fetch(chunk, key)
        cupy.cuda.Device().synchronize()

    walk(1)
    return 10 * int(starts[-1]) / seconds(partial(walk, 10))


def speed(data: Datasets, device: str) -> None:
    edges = power_law_edges()
    for name, q in (("uniform", 1), ("p = 1, q = 0.5", 0.5)):
        row(
            f"Walking alone, {name}",
            f"{steps_a_second(Corpus.from_graph(edges, q=q)) / 1e6:,.0f}M steps/s",
        )
    heading(HEADINGS)
    for scale, repeats in ((1, 3), (10, 1)):
        path = write_edges(
            power_law_edges(scale) if scale > 1 else edges, data.scratch / "edges.csv"
        )
        command = ["train", path, "--graph", "-o", data.scratch / "m", "--device", device]
        report_command(f"{scale}M nodes, {5 * scale}M edges", command, repeats)


def peers(data: Datasets, _: str) -> None:
    """The whole graph, but one walk from each node, to keep the wait to minutes."""
    path = write_edges(power_law_edges(), data.scratch / "edges.csv", header=False)
    started = time.perf_counter()
    graph = pecanpy_graph(path)
    row("PecanPy reads", f"{time.perf_counter() - started:.0f} s")
    started = time.perf_counter()
    walks = graph.simulate_walks(1, 79)
    row("PecanPy walks", f"{time.perf_counter() - started:.0f} s")
    row("gensim trains", f"{seconds(partial(gensim_vectors, walks, window=10, sample=0)):.0f} s")


@click.command()
@data_option
@device_option
@click.argument("parts", nargs=-1, type=click.Choice(["scores", "speed", "peers"]), required=True)
def main(data: Datasets, device: str, parts: tuple[str, ...]) -> None:
    announce(device)
    for part in parts:
        {"scores": scores, "speed": speed, "peers": peers}[part](data, device)


if __name__ == "__main__":
    main()
