"""What the benchmarks share: the usual settings, training on a corpus that is read once, tables."""

import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

from w2v import Doc2Vec, Word2Vec
from w2v.config import Runtime, Settings
from w2v.corpus import Corpus, read_corpus, read_files
from w2v.devices import available_cores, choose_device
from w2v.training.jobs import Freeze
from w2v.training.material import Material, learn_vocabulary
from w2v.training.run import Run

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
    workers = available_cores()
    if isinstance(source, Path):
        return read_files([source], workers=workers, documents="lines" if documents else None)
    return read_corpus(source, workers=workers, tagged=documents)


def untrained(corpus: Corpus, runtime: Runtime, **chosen: Any) -> tuple[Any, Material]:
    settings = Settings(**chosen, documents=corpus.tags is not None)
    model = (Doc2Vec if settings.documents else Word2Vec).assemble(settings, runtime)
    return model, learn_vocabulary(model.network, corpus, False, settings, runtime.workers)


def train(corpus: Corpus, device: str, workers: Any = None, **chosen: Any) -> Any:
    """What `Word2Vec(corpus, ...)` does once it has read the corpus."""
    model, material = untrained(corpus, Runtime(device, workers), **chosen)
    model.report = Run(model.network, model.settings, model.runtime, material, Freeze()).train()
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
