"""The largest row norm under settings and corpora that make parallel trainers diverge.

A blow-up can leave the weights finite and the score fair, so the norm is the thing to watch.

python -m benchmarks.stability --data DIR --jobs 3
"""

from typing import Any

import click

from benchmarks.datasets import Datasets, data_option
from benchmarks.harness import MODES, announce, device_option, heading, row
from benchmarks.trials import Trial, jobs_option, mean_scores, shown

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


def report_norms(
    data: Datasets,
    device: str,
    jobs: int,
    strains: dict[str, dict[str, Any]],
    modes: dict[str, dict[str, Any]],
) -> None:
    trials = [
        Trial("bursts" if name == "bursts" else "wiki", strain | mode)
        for name, strain in strains.items()
        for mode in modes.values()
    ]
    results = mean_scores(data, device, trials, 1, jobs)
    heading(["Largest norm / WordSim-353", *modes])
    for name in strains:
        line = [next(results) for _ in modes]
        row(name, *(f"{shown(scores, 'norm')} / {shown(scores, 'wordsim')}" for scores in line))


@click.command()
@data_option
@device_option
@jobs_option
def main(data: Datasets, device: str, jobs: int) -> None:
    announce(device)
    report_norms(data, device, jobs, STRAINS, MODES)


if __name__ == "__main__":
    main()
