"""Puts w2v's models in the place of an installed gensim's. The rest of gensim stays."""

import contextlib
import sys
import types
from typing import Any

from w2v.api.doc2vec import Doc2Vec
from w2v.api.fasttext import FastText, load_facebook_model, save_facebook_model
from w2v.api.word2vec import Word2Vec
from w2v.vectors import KeyedVectors
from w2v.vectors.fasttext_vectors import FastTextKeyedVectors, load_facebook_vectors

OURS: dict[str, list[Any]] = {
    "word2vec": [Word2Vec],
    "doc2vec": [Doc2Vec],
    "keyedvectors": [KeyedVectors],
    "fasttext": [
        *(FastText, FastTextKeyedVectors),
        *(load_facebook_model, load_facebook_vectors, save_facebook_model),
    ],
}


def swap_classes(undo: contextlib.ExitStack) -> dict[Any, Any]:
    """Returns gensim's own, by w2v's."""

    def rebind(namespace: dict[str, Any], name: str, value: Any) -> None:
        undo.callback(namespace.__setitem__, name, namespace[name])
        namespace[name] = value

    reals = {home: sys.modules[f"gensim.models.{home}"] for home in OURS}
    swaps = {
        each.__name__: (getattr(real, each.__name__), each)
        for home, real in reals.items()
        for each in OURS[home]
    }
    classes = {name: ours for name, (_, ours) in swaps.items()}

    # gensim's other classes go on using its real modules, so importers are given copies.
    for home, real in reals.items():
        copy = types.ModuleType(real.__name__)
        vars(copy).update({name: classes.get(name, it) for name, it in vars(real).items()})
        swaps[home] = real, copy
        rebind(sys.modules, real.__name__, copy)

    for path, module in list(sys.modules.items()):
        is_gensims = path.startswith("gensim.") and path != "gensim.models"
        if type(module) is types.ModuleType and not is_gensims:
            for name, (theirs, ours) in swaps.items():
                if vars(module).get(name) is theirs:
                    rebind(vars(module), name, ours)
    return {ours: theirs for theirs, ours in swaps.values()}
