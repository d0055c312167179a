"""What `nearest`, `recommend` and `search` share: queries from standard input, and rankings out."""

import io
import json
import sys
from collections.abc import Callable, Iterator

import click

from w2v.base.keys import one_line
from w2v.errors import FormatError, SettingError, UnknownKeyError


def show_ranking(ranking: list, noun: str, as_json: bool, end: str = "") -> None:
    """Each entry is a key and its score, and perhaps the ends of an interval."""
    if as_json:
        names = noun, "score", "low", "high"
        click.echo(json.dumps([dict(zip(names, entry, strict=False)) for entry in ranking]))
        return
    lines = ("\t".join([one_line(key), *(f"{x:.4f}" for x in scores)]) for key, *scores in ranking)
    click.echo("".join(f"{line}\n" for line in lines) + end, nl=False)


def answer_lines(
    answer: Callable[[str], list],
    show: Callable[..., None],
    example: str,
    takes_blank: bool = False,
) -> None:
    """Answer n is to line n. A blank line gets an empty one, unless `answer` takes it."""
    failed = False
    for number, line in _query_lines(example):
        try:
            ranking = answer(line) if takes_blank or line.strip() else []
        except (UnknownKeyError, SettingError) as error:
            click.echo(f"Error: line {number}: {error}", err=True)
            ranking, failed = [], True  # an empty answer keeps the others in step
        show(ranking, end="\n")
    if failed:
        sys.exit(1)


def _query_lines(example: str) -> Iterator[tuple[int, str]]:
    if sys.stdin is None:
        raise click.UsageError("give a query as arguments, or queries on standard input")
    if sys.stdin.isatty():
        click.echo(f"Type a query a line, such as: {example}. Ctrl-D ends.", err=True)
    text = io.TextIOWrapper(sys.stdin.buffer, "utf-8-sig")
    try:
        for number, line in enumerate(text, start=1):
            yield number, line.rstrip("\n")
    except UnicodeError as error:
        raise FormatError("standard input is not UTF-8 text") from error
    finally:
        text.detach()
