"""Options that several commands share."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource


def file(name: str) -> Path:
    """A shell leaves the ~ of --output=~/model as it is."""
    return Path(os.path.expanduser(name))


def output_file(name: str) -> Path:
    return file("/dev/stdout" if name == "-" else name)


def was_typed(name: str) -> bool:
    return click.get_current_context().get_parameter_source(name) == ParameterSource.COMMANDLINE


force = click.option(
    "--force", is_flag=True, help="Replace the output, whatever kind of file it is."
)
device = click.option(
    "--device", default="auto", show_default=True, help="auto, cpu, cuda or cuda:N."
)
workers = click.option("--workers", type=int, help="CPU threads.  [default: every core]")
quiet = click.option("--quiet", "-q", is_flag=True, help="Show only warnings and errors.")


Decorator = Callable[[Any], Any]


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


text = click.option(
    "--text",
    metavar="COLUMN",
    multiple=True,
    help="The text in CSV, TSV, JSON Lines or Parquet. May be repeated.  [default: text]",
)
unwrap = click.option("--unwrap", is_flag=True, help="Join lines up to a blank one.")
encoding = click.option(
    "--encoding", default="utf-8", show_default=True, help="The encoding of the text."
)
encoding_errors = click.option(
    "--encoding-errors",
    "errors",
    type=click.Choice(["strict", "replace"]),
    default="strict",
    show_default=True,
    help="What to do with a byte that is not of that encoding.",
)
analogies = click.option(
    "--analogies",
    metavar="FILE",
    type=file,
    multiple=True,
    help="Four words a line: a is to b as c is to d. May be repeated.",
)
pairs = click.option(
    "--pairs",
    metavar="FILE",
    type=file,
    multiple=True,
    help="Two words and a rating a line. May be repeated.",
)
