"""`w2v infer`: a trained vector for each line of a text."""

from pathlib import Path
from typing import Any

import click

from w2v.commands import options
from w2v.commands.new_text import Transfer, shared_options


@click.command(short_help="Infer vectors for new documents.")
@shared_options
@options.option("--epochs", "Passes over each line.", int, "the model's; more for a short line")
@options.option("--alpha", "The first learning rate.", float, "the model's")
@options.option("--min-alpha", "The last learning rate.", float, "the model's")
@options.device
def infer(
    model: Path,
    epochs: int | None,
    alpha: float | None,
    min_alpha: float | None,
    device: str,
    workers: int | None,
    quiet: bool,
    **given: Any,
) -> None:
    """Infer a vector for each line or row of DATA: files, folders or standard input.

    A line with no word that the model knows gets a row of NaN, so that rows match lines.
    """
    from w2v.devices.choice import choose_device, wake_gpu

    wake_gpu(device)
    from w2v.api.loading import load_model
    from w2v.base.messages import remarks_on_stderr
    from w2v.model.settings import Runtime
    from w2v.vectors.known_words import Unknown

    with remarks_on_stderr(not quiet):
        transfer, unknown = Transfer(model, **given), Unknown()
        runtime = Runtime(str(choose_device(device)), workers)  # type: ignore[arg-type]
        trained = load_model(model, runtime)
        inference = trained.inference(alpha, min_alpha, epochs)
        corpus = transfer.read(trained.wv, runtime.workers)
        transfer.write(corpus, trained.vector_size, inference.batches(corpus, unknown))
        unknown.report()
