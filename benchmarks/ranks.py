"""Scores, speed and traffic of training on several ranks. Launch it once for each count:

    mpiexec -n 4 python -m benchmarks.ranks --data FOLDER

One rank gives the figures of one process. Ranks that share a GPU or a core show the right scores
and bytes, but not the speed or the seconds of ranks with their own.
"""

import itertools
import time
from collections import defaultdict
from typing import Any

import click
import numpy as np

from benchmarks import harness
from benchmarks.datasets import Datasets, data_option
from w2v import Word2Vec
from w2v.devices.ranks import join
from w2v.training.distributed import timetable
from w2v.training.run import Report

COLUMNS = {
    "Analogies %": ".1f",
    "WordSim": ".3f",
    "SimLex": ".3f",
    "Longest vector": ".0f",
    "M words/s": ".2f",
    "Seconds": ".2f",
    "Exchanges": ".0f",
    "MB sent in each": ".2f",
    "ms for each": ".2f",
}


def costs(report: Report) -> list[float]:
    figures = [report.words_per_second / 1e6, report.seconds]
    if not (traffic := report.traffic):
        return [*figures, 0, 0, 0]
    count = traffic.exchanges
    return [*figures, count, traffic.bytes_sent / 1e6 / count, 1e3 * traffic.seconds / count]


@click.command(help=__doc__)
@data_option
@harness.device_option
@click.option("--corpus", type=click.Choice(["wiki", "prefix", "wordnet"]), default="wiki")
@click.option("--mode", "modes", type=click.Choice(harness.MODES), multiple=True)
@click.option("--seeds", default=3, show_default=True)
@click.option("--workers", type=int, help="Threads for each rank.")
@click.option(
    "--total-rate", default=timetable.TOTAL_RATE, show_default=True, help="Lower exchanges more."
)
@click.option("--seconds", default=np.inf, help="Begin no further seed after this long.")
def main(data: Datasets, device: str, corpus: str, modes: tuple[str, ...], **given: Any) -> None:
    ranks, started = join(), time.monotonic()
    timetable.TOTAL_RATE, workers = given["total_rate"], given["workers"] or ranks.cores
    path = ranks.gather(None if ranks.rank else getattr(data, corpus))[0]

    # Each rank keeps some of the models, so that all can score at once when training is over.
    kept, turns, link = [], itertools.cycle(range(ranks.count)), ""
    for seed in range(1, given["seeds"] + 1):
        for mode in modes or harness.MODES:
            settings = harness.USUAL | harness.MODES[mode]
            model = Word2Vec(
                corpus_file=path,
                device=device,
                workers=workers,
                seed=seed,
                distributed=True,
                **settings,
            )
            link = f" through {model.report.traffic.link}" if model.report.traffic else ""
            if next(turns) == ranks.rank:
                kept.append((mode, model.wv, costs(model.report)))
        if max(ranks.gather(time.monotonic() - started)) > given["seconds"]:
            break

    def figures(vectors: Any) -> list[float]:
        scores = data.score_words(vectors, ranks.place(device)).values()
        return [*scores, np.linalg.norm(vectors.vectors, axis=1).max()]

    scored = [(mode, figures(vectors) + spent) for mode, vectors, spent in kept]
    results = defaultdict(list)
    for mode, run in itertools.chain(*ranks.gather(scored)):
        results[mode].append(run)
    if ranks.rank == 0:
        harness.announce(device)
        click.echo(f"Ranks: {ranks.count}{link}. Mean scores and median costs of {seed} seeds.\n")
        harness.heading(["Mode", *COLUMNS])
        for mode in modes or harness.MODES:
            runs = np.array(results[mode])  # the median leaves out the first run's compiling
            summary = [*runs[:, :3].mean(0), runs[:, 3].max(), *np.median(runs[:, 4:], axis=0)]
            harness.row(mode, *map(format, summary, COLUMNS.values()))


if __name__ == "__main__":
    main()
