"""`w2v search`: the lines or rows that are nearest to a text."""

import json
from pathlib import Path
from typing import Any

import click

from w2v.base.keys import one_line
from w2v.commands import options
from w2v.commands.queries import answer_lines


@click.command(short_help="Find the lines or rows that are nearest to a text.")
@click.argument("model", type=options.file)
@click.argument("data", nargs=-1, required=True)
@options.option("--query -q TEXT", "What to look for.", shown="each line of standard input")
@options.topn
@options.flag("--json as_json", 'Print a list of {"file", "line", "score", "text"}.')
@options.text
@options.header
@options.where
@options.encoding
@options.encoding_errors
@options.workers
def search(
    model: Path,
    data: tuple[str, ...],
    query: str | None,
    topn: int,
    as_json: bool,
    workers: int | None,
    **of_files: Any,
) -> None:
    """Print the file, line, score and text of the best lines or rows in DATA.

    A line scores by how near its meaning is, and by the words that it shares with the query.
    MODEL is any model or file of word vectors.
    """
    if query is None and "-" in data:
        raise click.UsageError("standard input holds the data, so give the query with -q")
    if query is not None and not query.strip():
        raise click.UsageError("the query is empty")
    from w2v.corpus.kept_lines import KeptLines
    from w2v.errors import CorpusError
    from w2v.model.settings import Runtime
    from w2v.vectors import open_vectors
    from w2v.vectors.splitting import for_new_text
    from w2v.vectors.text_search import TextSearch

    workers, vectors = Runtime("cpu", workers).workers, open_vectors(model)  # type: ignore[arg-type]
    vectors.trained_table()
    lines = KeptLines(data, for_new_text(vectors, **of_files), workers)
    if not lines.corpus.token_count:
        raise CorpusError("the data has no words")
    index = TextSearch(vectors, lines.corpus, workers)

    def answer(text: str) -> list[dict[str, Any]]:
        found = ((lines[place], score) for place, score in index.best(text, topn))
        return [
            {"file": line.file, "line": line.number, "score": score, "text": line.text}
            for line, score in found
        ]

    def show(hits: list[dict[str, Any]], end: str = "") -> None:
        if as_json:
            click.echo(json.dumps(hits))
        else:
            click.echo("".join(_as_line(**hit) for hit in hits) + end, nl=False)

    if query is None:
        answer_lines(answer, show, "the cost of health care")
    else:
        show(answer(query))


def _as_line(file: str, line: int, score: float, text: str) -> str:
    return f"{one_line(file)}\t{line}\t{score:.4f}\t{one_line(' '.join(text.split()))}\n"
