"""The sweeps behind the defaults and the advice in docs/settings.md.

python -m benchmarks.settings --data DIR --jobs 6 rates damping negatives optimizers
"""

from collections.abc import Iterator
from typing import Any

import click

from benchmarks.datasets import Datasets, data_option
from benchmarks.harness import MODES, announce, device_option, heading, row
from benchmarks.trials import Trial, jobs_option, mean_scores, seeds_option, shown

COLUMNS = {
    "wiki": ("analogies", "wordsim", "simlex"),
    "wordnet": ("wordsim", "simlex"),
    "cora": ("vote",),
    "polarity": ("vote",),
}
SAMPLING = ("skip-gram NS", "CBOW NS")
DEFAULT_RATE = {"alpha": None}
Line = tuple[str, dict[str, Any], dict[str, Any]]  # name, settings, overrides of the heuristics


def rates() -> Iterator[Line]:
    for name, mode in MODES.items():
        for alpha in (0.025, 0.05, 0.075, 0.1) if name in SAMPLING else (0.025, 0.035, 0.05):
            yield f"{name}, alpha {alpha}", mode | {"alpha": alpha}, {}


def damping() -> Iterator[Line]:
    for name in SAMPLING:
        for factor in (0.5, 2):
            yield f"{name}, stiffness × {factor}", MODES[name] | DEFAULT_RATE, {"damping": factor}


def negatives() -> Iterator[Line]:
    for name in SAMPLING:
        for shared in (16, 64):
            yield f"{name}, {shared} shared", MODES[name] | DEFAULT_RATE, {"shared": shared}


def optimizers() -> Iterator[Line]:
    for rule in ("adagrad", "rmsprop", "adadelta", "nesterov"):
        for name, mode in MODES.items():
            yield f"{name}, {rule}", mode | DEFAULT_RATE | {"optimizer": rule}, {}


SWEEPS = {sweep.__name__: sweep for sweep in (rates, damping, negatives, optimizers)}


@click.command()
@click.argument("sweeps", nargs=-1, required=True, type=click.Choice(list(SWEEPS)))
@data_option
@device_option
@seeds_option
@jobs_option
def main(sweeps: tuple[str, ...], data: Datasets, device: str, seeds: int, jobs: int) -> None:
    announce(device)
    for sweep in sweeps:
        columns = {"wiki": COLUMNS["wiki"]} if sweep == "optimizers" else COLUMNS
        lines = list(SWEEPS[sweep]())
        trials = [Trial(corpus, line[1], **line[2]) for line in lines for corpus in columns]
        results = mean_scores(data, device, trials, seeds, jobs)
        heading([sweep, *(f"{corpus} {name}" for corpus in columns for name in columns[corpus])])
        for line in lines:
            scores = {corpus: next(results) for corpus in columns}
            row(line[0], *(shown(scores[c], name) for c in columns for name in columns[c]))
        click.echo()


if __name__ == "__main__":
    main()
