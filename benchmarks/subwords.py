"""Subwords, beside fastText's own program.

python -m benchmarks.subwords --data DIR --jobs 14 speed scores defaults stability cpu
"""

import functools
import statistics
import subprocess
from typing import Any

import click

from benchmarks.datasets import Datasets, data_option
from benchmarks.harness import announce, device_option, heading, read, row, seconds, train
from benchmarks.process import HEADINGS, report_command, run_command
from benchmarks.stability import report_norms
from benchmarks.trials import Trial, jobs_option, mean_scores, seeds_option, shown
from w2v.base.resources import available_cores
from w2v.model.settings import resolve_settings

DEFAULTS = resolve_settings({}, {"subwords", "text"})
# Spelled out, since a trial would take plain word2vec's.
OURS = {
    name: getattr(DEFAULTS, name) for name in ("bucket", "sg", "sample", "negative", "ns_exponent")
}
OURS |= {"alpha": None, "vector_size": 128}
FASTTEXT = OURS | {"alpha": 0.05, "sample": 1e-4, "negative": 5, "ns_exponent": 0.5}
OPTIONS = [
    "--subwords",
    *(f"--{name.replace('_', '-')}={FASTTEXT[name]}" for name in FASTTEXT if name != "sg"),
]
MODES = {"skip-gram": {"sg": 1}, "CBOW": {"sg": 0}}
SCORES = ("analogies", "semantic", "syntactic", "wordsim", "simlex", "rare")
SWEEPS: dict[str, dict[str, dict[str, Any]]] = {
    "scores": {f"{name} at fastText's defaults": FASTTEXT | mode for name, mode in MODES.items()},
    "defaults": {
        "Our defaults": OURS,
        "CBOW": OURS | {"sg": 0},
        "Hierarchical softmax": OURS | {"hs": 1, "negative": 0},
    },
}
STRAINS = {
    "alpha 0.1": FASTTEXT | {"alpha": 0.1},
    "alpha 0.1 and sample 0": FASTTEXT | {"alpha": 0.1, "sample": 0},
    "bursts": FASTTEXT,
    "alpha 0.1, and one feature that every word has": FASTTEXT | {"alpha": 0.1, "features": "all"},
}


def speed(data: Datasets, device: str) -> None:
    corpus = read(data.wiki)
    for name, settings in {name: FASTTEXT | mode for name, mode in MODES.items()}.items():
        speeds = [train(corpus, device, **settings).report.words_per_second for _ in range(3)]
        row(name, f"{statistics.median(speeds) / 1e6:,.0f}M words/s")
    heading(HEADINGS)
    command = ["train", data.wiki, *OPTIONS, "-o", data.scratch / "m", "--device", device]
    report_command("The whole process", command, 3)


def cpu(data: Datasets, _: str) -> None:
    """Whole processes, on the first 12 MB."""
    heading([f"Seconds on {available_cores()} threads", "fastText", "w2v"])
    for name, mode in (("skip-gram", "skipgram"), ("CBOW", "cbow")):
        theirs = [
            "fasttext",
            mode,
            "-input",
            data.prefix,
            "-output",
            data.scratch / "ft",
            "-dim",
            128,
        ]
        theirs += ["-thread", available_cores(), "-verbose", 0]
        ours = ["train", data.prefix, f"--{mode}", *OPTIONS, "--device", "cpu"]
        spent = seconds(functools.partial(subprocess.run, list(map(str, theirs)), check=True))
        row(name, f"{spent:.1f}", f"{run_command(*ours, '-o', data.scratch / 'm')[0]:.1f}")


def sweep(data: Datasets, device: str, cases: dict[str, Any], seeds: int, jobs: int) -> None:
    trials = [Trial(corpus, each) for each in cases.values() for corpus in ("wiki", "german")]
    scores = mean_scores(data, device, trials, seeds, jobs)
    heading(["", *SCORES, "German", "Seconds"])
    for name, wiki, german in zip(cases, scores, scores, strict=True):
        row(
            name,
            *(shown(wiki, each) for each in SCORES),
            shown(german, "analogies"),
            shown(wiki, "seconds"),
        )


@click.command()
@data_option
@device_option
@seeds_option
@jobs_option
@click.argument(
    "parts", nargs=-1, type=click.Choice(["speed", "cpu", "stability", *SWEEPS]), required=True
)
def main(data: Datasets, device: str, seeds: int, jobs: int, parts: tuple[str, ...]) -> None:
    announce(device)
    for part in parts:
        if part in ("speed", "cpu"):
            {"speed": speed, "cpu": cpu}[part](data, device)
    if cases := {name: each for part in parts for name, each in SWEEPS.get(part, {}).items()}:
        sweep(data, device, cases, seeds, jobs)
    if "stability" in parts:
        report_norms(data, device, jobs, STRAINS, MODES)


if __name__ == "__main__":
    main()
