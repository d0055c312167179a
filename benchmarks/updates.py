"""What continued training does to a model: daily batches of baskets, and batches of text."""

import collections
import copy
import csv
import lzma
from pathlib import Path

import click
import numpy as np

from w2v import Word2Vec


def retail_days(path: Path, cut: str) -> tuple[list, list, list]:
    """The invoices before `cut`, those of each of the next ten days, and those of ten more."""
    days: dict = collections.defaultdict(dict)
    with lzma.open(path, "rt", encoding="utf-8") as file:
        for line in csv.DictReader(file):
            items = days[line["InvoiceDate"][:10]].setdefault(line["InvoiceNo"], [])
            if items[-1:] != [line["StockCode"]]:
                items.append(line["StockCode"])
    later = [list(days[day].values()) for day in sorted(days) if day >= cut]
    history = [items for day in sorted(days) if day < cut for items in days[day].values()]
    return history, later[:10], [items for day in later[10:20] for items in day if len(items) >= 3]


def hit_rates(model: Word2Vec, tests: list) -> np.ndarray:
    """HR@10 in % of each item from the one before it, by cosine and by input × output."""
    steps = [(items, at) for items in tests for at in range(2, len(items), 4)]
    asked = [(items, at) for items, at in steps if model.wv.has_learned(items[at - 1])]
    queries = [items[at - 1] for items, at in asked]
    rankings = (
        model.wv.nearest(queries, 200),
        model.predict_output_words([[query] for query in queries], 200),
    )
    hits = np.zeros(2)
    for method, (rows, _) in enumerate(rankings):
        for (items, at), ranked in zip(asked, rows, strict=True):
            best = ranked[~np.isin(ranked, model.wv.find_rows(items[:at]))][:10]
            hits[method] += model.wv.get_index(items[at], -2) in best
    return 100 * hits / len(steps)


def update(model: Word2Vec, batches: list, **rate: float) -> Word2Vec:
    for batch in batches:
        model.build_vocab(batch, update=True)
        model.train(**rate)
    return model


@click.command(help=__doc__)
@click.option("--data", type=click.Path(exists=True, path_type=Path), required=True)
@click.option("--device", default="auto")
def main(data: Path, device: str) -> None:
    def compare(name: str, model: Word2Vec, batches: list, score) -> None:
        updated = [
            update(copy.deepcopy(model), batches, **rate)
            for rate in ({}, {"start_alpha": model.alpha})
        ]
        print(f"| {name} |", *(f"{score(each)} |" for each in (model, *updated)), flush=True)

    print("| Case | No update | Updated | At the full rate |\n|---|---|---|---|")
    for cut in ("2011-09-01", "2011-04-01"):
        history, days, tests = retail_days(data / "sessions/retail.csv.xz", cut)
        model = Word2Vec(history, sg=1, min_count=1, device=device)
        for name in ("", ", old items locked"):
            model.lock(list(model.wv) * bool(name))
            compare(
                f"Retail to {cut}{name}",
                model,
                days,
                lambda m, tests=tests: "{:.1f}, {:.1f}".format(*hit_rates(m, tests)),
            )

    with lzma.open(data / "wiki18m.txt.xz", "rt", encoding="utf-8") as file:
        lines = [line.split() for line in file.readlines(24_000_000)]
    half = len(lines) // 2
    model = Word2Vec(lines[:half], sg=1, device=device)

    def score(updated: Word2Vec) -> str:
        analogies = updated.wv.evaluate_word_analogies(
            data / "eval/questions-words.txt", len(model.wv)
        )
        pairs = updated.wv.evaluate_word_pairs(
            data / "eval/wordsim353.tsv", restrict_vocab=len(model.wv)
        )
        return f"{100 * analogies.accuracy:.1f}, {pairs.spearman.statistic:.3f}"

    for count, percent in ((10, 1), (5, 10), (1, 100)):
        size = half * percent // 100
        batches = [lines[half + size * number :][:size] for number in range(count)]
        compare(f"Text, {count} × {percent}% more", model, batches, score)


if __name__ == "__main__":
    main()
