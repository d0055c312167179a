"""Puts w2v's classes in the place of gensim's, for packages that import gensim themselves."""

import contextlib
import functools
import importlib
import sys
import types
from typing import Any

import w2v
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
def original(name: str) -> Any:
    """gensim's own class, whether or not it has been replaced."""
    try:
        return getattr(importlib.import_module(f"gensim.models.{HOMES[name]}"), name)
    except ImportError as error:
        raise W2VError("this needs gensim. Run pip install gensim") from error


def replace_gensim() -> contextlib.ExitStack:
    """Make gensim's models and `KeyedVectors` w2v's, however they are or have been imported
    from gensim. Used in a `with` statement, it is undone when the block ends."""
    swaps = {name: (original(name), getattr(w2v, name)) for name in HOMES}
    undo = contextlib.ExitStack()

    def rebind(namespace: dict[str, Any], name: str, value: Any) -> None:
        undo.callback(namespace.__setitem__, name, namespace[name])
        namespace[name] = value

    # gensim's other classes go on using its real modules, so importers are given copies.
    for home in dict.fromkeys(HOMES.values()):
        real = sys.modules[f"gensim.models.{home}"]
        copy = types.ModuleType(real.__name__)
        vars(copy).update(
            vars(real), **{name: swaps[name][1] for name in HOMES if name in vars(real)}
        )
        swaps[home] = real, copy
        rebind(sys.modules, real.__name__, copy)

    for path, module in list(sys.modules.items()):
        is_gensims = path.startswith("gensim.") and path != "gensim.models"
        if type(module) is types.ModuleType and not is_gensims:
            for name, (theirs, ours) in swaps.items():
                if vars(module).get(name) is theirs:
                    rebind(vars(module), name, ours)
    return undo
