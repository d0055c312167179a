"""`w2v export`: the vectors in another tool's format."""

from pathlib import Path

import click


@click.command()
@click.argument("model", type=click.Path(path_type=Path))
@click.argument("out", type=click.Path(path_type=Path))
@click.option("--documents", is_flag=True, help="Export document vectors, not word vectors.")
def export(model: Path, out: Path, documents: bool) -> None:
    """Write the vectors in the format that OUT's name asks for.

    \b
    .txt .vec  word2vec text
    .bin       word2vec binary
    .tsv       the Embedding Projector, with the labels in NAME_metadata.tsv

    Add .gz, .bz2, .xz or .zst to compress.
    """
    from w2v.formats.output import check_writable
    from w2v.formats.projector import labels_path, write_projector
    from w2v.formats.streams import split_compression
    from w2v.vectors import open_vectors

    kind = split_compression(out)[0].suffix.lower()
    if kind not in (".txt", ".vec", ".bin", ".tsv"):
        raise click.UsageError(f"OUT must end in .txt, .vec, .bin or .tsv, and {out} does not")
    outputs = [out, labels_path(out)] if kind == ".tsv" else [out]
    for path in outputs:
        check_writable(path, inputs=[model])

    vectors = open_vectors(model, tags=documents)
    if kind == ".tsv":
        write_projector(out, vectors.index_to_key, vectors.trained_table().read())
    else:
        vectors.save_word2vec_format(out, binary=kind == ".bin")
    names = " and ".join(map(str, outputs))
    click.echo(f"Wrote {len(vectors):,} vectors of size {vectors.vector_size} to {names}", err=True)
