"""`w2v compare`. `studies.py` does the work."""

from typing import Any

import click

from w2v.commands import options, training_options
from w2v.devices.choice import wake_gpu


@click.command(
    cls=options.GroupedCommand, short_help="List the words that two corpora use differently."
)
@click.argument("a", type=click.Path(allow_dash=True))
@click.argument("b", type=click.Path(allow_dash=True))
@options.group(
    "The comparison",
    click.option(
        "--fdr",
        type=click.FloatRange(0, 1),
        default=0.05,
        show_default=True,
        help="List words up to this false discovery rate. --json has every word.",
    ),
    click.option(
        "--min-uses", default=20, show_default=True, help="That a word needs on each side."
    ),
    training_options.flag("--by-lines", "Shuffle single lines: each is a document of its own."),
    click.option("--shuffles", default=39, show_default=True, help="More give finer rates."),
)
@training_options.text
@training_options.sessions
@training_options.training
@training_options.running
def compare(**given: Any) -> None:
    """List the words that are used differently in two corpora, with their neighbours in each.

    A word is judged against runs in which the documents are shuffled between A and B. The defaults
    here are --skipgram, --window 2 and --negative 15.
    """
    training_options.check_usage(given)
    wake_gpu(given["device"])
    from w2v.commands.studies import run_comparison

    run_comparison(given)
