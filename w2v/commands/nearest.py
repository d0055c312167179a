"""`w2v nearest`: the neighbours of a word, of a sum of words, or of every word."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from w2v.commands import options
from w2v.commands.queries import answer_lines, show_ranking

if TYPE_CHECKING:
    from w2v import Doc2Vec
    from w2v.vectors.opening import OpenedVectors

_ONLY_FOR_ALL = ("output", "device", "force")


@click.command(short_help="Print the nearest words or documents.")
@click.argument("model", type=options.file)
@click.argument("words", metavar="[WORD]...", nargs=-1)
@click.option("--minus", metavar="WORD", multiple=True, help="A word to subtract. May be repeated.")
@click.option("--topn", type=click.IntRange(min=1), default=10, show_default=True, help="How many.")
@click.option("--documents", is_flag=True, help="Query documents, by a tag or by any text.")
@click.option("--interval", is_flag=True, help="For an ensemble: add each cosine's 95% interval.")
@click.option("--json", "as_json", is_flag=True, help='Print a list of {"word", "score"}.')
@click.option("--all", "every_key", is_flag=True, help="Write every word's neighbours to OUT.")
@click.option(
    "--output", "-o", metavar="OUT", type=options.file, help="The .csv or .parquet file of --all."
)
@options.device
@options.force
def nearest(
    model: Path,
    words: tuple[str, ...],
    minus: tuple[str, ...],
    topn: int,
    documents: bool,
    interval: bool,
    as_json: bool,
    every_key: bool,
    output: Path | None,
    device: str,
    force: bool,
) -> None:
    """Print the words nearest to the sum of some words, with their cosines.

    With no WORD, answer a query on each line of standard input, such as: king woman -man

    With --all, write a table with the columns key, neighbour, rank and score.
    """
    if every_key:
        if words or minus or as_json or interval:
            raise click.UsageError(
                "--all writes a table, and takes no WORD, --minus, --interval or --json"
            )
        if output is None:
            raise click.UsageError("--all needs a file to write, such as -o neighbours.csv")
        from w2v.commands.all_neighbours import write_all_neighbours

        write_all_neighbours(model, output, topn, documents, device, force)
        return
    for name in _ONLY_FOR_ALL:
        if click.get_current_context().get_parameter_source(name) != ParameterSource.DEFAULT:
            raise click.UsageError(f"--{name} needs --all")

    from w2v.vectors.opening import open_model

    opened = open_model(model, tags=documents, briefly=bool(words))
    opened.vectors.trained_table()
    source: Any = opened.vectors
    if interval:
        from w2v.studies.ensemble import Ensemble

        source = Ensemble.load(model, mmap="r")

    @functools.cache
    def whole_model() -> "Doc2Vec":
        from w2v import Doc2Vec

        return Doc2Vec.load(model, device="cpu")  # one document takes less than a GPU's start

    def terms(texts: Sequence[str]) -> list[Any]:
        if not documents:
            return opened.keys_for(texts)
        return [_tag_or_vector(text, opened, whole_model) for text in texts]

    always_subtracted = terms(minus)

    def neighbours(added: Sequence[str], subtracted: Sequence[str] = ()) -> list:
        negative = terms(subtracted) + always_subtracted
        opened.check_unchanged()
        ranking = source.most_similar(terms(added), negative, topn)
        opened.check_unchanged()
        return ranking

    if words:
        show_ranking(neighbours(words), "word", as_json)
    else:
        answer_lines(
            lambda line: neighbours(*_split_query(line, opened)), "word", as_json, "king woman -man"
        )


def _tag_or_vector(text: str, opened: "OpenedVectors", load: "Callable[[], Doc2Vec]") -> Any:
    """A text's vector is inferred. But a number, or one unknown word, is a mistyped tag."""
    from w2v.base.matrix import unit

    if opened.spells_key(text) or text.strip().lstrip("-").isdigit():
        return opened.keys_for([text])[0]
    model = load()
    known = [model.wv.has_index_for(word) for word in model.split(text)]
    if not any(known) or (len(text.split()) == 1 and not all(known)):
        return opened.keys_for([text])[0]
    return unit(model.infer_vector(text))


def _split_query(line: str, opened: "OpenedVectors") -> tuple[list[str], list[str]]:
    """The words to add and to subtract. What is a key as it stands is never taken apart."""
    for whole in (line, line.strip()):
        if opened.spells_key(whole):
            return [whole], []
    added, subtracted = [], []
    words = iter(line.split())
    for word in words:
        if opened.spells_key(word) or not word.startswith("-"):
            added.append(word)
        elif word in ("-", "--minus"):
            subtracted.append(next(words, word))
        else:
            subtracted.append(word[1:])
    is_text = opened.tokenizer is None and not all(map(opened.spells_key, added))
    is_phrase = opened.tokenizer and opened.phrases.size and len(opened.split(" ".join(added))) == 1
    return [" ".join(added)] if added and (is_text or is_phrase) else added, subtracted
