"""`w2v evaluate`: scores on analogies and on rated word pairs."""

import json
import math
from pathlib import Path
from typing import Any

import click

from w2v.commands import options
from w2v.errors import SettingError


@click.command()
@click.argument("models", metavar="MODEL...", type=options.file, nargs=-1, required=True)
@options.analogies
@options.pairs
@click.option("--json", "as_json", is_flag=True, help="Print one object, with each section too.")
def evaluate(
    models: tuple[Path, ...], analogies: tuple[Path, ...], pairs: tuple[Path, ...], as_json: bool
) -> None:
    """Score word vectors on analogies and on pairs rated by people.

    Analogies are answered by 3CosAdd over the whole vocabulary, and pairs are scored by
    Spearman's rho. Case is ignored, and lines with an unknown word are left out. Several models
    are scored on the lines that all of them know. Each score has its 95% interval.
    """
    if not analogies and not pairs:
        raise click.UsageError("give --analogies FILE or --pairs FILE")
    from w2v.formats.evaluation_sets import read_analogies, read_pairs
    from w2v.vectors import open_vectors
    from w2v.vectors.evaluation import Evaluation

    question_sets = [(path, read_analogies(path)) for path in analogies]
    pair_sets = [(path, read_pairs(path)) for path in pairs]
    evaluations = [
        Evaluation(open_vectors(model), limit=None, ignore_case=True) for model in models
    ]
    by_pairs = [_score_pairs(evaluations, *entry) for entry in pair_sets]  # the quick ones first
    by_analogies = [_score_analogies(evaluations, *entry) for entry in question_sets]

    if as_json:
        reports = [
            {
                "model": str(model),
                "analogies": [each[at] for each in by_analogies],
                "pairs": [each[at] for each in by_pairs],
            }
            for at, model in enumerate(models)
        ]
        click.echo(json.dumps({"models": reports} if len(models) > 1 else reports[0]))
        return
    for scores in by_analogies + by_pairs:
        for model, score in zip(models, scores, strict=True):
            click.echo(f"{model}\t" * (len(models) > 1) + _line(score))


def _line(report: dict[str, Any]) -> str:
    name, form, noun = (
        ("accuracy", ".1%", "questions") if "accuracy" in report else ("Spearman", ".3f", "pairs")
    )
    value, low, high = (
        "undefined" if each is None else format(each, form)
        for each in (report[name.lower()], *report["interval"])
    )
    counts = f"{report['scored']:,} of {report['total']:,} {noun}"
    return f"{report['file']}\t{name} {value}\t{counts}\t{low} to {high}"


def _score_analogies(evaluations: list, path: Path, sections: list) -> list[dict[str, Any]]:
    import numpy as np

    from w2v.vectors.intervals import hit_rate

    questions = [question for section in sections for question in section.questions]
    hits = np.array([evaluation.hits(questions) for evaluation in evaluations])
    if not (known := ~np.isnan(hits).any(axis=0)).any():
        raise SettingError(f"{path}: no question has all four words in the vocabulary")
    owners = np.repeat(np.arange(len(sections)), [len(each.questions) for each in sections])[known]

    def tally(some: np.ndarray) -> dict[str, Any]:
        accuracy = some.mean() if len(some) else None
        return {"accuracy": accuracy, "correct": int(some.sum()), "scored": len(some)}

    return [
        {
            "file": str(path),
            **tally(own),
            "interval": hit_rate(own)[1:],
            "total": len(questions),
            "sections": [
                {"section": part.name, **tally(own[owners == at])}
                for at, part in enumerate(sections)
            ],
        }
        for own in hits[:, known]
    ]


def _score_pairs(evaluations: list, path: Path, pairs: list) -> list[dict[str, Any]]:
    import numpy as np

    from w2v.vectors.intervals import bootstrapped, spearman

    cosines = np.array([evaluation.cosines(pairs) for evaluation in evaluations])
    if (known := ~np.isnan(cosines).any(axis=0)).sum() < 2:
        raise SettingError(
            f"{path}: {known.sum()} of the {len(pairs):,} pairs have both words in the vocabulary; "
            "a correlation needs at least 2"
        )
    ratings, reports = np.array([pair.rating for pair in pairs])[known], []
    for own in cosines[:, known]:
        with np.errstate(invalid="ignore"):
            values = np.corrcoef(ratings, own)[0, 1], *bootstrapped(spearman, np.c_[ratings, own])
        pearson, rho, *interval = (None if math.isnan(each) else each for each in values)
        counts = {"scored": len(own), "total": len(pairs)}
        reports.append(
            {"file": str(path), "spearman": rho, "pearson": pearson, "interval": interval, **counts}
        )
    return reports
