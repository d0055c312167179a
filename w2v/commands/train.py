"""`w2v train`: its options. `training_command.py` does the work."""

from collections.abc import Callable
from typing import Any

import click

from w2v.commands import options
from w2v.devices import wake_gpu


def setting(name: str, kind: Any, default: object, about: str) -> Callable[[Any], Any]:
    """Left out, a setting is None here, and comes from the library or from the --init model."""
    return click.option(name, type=kind, help=f"{about}  [default: {default}]")


@click.command()
@click.argument("corpus", nargs=-1, required=True, type=click.Path(allow_dash=True))
@click.option(
    "--output",
    "-o",
    metavar="MODEL",
    type=options.output_file,
    required=True,
    help="The file to write.",
)
@click.option("--skipgram", is_flag=True, help="Each word predicts its neighbours.")
@click.option("--cbow", is_flag=True, help="The neighbours together predict each word.  [default]")
@click.option("--hs", is_flag=True, help="Hierarchical softmax; with --negative, both.")
@setting("--negative", int, "5, or 0 with --hs", "Negative samples for each prediction.")
@setting("--vector-size", int, 100, "Dimensions.")
@setting("--window", int, 5, "The furthest neighbour on either side.")
@setting("--min-count", int, 5, "Leave out rarer words.")
@setting("--max-final-vocab", int, "all", "Keep only this many words.")
@setting("--sample", float, 0.001, "Thin out words above this frequency; 0 for none.")
@setting("--ns-exponent", float, 0.75, "Negatives are drawn by count to this power.")
@setting("--epochs", int, "5, or 10 with --documents", "Passes over the corpus.")
@setting("--alpha", float, "by mode", "The first learning rate.")
@setting("--min-alpha", float, 0.0001, "The last learning rate.")
@setting("--seed", int, 1, "The same seed gives the same bytes.")
@setting(
    "--optimizer",
    click.Choice(["sgd", "adagrad", "rmsprop", "adadelta", "nesterov"]),
    "sgd",
    "The update rule.",
)
@setting("--rho", float, 0.95, "The memory of rmsprop and adadelta.")
@setting("--momentum", float, 0.5, "The memory of nesterov.")
@setting(
    "--tokenize",
    click.Choice(["whitespace", "words"]),
    "whitespace",
    "words also lower-cases and drops punctuation.",
)
@options.encoding
@click.option(
    "--padding", metavar="TOKEN", help="Leave out this token, which fills up short lines; or none."
)
@click.option(
    "--documents",
    type=click.Choice(["lines", "tagged"]),
    help="Train paragraph vectors: PV-DM, or PV-DBOW with --skipgram. A tagged line is its tags, "
    "a tab and its text; plain lines are numbered.",
)
@click.option("--dbow-words", is_flag=True, help="PV-DBOW that trains word vectors too.")
@click.option(
    "--init",
    metavar="VECTORS_OR_MODEL",
    type=options.file,
    help="Start from these vectors, or go on training this model with its settings.",
)
@click.option(
    "--lock", metavar="WORDS_FILE", type=options.file, help="Hold these words' vectors fixed."
)
@click.option("--lock-init", is_flag=True, help="Hold all vectors from --init fixed.")
@click.option(
    "--checkpoint",
    metavar="FILE",
    type=options.file,
    help="Save progress here. The same command resumes.",
)
@click.option(
    "--checkpoint-every", metavar="SECONDS", type=float, help="How often.  [default: 600]"
)
@click.option(
    "--distributed", is_flag=True, help="Train one model on all the processes that mpiexec starts."
)
@options.force
@options.device
@options.workers
@options.quiet
@click.option("--json", "as_json", is_flag=True, help="Print the report as one object.")
def train(**given: Any) -> None:
    """Train vectors on files, folders or archives, or - for standard input.

    Each line is a sentence.
    """
    _check_usage(given)
    if given["distributed"]:  # a rank does not know its GPU yet, so it cannot wake it
        from w2v.distributed.command import DistributedCommand

        DistributedCommand(given).run()
        return
    wake_gpu(given["device"])
    from w2v.commands.training_command import TrainCommand

    TrainCommand(given).run()


def _check_usage(given: dict[str, Any]) -> None:
    def has(name: str) -> bool:
        value = given[name.replace("-", "_")]
        return value is not None and value is not False

    for first, second in [("skipgram", "cbow"), ("dbow-words", "cbow")]:
        if has(first) and has(second):
            raise click.UsageError(f"--{first} and --{second} cannot be used together")
    needs = {"dbow-words": "documents", "lock-init": "init", "checkpoint-every": "checkpoint"}
    for option, needed in needs.items():
        if has(option) and not has(needed):
            raise click.UsageError(f"--{option} needs --{needed}")
