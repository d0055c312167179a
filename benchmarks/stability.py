"""The largest row norm under settings and corpora that make parallel trainers diverge.

A blow-up can leave the weights finite and the score fair, so the norm is the thing to watch.

python -m benchmarks.stability --data DIR --corpus wiki --jobs 6
python -m benchmarks.stability --data DIR --corpus prefix --gensim
"""

import os
from typing import Any

import click

from benchmarks.datasets import Datasets, data_option
from benchmarks.harness import MODES, USUAL, announce, device_option, heading, row
from benchmarks.trials import Trial, jobs_option, largest_norm, mean_scores, shown

STRAINS: dict[str, dict[str, Any]] = {
    "usual": {},
    "sample 0": {"sample": 0},
    "alpha 0.1": {"alpha": 0.1},
    "25 negatives": {"negative": 25},
    "window 15": {"window": 15},
    "all four": {"sample": 0, "alpha": 0.1, "negative": 25, "window": 15},
    "dim 8": {"vector_size": 8},
    "bursts": {},
}


def gensim_result(data: Datasets, trial: Trial) -> str:
    import gensim

    path, settings = str(getattr(data, trial.corpus)), USUAL | trial.settings
    vectors = gensim.models.Word2Vec(corpus_file=path, workers=os.cpu_count(), **settings).wv
    pairs = vectors.evaluate_word_pairs(data.folder / "eval" / "wordsim353.tsv")[1][0]
    return f"{largest_norm(vectors.vectors):.1f} / {pairs:.3f}"


@click.command()
@data_option
@device_option
@jobs_option
@click.option("--corpus", type=click.Choice(["wiki", "prefix"]), default="wiki")
@click.option("--gensim", "with_gensim", is_flag=True, help="Train gensim too, on the NS modes.")
def main(data: Datasets, device: str, jobs: int, corpus: str, with_gensim: bool) -> None:
    announce(device)
    modes = {name: mode for name, mode in MODES.items() if not (with_gensim and mode.get("hs"))}
    lines = {
        name: [
            Trial(f"{corpus}_bursts" if name == "bursts" else corpus, strain | mode)
            for mode in modes.values()
        ]
        for name, strain in STRAINS.items()
    }
    trials = [trial for line in lines.values() for trial in line]
    results = iter(list(mean_scores(data, device, trials, 1, jobs)))
    heading(["Largest norm / WordSim-353", *modes])
    for name, line in lines.items():
        cells = []
        for trial in line:
            scores = next(results)
            theirs = f" ({gensim_result(data, trial)})" if with_gensim else ""
            cells.append(f"{shown(scores, 'norm')} / {shown(scores, 'wordsim')}{theirs}")
        row(name, *cells)


if __name__ == "__main__":
    main()
