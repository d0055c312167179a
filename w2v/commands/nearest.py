"""`w2v nearest`: the neighbours of a word, of a sum of words, or of every word."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from w2v.commands import options
from w2v.commands.queries import answer_lines, show_ranking

if TYPE_CHECKING:
    from w2v.api.base import Model
    from w2v.vectors import KeyedVectors


@click.command(short_help="Print the nearest words or documents.")
@click.argument("model", type=options.file)
@click.argument("words", metavar="[WORD]...", nargs=-1)
@click.option("--minus", metavar="WORD", multiple=True, help="A word to subtract. May be repeated.")
@options.topn
@click.option("--documents", is_flag=True, help="Query documents, by a tag or by any text.")
@click.option("--interval", is_flag=True, help="For an ensemble: add each cosine's 95% interval.")
@click.option("--json", "as_json", is_flag=True, help='Print a list of {"word", "score"}.')
@click.option("--all", "every_key", is_flag=True, help="Write every word's neighbours to OUT.")
@options.option("--output -o OUT", "The .csv or .parquet file of --all.", options.file)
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
        _write_all(model, output, topn, documents, device, force)
        return
    for name in filter(options.was_typed, ("output", "device", "force")):
        raise click.UsageError(f"--{name} needs --all")
    from w2v.vectors.opening import check_unchanged, identify, keys_for, vectors_in

    file = identify(model, mapped=True if words else None)
    if interval:
        from w2v.studies.ensemble import Ensemble

        source: Any = Ensemble.load(model, mmap="r")
    else:
        source = vectors_in(model, file, documents)
    vectors = getattr(source, "wv", source)
    vectors.trained_table()

    @functools.cache
    def whole_model() -> "Model":
        from w2v.api.loading import load_model
        from w2v.model.settings import Runtime

        return load_model(model, Runtime("cpu"))  # one document takes less than a GPU's start

    def terms(texts: Sequence[str]) -> list[Any]:
        if not documents:
            return keys_for(vectors, texts)
        return [_tag_or_vector(text, vectors, whole_model) for text in texts]

    always_subtracted = [term for text in minus for term in terms([text])]

    def neighbours(added: Sequence[str], subtracted: Sequence[str] = ()) -> list:
        negative = [term for text in subtracted for term in terms([text])] + always_subtracted
        check_unchanged(file)
        ranking = source.most_similar(terms(added), negative, topn)
        check_unchanged(file)
        return ranking

    show = functools.partial(show_ranking, noun="word", as_json=as_json)
    if words:
        show(neighbours(words))
    else:
        answer_lines(lambda line: neighbours(*_split_query(line, vectors)), show, "king woman -man")


def _write_all(model: Path, output: Path, topn: int, tags: bool, device: str, force: bool) -> None:
    from tqdm import tqdm

    from w2v.commands import overwriting
    from w2v.vectors.exports import TABLE_SUFFIXES, export_neighbours, suffix_of
    from w2v.vectors.opening import check_unchanged, identify, vectors_in

    suffix_of(output, TABLE_SUFFIXES)
    overwriting.check_output(output, overwriting.is_neighbour_table, [model], force)
    overwriting.keep_private(model)
    vectors = vectors_in(model, file := identify(model), tags)
    keys = len(vectors) - (untrained := len(vectors.untrained_rows))

    def on_batch(size: int) -> None:
        check_unchanged(file)
        bar.update(size)

    with tqdm(total=keys, unit=" keys", leave=False, disable=None) as bar:
        pairs = export_neighbours(vectors, output, topn, device, on_batch)
    left_out = f", leaving out {untrained:,} that were never trained" * bool(untrained)
    click.echo(f"Wrote {pairs:,} neighbours of {keys:,} keys to {output}{left_out}", err=True)


def _tag_or_vector(text: str, tags: "KeyedVectors", load: "Callable[[], Model]") -> Any:
    """A text's vector is inferred. But a number, or one unknown word, is a mistyped tag."""
    from w2v.base.matrix import unit

    if tags.has_index_for(text) or text.strip().lstrip("-").isdigit():
        return tags.key_for(text)
    from w2v.vectors.known_words import look_up
    from w2v.vectors.splitting import tokens_of

    model = load()
    rows = look_up(model.wv, [tokens_of(model.wv, text)]).rows
    is_mistyped = len(text.split()) == 1 and ((rows < 0) | (rows >= len(model.wv))).any()
    if is_mistyped or not (rows >= 0).any():
        return tags.key_for(text)
    return unit(model.infer_vector(text))


def _split_query(line: str, vectors: "KeyedVectors") -> tuple[list[str], list[str]]:
    """The words to add and to subtract. What is a key as it stands is never taken apart."""
    from w2v.vectors.splitting import spells_key

    for whole in (line, line.strip()):
        if spells_key(vectors, whole):
            return [whole], []
    added, subtracted = [], []
    words = iter(line.split())
    for word in words:
        if spells_key(vectors, word) or not word.startswith("-"):
            added.append(word)
        elif word in ("-", "--minus"):
            subtracted.append(next(words, word))
        else:
            subtracted.append(word[1:])
    is_text = vectors.are_tags and not all(map(vectors.has_index_for, added))
    return [" ".join(added)] if added and is_text else added, subtracted
