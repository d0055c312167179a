"""`w2v recommend`: the items that are likeliest to come next."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from w2v.commands import options, training_options
from w2v.commands.queries import answer_lines, show_ranking

if TYPE_CHECKING:
    from w2v.model.recommending.ranking import Ranker
    from w2v.vectors import KeyedVectors


@click.command(
    cls=options.GroupedCommand, short_help="Print the items that are likeliest to come next."
)
@click.argument("model", type=options.file)
@click.argument("items", metavar="[ITEM]...", nargs=-1)
@options.topn
@options.repeats
@options.option("--among FILE", "Only these items, one on each line.", options.file)
@options.flag("--json as_json", 'Print a list of {"item", "score"}.')
@training_options.later_log
@options.option("--output -o OUT", "The .csv or .parquet file of --log.", options.file)
@options.force
@options.device
@options.workers
@options.quiet
def recommend(
    model: Path,
    items: tuple[str, ...],
    topn: int,
    repeats: bool,
    among: Path | None,
    as_json: bool,
    log: tuple[str, ...],
    **of_log: Any,
) -> None:
    """Print the items that are likeliest to follow some items, given oldest first.

    With no ITEM, answer a history on each line of standard input. Its items are split at tabs, or
    at spaces if there is no tab. A blank line is an empty history, and gets the most popular.

    With --log, write every session's list as a table: session, item, rank and score.
    """
    if not log:
        training_options.refuse_without_log(*of_log.keys() - {"encoding"})
    elif items or as_json:
        raise click.UsageError("--log writes a table, and takes no ITEM or --json")
    elif of_log["output"] is None:
        raise click.UsageError("--log needs a file to write, such as -o lists.csv")
    else:
        _check_output(of_log["output"], log, [model, among], of_log["force"])
    from w2v.api.loading import load_model
    from w2v.model.settings import Runtime

    trained = load_model(model, Runtime(of_log["device"] if log else "cpu", of_log["workers"]))
    allowed = among and _listed_items(trained.wv, among, of_log["encoding"])
    ranker = trained.ranker(topn, allowed, repeats, None)
    if log:
        _write_lists(ranker, log, **of_log | {"workers": trained.workers})
    else:
        _answer(ranker, items, as_json)


def _listed_items(words: "KeyedVectors", path: Path, encoding: str) -> list[str]:
    from w2v.corpus.text.line_sentence import LineSentence
    from w2v.errors import SettingError

    def item(line: str) -> str:
        """A spreadsheet quotes some cells, and ends a row with its empty ones."""
        bare = line.rstrip(",;\t").removeprefix('"').removesuffix('"').replace('""', '"')
        return line if words.has_index_for(line) else bare.strip()

    listed = list(filter(None, (item(line.strip()) for line in LineSentence(path).lines(encoding))))
    if not (words.find_rows(listed) >= 0).any():
        raise SettingError(f"no line of {path} is an item of the model. Give one on each line")
    return listed


def _check_output(output: Path, log: Sequence[str], others: list[Any], force: bool) -> None:
    from w2v.commands import overwriting
    from w2v.corpus.files.paths import input_files
    from w2v.vectors.exports import TABLE_SUFFIXES, suffix_of

    suffix_of(output, TABLE_SUFFIXES)
    inputs = [*input_files(log), *filter(None, others)]
    overwriting.check_output(output, overwriting.is_recommendation_table, inputs, force)
    overwriting.keep_private(others[0])


def _write_lists(
    ranker: "Ranker", data: Sequence[str], output: Path, workers: int, quiet: bool, **given: Any
) -> None:
    from w2v.base.messages import log, remarks_on_stderr
    from w2v.formats.exported_tables import RECOMMENDATIONS
    from w2v.formats.table_writer import write_rankings
    from w2v.model.recommending.session_lists import SessionLists, read_sessions

    del given["force"], given["device"]
    with remarks_on_stderr(not quiet):
        reading = training_options.typed_options(given)
        lists = SessionLists(ranker, read_sessions(data, ranker.words.reading, reading, workers))
        rows = write_rankings(output, RECOMMENDATIONS, lists.ids, ranker.words.index_to_key, lists)
        log.info("Wrote %s items for %s sessions to %s", f"{rows:,}", f"{len(lists.ids):,}", output)


def _answer(ranker: "Ranker", items: tuple[str, ...], as_json: bool) -> None:
    from w2v.model.recommending.histories import Histories

    words = ranker.words

    def next_items(history: Sequence[str]) -> list:
        if unknown := [item for item in history if item not in words]:
            if len(unknown) == len(history):
                words.get_index(unknown[-1])  # raises, with the closest spellings
            click.echo(f"Warning: left out unknown items: {unknown!r:.200}", err=True)
        [rows], [scores] = ranker.rank(Histories.of_items(words, [history]))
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
