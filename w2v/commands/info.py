"""`w2v info`: what a model file holds."""

import json
from pathlib import Path
from typing import Any

import click

from w2v.commands import options


@click.command()
@click.argument("model", type=options.file)
@options.flag("--json as_json", "Print one object.")
def info(model: Path, as_json: bool) -> None:
    """Show a model's kind, sizes, settings and loss."""
    facts = _describe(model)
    if as_json:
        click.echo(json.dumps(facts))
        return
    for name, value in facts.items():
        if isinstance(value, dict):
            click.echo(name)
            for setting, choice in value.items():
                shown = _plain(choice) if isinstance(choice, tuple) else choice
                click.echo(f"  {setting:<19} {shown}")
        else:
            click.echo(f"{name.replace('_', ' '):<22}{_plain(value)}")


def _describe(path: Path) -> dict[str, Any]:
    from w2v.vectors.opening import identify, vectors_in

    words = vectors_in(path, file := identify(path, mapped=True))
    sizes = {"vocabulary": len(words), "vector_size": words.vector_size}
    if isinstance(file, str):
        return {"kind": file, **sizes}
    facts = {"kind": file.meta.get("kind"), "format_version": file.version}
    facts |= {"bytes": path.stat().st_size, **sizes}
    if "tags" in file.meta:
        facts["tags"] = len(vectors_in(path, file, tags=True))
    if words.subwords:
        facts["subwords"] = len(words.subwords.ids)
    if phrases := words.reading.phrases.size:
        facts["phrases"] = phrases
    if len(words.untrained_rows) == len(words) > 0:
        facts["words_trained"] = False
    for prefix in ("words", "tags"):
        if prefix in file.meta and "settings" in file.meta:
            locked = file.tensors.get(f"{prefix}.locked")
            facts[f"locked_{prefix}"] = 0 if locked is None else int(locked.sum())
    history = file.meta.get("history", {})
    for name in ("corpus_count", "corpus_total_words", "loss"):
        if name in history:
            facts[name] = history[name]
    if "recommender" in file.meta:
        facts["recommender"] = _of_recommender(file, *sizes.values())
    facts["reading"] = words.reading.to_meta()
    if "settings" in file.meta:
        facts["settings"] = file.meta["settings"]
    return facts | file.meta.get("ensemble", {})


def _of_recommender(file: Any, size: int, dim: int) -> dict[str, Any]:
    """Each feature has its weight without repeats, and with them."""
    from w2v.model.recommender import FEATURES, Recommender

    own = Recommender.from_model_file(file, size, dim)
    weights = (tuple(round(weight, 2) for weight in both) for both in own.weights.T.tolist())
    facts = {"fitted_on": own.fitted_on, "repeats": round(own.repeats, 4)}
    return facts | dict(zip(FEATURES, weights, strict=True))


def _plain(value: Any) -> str:
    if isinstance(value, list | tuple):
        return " ".join(map(_plain, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    return f"{value:.4f}" if isinstance(value, float) else str(value)
