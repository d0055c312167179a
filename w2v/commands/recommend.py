"""`w2v recommend`: the items that are likeliest to come next."""

import functools
from collections.abc import Sequence
from pathlib import Path

import click

from w2v.commands import options
from w2v.commands.queries import answer_lines, show_ranking


@click.command(short_help="Print the items that are likeliest to come next.")
@click.argument("model", type=options.file)
@click.argument("items", metavar="[ITEM]...", nargs=-1)
@options.topn
@options.flag("--json as_json", 'Print a list of {"item", "score"}.')
def recommend(model: Path, items: tuple[str, ...], topn: int, as_json: bool) -> None:
    """Print the items that are likeliest to follow some items, given oldest first.

    With no ITEM, answer a history on each line of standard input. Its items are split at tabs, or
    at spaces if there is no tab. A blank line is an empty history, and gets the most popular.
    """
    from w2v.api.loading import load_model

    trained = load_model(model)
    words = trained.wv

    def next_items(history: Sequence[str]) -> list:
        if unknown := [item for item in history if item not in words]:
            if len(unknown) == len(history):
                words.get_index(unknown[-1])  # raises, with the closest spellings
            click.echo(f"Warning: left out unknown items: {unknown!r:.200}", err=True)
        [rows], [scores] = trained.recommend([history], topn, device="cpu")
        found = zip(rows.tolist(), scores.tolist(), strict=True)
        return [(words.index_to_key[row], score) for row, score in found if row >= 0]

    def answer(line: str) -> list:
        is_one_item = words.has_index_for(line.strip())
        cells = line.split("\t" if "\t" in line or is_one_item else None)
        return next_items([item for item in map(str.strip, cells) if item])

    if items:
        show_ranking(next_items(items), "item", as_json)
    else:
        show = functools.partial(show_ranking, noun="item", as_json=as_json)
        answer_lines(answer, show, "item1 item2", takes_blank=True)
