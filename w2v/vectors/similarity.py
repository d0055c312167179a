"""Questions about how near keys and vectors are to one another, answered by cosine."""

import itertools
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from w2v.base.keys import Key
from w2v.base.matrix import unit
from w2v.errors import SettingError, UntrainedError
from w2v.vectors.ranking import NO_ROW, Barred, best_of, check_topn, cosines_with, top_rows
from w2v.vectors.store import VectorStore
from w2v.vectors.terms import as_terms, is_key, on_host, rows_among, several, with_weight

Term = Key | np.ndarray
Terms = Term | Iterable[Term | tuple[Term, float]] | None
Ranking = Any  # a list of (key, score), best first; with topn=None, an array of every score


class SimilarityQueries(VectorStore):
    """Wherever a term is asked for, a key or a vector will do."""

    def nearest(
        self,
        queries: Any,
        topn: int = 10,
        among: Any = None,
        device: str = "auto",
        exclude: Iterable[Iterable[Key]] | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The nearest rows to each of many keys or vectors, as (indices, cosines).

        Both arrays have a row for each query, best first; an index is a place in `index_to_key`.
        A key is never its own neighbour. `among` limits the answers to some keys, given as a
        list, a boolean mask over the rows, or a dict or Series of booleans by key. `exclude` has a
        list of keys for each query, which it must not return. A place that nothing fills holds -1
        and NaN.
        """
        table = self.trained_table()
        check_topn(topn)
        vectors, own_rows = self._batch(queries)
        candidates = self.candidate_rows(among)
        if among is None and len(candidates) > 1 and (own_rows != NO_ROW).all():
            topn = min(topn, len(candidates) - 1)
        untrained = np.isin(own_rows, self.untrained_rows)
        if self.subwords:  # an unknown key may have none that was trained
            untrained |= ~vectors.any(axis=1)
        if untrained.any():
            warnings.warn(
                f"{untrained.sum():,} of the queries were never trained, and get no neighbours",
                stacklevel=2,
            )
            vectors[untrained] = np.nan
        barred = self._barred(own_rows, exclude)
        return top_rows(
            table, vectors, topn, cosine=True, among=candidates, exclude=barred, device=device
        )

    def _barred(self, own_rows: np.ndarray, exclude: Any) -> Barred:
        if exclude is None:
            return own_rows, np.ones(len(own_rows), np.int64)
        lists = list(exclude)
        if len(lists) != len(own_rows) or not all(
            isinstance(keys, Iterable) and not is_key(keys) for keys in lists
        ):
            raise SettingError(f"exclude needs {len(own_rows):,} lists of keys, one for each query")
        lists = list(map(list, lists))
        sizes = np.fromiter(map(len, lists), np.int64)
        rows = self.find_rows(itertools.chain(*lists), asked=True).astype(np.int64)
        return np.insert(rows, np.cumsum(sizes), own_rows), sizes + 1

    def candidate_rows(self, among: Any) -> np.ndarray:
        """Those of `rows_among` that have been trained."""
        rows, untrained = rows_among(self, among), self.untrained_rows
        return np.setdiff1d(rows, untrained, assume_unique=True) if len(untrained) else rows

    def _batch(self, queries: Any) -> tuple[np.ndarray, np.ndarray]:
        """The queries as a matrix, and the row of each one that is a key."""
        if hasattr(queries, "dtype") and queries.ndim:
            queries = on_host(queries)
            if queries.ndim > 1 or queries.dtype.kind == "f":
                vectors = np.atleast_2d(queries)
                return vectors, np.full(len(vectors), NO_ROW)
            queries = queries.tolist()
        terms = as_terms(queries)
        if terms and isinstance(terms[0], float | np.floating):
            terms = [terms]  # one vector, as a list
        rows = self._rows_of(terms)
        vectors = np.empty((len(terms), self.vector_size), np.float32)
        if (rows != NO_ROW).any():
            self.table.read().take(rows, axis=0, out=vectors, mode="clip")
        others = np.flatnonzero(rows == NO_ROW).tolist()
        if unknown := [place for place in others if is_key(terms[place])]:
            vectors[unknown] = self._compose([terms[place] for place in unknown])
        for place in set(others) - set(unknown):
            vectors[place] = self._vector(terms[place])
        return vectors, rows

    def most_similar(
        self,
        positive: Terms = None,
        negative: Terms = None,
        topn: int | None = 10,
        clip_start: int = 0,
        clip_end: int | None = None,
        restrict_vocab: int | None = None,
        indexer: Any = None,
    ) -> Ranking:
        """The keys nearest to the sum of the `positive` terms less the `negative` ones.

        A term may come with a weight, as (term, weight). The keys given are not returned. Only
        the first `restrict_vocab` rows are searched, or else rows `clip_start` to `clip_end`.
        """
        weighted = [with_weight(term, 1.0) for term in as_terms(positive)]
        weighted += [with_weight(term, -1.0) for term in as_terms(negative)]
        terms, weights = [term for term, _ in weighted], [weight for _, weight in weighted]
        mean = self.get_mean_vector(terms, weights, post_normalize=True, ignore_missing=False)
        if indexer is not None and topn is not None:
            return indexer.most_similar(mean, topn)
        clipped = slice(clip_start, clip_end or None)
        rows = _first_rows(restrict_vocab) if restrict_vocab else clipped
        return self._ranking(self._cosines(mean, rows), rows, topn, terms)

    def similar_by_key(
        self, key: Key, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Ranking:
        return self.most_similar([key], topn=topn, restrict_vocab=restrict_vocab)

    def similar_by_word(
        self, word: Key, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Ranking:
        return self.similar_by_key(word, topn, restrict_vocab)

    def similar_by_vector(
        self, vector: ArrayLike, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Ranking:
        return self.most_similar([self._vector(vector)], topn=topn, restrict_vocab=restrict_vocab)

    def most_similar_cosmul(
        self,
        positive: Terms = None,
        negative: Terms = None,
        topn: int | None = 10,
        restrict_vocab: int | None = None,
    ) -> Ranking:
        """Rank by 3CosMul (Levy and Goldberg, 2014): Π positive / (Π negative + 1e-6).

        Each factor is a cosine shifted into 0..1.
        """
        positive, negative = as_terms(positive), as_terms(negative)
        if not positive:
            raise SettingError("most_similar_cosmul needs at least one positive key or vector")
        rows = _first_rows(restrict_vocab)

        def product(terms: list[Any]) -> np.ndarray:
            cosines = [self._cosines(self._vector(term, norm=True), rows) for term in terms]
            return np.prod((1 + np.array(cosines, np.float32)) / 2, axis=0)

        scores = product(positive) / (product(negative) + 1e-6)
        return self._ranking(scores, rows, topn, positive + negative)

    def get_mean_vector(
        self,
        keys: Iterable[Term],
        weights: ArrayLike | None = None,
        pre_normalize: bool = True,
        post_normalize: bool = False,
        ignore_missing: bool = True,
    ) -> np.ndarray:
        """Σ weight × vector / Σ |weight|. `pre_normalize` scales keys' vectors to length 1."""
        self.trained_table()
        terms = several(keys)
        factors = np.ones(len(terms)) if weights is None else np.asarray(weights)
        if factors.shape != (len(terms),):
            raise SettingError(f"{len(terms)} keys need {len(terms)} weights, not {factors.size}")
        if all(map(is_key, terms)) and not (self.subwords and (self.find_rows(terms) < 0).any()):
            rows = self.find_rows(terms, asked=True) if ignore_missing else self.get_indices(terms)
            used = (rows != NO_ROW) & ~self.are_untrained(rows)
            if not (ignore_missing or used.all()):
                self._vector(terms[used.argmin()])  # raises, with the reason
            vectors, factors = self.table.read()[rows[used]], factors[used]
            vectors = unit(vectors) if pre_normalize else vectors
        else:
            used = [not (ignore_missing and is_key(t)) or self.has_learned(t) for t in terms]
            kept = itertools.compress(terms, used)
            vectors = np.array([self._vector(term, norm=pre_normalize) for term in kept])
            factors = factors[used]
        mean = factors.astype(np.float64) @ vectors / (np.abs(factors).sum() or 1)
        return (unit(mean) if post_normalize else mean).astype(np.float32)

    def similarity(self, w1: Term, w2: Term) -> np.float32:
        first, second = (unit(self._vector(term).astype(np.float64)) for term in (w1, w2))
        return np.float32(first @ second)

    def distance(self, w1: Term, w2: Term) -> np.float32:
        return 1 - self.similarity(w1, w2)

    def n_similarity(self, ws1: Iterable[Term], ws2: Iterable[Term]) -> np.float32:
        """The cosine between the means of two sets. Unknown keys are left out."""
        first, second = (self.get_mean_vector(ws, pre_normalize=False) for ws in (ws1, ws2))
        return self.similarity(first, second)

    def distances(self, word_or_vector: Term, other_words: Iterable[Key] = ()) -> np.ndarray:
        """1 - cosine, to each of `other_words` or else to every key."""
        vector = self._vector(word_or_vector)
        others: list[Any] = [other_words] if is_key(other_words) else list(other_words)
        if others:
            return 1 - self.cosine_similarities(vector, [self._vector(key) for key in others])
        return 1 - self._cosines(unit(vector))

    @staticmethod
    def cosine_similarities(vector_1: ArrayLike, vectors_all: ArrayLike) -> np.ndarray:
        return unit(np.asarray(vectors_all)) @ unit(np.asarray(vector_1))

    def most_similar_to_given(self, key1: Term, keys_list: Sequence[Key]) -> Key:
        keys = several(keys_list)
        keys = [key for key in keys if key not in self or self.has_learned(key)] or keys
        return keys[np.argmin(self.distances(key1, keys))]

    def closer_than(self, key1: Key, key2: Key) -> list[Key]:
        """The keys that are nearer to `key1` than `key2` is."""
        distances = self.distances(key1)
        first, second = self.row_of(key1), self.row_of(key2)
        closer = distances < (self.distance(key1, key2) if second == NO_ROW else distances[second])
        closer[self.untrained_rows] = closer[[first] if first != NO_ROW else []] = False
        return [self.index_to_key[row] for row in np.flatnonzero(closer)]

    def rank(self, key1: Key, key2: Key) -> int:
        """The place of `key2` among the neighbours of `key1`, from 1."""
        return len(self.closer_than(key1, key2)) + 1

    def relative_cosine_similarity(self, wa: Key, wb: Key, topn: int = 10) -> float:
        """Their cosine, as a share of the summed cosines of the `topn` nearest to `wa`."""
        neighbours = self.similar_by_key(wa, topn)
        if not neighbours:
            raise SettingError(f"{wa!r} has no neighbours to compare with; topn is {topn}")
        return float(self.similarity(wa, wb)) / sum(score for _, score in neighbours)

    def rank_by_centrality(
        self, words: Iterable[Key], use_norm: bool = True
    ) -> list[tuple[np.float32, Key]]:
        """(score, word) for each known word, from the nearest to their mean to the farthest."""
        self.trained_table()
        words = several(words)
        known = [word for word in words if self.has_learned(word)]
        if not known:
            raise SettingError(f"none of {words!r:.80} is in the vocabulary")
        if unknown := [word for word in words if not self.has_learned(word)]:
            warnings.warn(
                f"left out, as not in the vocabulary or never trained: {unknown!r:.80}",
                stacklevel=2,
            )
        vectors = unit(self[known]) if use_norm else self[known]
        scored = zip(vectors @ unit(vectors.mean(axis=0)), known, strict=True)
        return sorted(scored, key=lambda pair: (pair[0], str(pair[1])), reverse=True)

    def doesnt_match(self, words: Iterable[Key]) -> Key:
        """The word farthest from the mean of them all."""
        return self.rank_by_centrality(words)[-1][1]

    def has_learned(self, key: Key) -> bool:
        """Whether the key has a vector, and training has reached it."""
        if (row := self.get_index(key, NO_ROW)) == NO_ROW:
            return key in self and bool(self[key].any())
        return not self.is_untrained(row)

    def _vector(self, term: Any, norm: bool = False) -> np.ndarray:
        """A key's vector, scaled to length 1 if `norm`; or the vector given, as it is."""
        if is_key(term):
            vector = self.get_vector(term, norm)
            if (row := self.row_of(term)) == NO_ROW and not vector.any():
                raise UntrainedError(
                    f"{term!r} is not in the vocabulary, and none of its n-grams or features was "
                    "trained, so it is like nothing"
                )
            if row != NO_ROW and self.is_untrained(row):
                why = "it never stood beside another known word"
                if self.are_tags:
                    why = "its document has no known word"
                raise UntrainedError(
                    f"{term!r} was never trained, so it is like nothing: {why}, it was locked "
                    "from its start, or train has not been called since it was added"
                )
            return vector
        vector = np.asarray(term)
        if vector.shape != (self.vector_size,) or vector.dtype.kind not in "fiu":
            raise SettingError(
                f"expected a key or a vector of {self.vector_size} numbers, not "
                f"{vector.dtype} of shape {vector.shape}"
            )
        return vector.astype(np.float32, copy=False)

    def _rows_of(self, terms: list[Any]) -> np.ndarray:
        """Looking up many at once is quicker, but first indexes every key."""
        if len(terms) > 100 and set(map(type, terms)) <= {str, int}:
            found = self.find_rows(terms, asked=True).astype(np.int64)
            found[found < 0] = [self.row_of(terms[place]) for place in np.flatnonzero(found < 0)]
            return found
        rows = (self.row_of(term) if is_key(term) else NO_ROW for term in terms)
        return np.fromiter(rows, np.int64, len(terms))

    def _cosines(self, direction: np.ndarray, rows: slice = slice(None)) -> np.ndarray:
        return cosines_with(self.trained_table(), direction, rows)

    def _ranking(self, scores: np.ndarray, rows: slice, topn: int | None, terms: list) -> Ranking:
        """The best keys by `scores`, which cover `rows`, without those among `terms`."""
        if topn is None:
            return scores
        check_topn(topn)
        if topn < 1:
            return []
        first = rows.indices(len(self))[0]
        given = set(self._rows_of(terms).tolist())
        untrained = self.untrained_rows - first
        scores[untrained[(untrained >= 0) & (untrained < len(scores))]] = np.nan
        return [
            (self.index_to_key[first + place], float(scores[place]))
            for place in best_of(scores, topn + len(given)).tolist()
            if first + place not in given
        ][:topn]


def _first_rows(count: int | None) -> slice:
    if count is not None and (not isinstance(count, int | np.integer) or count < 0):
        raise SettingError(f"restrict_vocab must be a number of rows, not {count!r}")
    return slice(0, count or None)
