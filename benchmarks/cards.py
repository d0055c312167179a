"""Other cards' code on this one, as a share of its own speed. These are not those cards' speeds.

python -m benchmarks.cards --data DIR
"""

import os
import statistics

import click

from benchmarks.datasets import Datasets, data_option
from benchmarks.harness import MODES, USUAL, announce, heading, read, row, train
from w2v import Corpus

WIDE = {"sg": 1, "vector_size": 300}
# name: (whether lines are documents, settings)
CASES = {
    **{name: (False, settings) for name, settings in MODES.items()},
    "dim 300": (False, WIDE),
    "dim 300, window 10": (False, WIDE | {"window": 10}),
    "dim 300, 10 negatives": (False, WIDE | {"negative": 10}),
    "dim 300, HS": (False, WIDE | MODES["skip-gram HS"]),
    "dim 300, PV-DM": (True, WIDE | {"sg": 0}),
    "dim 300, PV-DBOW": (True, WIDE),
    "dim 300, `dbow_words`": (True, WIDE | {"dbow_words": 1}),
}


def speed(corpus: Corpus, card: str, settings: dict, repeats: int) -> tuple[float, str]:
    os.environ["W2V_AS_CARD"] = card
    reports = [train(corpus, "cuda", **USUAL | settings).report for _ in range(repeats)]
    return statistics.median(report.words_per_second for report in reports), reports[0].kernel


@click.command()
@data_option
@click.option("--repeats", default=3, show_default=True, help="The median is shown.")
@click.option("--cards", default="80,86,75", show_default=True)
@click.option("--only", multiple=True, type=click.Choice(list(CASES)))
def main(data: Datasets, repeats: int, cards: str, only: tuple[str, ...]) -> None:
    announce("cuda")
    text = read(data.wiki)
    heading(["Case", "M words/s", *(f"As sm_{card}" for card in cards.split(","))])
    for name in only or CASES:
        documents, settings = CASES[name]
        corpus = text.as_documents() if documents else text
        native, _ = speed(corpus, "", settings, repeats)
        others = [speed(corpus, card, settings, repeats) for card in cards.split(",")]
        shares = [
            f"{words / native:.0%}" + " (windows)" * (kernel != "tiles") for words, kernel in others
        ]
        row(name, f"{native / 1e6:,.0f}", *shares)


if __name__ == "__main__":
    main()
