"""`w2v tune`. `studies.py` does the work."""

from typing import Any

import click

from w2v.commands import options, training_options
from w2v.devices.choice import wake_gpu


@click.command(
    cls=options.GroupedCommand, short_help="Search the settings, and save the best model."
)
@training_options.data
@training_options.output
@options.group(
    "The search",
    click.option("--trials", type=int, default=100, show_default=True, help="Models to try."),
    options.pairs,
    options.analogies,
)
@training_options.text
@training_options.sessions
@training_options.graphs
@training_options.training
@training_options.subwords
@training_options.running
def tune(**given: Any) -> None:
    """Search the settings that are not given, and save the best model, trained on all the data.

    Sessions are scored on their held-out last items, graphs on hidden edges, and text on --pairs or
    --analogies. Ctrl-C ends the search, and keeps the best so far.
    """
    training_options.check_usage(given)
    wake_gpu(given["device"])
    from w2v.commands.studies import run_tuning

    run_tuning(given)
