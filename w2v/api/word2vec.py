"""Word vectors."""

from collections.abc import Mapping, Sequence
from typing import Any

from w2v.api.base import Model
from w2v.api.keywords import (
    DEFAULT,
    OF_ONE_CLASS,
    RUNTIME_NAMES,
    SETTING_NAMES,
)
from w2v.base.keys import Key, PathLike
from w2v.errors import UnsupportedError

_NAMED = {*SETTING_NAMES, *RUNTIME_NAMES, "features"}


class Word2Vec(Model):
    """Skip-gram (`sg=1`) or CBOW, with negative sampling, hierarchical softmax (`hs=1`) or both.

    Given `sentences` (lists of tokens, or a 2-D integer array) or `corpus_file`, it builds its
    vocabulary and trains at once. The vectors are in `.wv`. docs/library.md lists the settings
    and their defaults.
    """

    kind = "Word2Vec"

    def __init__(
        self,
        sentences: Any = None,
        corpus_file: Any = None,
        vector_size: int = DEFAULT,
        alpha: float | None = None,
        window: int = DEFAULT,
        min_count: int = DEFAULT,
        *,
        sample: float = DEFAULT,
        seed: int | None = DEFAULT,
        workers: int | None = None,
        min_alpha: float = DEFAULT,
        sg: int = DEFAULT,
        hs: int = DEFAULT,
        negative: int = DEFAULT,
        ns_exponent: float = DEFAULT,
        cbow_mean: int = DEFAULT,
        epochs: int = DEFAULT,
        shrink_windows: bool = DEFAULT,
        max_final_vocab: int | None = None,
        context: str = DEFAULT,
        features: Mapping[Key, Any] | PathLike | None = None,
        callbacks: Sequence[Any] = (),
        device: str = "auto",
        optimizer: str = "sgd",
        progress: bool = False,
        **other: Any,
    ) -> None:
        named = {name: value for name, value in locals().items() if name in _NAMED}
        for name in other.keys() & OF_ONE_CLASS.keys():
            if OF_ONE_CLASS[name] != self.kind:
                raise UnsupportedError(f"{name} is a keyword of {OF_ONE_CLASS[name]}")
        self._configure(named | other, *["subwords"] * (self.kind == "FastText"))
        self._start(sentences, corpus_file, callbacks)
