"""The options that say what to train on and how, in the groups that --help shows."""

from typing import Any

import click

from w2v.commands import options
from w2v.commands.options import Decorator, group

OPTIMIZERS = ("sgd", "adagrad", "rmsprop", "adadelta", "nesterov")
CAN_BE_NONE = ("padding", "time", "time_format", "gap", "weight")  # --init may bring them


def setting(name: str, kind: Any, default: object, about: str) -> Decorator:
    """Left out, a setting comes from the library or from the --init model."""
    return click.option(name, type=kind, help=f"{about}  [default: {default}]")


def flag(name: str, about: str) -> Decorator:
    return click.option(name, is_flag=True, help=about)


def path(name: str, metavar: str, about: str) -> Decorator:
    return click.option(name, metavar=metavar, type=options.file, help=about)


data = click.argument(
    "data", metavar="DATA...", nargs=-1, required=True, type=click.Path(allow_dash=True)
)
output = group(
    "Output",
    click.option(
        "--output",
        "-o",
        metavar="MODEL",
        type=options.output_file,
        required=True,
        help="The file to write.",
    ),
    options.force,
)
text = group(
    "Text",
    options.text,
    setting(
        "--tokenize",
        click.Choice(["whitespace", "words"]),
        "words for raw prose",
        "words also lower-cases and drops punctuation.",
    ),
    options.unwrap,
    flag("--phrases", "Join words that mostly stand together, as in new_york."),
    setting("--phrase-threshold", float, 10, "Higher gives fewer phrases."),
    setting("--phrase-passes", int, 1, "A second pass finds longer phrases."),
    click.option(
        "--header/--no-header",
        default=None,
        help="Whether a table's first row names its columns. If not, number them from 1.",
    ),
    options.encoding,
    options.encoding_errors,
    click.option(
        "--padding",
        metavar="TOKEN",
        help="Leave out this token, which fills up short lines; or none.",
    ),
)
documents = group(
    "Documents",
    click.option(
        "--tag",
        "tags",
        metavar="COLUMN",
        multiple=True,
        help="Train a vector for each value of this column. May be repeated.",
    ),
    click.option(
        "--documents",
        type=click.Choice(["rows", "lines", "tagged", "files"]),
        help="Train a vector for each row or line, by its number; for the tags before each line's "
        "tab; or for each file, by its name. That is PV-DM, or PV-DBOW with --skipgram.",
    ),
    flag("--dbow-words", "PV-DBOW that trains word vectors too."),
)
sessions = group(
    "Sessions",
    click.option("--session", metavar="COLUMN", help="Read a log of events, grouped by this."),
    click.option("--item", metavar="COLUMN", help="What each event was about."),
    click.option(
        "--time",
        metavar="COLUMN",
        multiple=True,
        help="When it was. May be repeated.  [default: the order of the rows]",
    ),
    click.option("--time-format", metavar="FORMAT", help="How times are written: %d/%m/%Y %H:%M."),
    click.option("--gap", metavar="30m", help="A longer pause begins a new session."),
    setting(
        "--context",
        click.Choice(["both", "before", "after"]),
        "both",
        "Which neighbours predict a token.",
    ),
)
graphs = group(
    "Graphs",
    flag("--graph", "Read a list of edges, and train on random walks."),
    click.option("--source", metavar="COLUMN", help="An edge's first node."),
    click.option("--target", metavar="COLUMN", help="Its second."),
    click.option(
        "--bipartite/--no-bipartite",
        default=None,
        help="Whether those are two kinds of node, such as users and items.",
    ),
    flag(
        "--directed/--undirected", "Whether an edge leads only from its first node to its second."
    ),
    click.option("--weight", metavar="COLUMN", help="Its weight, by name or by number from 1."),
    setting("--walks", int, 10, "From each node, in each epoch."),
    setting("--walk-length", int, 80, "Nodes in a walk."),
    setting("--p", float, 1, "node2vec: lower goes back more often."),
    setting("--q", float, 1, "node2vec: lower goes further afield."),
)


def model(mode: str = "--cbow", window: int = 5, negative: int = 5) -> Decorator:
    """With the defaults that the command has for text."""
    return group(
        "Model",
        flag(
            "--skipgram", "Each word predicts its neighbours." + "  [default]" * (mode != "--cbow")
        ),
        flag(
            "--cbow",
            "The neighbours together predict each word." + "  [default]" * (mode == "--cbow"),
        ),
        flag("--hs", "Hierarchical softmax; with --negative, both."),
        setting(
            "--negative",
            int,
            f"{negative}, or 0 with --hs",
            "Negative samples for each prediction.",
        ),
        setting("--vector-size", int, 100, "Dimensions."),
        setting("--window", int, window, "The furthest neighbour on either side."),
        setting("--min-count", int, 5, "Leave out rarer words."),
        setting("--max-final-vocab", int, "all", "Keep only this many words."),
        setting("--sample", float, 0.001, "Thin out words above this frequency; 0 for none."),
        setting("--ns-exponent", float, 0.75, "Negatives are drawn by count to this power."),
        setting("--epochs", int, 5, "Passes over the corpus."),
        setting("--alpha", float, "by mode", "The first learning rate."),
        setting("--min-alpha", float, 0.0001, "The last learning rate."),
        setting("--seed", int, 1, "The same seed gives the same bytes."),
        setting("--optimizer", click.Choice(OPTIMIZERS), "sgd", "The update rule."),
        setting("--rho", float, 0.95, "The memory of rmsprop and adadelta."),
        setting("--momentum", float, 0.5, "The memory of nesterov."),
    )


subwords = group(
    "Subwords and features",
    flag("--subwords", "Add character n-grams, as fastText does. Unknown words then have vectors."),
    setting("--min-n", int, 3, "The shortest n-gram."),
    setting("--max-n", int, 6, "The longest."),
    setting("--bucket", int, "2,000,000", "How many rows they are hashed into."),
    path("--features", "FILE", "An item and its features on each line, or in each row of a table."),
)
ensemble = group(
    "Ensembles",
    click.option(
        "--ensemble", metavar="N", type=int, help="Save the mean of so many runs, aligned."
    ),
    flag("--bootstrap", "Train each run on another sample of the documents."),
)
known_vectors = group(
    "Known vectors",
    path(
        "--init",
        "VECTORS_OR_MODEL",
        "Start from these vectors, or go on training this model with its settings.",
    ),
    path("--lock", "WORDS_FILE", "Hold these words' vectors fixed."),
    flag("--lock-init", "Hold all vectors from --init fixed."),
)
long_runs = group(
    "Long runs",
    path("--checkpoint", "FILE", "Save progress here. The same command resumes."),
    click.option(
        "--checkpoint-every", metavar="SECONDS", type=float, help="How often.  [default: 600]"
    ),
    flag("--distributed", "Train one model on all the processes that mpiexec starts."),
)
running = group(
    "Options",
    options.device,
    options.workers,
    options.quiet,
    click.option("--json", "as_json", is_flag=True, help="Print the report as one object."),
)


def of_train(command: Any) -> Any:
    """All of `train`'s, which `tune` takes too."""
    groups = data, output, text, documents, sessions, graphs, model(), subwords, ensemble
    for add in reversed([*groups, known_vectors, long_runs, running]):
        command = add(command)
    return command


def keywords(parsed: dict[str, Any]) -> dict[str, Any]:
    """Those of the options that were typed, as the keywords of `w2v.train`."""
    typed = {name: value for name, value in parsed.items() if options.was_typed(name)}
    typed |= {name: None for name in CAN_BE_NONE if typed.get(name) in ("none", ("none",))}
    if "cbow" in typed and typed.keys() & {"skipgram", "dbow_words"}:
        raise click.UsageError("--cbow cannot be used with --skipgram or --dbow-words")
    if typed.keys() & {"skipgram", "cbow", "dbow_words"}:
        typed["sg"] = int("cbow" not in typed)
    if "hs" in typed:
        typed.setdefault("negative", 0)
    finding = {
        name: typed.pop(f"phrase_{name}")
        for name in ("threshold", "passes")
        if f"phrase_{name}" in typed
    }
    if finding and "phrases" not in typed:
        raise click.UsageError(f"--phrase-{next(iter(finding))} needs --phrases")
    typed |= {"phrases": finding} if finding else {}
    typed["progress"] = not typed.pop("quiet", False)
    return {name: value for name, value in typed.items() if name not in ("skipgram", "cbow")}
