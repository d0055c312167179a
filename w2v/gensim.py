"""Puts w2v's classes in the place of gensim's, for packages that import gensim themselves."""

import contextlib
import sys
import types
from typing import Any

from w2v.api.doc2vec import Doc2Vec
from w2v.api.fasttext import FastText, load_facebook_model, save_facebook_model
from w2v.api.word2vec import Word2Vec
from w2v.base.gensims import HOMES, gensims_own
from w2v.vectors import KeyedVectors
from w2v.vectors.fasttext_vectors import load_facebook_vectors


def replace_gensim() -> contextlib.ExitStack:
    """Make gensim's models and `KeyedVectors` w2v's, however they are or have been imported
    from gensim. Used in a `with` statement, it is undone when the block ends."""
    classes = Word2Vec, Doc2Vec, FastText, KeyedVectors
    own: list[Any] = [*classes, load_facebook_model, load_facebook_vectors, save_facebook_model]
    swaps = {each.__name__: (gensims_own(each.__name__), each) for each in own}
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
