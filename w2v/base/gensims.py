"""Where gensim keeps the classes that w2v has too."""

import functools
import importlib
from typing import Any

from w2v.errors import W2VError

HOMES = {
    "Word2Vec": "word2vec",
    "Doc2Vec": "doc2vec",
    "KeyedVectors": "keyedvectors",
    **dict.fromkeys(
        ["FastText", "load_facebook_model", "load_facebook_vectors", "save_facebook_model"],
        "fasttext",
    ),
}


@functools.cache
def gensims_own(name: str) -> Any:
    """gensim's own class, whether or not it has been replaced."""
    try:
        return getattr(importlib.import_module(f"gensim.models.{HOMES[name]}"), name)
    except ImportError as error:
        raise W2VError("this needs gensim. Run pip install gensim") from error
