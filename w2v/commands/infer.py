"""`w2v infer`: a vector for each line of a text."""

import os
from pathlib import Path
from typing import Any

import click

from w2v.commands import options


@click.command(short_help="Infer vectors for new documents.")
@click.argument("model", type=options.file)
@click.argument("file", default="-", type=click.Path(allow_dash=True))
@click.option(
    "--output",
    "-o",
    metavar="OUT.npy",
    type=options.output_file,
    required=True,
    help="The NumPy file to write.",
)
@click.option("--epochs", type=int, help="Passes over each line.  [default: the model's]")
@click.option("--alpha", type=float, help="The first learning rate.  [default: the model's]")
@click.option("--min-alpha", type=float, help="The last learning rate.  [default: the model's]")
@options.text
@click.option(
    "--documents",
    type=click.Choice(["rows", "files"]),
    default="rows",
    show_default=True,
    help="A vector for each row or line, or for each file in the order of their names.",
)
@options.unwrap
@options.encoding
@options.encoding_errors
@options.force
@options.device
@options.workers
@options.quiet
def infer(
    model: Path,
    file: str,
    output: Path,
    epochs: int | None,
    alpha: float | None,
    min_alpha: float | None,
    documents: str,
    force: bool,
    device: str,
    workers: int | None,
    quiet: bool,
    **of_files: Any,
) -> None:
    """Infer a vector for each line or row of FILE, a folder or standard input.

    A line with no word that the model knows gets a row of NaN, so that rows match lines.
    """
    from w2v.devices.choice import choose_device, wake_gpu

    wake_gpu(device)
    from w2v.api.loading import load_model
    from w2v.base.messages import log, remarks_on_stderr
    from w2v.commands import overwriting
    from w2v.corpus import Corpus
    from w2v.corpus.files.paths import input_files
    from w2v.corpus.reading import TextReading
    from w2v.errors import CorpusError
    from w2v.formats.matrix_file import write_matrix
    from w2v.formats.output import atomic_output
    from w2v.model.settings import Runtime

    with remarks_on_stderr(not quiet):
        files = input_files([file])
        if (
            output.is_file()
            and overwriting.is_matrix(output)
            and os.path.isdir(os.path.expanduser(file))
        ):
            files = [path for path in files if not path.samefile(output)]
        overwriting.check_output(output, overwriting.is_matrix, [model, *files], force)
        overwriting.keep_private(model)
        runtime = Runtime(str(choose_device(device)), workers)  # type: ignore[arg-type]
        trained = load_model(model, runtime)
        trained.settings.for_inference(alpha, min_alpha, epochs)  # refuses them before the reading
        reading = TextReading(
            tokenize=trained.tokenize,
            documents="files" if documents == "files" else None,
            padding=None,
            unspaced=True,
            **of_files,
        )
        corpus = Corpus.read(file, reading, workers)
        vectors = trained.infer_vectors(corpus, alpha, min_alpha, epochs)
        if not len(vectors):
            raise CorpusError("the input is empty: it has no lines")
        with atomic_output(output) as stream:
            write_matrix(stream, vectors)
        log.info("Wrote %s vectors to %s", f"{len(vectors):,}", output)
