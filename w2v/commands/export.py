"""`w2v export`: the vectors in another tool's format, or as a small model."""

from pathlib import Path
from typing import Any

import click

from w2v.commands import options


@click.command()
@click.argument("model", type=options.file)
@click.argument("out", type=options.file)
@click.option("--documents", is_flag=True, help="Export document vectors, not word vectors.")
@click.option("--outputs", is_flag=True, help="Export the words' output vectors (syn1neg).")
@options.option("--format file_format", "A whole model as fastText's .bin file.", ["fasttext"])
@options.flag("--float16", "For .w2v: half the size, in half precision.")
@options.option("--limit N", "For .w2v: only the most frequent words.", click.IntRange(min=1))
@options.force
def export(
    model: Path,
    out: Path,
    documents: bool,
    outputs: bool,
    file_format: str | None,
    float16: bool,
    limit: int | None,
    force: bool,
) -> None:
    """Write the vectors in the format that OUT's name asks for.

    \b
    .txt .vec  word2vec text
    .bin       word2vec binary
    .npy       a NumPy array, with the keys in NAME_keys.jsonl
    .parquet   the columns key and vector
    .csv       a key and its numbers on each row, for a spreadsheet
    .tsv       the Embedding Projector, with the labels in NAME_metadata.tsv
    .w2v       a small model, which only answers queries and embed

    Add .gz, .bz2, .xz or .zst to compress any but .npy, .parquet and .w2v.
    """
    from w2v.commands import overwriting
    from w2v.vectors import open_vectors
    from w2v.vectors.exports import export_vectors

    if documents + outputs + bool(file_format) > 1:
        raise click.UsageError("give only one of --format, --outputs or --documents")
    if file_format and (float16 or limit):
        raise click.UsageError("--float16 and --limit cannot be used with --format")
    written: dict[Path, Any] = (
        {out: overwriting.is_fasttext_file} if file_format else overwriting.exported(out)
    )
    for path, is_own_kind in written.items():
        overwriting.check_output(path, is_own_kind, [model], force)
    overwriting.keep_private(model)
    if file_format or outputs:
        from w2v.api.fasttext import save_facebook_model
        from w2v.api.loading import load_model

        whole = load_model(model)
        vectors = whole.output_vectors() if outputs else whole.wv
    else:
        vectors = open_vectors(model, tags=documents)
    if file_format:
        save_facebook_model(whole, out)
    count = len(vectors) if file_format else export_vectors(vectors, out, float16, limit, force)
    names = " and ".join(map(str, written))
    click.echo(f"Wrote {count:,} vectors of size {vectors.vector_size} to {names}", err=True)
