"""`w2v evaluate`: scores on analogies and on rated word pairs."""

import json
from pathlib import Path
from typing import Any

import click

from w2v.commands import options


@click.command()
@click.argument("models", metavar="MODEL...", type=options.file, nargs=-1, required=True)
@options.analogies
@options.pairs
@options.device
@click.option("--json", "as_json", is_flag=True, help="Print one object, with each section too.")
def evaluate(
    models: tuple[Path, ...],
    analogies: tuple[Path, ...],
    pairs: tuple[Path, ...],
    device: str,
    as_json: bool,
) -> None:
    """Score word vectors on analogies and on pairs rated by people.

    Analogies are answered by 3CosAdd over the whole vocabulary, and pairs are scored by
    Spearman's rho. Case is ignored, and lines with an unknown word are left out. Several models
    are scored on the lines that all of them know. Each score has its 95% interval.
    """
    if not analogies and not pairs:
        raise click.UsageError("give --analogies FILE or --pairs FILE")
    from w2v.vectors import scoring

    found = scoring.evaluate(*models, analogies=analogies, pairs=pairs, device=device)
    reports = [{"model": str(model), **each} for model, each in zip(models, found, strict=True)]
    if as_json:
        click.echo(json.dumps({"models": reports} if len(models) > 1 else reports[0]))
        return
    for scores in zip(*(each["analogies"] + each["pairs"] for each in found), strict=True):
        for model, score in zip(models, scores, strict=True):
            click.echo(f"{model}\t" * (len(models) > 1) + _line(score))


def _line(report: dict[str, Any]) -> str:
    is_hits = "accuracy" in report
    name, form, noun = ("accuracy", ".1%", "questions") if is_hits else ("Spearman", ".3f", "pairs")
    scores = report[name.lower()], *report["interval"]
    value, low, high = ("undefined" if each is None else format(each, form) for each in scores)
    counts = f"{report['scored']:,} of {report['total']:,} {noun}"
    return f"{report['file']}\t{name} {value}\t{counts}\t{low} to {high}"
