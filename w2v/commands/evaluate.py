"""`w2v evaluate`: scores on analogies, on rated word pairs and on logs."""

import json
from pathlib import Path
from typing import Any

import click

from w2v.commands import options, training_options


@click.command(
    cls=options.GroupedCommand, short_help="Score models on tests of words, or on a log."
)
@click.argument("models", metavar="MODEL...", type=options.file, nargs=-1, required=True)
@options.analogies
@options.pairs
@training_options.later_log
@options.repeats
@options.topn
@options.device
@click.option("--json", "as_json", is_flag=True, help="Print one object, with each section too.")
def evaluate(
    models: tuple[Path, ...],
    analogies: tuple[Path, ...],
    pairs: tuple[Path, ...],
    log: tuple[str, ...],
    device: str,
    as_json: bool,
    **of_log: Any,
) -> None:
    """Score models on analogies, on pairs rated by people, or on a log that they have not seen.

    Analogies are answered by 3CosAdd over the whole vocabulary, and pairs are scored by
    Spearman's rho. Case is ignored, and lines with an unknown word are left out. Several models
    are scored on the lines that all of them know. In a log, the last item of each session of three
    or more is to be recommended from those before it. Each score has its 95% interval.
    """
    if not (analogies or pairs or log):
        raise click.UsageError("give --analogies FILE or --pairs FILE, or --log DATA")
    if not log:
        training_options.refuse_without_log(*of_log)
    from w2v.studies import evaluation

    given = training_options.typed_options(of_log)
    given.update(analogies=analogies, pairs=pairs)
    found = evaluation.evaluate(*models, log=log or None, device=device, **given)
    reports = [{"model": str(model), **each} for model, each in zip(models, found, strict=True)]
    if as_json:
        click.echo(json.dumps({"models": reports} if len(models) > 1 else reports[0]))
        return
    of_words = (each.get("analogies", []) + each.get("pairs", []) for each in found)
    for scores in zip(*of_words, strict=True):
        for model, score in zip(models, scores, strict=True):
            click.echo(f"{model}\t" * (len(models) > 1) + _line(score))
    if log:
        click.echo(_log_table(reports))


def _log_table(reports: list[dict[str, Any]]) -> str:
    first = reports[0]["log"]
    measures = list(first["baselines"]["popularity"])
    rows = [*((each["model"], each["log"]) for each in reports), *first["baselines"].items()]
    width = max(len(name) for name, _ in rows)
    lines = [
        f"The last item of {first['scored']:,} of {first['total']:,} sessions, with 95% intervals:",
        (" " * width + "".join(f"   {measure:<22}" for measure in measures)).rstrip(),
    ]
    for name, scores in rows:
        cells = ("   {value:.3f}  {low:.3f} to {high:.3f} ".format(**scores[it]) for it in measures)
        lines.append((name.ljust(width) + "".join(cells)).rstrip())
    return "\n".join(lines)


def _line(report: dict[str, Any]) -> str:
    is_hits = "accuracy" in report
    name, form, noun = ("accuracy", ".1%", "questions") if is_hits else ("Spearman", ".3f", "pairs")
    scores = report[name.lower()], *report["interval"]
    value, low, high = ("undefined" if each is None else format(each, form) for each in scores)
    counts = f"{report['scored']:,} of {report['total']:,} {noun}"
    return f"{report['file']}\t{name} {value}\t{counts}\t{low} to {high}"
