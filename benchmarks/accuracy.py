"""Scores beside gensim's at the same settings. Exits with 1 if any is short of parity.

python -m benchmarks.accuracy --data DIR --jobs 6
"""

import sys

import click

from benchmarks.datasets import Datasets, data_option
from benchmarks.harness import MODES, SHAPES, announce, device_option, heading, row
from benchmarks.trials import DIGITS, Trial, jobs_option, mean_scores, seeds_option, shown

WORD_SCORES = ("analogies", "wordsim", "simlex")
ALL_MODES = MODES | SHAPES | {"PV-DBOW": {"sg": 1}, "PV-DM": {"sg": 0}}
# gensim 4.4.0's scores. These first ones are from `gensim_scores`.
GENSIM_AT_SHAPES = {
    ("wiki", "skip-gram HS and NS"): (32.8, 0.666, 0.298),
    ("wiki", "CBOW HS and NS"): (26.6, 0.637, 0.255),
    ("wiki", "dim 100"): (28.6, 0.654, 0.324),
    ("wiki", "dim 300"): (27.9, 0.676, 0.343),
    ("wiki", "dim 512"): (24.5, 0.657, 0.343),
    ("wiki", "dim 1,024"): (23.0, 0.652, 0.337),
    ("wiki", "sample 0"): (30.6, 0.648, 0.327),
    ("wiki", "CBOW, sample 0"): (21.7, 0.531, 0.224),
    ("wiki", "window 10, 15 negatives"): (34.3, 0.676, 0.325),
    ("short", "skip-gram NS"): (20.7, 0.621, 0.314),
}
GENSIM: dict[tuple[str, str], dict[str, float]] = {
    **{
        case: dict(zip(WORD_SCORES, scores, strict=True))
        for case, scores in {
            ("wiki", "skip-gram NS"): (30.2, 0.675, 0.313),
            ("wiki", "CBOW NS"): (25.7, 0.607, 0.268),
            ("wiki", "skip-gram HS"): (32.9, 0.668, 0.279),
            ("wiki", "CBOW HS"): (22.0, 0.643, 0.246),
            ("prefix", "skip-gram NS"): (8.0, 0.443, 0.211),
            ("prefix", "CBOW NS"): (5.1, 0.367, 0.171),
            **GENSIM_AT_SHAPES,
        }.items()
    },
    ("german", "skip-gram NS"): {"analogies": 25.7},
    ("german", "CBOW NS"): {"analogies": 23.4},  # from lists; 25.2 to 25.8 from corpus_file
    ("cora", "skip-gram NS"): {"vote": 0.831},
    ("cora", "CBOW NS"): {"vote": 0.842},
    ("cora", "skip-gram HS"): {"vote": 0.836},
    ("polarity", "PV-DBOW"): {"vote": 0.686, "self": 0.995},
    ("polarity", "PV-DM"): {"vote": 0.665, "self": 0.995},
}


def allowance(corpus: str, score: str) -> float:
    """How far under gensim's a mean may be, and still be at parity."""
    if score == "analogies":
        return 1.0
    return 0.015 if corpus == "cora" or score == "self" else 0.025


@click.command()
@data_option
@device_option
@seeds_option
@jobs_option
@click.option("--default-rate", is_flag=True, help="Ours at its default alpha, not at 0.025.")
@click.option("--window-kernel", is_flag=True, help="Use no tiles.")
@click.option("--shapes/--no-shapes", default=True, help="Also other dims, windows and so on.")
@click.option(
    "--corpus", "corpora", multiple=True, help="Only wiki, prefix, short, german, cora, polarity."
)
def main(
    data: Datasets,
    device: str,
    seeds: int,
    jobs: int,
    default_rate: bool,
    window_kernel: bool,
    shapes: bool,
    corpora: tuple[str, ...],
) -> None:
    announce(device)
    cases = [case for case in GENSIM if case[0] in corpora or not corpora]
    cases = [case for case in cases if shapes or case not in GENSIM_AT_SHAPES]
    rate = {"alpha": None} if default_rate else {}
    trials = [Trial(name, ALL_MODES[mode] | rate, tiled=not window_kernel) for name, mode in cases]
    heading(["Corpus", "Mode", "Scores (gensim's)", "Parity"])
    short_anywhere = False
    for case, scores in zip(cases, mean_scores(data, device, trials, seeds, jobs), strict=True):
        theirs = GENSIM[case]
        short = [n for n in theirs if scores.get(n, 0) < theirs[n] - allowance(case[0], n)]
        cells = [f"{n} {shown(scores, n)} ({theirs[n]:.{DIGITS.get(n, 3)}f})" for n in theirs]
        row(*case, ", ".join(cells), f"short on {', '.join(short)}" if short else "yes")
        short_anywhere |= bool(short)
    sys.exit(short_anywhere)


if __name__ == "__main__":
    main()
