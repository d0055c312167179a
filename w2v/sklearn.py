"""A scikit-learn transformer that turns texts into vectors."""

import os
import warnings
from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from w2v.api.base import Model
from w2v.api.doc2vec import Doc2Vec
from w2v.api.fasttext import FastText
from w2v.api.plan import phrase_settings
from w2v.api.word2vec import Word2Vec
from w2v.corpus import Corpus
from w2v.corpus.given import read_new_documents
from w2v.corpus.reading import TextReading
from w2v.errors import CorpusError, SettingError, W2VError
from w2v.model.settings import Runtime
from w2v.studies.training import load
from w2v.vectors import KeyedVectors
from w2v.vectors.embedding import mean_vectors
from w2v.vectors.known_words import Words
from w2v.vectors.splitting import read_new_text

try:
    from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
    from sklearn.utils.validation import check_is_fitted
except ImportError as error:
    raise W2VError("this needs scikit-learn. Run pip install scikit-learn") from error

# Each method's model, and where its defaults differ. Measured: see docs/texts.md.
METHODS: dict[str, tuple[Any, dict[str, Any]]] = {
    "mean": (Word2Vec, {"sg": 1, "epochs": 10}),
    "weighted": (Word2Vec, {"sg": 1, "epochs": 10}),
    "doc2vec": (Doc2Vec, {"dm": 0}),
}


class TextVectorizer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """A vector for each string or list of tokens: the "mean" of its words' vectors, their
    "weighted" sum as from `embed`, or the one that "doc2vec" infers. No known word gives zeros.

    `model` is a trained model, vectors or a path, and is used as it is. Without it, `fit` trains
    one with `settings`, which may include `tokenize`, `phrases` and `subwords`.
    """

    def __init__(self, method: str = "mean", model: Any = None, **settings: Any) -> None:
        self.method, self.model = method, model
        self.__dict__.update(settings)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The settings that were given. The others follow `method`, which a search may change."""
        return {name: value for name, value in vars(self).items() if name == name.strip("_")}

    def set_params(self, **params: Any) -> Self:
        """Any setting, given before or not. `fit` checks the names and the values."""
        self.__dict__.update(params)
        return self

    def fit(self, X: Any = None, y: Any = None) -> Self:
        """Leaves the model in `model_`."""
        self._fit(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        """As `fit` and then `transform`, but the texts are read once. Doc2vec infers their vectors
        afresh, so that a classifier learns from the kind of vector that it will be given."""
        return self._vectors(self._fit(X))

    def transform(self, X: Any) -> np.ndarray:
        """A float32 row for each text."""
        if self.model is not None and not hasattr(self, "model_"):
            self.fit()
        check_is_fitted(self)
        return self._vectors(X)

    def _vectors(self, texts: Any) -> np.ndarray:
        vectors, workers = getattr(self.model_, "wv", self.model_), self._workers
        corpus = read_new_text(vectors, _checked(texts), None, workers)
        if self._method == "mean":
            return mean_vectors(vectors, Words(vectors, corpus, workers))
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".* have no word that the model knows")
            if self._method == "weighted":
                return np.nan_to_num(vectors.embed(corpus, workers=workers), copy=False)
            return np.nan_to_num(self.model_.infer_vectors(corpus), copy=False)

    def _fit(self, texts: Any) -> Any:
        """Returns the texts, as a corpus if it had to read them."""
        settings = self.get_params()
        method, model = settings.pop("method"), settings.pop("model")
        if method not in list(METHODS):
            raise SettingError(f"method must be mean, weighted or doc2vec, not {method!r}")
        runtime = Runtime(settings.get("device", "auto"), settings.get("workers"))  # type: ignore[arg-type]
        if model is None:
            reading = TextReading(tokenize=settings.pop("tokenize", "words"))
            texts = read_new_documents(_checked(texts), None, reading, runtime.workers)
            model = _trained(texts, method, settings)
        else:
            for name in sorted(settings.keys() - {"device", "workers"}):
                raise SettingError(f"{name} is for training, and the model is used as it is")
            model = _opened(model, method, runtime)
        self.model_, self._method, self._workers = model, method, runtime.workers
        self._n_features_out = getattr(model, "wv", model).vector_size
        return texts

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.requires_fit = self.model is None
        tags.transformer_tags.preserves_dtype = []
        return tags


def _checked(texts: Any) -> Any:
    if isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
        raise CorpusError(f"expected a list of texts, such as [{texts!r:.40}]")
    if len(shape := getattr(texts, "shape", ())) > 1:
        raise CorpusError(
            f"expected one column of texts, not a table of shape {shape}. In a ColumnTransformer, "
            'name the column as "text", not ["text"]'
        )
    return texts


def _trained(corpus: Corpus, method: str, settings: dict[str, Any]) -> Model:
    model_class, defaults = METHODS[method]
    if phrases := phrase_settings(settings.pop("phrases", None)):
        corpus = corpus.with_phrases(**phrases)
    if model_class is Word2Vec and settings.pop("subwords", False):
        model_class = FastText
    return model_class(corpus, **defaults | settings)


def _opened(model: Any, method: str, runtime: Runtime) -> Any:
    if isinstance(model, str | os.PathLike):
        model = load(model, device=runtime.device, workers=runtime.workers)
    if not isinstance(vectors := getattr(model, "wv", model), KeyedVectors):
        raise SettingError(f"model must be a w2v model, its vectors or a path, not {model!r:.60}")
    if method != "doc2vec":
        vectors.trained_table()
    elif not isinstance(model, Model):
        raise SettingError("doc2vec needs a whole model. For vectors alone, use mean or weighted")
    return model
