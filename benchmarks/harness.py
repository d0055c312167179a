"""What the benchmarks share: the usual settings, training on a corpus that is read once, tables."""

import itertools
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

from benchmarks.datasets import Datasets, data_option
from w2v import Doc2Vec, FastText, Word2Vec
from w2v.base.resources import available_cores
from w2v.corpus import Corpus
from w2v.devices import choose_device

USUAL = {"vector_size": 128, "window": 5, "sample": 1e-3, "alpha": 0.025, "epochs": 5}
MODES: dict[str, dict[str, Any]] = {
    "skip-gram NS": {"sg": 1},
    "CBOW NS": {"sg": 0},
    "skip-gram HS": {"sg": 1, "hs": 1, "negative": 0},
    "CBOW HS": {"sg": 0, "hs": 1, "negative": 0},
}
SHAPES: dict[str, dict[str, Any]] = {
    "skip-gram HS and NS": {"sg": 1, "hs": 1},
    "CBOW HS and NS": {"sg": 0, "hs": 1},
    **{f"dim {dim:,}": {"sg": 1, "vector_size": dim} for dim in (100, 300, 512, 1024)},
    "sample 0": {"sg": 1, "sample": 0},
    "CBOW, sample 0": {"sg": 0, "sample": 0},
    "window 10, 15 negatives": {"sg": 1, "window": 10, "negative": 15},
}

device_option = click.option("--device", default="auto", show_default=True)


def read(source: Any, documents: bool = False) -> Corpus:
    if isinstance(source, Path):
        return Corpus.from_files(source, documents="lines" if documents else None)
    return Corpus.from_tokens(source)


def untrained(corpus: Corpus, device: str, workers: Any = None, **chosen: Any) -> Any:
    if corpus.tags is not None:
        chosen["dm"] = not chosen.pop("sg", 0)
    if chosen.get("features") == "all":
        chosen["features"] = dict.fromkeys(itertools.chain(*corpus.keys.batches()), "all")
    kind = Doc2Vec if corpus.tags is not None else FastText if "bucket" in chosen else Word2Vec
    model = kind(device=device, workers=workers, **chosen)
    model.build_vocab(corpus)
    return model


def train(corpus: Corpus, device: str, workers: Any = None, **chosen: Any) -> Any:
    model = untrained(corpus, device, workers, **chosen)
    model.train()
    return model


def seconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def announce(device: str) -> None:
    click.echo(f"{choose_device(device).model or 'CPU'}, {available_cores()} cores\n")


def row(*cells: object) -> None:
    """A line of a Markdown table, so that results can be pasted into docs/."""
    click.echo("| " + " | ".join(map(str, cells)) + " |")


def heading(names: Iterable[str]) -> None:
    names = list(names)
    row(*names)
    click.echo("|" + "---|" * len(names))


def command_of(parts: dict[str, Callable[[Datasets, str], None]]) -> click.Command:
    """Runs the parts that are named, each with the data and the device."""

    @click.command()
    @data_option
    @device_option
    @click.argument("names", nargs=-1, type=click.Choice(list(parts)), required=True)
    def main(data: Datasets, device: str, names: tuple[str, ...]) -> None:
        announce(device)
        for name in names:
            parts[name](data, device)

    return main
