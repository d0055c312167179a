"""`w2v embed`: the weighted sum of each line's word vectors."""

from pathlib import Path
from typing import Any

import click

from w2v.commands.new_text import Transfer, shared_options


@click.command(short_help="Make a vector for each text from its words' vectors.")
@shared_options
def embed(model: Path, workers: int | None, quiet: bool, **given: Any) -> None:
    """Write a vector of length 1 for each line or row of DATA: files, folders or standard input.

    It is the sum of the words' vectors, in which frequent words weigh less. MODEL is any model or
    file of word vectors. A line with no known word gets a row of NaN, so that rows match lines.
    """
    from w2v.base.messages import remarks_on_stderr
    from w2v.model.settings import Runtime
    from w2v.vectors import open_vectors
    from w2v.vectors.embedding import embed_batches
    from w2v.vectors.known_words import Unknown, Words

    with remarks_on_stderr(not quiet):
        workers = Runtime("cpu", workers).workers  # type: ignore[arg-type]
        transfer, vectors, unknown = Transfer(model, **given), open_vectors(model), Unknown()
        vectors.trained_table()
        corpus = transfer.read(vectors, workers)
        batches = embed_batches(vectors, Words(vectors, corpus, workers), unknown)
        transfer.write(corpus, vectors.vector_size, batches)
        unknown.report()
