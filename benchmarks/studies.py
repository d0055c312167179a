"""Tuning, ensembles and comparisons.

python -m benchmarks.studies --data DIR tune ensemble compare chance
"""

import random
import statistics
from collections import Counter
from pathlib import Path

from benchmarks.datasets import Datasets
from benchmarks.harness import command_of, heading, row
from benchmarks.process import run_command
from benchmarks.tasks import next_item
from w2v import Corpus, KeyedVectors, Word2Vec
from w2v.studies import comparison

PLANTED, LEAST_COUNT, RATE = 20, 300, 0.05


def tuning(data: Datasets, device: str) -> None:
    """`tune` is given the log without the tests' items, and holds out its own from that."""
    heading(["50 trials", "Seconds", "HR@10", "Settings"])
    for name in "Retail", "Wikispeedia":
        task, log, model = (
            next_item(data.folder, name),
            data.scratch / "log.csv",
            data.scratch / "m",
        )
        task.log[["session", "item"]].to_csv(log, index=False)
        columns = ["--session", "session", "--item", "item", "-o", model, "--device", device]
        run_command("tune", log, *columns, "--trials", 21)  # compiles most of the shapes
        spent, _, report = run_command("tune", log, *columns, "--trials", 50)
        row(name, f"{spent:.1f}", f"{task.hit_rate(Word2Vec.load(model)):.1f}", report["settings"])


def shared_neighbours(first: KeyedVectors, second: KeyedVectors, device: str) -> float:
    words = first.index_to_key[::10]
    rows = zip(
        *(each.nearest(words, device=device)[0].tolist() for each in (first, second)), strict=True
    )
    return 10 * statistics.fmean(len({*a} & {*b}) for a, b in rows)


def ensembles(data: Datasets, device: str) -> None:
    heading(["Runs", "Seconds", "Neighbours shared with a rerun, %", "Analogies %"])
    for size in (1, 16):
        options, runs = ["--skipgram", "--vector-size", 128, *["--ensemble", size] * (size > 1)], []
        for seed in (1, 2):
            command = ["train", data.wiki, *options, "--seed", seed, "--device", device]
            spent = run_command(*command, "-o", data.scratch / f"m{size}-{seed}")[0]
            runs.append(KeyedVectors.load(data.scratch / f"m{size}-{seed}"))
        analogies = statistics.fmean(data.score_words(each, device)["analogies"] for each in runs)
        row(size, f"{spent:.1f}", f"{shared_neighbours(*runs, device):.0f}", f"{analogies:.1f}")


def halves(data: Datasets) -> list[list[str]]:
    """The lines, dealt at random, and each half in its order."""
    lines, rng = data.wiki.read_text(encoding="utf-8").splitlines(), random.Random(0)
    sides = [rng.random() < 0.5 for _ in lines]
    return [
        [line for line, side in zip(lines, sides, strict=True) if side == each] for each in (0, 1)
    ]


def planted_halves(data: Datasets) -> tuple[Path, Path, list[str]]:
    """In the second, each planted word takes half of the uses of the next in order of count."""
    (first, second), rng = halves(data), random.Random(1)
    counts = Counter(" ".join(second).split())
    frequent = [word for word, count in counts.most_common() if count >= LEAST_COUNT]
    takers = {
        frequent[at + 1]: frequent[at] for at in rng.sample(range(0, len(frequent) - 1, 2), PLANTED)
    }
    for at, line in enumerate(second):
        if not takers.keys().isdisjoint(words := line.split()):
            second[at] = " ".join(
                takers[w] if w in takers and rng.random() < 0.5 else w for w in words
            )
    for name, lines in (("a.txt", first), ("b.txt", second)):
        (data.scratch / name).write_text("\n".join(lines), encoding="utf-8")
    return data.scratch / "a.txt", data.scratch / "b.txt", list(takers.values())


def planted_changes(data: Datasets, device: str) -> None:
    *paths, planted = planted_halves(data)
    for options in ([], ["--by-lines"]):
        spent, _, report = run_command("compare", *paths, *options, "--device", device)
        found = {change["word"] for change in report if change["q"] <= RATE}
        row(
            *options,
            f"{spent:.1f} s",
            f"{len(found & {*planted})} of {PLANTED} found",
            f"{len(found - {*planted})} others",
        )


def chance(data: Datasets, device: str) -> None:
    """Twenty random splits, each judged against shuffles that are drawn from one pool of splits."""
    corpora = [Corpus.from_texts(lines, tokenize="whitespace") for lines in halves(data)]
    splitter, uses = (
        comparison.Splitter(corpora, False, None, {"device": device}),
        comparison.LEAST_USES,
    )
    pool = list(map(splitter.shuffled, range(20 + comparison.SHUFFLES)))
    rng, reported = random.Random(0), []
    for at in range(20):
        others = rng.sample(pool[:at] + pool[at + 1 :], comparison.SHUFFLES)
        reported.append(int((comparison.judge(pool[at], others, uses)[2] <= RATE).sum()))
    row("Words reported in each of 20 random splits", reported)


PARTS = {"tune": tuning, "ensemble": ensembles, "compare": planted_changes, "chance": chance}
main = command_of(PARTS)


if __name__ == "__main__":
    main()
