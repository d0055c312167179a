"""A word2vec and doc2vec trainer for CUDA GPUs and CPUs, with gensim's interface."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from w2v.api.callbacks import CallbackAny2Vec
    from w2v.api.doc2vec import Doc2Vec
    from w2v.api.fasttext import FastText, load_facebook_model, save_facebook_model
    from w2v.api.word2vec import Word2Vec
    from w2v.corpus import Corpus, LineSentence, TaggedDocument
    from w2v.gensim import replace_gensim
    from w2v.studies.comparison import compare
    from w2v.studies.ensemble import Ensemble
    from w2v.studies.evaluation import evaluate
    from w2v.studies.training import blend, load, train
    from w2v.studies.tuner import tune
    from w2v.vectors import KeyedVectors
    from w2v.vectors.fasttext_vectors import load_facebook_vectors

_NAMES = {
    "api.callbacks": ["CallbackAny2Vec"],
    "api.doc2vec": ["Doc2Vec"],
    "api.fasttext": ["FastText", "load_facebook_model", "save_facebook_model"],
    "api.word2vec": ["Word2Vec"],
    "corpus": ["Corpus", "LineSentence", "TaggedDocument"],
    "gensim": ["replace_gensim"],
    "studies.comparison": ["compare"],
    "studies.ensemble": ["Ensemble"],
    "studies.evaluation": ["evaluate"],
    "studies.training": ["blend", "load", "train"],
    "studies.tuner": ["tune"],
    "vectors": ["KeyedVectors"],
    "vectors.fasttext_vectors": ["load_facebook_vectors"],
}
_HOMES = {name: module for module, names in _NAMES.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    """Each name is imported when it is first used, so that `w2v --help` need not load NumPy."""
    if name in _HOMES:
        return getattr(importlib.import_module(f"w2v.{_HOMES[name]}"), name)
    if name in ("errors", "ops", "sklearn"):
        return importlib.import_module(f"w2v.{name}")
    raise AttributeError(f"module 'w2v' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*globals(), *__all__])
