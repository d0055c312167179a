"""`w2v plot`: a labelled picture of some words and their neighbours."""

from pathlib import Path

import click

from w2v.commands import options


@click.command(short_help="Draw words and their neighbours.")
@click.argument("model", type=options.file)
@click.argument("words", metavar="WORD...", nargs=-1, required=True)
@options.option("--output -o OUT", "The picture: .png, .svg or .pdf.", options.file, required=True)
@options.option("--topn", "Neighbours to draw for each word.", click.IntRange(min=0), default=8)
@click.option("--documents", is_flag=True, help="Draw document tags, not words.")
@options.force
def plot(
    model: Path, words: tuple[str, ...], output: Path, topn: int, documents: bool, force: bool
) -> None:
    """Draw words and their nearest neighbours, with similar words close together."""
    if output.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise click.UsageError(f"the output must end in .png, .svg or .pdf, and {output} does not")
    from w2v.commands.overwriting import check_output, is_picture
    from w2v.vectors.opening import keys_for, open_vectors

    check_output(output, is_picture, [model], force)
    vectors = open_vectors(model, tags=documents)
    drawn = vectors.plot([key for word in words for key in keys_for(vectors, [word])], output, topn)
    click.echo(f"Drew {drawn} {'documents' if documents else 'words'} in {output}", err=True)
