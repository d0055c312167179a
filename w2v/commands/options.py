"""Options that several commands share."""

import csv
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

Decorator = Callable[[Any], Any]


def file(name: str) -> Path:
    """A shell leaves the ~ of --output=~/model as it is."""
    return Path(os.path.expanduser(name))


def output_file(name: str) -> Path:
    return file("/dev/stdout" if name == "-" else name)


def conditions(_: Any, __: Any, given: tuple[str, ...]) -> Any:
    """The values are a row of CSV, so one with a comma goes in double quotes."""
    if given in ((), ("none",)):
        return None
    parts = [text.partition("=") for text in given]
    for column, sign, values in parts:
        if not (column.strip() and sign) or column[-1] in "!<>" or values[:1] == "=":
            raise click.BadParameter(f"write COLUMN=VALUE[,VALUE...], not {column}{sign}{values}")
    rows = (next(csv.reader(it.splitlines(), skipinitialspace=True), [""]) for *_, it in parts)
    return [(column.strip(), row) for (column, *_), row in zip(parts, rows, strict=True)]


def as_typed(conditions: Any) -> list[str]:
    def cell(value: str) -> str:
        return '"{}"'.format(value.replace('"', '""')) if {*value} & {*',"'} else value

    return [f"{column}={','.join(map(cell, row))}" for column, row in conditions or ()] or ["none"]


def was_typed(name: str) -> bool:
    return click.get_current_context().get_parameter_source(name) == ParameterSource.COMMANDLINE


def option(usage: str, about: str, kind: Any = None, shown: Any = None, **more: Any) -> Decorator:
    """`usage` is as in "--time COLUMN...", where the dots let it be repeated. `shown` is the
    default that the library has, which is not passed to it."""
    *names, last = usage.removesuffix("...").split()
    declared, metavar = (names, last) if last.isupper() else ([*names, last], None)
    about += " May be repeated." * (many := usage.endswith("..."))
    about += f"  [default: {shown}]" * (shown is not None)
    kind = click.Choice(kind) if isinstance(kind, list) else kind
    more = {"type": kind, "metavar": metavar, "multiple": many, "show_default": True} | more
    return click.option(*declared, help=about, **more)


def flag(usage: str, about: str) -> Decorator:
    return click.option(*usage.split(), is_flag=True, help=about)


class GroupedCommand(click.Command):
    """Its help lists the options under headings."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        groups: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                groups.setdefault(getattr(parameter, "group", "Options"), []).append(record)
        for heading, records in groups.items():
            with formatter.section(heading):
                formatter.write_dl(records)


def group(heading: str, *options: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
            command.__click_params__[-1].group = heading
        return command

    return decorate


force = flag("--force", "Replace the output, whatever kind of file it is.")
device = option("--device", "auto, cpu, cuda or cuda:N.", default="auto")
workers = option("--workers", "CPU threads.", int, "every core")
quiet = flag("--quiet -q", "Show only warnings and errors.")
topn = option("--topn", "How many.", click.IntRange(min=1), default=10)
repeats = flag("--repeats", "Items of the history may come again.")
text = option("--text COLUMN...", "The text in CSV, TSV, JSON Lines or Parquet.", shown="text")
header = option(
    "--header/--no-header",
    "Whether a table has one. If not, number its columns from 1.",
    default=None,
)
where = option(
    "--where COLUMN=VALUES...",
    "Only the rows with one of these values, as in event=purchase,cart.",
    callback=conditions,
)
unwrap = flag("--unwrap", "Join lines up to a blank one.")
encoding = option("--encoding", "The encoding of the text.", default="utf-8")
encoding_errors = option(
    "--encoding-errors errors",
    "For a byte that is not of it.",
    ["strict", "replace"],
    default="strict",
)
analogies = option("--analogies FILE...", "Four words a line: a is to b as c is to d.", file)
pairs = option("--pairs FILE...", "Two words and a rating a line.", file)
