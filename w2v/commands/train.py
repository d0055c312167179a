"""`w2v train`."""

import contextlib
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from w2v.base.messages import log, remarks_on_stderr
from w2v.commands import options, training_options
from w2v.devices.choice import choose_device, wake_gpu
from w2v.errors import SettingError, W2VError

if TYPE_CHECKING:
    from w2v.devices.ranks import Ranks

OTHER_INPUTS = ("init", "lock", "features")


@click.command(cls=options.GroupedCommand, short_help="Train vectors on text, sessions or a graph.")
@training_options.of_train
def train(data: tuple[str, ...], output: Path, force: bool, as_json: bool, **parsed: Any) -> None:
    """Train vectors on files, folders or archives, or - for standard input.

    Each line, or each row of a table, is a sentence, unless --session or --graph says otherwise.
    The defaults shown are for text: logs, graphs, documents and subwords have some of their own.
    """
    keywords = training_options.keywords(parsed)
    if not parsed["distributed"]:  # a rank does not know its GPU yet
        wake_gpu(parsed["device"])
    from w2v.api.plan import Plan
    from w2v.commands.report import Report
    from w2v.devices.ranks import ALONE, join
    from w2v.formats.output import check_room
    from w2v.studies.training import trained

    ranks = join() if parsed["distributed"] else ALONE
    with _first_speaks_for_all(ranks), remarks_on_stderr(not parsed["quiet"]):
        with ranks.together():  # all that can be refused is refused before the reading
            if ranks.rank == 0:
                check_files(data, output, force, keywords)
            device = choose_device(ranks.place(parsed["device"]))
            plan = Plan.of(data, keywords | {"device": str(device)})
            threads = f"{plan.runtime.workers} thread" + "s" * (plan.runtime.workers > 1)
            places = ", ".join(dict.fromkeys(ranks.gather(f"{device} ({device.model or threads})")))
            team = f", with {ranks.count} rank{'s' * (ranks.count > 1)}" * parsed["distributed"]
            log.info("Training %s on %s%s", plan.name, places, team)
            report = Report(plan, output)
            report.add_corpus(corpus := plan.read(data))
            model = plan.untrained(corpus) if plan.is_one_run else None
            if model and ranks.rank == 0:
                check_room(output, sum(it.matrix.read().nbytes for it in model.network.tables()))
        report.lap("read")
        result = plan.train(model) if model else trained(plan, corpus)
        report.lap("train")
        if ranks.rank == 0:
            result.save(output)
            report.lap("save")
            report.add_result(result)
            report.show(as_json, parsed["quiet"])


def check_files(
    data: tuple[str, ...], output: Path, force: bool, keywords: dict[str, Any], *tests: Path
) -> None:
    from w2v.commands.overwriting import check_output, is_model, keep_private
    from w2v.corpus.files.paths import input_files
    from w2v.formats.output import check_writable
    from w2v.formats.streams import split_compression

    inputs = [*input_files(data), *tests, *filter(None, map(keywords.get, OTHER_INPUTS))]
    check_output(output, is_model, inputs, force)
    if split_compression(output)[0].suffix.lower() in (".bin", ".vec"):
        warnings.warn(
            f"{output} will be a w2v model, which fastText and gensim cannot open. For their "
            "formats, run w2v export on it",
            stacklevel=1,
        )
    if "init" in keywords:
        keep_private(keywords["init"])
    if checkpoint := keywords.get("checkpoint"):
        check_writable(checkpoint, inputs)
        if checkpoint.resolve() == output.resolve():
            raise SettingError("--checkpoint and --output must be different files")


@contextlib.contextmanager
def _first_speaks_for_all(ranks: "Ranks") -> Iterator[None]:
    """Rank 0 hears of the others' errors, and mpiexec would mix their statuses with its own."""
    if ranks.rank == 0:
        yield
        return
    log.disabled = True
    warnings.simplefilter("ignore")
    try:
        yield
    except (W2VError, OSError, MemoryError, KeyboardInterrupt):
        sys.exit(0)
