"""Ranks words by input × output vectors: what the model expects to see beside a context."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from w2v.base.keys import Key
from w2v.errors import SettingError, TrainingError
from w2v.model.network import Network
from w2v.model.settings import Settings
from w2v.vectors.ranking import best_of, check_topn, top_rows
from w2v.vectors.terms import rows_among


def require_outputs(network: Network, settings: Settings) -> None:
    if not settings.negative or network.outputs.is_zero():
        raise TrainingError("predicting words needs a model that was trained with negative > 0")


def _candidates(network: Network, settings: Settings, among: Any) -> np.ndarray:
    """With a one-sided window, a word may be predicted that never predicts."""
    words = network.words
    return words.candidate_rows(among) if settings.context == "both" else rows_among(words, among)


def pooled_contexts(
    network: Network, settings: Settings, contexts: Iterable[Iterable[Key]]
) -> np.ndarray:
    """The hidden vector of each context's known words; NaN if it has none."""
    require_outputs(network, settings)
    words = network.words
    words.trained_table()
    hidden = []
    for context in contexts:
        if isinstance(context, str) or not isinstance(context, Iterable):
            raise SettingError(f"a context must be a list of words: write [{context!r}]")
        if known := list(filter(words.has_learned, context)):
            hidden.append(words[known].sum(axis=0) / (len(known) if settings.cbow_mean else 1))
        else:
            hidden.append(np.full(settings.vector_size, np.nan, np.float32))
    return np.array(hidden, np.float32).reshape(-1, settings.vector_size)


def likeliest_words(
    network: Network, settings: Settings, hidden: np.ndarray, topn: int
) -> list[tuple[Key, float]]:
    """With each word's probability under a softmax over the whole vocabulary."""
    check_topn(topn)
    scores = network.outputs.read() @ hidden
    odds = np.exp(scores - scores.max())
    probabilities = odds / odds.sum()
    rows = _candidates(network, settings, None)
    best = rows[best_of(scores[rows], topn)] if topn > 0 else []
    return [(network.words.index_to_key[row], float(probabilities[row])) for row in best]


def best_outputs(
    network: Network, settings: Settings, hidden: np.ndarray, topn: int, among: Any, device: str
) -> tuple[np.ndarray, np.ndarray]:
    """(rows, scores) for each hidden vector. Where that is NaN they are -1 and NaN."""
    unknown = np.isnan(hidden[:, 0])
    candidates = _candidates(network, settings, among)
    rows, scores = top_rows(
        network.outputs, np.nan_to_num(hidden), topn, cosine=False, among=candidates, device=device
    )
    rows[unknown], scores[unknown] = -1, np.nan
    return rows, scores
