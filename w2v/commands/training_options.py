"""The options that say what to train on and how, in the groups that --help shows."""

from typing import Any

import click

from w2v.commands import options
from w2v.commands.options import Decorator, file, flag, group, option

OPTIMIZERS = ["sgd", "adagrad", "rmsprop", "adadelta", "nesterov"]
CAN_BE_NONE = ("padding", "time", "time_format", "gap", "weight")  # --init may bring them

data = click.argument(
    "data", metavar="DATA...", nargs=-1, required=True, type=click.Path(allow_dash=True)
)
output = group(
    "Output",
    option("--output -o MODEL", "The file to write.", options.output_file, required=True),
    options.force,
)
text = group(
    "Text",
    options.text,
    option(
        "--tokenize", "words drops case and punctuation.", ["whitespace", "words"], "by the text"
    ),
    options.unwrap,
    flag("--phrases", "Join words that mostly stand together, as in new_york."),
    option("--phrase-threshold", "Higher gives fewer phrases.", float, 10),
    option("--phrase-passes", "A second pass finds longer phrases.", int, 1),
    options.header,
    options.where,
    options.encoding,
    options.encoding_errors,
    option("--padding TOKEN", "Leave out this token, which fills up short lines; or none."),
)
documents = group(
    "Documents",
    option("--tag tags COLUMN...", "Train a vector for each value of this column."),
    option(
        "--documents",
        "Train a vector for each row or line, by its number; for each session, by its id; for the "
        "tags before each line's tab; or for each file. That is PV-DM, or PV-DBOW with --skipgram.",
        ["rows", "lines", "tagged", "files"],
    ),
    flag("--dbow-words", "PV-DBOW that trains word vectors too."),
)
_LOG_COLUMNS = (
    option("--session COLUMN", "Read a log of events, grouped by this."),
    option("--item COLUMN", "What each event was about."),
    option("--time COLUMN...", "When it was.", shown="the order of the rows"),
    option("--time-format FORMAT", "How times are written, such as %d/%m/%Y %H:%M."),
    option("--gap TIME", "A longer pause, such as 30m, begins a new session."),
)
sessions = group(
    "Sessions",
    *_LOG_COLUMNS,
    option("--context", "Which neighbours predict a token.", ["both", "before", "after"], "both"),
)
later_log = group(
    "A log, which is read as the model's was",
    option("--log DATA...", "A file or a folder of events, or -.", click.Path(allow_dash=True)),
    *_LOG_COLUMNS,
    *(options.header, options.where, options.encoding, options.encoding_errors),
)
graphs = group(
    "Graphs",
    flag("--graph", "Read a list of edges, and train on random walks."),
    option("--source COLUMN", "An edge's first node."),
    option("--target COLUMN", "Its second."),
    flag("--bipartite/--no-bipartite", "Whether those are of two kinds, such as users and items."),
    flag("--directed/--undirected", "Whether an edge leads only from the first to the second."),
    option("--weight COLUMN", "Its weight, by name or by number from 1."),
    option("--walks", "From each node, in each epoch.", int, 10),
    option("--walk-length", "Nodes in a walk.", int, 80),
    option("--p", "node2vec: lower goes back more often.", float, 1),
    option("--q", "node2vec: lower goes further afield.", float, 1),
)


def model(sg: int = 0, window: int = 5, negative: int = 5) -> Decorator:
    """With the defaults that the command has for text."""
    return group(
        "Model",
        flag("--skipgram", "Each word predicts its neighbours." + "  [default]" * sg),
        flag("--cbow", "The neighbours together predict each word." + "  [default]" * (not sg)),
        flag("--hs", "Hierarchical softmax; with --negative, both."),
        option("--negative", "Negatives for each prediction.", int, f"{negative}, or 0 with --hs"),
        option("--vector-size", "Dimensions.", int, 100),
        option("--window", "The furthest neighbour on either side.", int, window),
        option("--min-count", "Leave out rarer words.", int, 5),
        option("--max-final-vocab", "Keep only this many words.", int, "all"),
        option("--sample", "Thin out words above this frequency; 0 for none.", float, 0.001),
        option("--ns-exponent", "Negatives are drawn by count to this power.", float, 0.75),
        option("--epochs", "Passes over the corpus.", int, 5),
        option("--alpha", "The first learning rate.", float, "by mode"),
        option("--min-alpha", "The last learning rate.", float, 0.0001),
        option("--seed", "The same seed gives the same bytes.", int, 1),
        option("--optimizer", "The update rule.", OPTIMIZERS, "sgd"),
        option("--rho", "The memory of rmsprop and adadelta.", float, 0.95),
        option("--momentum", "The memory of nesterov.", float, 0.5),
    )


subwords = group(
    "Subwords and features",
    flag("--subwords", "Add character n-grams, as fastText does. Unknown words then have vectors."),
    option("--min-n", "The shortest n-gram.", int, 3),
    option("--max-n", "The longest.", int, 6),
    option("--bucket", "How many rows they are hashed into.", int, "2,000,000"),
    option("--features FILE", "An item and its features on each line, or in each row.", file),
)
unit = option("--unit COLUMN", "What is drawn or shuffled whole, such as a speaker.")
ensemble = group(
    "Blends and ensembles",
    flag("--blend", "The best vectors for a text or a graph: several models, merged into one."),
    option("--ensemble N", "Save the mean of so many runs, aligned.", int),
    flag("--bootstrap", "Train each run on another sample of the documents."),
    unit,
)
known_vectors = group(
    "Known vectors",
    option("--init VECTORS_OR_MODEL", "Start from these, or go on as this model did.", file),
    option("--lock WORDS_FILE", "Hold these words' vectors fixed.", file),
    flag("--lock-init", "Hold all vectors from --init fixed."),
)
long_runs = group(
    "Long runs",
    option("--checkpoint FILE", "Save progress here. The same command resumes.", file),
    option("--checkpoint-every SECONDS", "How often.", float, 600),
    flag("--distributed", "Train one model on all the processes that mpiexec starts."),
)
as_json = flag("--json as_json", "Print the report as one object.")
running = group("Options", options.device, options.workers, options.quiet, as_json)


def of_train(command: Any) -> Any:
    """All of `train`'s, which `tune` takes too."""
    groups = data, output, text, documents, sessions, graphs, model(), subwords, ensemble
    for add in reversed([*groups, known_vectors, long_runs, running]):
        command = add(command)
    return command


def typed_options(parsed: dict[str, Any]) -> dict[str, Any]:
    typed = {name: value for name, value in parsed.items() if options.was_typed(name)}
    return typed | {name: None for name in CAN_BE_NONE if typed.get(name) in ("none", ("none",))}


def refuse_without_log(*names: str) -> None:
    for each in click.get_current_context().command.params:
        if each.name in names and options.was_typed(str(each.name)):
            raise click.UsageError(f"{each.opts[0]} needs --log")


def keywords(parsed: dict[str, Any]) -> dict[str, Any]:
    """Those of the options that were typed, as the keywords of `w2v.train`."""
    typed = typed_options(parsed)
    if "cbow" in typed and typed.keys() & {"skipgram", "dbow_words"}:
        raise click.UsageError("--cbow cannot be used with --skipgram or --dbow-words")
    if typed.keys() & {"skipgram", "cbow", "dbow_words"}:
        typed["sg"] = int("cbow" not in typed)
    if "hs" in typed:
        typed.setdefault("negative", 0)
    of_phrases = sorted(typed.keys() & {"phrase_threshold", "phrase_passes"})
    finding = {name.removeprefix("phrase_"): typed.pop(name) for name in of_phrases}
    if finding and "phrases" not in typed:
        raise click.UsageError(f"--phrase-{next(iter(finding))} needs --phrases")
    typed |= {"phrases": finding} if finding else {}
    typed["progress"] = not typed.pop("quiet", False)
    return {name: value for name, value in typed.items() if name not in ("skipgram", "cbow")}
