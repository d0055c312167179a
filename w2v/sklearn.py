"""A scikit-learn transformer that turns raw texts into vectors."""

import warnings
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from scipy import sparse

from w2v.api.doc2vec import Doc2Vec
from w2v.api.word2vec import Word2Vec
from w2v.corpus import Corpus
from w2v.errors import CorpusError, SettingError, W2VError
from w2v.model.known_words import known_words
from w2v.model.settings import checked

try:
    from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
    from sklearn.utils.validation import check_is_fitted
except ImportError as error:
    raise W2VError("this needs scikit-learn. Run pip install scikit-learn") from error

# Each method's model, and where its defaults differ. Measured: see docs/queries.md.
METHODS: dict[str, tuple[Any, dict[str, Any]]] = {
    "mean": (Word2Vec, {"sg": 1, "epochs": 10}),
    "doc2vec": (Doc2Vec, {"dm": 0}),
}


class TextVectorizer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """A vector for each string: the "mean" of its words' vectors, or the one "doc2vec" infers.

    `settings` are those of `Word2Vec` or `Doc2Vec`, and `fit` leaves that model in `model_`.
    `tokenize` is "words" unless given, and may be a function. A text with no known word gets zeros.
    """

    def __init__(self, method: str = "mean", **settings: Any) -> None:
        self.method = method
        self.__dict__.update(settings)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The settings that were given. The others follow `method`, which a search may change."""
        return {name: value for name, value in vars(self).items() if name == name.strip("_")}

    def set_params(self, **params: Any) -> Self:
        """Any setting, given before or not. `fit` checks the names and the values."""
        self.__dict__.update(params)
        return self

    def fit(self, X: Any, y: Any = None) -> Self:
        self._train(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        """As `fit` and then `transform`, but the texts are read once. Doc2vec infers their vectors
        afresh, so that a classifier learns from the kind of vector that it will be given."""
        return self._vectors(self._train(X))

    def transform(self, X: Any) -> np.ndarray:
        """A float32 row for each text."""
        check_is_fitted(self)
        return self._vectors(_read(X, self._tokenize, self.model_.workers, unspaced=True))

    def _train(self, texts: Any) -> Corpus:
        settings = self.get_params()
        method, tokenize = settings.pop("method"), settings.pop("tokenize", "words")
        if method not in list(METHODS):
            raise SettingError(f"method must be mean or doc2vec, not {method!r}")
        model_class, defaults = METHODS[method]
        workers = settings.get("workers")
        corpus = _read(texts, tokenize, workers and checked("workers", workers))
        self.model_ = model_class(corpus, **defaults | settings)
        self._tokenize, self._n_features_out = tokenize, self.model_.vector_size
        return corpus

    def _vectors(self, corpus: Corpus) -> np.ndarray:
        if not isinstance(self.model_, Doc2Vec):
            return _means(self.model_, corpus)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".* have no word that the model knows")
            return np.nan_to_num(self.model_.infer_vectors(corpus), copy=False)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.transformer_tags.preserves_dtype = []
        return tags


def _read(texts: Any, tokenize: Any, workers: int | None, unspaced: bool = False) -> Corpus:
    if isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
        raise CorpusError(f"expected a list of texts, such as [{texts!r:.40}]")
    if len(shape := getattr(texts, "shape", ())) > 1:
        raise CorpusError(
            f"expected one column of texts, not a table of shape {shape}. In a ColumnTransformer, "
            'name the column as "text", not ["text"]'
        )
    return Corpus.from_texts(texts, tokenize=tokenize, unspaced=unspaced, workers=workers)


def _means(model: Word2Vec, corpus: Corpus) -> np.ndarray:
    """Of the words that inference would use, less the untrained ones."""
    rows, offsets, _ = known_words(model.network, corpus)
    is_trained = np.ones(len(model.wv), np.float32)
    is_trained[model.wv.untrained_rows] = 0
    bags = sparse.csr_array((is_trained[rows], rows, offsets), (len(corpus), len(model.wv)))
    return bags @ model.wv.trained_table().read() / np.maximum(bags.sum(axis=1), 1)[:, None]
