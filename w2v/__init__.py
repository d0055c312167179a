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
    from w2v.studies.tuner import tune
    from w2v.vectors import KeyedVectors
    from w2v.vectors.fasttext_vectors import load_facebook_vectors

__all__ = [
    "CallbackAny2Vec",
    "Corpus",
    "Doc2Vec",
    "Ensemble",
    "FastText",
    "KeyedVectors",
    "LineSentence",
    "TaggedDocument",
    "Word2Vec",
    "compare",
    "load_facebook_model",
    "load_facebook_vectors",
    "replace_gensim",
    "save_facebook_model",
    "tune",
]

_HOMES = {
    "CallbackAny2Vec": "w2v.api.callbacks",
    "Corpus": "w2v.corpus",
    "Doc2Vec": "w2v.api.doc2vec",
    "Ensemble": "w2v.studies.ensemble",
    "FastText": "w2v.api.fasttext",
    "KeyedVectors": "w2v.vectors",
    "LineSentence": "w2v.corpus",
    "TaggedDocument": "w2v.corpus",
    "Word2Vec": "w2v.api.word2vec",
    "compare": "w2v.studies.comparison",
    "load_facebook_model": "w2v.api.fasttext",
    "load_facebook_vectors": "w2v.vectors.fasttext_vectors",
    "replace_gensim": "w2v.gensim",
    "save_facebook_model": "w2v.api.fasttext",
    "tune": "w2v.studies.tuner",
}


def __getattr__(name: str) -> Any:
    """Each name is imported when it is first used, so that `w2v --help` need not load NumPy."""
    if name in _HOMES:
        return getattr(importlib.import_module(_HOMES[name]), name)
    if name in ("errors", "ops", "sklearn"):
        return importlib.import_module(f"w2v.{name}")
    raise AttributeError(f"module 'w2v' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*globals(), *__all__])
