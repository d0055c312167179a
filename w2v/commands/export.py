"""`w2v export`: the vectors in another tool's format."""

from pathlib import Path

import click

from w2v.commands import options


@click.command()
@click.argument("model", type=options.file)
@click.argument("out", type=options.file)
@click.option("--documents", is_flag=True, help="Export document vectors, not word vectors.")
@options.force
def export(model: Path, out: Path, documents: bool, force: bool) -> None:
    """Write the vectors in the format that OUT's name asks for.

    \b
    .txt .vec  word2vec text
    .bin       word2vec binary
    .tsv       the Embedding Projector, with the labels in NAME_metadata.tsv

    Add .gz, .bz2, .xz or .zst to compress.
    """
    from w2v.commands import overwriting
    from w2v.formats.streams import split_compression
    from w2v.formats.word2vec_writer import labels_path, write_projector
    from w2v.vectors import open_vectors

    kind = split_compression(out)[0].suffix.lower()
    if kind not in (".txt", ".vec", ".bin", ".tsv"):
        raise click.UsageError(f"OUT must end in .txt, .vec, .bin or .tsv, and {out} does not")
    written = {out: overwriting.is_vectors}
    if kind == ".tsv":
        written = {out: overwriting.is_projector, labels_path(out): overwriting.is_labels}
    for path, is_own_kind in written.items():
        overwriting.check_output(path, is_own_kind, [model], force)
    overwriting.keep_private(model)

    vectors = open_vectors(model, tags=documents)
    if kind == ".tsv":
        write_projector(out, vectors.index_to_key, vectors.exported_matrix())
    else:
        vectors.save_word2vec_format(out, binary=kind == ".bin")
    names = " and ".join(map(str, written))
    click.echo(f"Wrote {len(vectors):,} vectors of size {vectors.vector_size} to {names}", err=True)
