"""Word vectors."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from w2v.api.base import Model
from w2v.api.keywords import DEFAULT, SETTING_NAMES, SUBWORD_NAMES, configure
from w2v.base.keys import Key
from w2v.errors import UnsupportedError
from w2v.vectors.subwords import Subwords


class Word2Vec(Model):
    """Skip-gram (`sg=1`) or CBOW, with negative sampling, hierarchical softmax (`hs=1`) or both.

    Given `sentences` (lists of tokens, or a 2-D integer array) or `corpus_file`, it builds its
    vocabulary and trains at once. The vectors are in `.wv`. docs/library.md lists the settings
    and their defaults.
    """

    kind = "Word2Vec"
    own_defaults: ClassVar[dict[str, Any]] = {}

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
        features: Mapping[Key, Any] | None = None,
        callbacks: Sequence[Any] = (),
        device: str = "auto",
        optimizer: str = "sgd",
        progress: bool = False,
        **other: Any,
    ) -> None:
        named = {name: value for name, value in locals().items() if name in SETTING_NAMES}
        given = {name: value for name, value in (named | other).items() if value is not DEFAULT}
        for name in SUBWORD_NAMES & (given.keys() - self.own_defaults.keys()):
            raise UnsupportedError(f"{name} is a keyword of FastText")
        super().__init__(*configure(self.own_defaults | given))
        self.chosen = frozenset(
            name for name in self.own_defaults | given if (name, alpha) != ("alpha", None)
        )
        if features is not None:
            self.add_features(features)
        self._start(sentences, corpus_file, callbacks)

    def add_features(self, features: Mapping[Any, Any]) -> None:
        """From now on, each of these keys is the mean of its own row and its features' rows."""
        subwords = self.wv.subwords or Subwords(self.vector_size, self.settings.ngrams)
        subwords.add_features(features)
        self.wv.subwords = subwords
