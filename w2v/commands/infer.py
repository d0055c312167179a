"""`w2v infer`: a vector for each line of a text."""

from pathlib import Path

import click

from w2v.commands import options


@click.command()
@click.argument("model", type=click.Path(path_type=Path))
@click.argument("file", default="-", type=click.Path(allow_dash=True))
@click.option(
    "--output",
    "-o",
    metavar="OUT.npy",
    type=click.Path(path_type=Path),
    required=True,
    help="The NumPy file to write.",
)
@click.option("--epochs", type=int, help="Passes over each line.  [default: the model's]")
@click.option("--alpha", type=float, help="The first learning rate.  [default: the model's]")
@click.option("--min-alpha", type=float, help="The last learning rate.  [default: the model's]")
@options.encoding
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
    encoding: str,
    device: str,
    workers: int | None,
    quiet: bool,
) -> None:
    """Infer a vector for each line of FILE, or of standard input.

    A line with no word that the model knows gets a row of NaN, so that rows match lines.
    """
    from w2v.devices import choose_device, wake_gpu

    wake_gpu(device)
    from numpy.lib import format as npy

    from w2v.config import Runtime
    from w2v.corpus import input_files
    from w2v.errors import CorpusError, FormatError, NotAModelError
    from w2v.formats.model_file import read_model_file
    from w2v.formats.output import atomic_output, check_writable
    from w2v.messages import log, remarks_on_stderr
    from w2v.models.base import Model
    from w2v.training.storage import load_network

    with remarks_on_stderr(not quiet):
        check_writable(output, [model, *input_files([file])])
        try:
            network, settings = load_network(read_model_file(model))
        except NotAModelError as error:
            raise FormatError(
                f"{model} is not a trained w2v model, and vectors alone cannot infer. "
                "Make one with w2v train, which can start from them with --init"
            ) from error
        runtime = Runtime(str(choose_device(device)), workers, encoding)  # type: ignore[arg-type]
        vectors = Model(settings, runtime, network).infer_vectors(
            corpus_file=file, alpha=alpha, min_alpha=min_alpha, epochs=epochs
        )
        if not len(vectors):
            raise CorpusError("the input is empty: it has no lines")
        with atomic_output(output) as stream:
            # np.save would ask for the position, which a pipe does not have.
            npy.write_array_header_1_0(stream, npy.header_data_from_array_1_0(vectors))
            stream.write(vectors.data)
        log.info("Wrote %s vectors to %s", f"{len(vectors):,}", output)
