"""Options that several commands share."""

import os
from pathlib import Path

import click


def file(name: str) -> Path:
    """A shell leaves the ~ of --output=~/model as it is."""
    return Path(os.path.expanduser(name))


def output_file(name: str) -> Path:
    return file("/dev/stdout" if name == "-" else name)


force = click.option(
    "--force", is_flag=True, help="Replace the output, whatever kind of file it is."
)
device = click.option(
    "--device", default="auto", show_default=True, help="auto, cpu, cuda or cuda:N."
)
workers = click.option("--workers", type=int, help="CPU threads.  [default: every core]")
encoding = click.option(
    "--encoding", default="utf-8", show_default=True, help="The encoding of the text."
)
quiet = click.option("--quiet", "-q", is_flag=True, help="Show only warnings and errors.")
