"""The `w2v` program: its commands, and how errors, warnings and signals reach the user."""

import _thread
import contextlib
import gc
import io
import itertools
import os
import signal
import sys
import threading
import warnings
from typing import Any

import click

from w2v.base import fasttext_flags
from w2v.base.messages import interrupt_heard
from w2v.base.resources import spare_address_space
from w2v.commands.compare import compare
from w2v.commands.embed import embed
from w2v.commands.evaluate import evaluate
from w2v.commands.export import export
from w2v.commands.infer import infer
from w2v.commands.info import info
from w2v.commands.nearest import nearest
from w2v.commands.plot import plot
from w2v.commands.recommend import recommend
from w2v.commands.search import search
from w2v.commands.similarity import similarity
from w2v.commands.train import train
from w2v.commands.tune import tune
from w2v.errors import CombinationError, Terminated, W2VError

REPEAT_SECONDS = 0.5
CLOSED_PIPE = 141  # as if by SIGPIPE, which would skip the cleaning up


class Program(click.Group):
    """Ends with one line on standard error for anything that a user can cause."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # in the order of use, not of the alphabet

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if not ctx.resilient_parsing and (hints := _for_fasttext_users(self, *args)):
            raise click.UsageError("\n       ".join(hints))
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            try:
                return super().invoke(ctx)
            except BrokenPipeError:  # a reader such as head has what it wants
                ctx.exit(CLOSED_PIPE)
            except CombinationError as error:
                raise click.UsageError(str(error)) from error
            except (W2VError, OSError, MemoryError) as error:
                raise click.ClickException(_describe(error)) from error
            except KeyboardInterrupt as interrupt:
                interrupt_heard.set()
                terminated = isinstance(interrupt, Terminated)
                click.echo("Terminated" if terminated else "Interrupted", err=True)
                ctx.exit(128 + (signal.SIGTERM if terminated else signal.SIGINT))


def _for_fasttext_users(program: click.Group, name: str, *args: str) -> list[str]:
    """Left to click, -output would be -o utput, and --dim a slip for --time."""
    hints = [fasttext_flags.hint(name, name)] if name in fasttext_flags.OURS else []
    if not hints and name not in ("train", "tune"):
        return []
    options = program.commands["train" if hints else name].params
    takes_value = {it: not getattr(each, "is_flag", True) for each in options for it in each.opts}
    for before, arg in itertools.pairwise([name, *itertools.takewhile("--".__ne__, args)]):
        flag = "-" + (typed := arg.partition("=")[0]).lstrip("-")
        is_foreign = typed.startswith("-") and typed not in takes_value
        if is_foreign and flag in fasttext_flags.OURS and not takes_value.get(before):
            hints.append(fasttext_flags.hint(typed, flag))
    return hints


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    with contextlib.suppress(OSError):  # a warning that nobody reads must not stop a run
        click.echo(f"Warning: {message}", err=True)


def _describe(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return f"out of memory. {error}".strip()
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)


@click.group(
    "w2v",
    cls=Program,
    commands=[
        train,
        tune,
        nearest,
        similarity,
        recommend,
        search,
        embed,
        infer,
        evaluate,
        compare,
        export,
        plot,
        info,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="w2v", message="w2v %(version)s")
def cli() -> None:
    """Train word and document vectors on a GPU or a CPU, and query them."""


def _stop(number: int, _: Any) -> None:
    """Raised in a finaliser or a callback from C, as while compiling, an exception is dropped. So
    the signal is repeated until the program has heard it."""

    def repeat() -> None:
        if not interrupt_heard.wait(REPEAT_SECONDS):
            _thread.interrupt_main(signal.Signals(number))

    interrupt_heard.clear()
    threading.Thread(target=repeat, daemon=True).start()
    raise Terminated if number == signal.SIGTERM else KeyboardInterrupt


def _drop_unwritten_output() -> None:
    """After a closed pipe or a full disk, Python would try again at exit and complain."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def main() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _stop)
    spare_address_space()
    # Imports make many objects and no garbage. Searching them, then and at exit, is wasted time.
    gc.set_threshold(1_000_000)
    with contextlib.ExitStack() as at_exit:
        at_exit.callback(gc.freeze)
        at_exit.callback(interrupt_heard.set)
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # any word, on any terminal
        at_exit.callback(_drop_unwritten_output)
        cli(prog_name="w2v")
