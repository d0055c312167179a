"""Ranks documents for a text: half by meaning, and half by the words that they share with it."""

import numpy as np

from w2v.base.keys import Key
from w2v.corpus import Corpus
from w2v.errors import UnknownKeyError
from w2v.vectors.embedding import embed_all, embed_few
from w2v.vectors.known_words import Unknown, Words, look_up, words_of
from w2v.vectors.ranking import best_of
from w2v.vectors.splitting import tokens_of
from w2v.vectors.store import VectorStore

SATURATION, LENGTH_EFFECT = 1.2, 0.75  # BM25's usual k1 and b
FULL_WORDS = 8  # a shorter document, such as a heading, scores less; unless most are short


class TextSearch:
    def __init__(self, vectors: VectorStore, corpus: Corpus, workers: int) -> None:
        self._vectors, self._words = vectors, (words := Words(vectors, corpus, workers))
        self._matrix = embed_all(vectors, words, Unknown())
        self._matrix[np.isnan(self._matrix[:, 0])] = 0  # an exact word may still find it
        lengths = np.concatenate([[], *words.each(lambda batch: np.diff(words.ids(batch)[1]))])
        self._count = int(np.count_nonzero(lengths))
        average = max(float(lengths.sum()), 1) / max(self._count, 1)
        self._saturation = SATURATION * (1 - LENGTH_EFFECT + LENGTH_EFFECT * lengths / average)
        self._trust = np.minimum(1, lengths / min(FULL_WORDS, average / 2))

    def scores(self, text: str) -> np.ndarray:
        """At most 1. NaN for a document about which neither kind of evidence says anything."""
        tokens = tokens_of(self._vectors, text)
        (query,) = np.nan_to_num(embed_few(self._vectors, look_up(self._vectors, [tokens])))
        shared = self.shared_words(words_of(self._vectors, tokens))
        if not (query.any() or shared.any()):
            raise UnknownKeyError(f"no word of {text!r:.80} is in the model or in the data")
        cosines = self._matrix @ query
        return np.where((cosines != 0) | (shared > 0), self._trust * (cosines + shared) / 2, np.nan)

    def best(self, text: str, topn: int) -> list[tuple[int, float]]:
        scores = self.scores(text)
        return [(place, float(scores[place])) for place in best_of(scores, topn).tolist()]

    def shared_words(self, words: list[Key]) -> np.ndarray:
        """BM25, as a share of the most that the words could score."""
        sought = [keys for keys in map(self._words.spelling, dict.fromkeys(words)) if len(keys)]
        if not sought:
            return np.zeros(len(self._matrix))
        numbers = np.zeros(len(self._words.keys), np.min_scalar_type(len(sought)))
        for number, keys in enumerate(sought, 1):
            numbers[keys] = number

        def count(batch: slice) -> np.ndarray:
            ids, offsets = self._words.ids(batch)
            places = np.flatnonzero((held := numbers.take(ids)) > 0)
            documents = batch.start + np.searchsorted(offsets, places, "right") - 1
            pairs = documents * len(sought) + held[places] - 1
            return np.stack(np.unique(pairs, return_counts=True))

        pairs, repeats = np.concatenate(list(self._words.each(count)), axis=1)
        documents, found = np.divmod(pairs, len(sought))
        holders = np.bincount(found, minlength=len(sought))
        rarity = np.log((self._count + 1) / (holders + 0.5))
        gains = rarity[found] * repeats / (repeats + self._saturation[documents])
        return np.bincount(documents, gains, len(self._matrix)) / rarity.sum()
