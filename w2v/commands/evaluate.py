"""`w2v evaluate`: scores on analogies and on rated word pairs."""

import json
import math
from pathlib import Path
from typing import Any

import click

from w2v.commands import options
from w2v.errors import SettingError


@click.command()
@click.argument("model", type=options.file)
@click.option(
    "--analogies",
    metavar="FILE",
    type=options.file,
    multiple=True,
    help="Four words a line: a is to b as c is to d. May be repeated.",
)
@click.option(
    "--pairs",
    metavar="FILE",
    type=options.file,
    multiple=True,
    help="Two words and a rating a line. May be repeated.",
)
@click.option("--json", "as_json", is_flag=True, help="Print one object, with each section too.")
def evaluate(
    model: Path, analogies: tuple[Path, ...], pairs: tuple[Path, ...], as_json: bool
) -> None:
    """Score word vectors on analogies and on pairs rated by people.

    Analogies are answered by 3CosAdd over the whole vocabulary, and pairs are scored by
    Spearman's rho. Case is ignored, and lines with an unknown word are left out.
    """
    if not analogies and not pairs:
        raise click.UsageError("give --analogies FILE or --pairs FILE")
    from w2v.formats.evaluation_sets import read_analogies, read_pairs
    from w2v.vectors import open_vectors
    from w2v.vectors.evaluation import Evaluation

    question_sets = [(path, read_analogies(path)) for path in analogies]
    pair_sets = [(path, read_pairs(path)) for path in pairs]
    evaluation = Evaluation(open_vectors(model), limit=None, ignore_case=True)
    pair_reports = [_score_pairs(evaluation, *entry) for entry in pair_sets]  # the quick ones first
    analogy_reports = [_score_analogies(evaluation, *entry) for entry in question_sets]

    if as_json:
        click.echo(json.dumps({"analogies": analogy_reports, "pairs": pair_reports}))
        return
    for report in analogy_reports:
        click.echo(_line(report, f"accuracy {report['accuracy']:.1%}", "questions"))
    for report in pair_reports:
        rho = "undefined" if report["spearman"] is None else f"{report['spearman']:.3f}"
        click.echo(_line(report, f"Spearman {rho}", "pairs"))


def _line(report: dict[str, Any], score: str, noun: str) -> str:
    return f"{report['file']}\t{score}\t{report['scored']:,} of {report['total']:,} {noun}"


def _score_analogies(evaluation: Any, path: Path, sections: list) -> dict[str, Any]:
    def tally(section: dict[str, Any]) -> dict[str, Any]:
        correct = len(section["correct"])
        scored = correct + len(section["incorrect"])
        accuracy = correct / scored if scored else None
        return {"accuracy": accuracy, "correct": correct, "scored": scored}

    *parts, whole = evaluation.analogies(sections).sections
    if not tally(whole)["scored"]:
        raise SettingError(f"{path}: no question has all four words in the vocabulary")
    return {
        "file": str(path),
        **tally(whole),
        "total": sum(len(section.questions) for section in sections),
        "sections": [{"section": part["section"], **tally(part)} for part in parts],
    }


def _score_pairs(evaluation: Any, path: Path, pairs: list) -> dict[str, Any]:
    try:
        pearson, spearman, unknown_percent = evaluation.pairs(pairs)
    except SettingError as error:
        raise SettingError(f"{path}: {error}") from error
    return {
        "file": str(path),
        "spearman": None if math.isnan(spearman.statistic) else spearman.statistic,
        "pearson": None if math.isnan(pearson.statistic) else pearson.statistic,
        "scored": round(len(pairs) * (1 - unknown_percent / 100)),
        "total": len(pairs),
    }
