"""What a small model saves in size, and loses in scores.

python -m benchmarks.small --data DIR [--megabytes 40]
"""

import warnings
from pathlib import Path

import click

import w2v
from benchmarks.datasets import Datasets, data_option
from benchmarks.harness import announce, device_option, heading, row
from benchmarks.tasks import speeches

LIMITS = (30_000, 10_000)


@click.command()
@data_option
@device_option
@click.option("--megabytes", type=int, help="Train on only so much of wiki18m.")
def main(data: Datasets, device: str, megabytes: int | None) -> None:
    """So that rows compare, an analogy with a missing word is wrong, or else none is missing."""
    announce(device)
    warnings.filterwarnings("ignore", ".* have no word that the model knows")
    text, whole, small = (data.scratch / name for name in ("text", "whole.w2v", "small.w2v"))
    with data.wiki.open("rb") as file:
        text.write_bytes(b"".join(file.readlines(10**6 * megabytes if megabytes else -1)))
    model = w2v.FastText(corpus_file=text, device=device)
    model.save(whole)
    sets, search = data.folder / "eval", speeches(data.folder)

    def report(name: str, path: Path) -> None:
        words = w2v.load(path).wv
        questions = sets / "questions-words.txt"
        every = words.evaluate_word_analogies(questions, None, dummy4unknown=True, device=device)
        common = words.evaluate_word_analogies(questions, min(LIMITS), device=device)
        pairs = (
            words.evaluate_word_pairs(sets / it) for it in ("wordsim353.tsv", "rare-words.txt")
        )
        recall = search.recall(words.embed(search.queries) @ words.embed(search.documents).T)
        sizes = (
            f"{path.stat().st_size / 1e6:.1f}",
            f"{len(words):,}",
            f"{len(words.subwords.ids):,}",
        )
        shares = (f"{100 * each[0]:.1f}" for each in (every, common))
        row(name, *sizes, *shares, *(f"{each[1][0]:.3f}" for each in pairs), f"{recall:.3f}")

    scores = "Analogies %", f"Within {min(LIMITS):,} words", "WordSim", "Rare Words", "Search"
    heading(["", "MB", "Words", "N-grams", *scores])
    report("The whole model", whole)
    for float16, limit in [(False, None), (True, None), *((True, limit) for limit in LIMITS)]:
        model.wv.export(small, float16=float16, limit=limit)
        options = "--float16" * float16 + f" --limit {limit}" * bool(limit)
        report(f"`{options}`" if options else "No option", small)


if __name__ == "__main__":
    main()
