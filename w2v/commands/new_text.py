"""What `embed` and `infer` share: documents in, and a row for each of them out."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from w2v.commands import options

if TYPE_CHECKING:
    import numpy as np

    from w2v.corpus import Corpus
    from w2v.vectors import KeyedVectors

SUFFIXES = (".npy", ".parquet", ".csv")


shared_options = options.group(
    "Options",
    click.argument("model", type=options.file),
    click.argument("data", nargs=-1),
    options.option(
        "--output -o OUT",
        "The .npy, .parquet or .csv file to write.",
        options.output_file,
        required=True,
    ),
    options.option(
        "--documents",
        "A vector for each row or line, or for each file in the order of their names.",
        ["rows", "files"],
        default="rows",
    ),
    *(options.text, options.header, options.where, options.unwrap),
    *(options.encoding, options.encoding_errors),
    *(options.force, options.workers, options.quiet),
)


class Transfer:
    """The output is checked at once, before a model is opened or anything is read."""

    def __init__(
        self, model: Path, data: Sequence[str], output: Path, force: bool, **of_files: Any
    ) -> None:
        from w2v.commands import overwriting
        from w2v.corpus.files.paths import input_parts
        from w2v.vectors.exports import suffix_of

        self._data: Sequence[Any] = data or ["-"]
        self._output = output
        self._of_files = of_files | {"documents": {"files": "files"}.get(of_files["documents"])}
        self._is_table = bool(output.suffix) and suffix_of(output, SUFFIXES) != ".npy"
        is_own = overwriting.is_vector_table if self._is_table else overwriting.is_matrix
        parts = input_parts(self._data)
        if output.is_file() and is_own(output):  # it may lie among a folder's texts
            parts = [part for part in parts if not (part.folder and part.path.samefile(output))]
        inputs = [part.path for part in parts]
        overwriting.check_output(output, is_own, [model, *inputs], force)
        overwriting.keep_private(model)

    def read(self, vectors: "KeyedVectors", workers: int) -> "Corpus":
        from w2v.corpus import Corpus
        from w2v.errors import CorpusError
        from w2v.vectors.splitting import for_new_text

        corpus = Corpus.read(self._data, for_new_text(vectors, **self._of_files), workers)
        if not len(corpus):
            raise CorpusError("the input is empty: it has no lines")
        return corpus

    def write(self, corpus: "Corpus", size: int, batches: Iterator["np.ndarray"]) -> None:
        """Only a batch of vectors is in memory at a time."""
        from w2v.base.messages import log

        if self._is_table:
            from w2v.formats.table_writer import write_vector_batches

            keys = corpus.tags.keys if corpus.tags else range(len(corpus))
            write_vector_batches(self._output, keys, size, batches)
        else:
            from w2v.formats.matrix_file import write_matrix
            from w2v.formats.output import atomic_output

            with atomic_output(self._output) as stream:
                write_matrix(stream, (len(corpus), size), batches)
        log.info("Wrote %s vectors to %s", f"{len(corpus):,}", self._output)
