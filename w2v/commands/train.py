"""`w2v train`. `training_command.py` does the work."""

from typing import Any

import click

from w2v.commands import options, training_options
from w2v.devices.choice import wake_gpu


@click.command(cls=options.GroupedCommand, short_help="Train vectors on text, sessions or a graph.")
@training_options.data
@training_options.output
@training_options.text
@training_options.documents
@training_options.sessions
@training_options.graphs
@training_options.training
@training_options.subwords
@training_options.ensemble
@training_options.known_vectors
@training_options.long_runs
@training_options.running
def train(**given: Any) -> None:
    """Train vectors on files, folders or archives, or - for standard input.

    Each line, or each row of a table, is a sentence, unless --session or --graph says otherwise.
    The defaults shown are for text: sessions, graphs and subwords have some of their own.
    """
    training_options.check_usage(given)
    if given["distributed"]:  # a rank does not know its GPU yet, so it cannot wake it
        from w2v.commands.distributed import DistributedCommand

        DistributedCommand(given).run()
        return
    wake_gpu(given["device"])
    if given["ensemble"] is not None:
        from w2v.commands.studies import train_ensemble

        train_ensemble(given)
        return
    from w2v.commands.training_command import TrainCommand

    TrainCommand(given).run()
