"""`w2v export`: the vectors in another tool's format."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from w2v.commands import options
from w2v.errors import SettingError

if TYPE_CHECKING:
    from w2v.vectors import KeyedVectors


@click.command()
@click.argument("model", type=options.file)
@click.argument("out", type=options.file)
@click.option("--documents", is_flag=True, help="Export document vectors, not word vectors.")
@click.option("--outputs", is_flag=True, help="Export the words' output vectors (syn1neg).")
@click.option(
    "--format",
    "file_format",
    type=click.Choice(["fasttext"]),
    help="Write a whole model as fastText's .bin file, with its n-grams.",
)
@options.force
def export(
    model: Path, out: Path, documents: bool, outputs: bool, file_format: str | None, force: bool
) -> None:
    """Write the vectors in the format that OUT's name asks for.

    \b
    .txt .vec  word2vec text
    .bin       word2vec binary
    .npy       a NumPy array, with the keys in NAME_keys.jsonl
    .parquet   the columns key and vector
    .csv       a key and its numbers on each row, for a spreadsheet
    .tsv       the Embedding Projector, with the labels in NAME_metadata.tsv

    Add .gz, .bz2, .xz or .zst to compress any but .npy and .parquet.
    """
    from w2v.commands import overwriting
    from w2v.formats.array_writer import keys_path, write_array
    from w2v.formats.fasttext_file import is_fasttext_file
    from w2v.formats.streams import split_compression
    from w2v.formats.word2vec_writer import labels_path, write_projector
    from w2v.vectors import open_vectors

    if documents and outputs:
        raise click.UsageError("only words have output vectors. Give --outputs or --documents")
    if file_format:
        if documents or outputs:
            raise click.UsageError("--format fasttext takes neither --documents nor --outputs")
        overwriting.check_output(out, is_fasttext_file, [model], force)
        overwriting.keep_private(model)
        _export_fasttext(model, out)
        return
    plain, compression = split_compression(out)
    kind = plain.suffix.lower()
    if kind in (".npy", ".parquet") and compression:
        raise click.UsageError(f"other tools would not open {kind}{compression}. Name it {plain}")
    if kind in (".txt", ".vec", ".bin"):
        written = {out: overwriting.is_vectors}
    elif kind in (".csv", ".parquet"):
        written = {out: overwriting.is_vector_table}
    elif kind == ".npy":
        written = {out: overwriting.is_keyed_matrix, keys_path(out): overwriting.is_keys}
    elif kind == ".tsv":
        written = {out: overwriting.is_projector, labels_path(out): overwriting.is_labels}
    else:
        raise click.UsageError(
            f"OUT must end in .txt, .vec, .bin, .npy, .parquet, .csv or .tsv, and {out} does not"
        )
    for path, is_own_kind in written.items():
        overwriting.check_output(path, is_own_kind, [model], force)
    overwriting.keep_private(model)

    vectors = _output_vectors(model) if outputs else open_vectors(model, tags=documents)
    if kind in (".csv", ".parquet"):
        from w2v.formats.table_writer import write_vectors

        write_vectors(out, vectors.index_to_key, vectors.exported_matrix())
    elif kind == ".npy":
        write_array(out, vectors.index_to_key, vectors.exported_matrix())
    elif kind == ".tsv":
        write_projector(out, vectors.index_to_key, vectors.exported_matrix())
    else:
        vectors.save_word2vec_format(out, binary=kind == ".bin")
    names = " and ".join(map(str, written))
    click.echo(f"Wrote {len(vectors):,} vectors of size {vectors.vector_size} to {names}", err=True)


def _export_fasttext(path: Path, out: Path) -> None:
    from w2v.api.fasttext import save_facebook_model
    from w2v.api.loading import load_model

    model = load_model(path)
    save_facebook_model(model, out)
    click.echo(f"Wrote {len(model.wv):,} words of size {model.vector_size} to {out}", err=True)


def _output_vectors(model: Path) -> "KeyedVectors":
    """With the words' keys and counts, so that both exports have their rows in one order."""
    from w2v.base.matrix import Matrix
    from w2v.formats.model_file import is_model_file
    from w2v.vectors import KeyedVectors
    from w2v.vectors.opening import read_steady

    model.stat()  # a missing file is the better thing to report
    if not is_model_file(model) or "settings" not in (file := read_steady(model)).meta:
        raise SettingError(f"{model} is not a trained w2v model, so it has no output vectors")
    words = KeyedVectors.from_model_file(file, "words")
    if "syn1neg" in file.tensors:
        table = Matrix(file.tensor("syn1neg", "float32", (len(words), words.vector_size)))
        if not table.is_zero():
            return KeyedVectors.from_table(words.index_to_key, table, words.counts)
    raise SettingError(
        f"{model} has no output vectors: only negative sampling trains them. Train it with "
        "--negative above 0"
    )
