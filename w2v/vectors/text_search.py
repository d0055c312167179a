"""Ranks documents for a text: half by meaning, and half by the words that they share with it."""

import numpy as np

from w2v.base.keys import Key
from w2v.corpus import Corpus
from w2v.errors import UnknownKeyError
from w2v.vectors.embedding import embed_all, embed_few
from w2v.vectors.known_words import Unknown, Words, look_up, words_of
from w2v.vectors.ranking import best_of
from w2v.vectors.store import VectorStore

SATURATION, LENGTH_EFFECT = 1.2, 0.75  # BM25's usual k1 and b
HEADING_WORDS = 2  # a document so short has its score halved, unless most are short


class TextSearch:
    def __init__(self, vectors: VectorStore, corpus: Corpus, workers: int) -> None:
        self._vectors, words = vectors, Words(vectors, corpus, workers)
        self._matrix = embed_all(vectors, words, Unknown())
        self._matrix[np.isnan(self._matrix[:, 0])] = 0  # an exact word may still find it
        self._numbers, renumbering = words.distinct()

        def numbered(batch: slice) -> tuple[np.ndarray, np.ndarray]:
            ids, offsets = words.ids(batch)
            return renumbering.take(ids), offsets

        self._batches = list(words.each(numbered))
        lengths = np.concatenate([[], *(np.diff(offsets) for _, offsets in self._batches)])
        self._count = int(np.count_nonzero(lengths))
        average = max(float(lengths.sum()), 1) / max(self._count, 1)
        self._saturation = SATURATION * (1 - LENGTH_EFFECT + LENGTH_EFFECT * lengths / average)
        self._trust = lengths / (lengths + min(HEADING_WORDS, average / 10))

    def scores(self, text: str) -> np.ndarray:
        """At most 1. NaN for a document about which neither kind of evidence says anything."""
        tokens = self._vectors.reading.tokens_of(text)
        (query,) = np.nan_to_num(embed_few(self._vectors, look_up(self._vectors, [tokens])))
        shared = self._shared_words(words_of(self._vectors, tokens))
        if not (query.any() or shared.any()):
            raise UnknownKeyError(f"no word of {text!r:.80} is in the model or in the data")
        cosines = self._matrix @ query
        return np.where((cosines != 0) | (shared > 0), self._trust * (cosines + shared) / 2, np.nan)

    def best(self, text: str, topn: int) -> list[tuple[int, float]]:
        scores = self.scores(text)
        return [(place, float(scores[place])) for place in best_of(scores, topn).tolist()]

    def _shared_words(self, words: list[Key]) -> np.ndarray:
        """BM25, as a share of the most that the words could score."""
        sought = sorted({self._numbers[word] for word in words if word in self._numbers})
        if not sought:
            return np.zeros(len(self._matrix))
        is_sought, pairs, first = np.zeros(len(self._numbers), bool), [], 0
        is_sought[sought] = True
        for numbers, offsets in self._batches:
            places = np.flatnonzero(is_sought.take(numbers))
            documents = first + np.searchsorted(offsets, places, "right") - 1
            pairs.append(documents * len(sought) + np.searchsorted(sought, numbers[places]))
            first += len(offsets) - 1
        distinct, repeats = np.unique(np.concatenate(pairs), return_counts=True)
        documents, found = np.divmod(distinct, len(sought))
        holders = np.bincount(found, minlength=len(sought))
        rarity = np.log((self._count + 1) / (holders + 0.5))
        gains = rarity[found] * repeats / (repeats + self._saturation[documents])
        return np.bincount(documents, gains, len(self._matrix)) / rarity.sum()
