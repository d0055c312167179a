"""`w2v compare`."""

import json
from typing import Any

import click

from w2v.base.keys import one_line
from w2v.base.messages import log, remarks_on_stderr
from w2v.commands import options, training_options
from w2v.commands.options import flag, option
from w2v.devices.choice import wake_gpu


@click.command(
    cls=options.GroupedCommand, short_help="List the words that two corpora use differently."
)
@click.argument("a", type=click.Path(allow_dash=True))
@click.argument("b", required=False, type=click.Path(allow_dash=True))
@options.group(
    "The comparison",
    option("--fdr", "The false discovery rate of the list.", click.FloatRange(0, 1), default=0.05),
    option("--min-uses", "That a word needs on each side.", int, 20),
    option("--by COLUMN", "Take both sides from A, by the two values in this column."),
    training_options.unit,
    flag("--by-lines", "Shuffle single lines: each is a document of its own."),
    option("--shuffles", "More give finer rates.", int, 39),
)
@training_options.text
@training_options.sessions
@training_options.model(sg=1, window=2, negative=15)
@training_options.running
def compare(a: str, b: str | None, fdr: float, as_json: bool, **parsed: Any) -> None:
    """List the words that are used differently in two corpora, with their neighbours in each.

    A word is judged against runs in which the documents are shuffled between A and B.
    """
    keywords = training_options.keywords(parsed)
    wake_gpu(parsed["device"])
    from w2v.studies import comparison

    with remarks_on_stderr(not parsed["quiet"]):
        changes = comparison.compare(a, b, **keywords)
        listed = [change for change in changes if change.q <= fdr]
        listed.sort(key=lambda change: -change.shift)  # the surest are often merely frequent
        counts = f"{len(listed):,} of {len(changes):,}"
        log.info("%s shared words differ, at a false discovery rate of %s", counts, fdr)
    if as_json:
        click.echo(json.dumps([change._asdict() for change in changes]))
        return
    click.echo("word\tshift\tq\tneighbours in A\tneighbours in B\n" * bool(listed), nl=False)
    for word, shift, q, *sides in listed:
        neighbours = (" ".join(map(one_line, side)) for side in sides)
        click.echo("\t".join([one_line(word), f"{shift:.2f}", f"{q:.3f}", *neighbours]))
