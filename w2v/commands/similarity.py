"""`w2v similarity`: the cosine between two words."""

import json
from pathlib import Path

import click

from w2v.commands import options
from w2v.errors import SettingError


@click.command()
@click.argument("model", type=options.file)
@click.argument("words", metavar="WORD WORD", nargs=2)
@click.option("--json", "as_json", is_flag=True, help="Print one object.")
def similarity(model: Path, words: tuple[str, str], as_json: bool) -> None:
    """Print the cosine between two words. For an ensemble, its 95% interval follows."""
    from w2v.formats.model_file import ModelFile
    from w2v.studies.ensemble import Ensemble
    from w2v.vectors.opening import identify, keys_for, vectors_in

    vectors = vectors_in(model, file := identify(model, mapped=True))
    if len(keys := [key for word in words for key in keys_for(vectors, [word])]) != 2:
        raise SettingError(f"give two words; to this model, those are {keys}")
    if isinstance(file, ModelFile) and "ensemble" in file.meta:
        scores = [*Ensemble.from_model_file(file).similarity(*keys)]
    else:
        scores = [float(vectors.similarity(*keys))]
    named = dict(zip(("score", "low", "high"), scores, strict=False))
    click.echo(json.dumps(named) if as_json else "\t".join(f"{score:.4f}" for score in scores))
