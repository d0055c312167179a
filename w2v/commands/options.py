"""Options that `train` and `infer` share."""

import click

device = click.option(
    "--device", default="auto", show_default=True, help="auto, cpu, cuda or cuda:N."
)
workers = click.option("--workers", type=int, help="CPU threads.  [default: every core]")
encoding = click.option(
    "--encoding", default="utf-8", show_default=True, help="The encoding of the text."
)
quiet = click.option("--quiet", "-q", is_flag=True, help="Show only warnings and errors.")
