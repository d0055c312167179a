"""The calls that may give one model or many."""

from typing import Any

from w2v.api.base import Model
from w2v.api.loading import model_or_vectors
from w2v.api.plan import Plan
from w2v.base.keys import PathLike
from w2v.corpus import Corpus
from w2v.formats.model_file import ModelFile, wants_mapping
from w2v.model.settings import Runtime
from w2v.studies.blending import blended
from w2v.studies.ensemble import Ensemble
from w2v.vectors.opening import identify


def train(data: Any, **options: Any) -> Any:
    """What `w2v train` does, with its options by their names in Python.

    `data` is paths, a table of events or edges, lists of tokens or a `Corpus`. The result is a
    `Word2Vec`, `FastText`, `Doc2Vec` or `Ensemble`, as the options ask.
    """
    plan = Plan.of(data, options)
    return trained(plan, plan.read(data))


def blend(corpus: Any, **settings: Any) -> Any:
    """The best vectors that w2v can get from a text or a graph, as an ordinary model.

    It takes what `w2v.train` takes. A setting that is given holds for every member.
    """
    return train(corpus, **settings | {"blend": True})


def trained(plan: Plan, corpus: Corpus) -> Model | Ensemble:
    if plan.ensemble:
        return Ensemble.of(plan, corpus)
    return blended(plan, corpus) if "blend" in plan.uses else plan.train(plan.untrained(corpus))


def load(path: PathLike, mmap: str | None = None, device: str = "auto", workers: Any = None) -> Any:
    """Any model, ensemble or file of vectors, w2v's or another tool's, as its own class."""
    file = identify(path, wants_mapping(mmap))
    if isinstance(file, ModelFile) and "ensemble" in file.meta:
        return Ensemble.from_model_file(file)
    return model_or_vectors(path, file, Runtime(device, workers))
