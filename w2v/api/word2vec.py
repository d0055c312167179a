"""Word vectors."""

from collections.abc import Sequence
from typing import Any

from w2v.api.base import Model
from w2v.api.keywords import SETTING_NAMES, configure


class Word2Vec(Model):
    """Skip-gram (`sg=1`) or CBOW, with negative sampling, hierarchical softmax (`hs=1`) or both.

    Given `sentences` (lists of tokens, or a 2-D integer array) or `corpus_file`, it builds its
    vocabulary and trains at once. The vectors are in `.wv`. docs/library.md lists the settings.
    """

    def __init__(
        self,
        sentences: Any = None,
        corpus_file: Any = None,
        vector_size: int = 100,
        alpha: float | None = None,
        window: int = 5,
        min_count: int = 5,
        *,
        sample: float = 1e-3,
        seed: int | None = 1,
        workers: int | None = None,
        min_alpha: float = 1e-4,
        sg: int = 0,
        hs: int = 0,
        negative: int = 5,
        ns_exponent: float = 0.75,
        cbow_mean: int = 1,
        epochs: int = 5,
        shrink_windows: bool = True,
        max_final_vocab: int | None = None,
        callbacks: Sequence[Any] = (),
        device: str = "auto",
        optimizer: str = "sgd",
        progress: bool = False,
        **other: Any,
    ) -> None:
        named = {name: value for name, value in locals().items() if name in SETTING_NAMES}
        super().__init__(*configure(named | other))
        self._start(sentences, corpus_file, callbacks)
