"""Ranks the items that may come next: by the vectors, and then again with the counts."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from w2v.base.matrix import Matrix
from w2v.base.resources import in_order
from w2v.errors import SettingError
from w2v.model.network import Network
from w2v.model.prediction import require_outputs
from w2v.model.recommender import Pairs
from w2v.model.recommending.histories import Histories, Lists
from w2v.model.sampling import keep_thresholds
from w2v.model.settings import Runtime, Settings
from w2v.vectors.ranking import NO_ROW, check_topn, top_rows
from w2v.vectors.terms import rows_among

if TYPE_CHECKING:  # a model with no counts has no use for Numba
    from w2v.model.recommending.candidates import Knowledge, Queries

TASK_QUERIES = 2048
BATCH_QUERIES, BATCH_PLACES = 2**18, 2**22

Ranking = tuple[np.ndarray, np.ndarray]  # rows and scores, as `top_rows` gives them


class Ranker:
    uses_vectors = True  # a baseline does not

    def __init__(
        self,
        network: Network,
        settings: Settings,
        runtime: Runtime,
        topn: int,
        among: Any = None,
        repeats: bool = False,
    ) -> None:
        require_outputs(network, settings)
        check_topn(topn)
        if topn < 1:
            raise SettingError(f"topn must be at least 1, not {topn}")
        self.words, self._network, self._settings = network.words, network, settings
        self._runtime, self.repeats = runtime, bool(repeats)
        self.recommender, self.counts = network.recommender, network.counts()
        if self.recommender and self.words.subwords:  # an item with only features counts as typical
            is_unseen = self.words.column("counts") == 0
            if is_unseen.any() and not is_unseen.all():
                seen = self.counts[~is_unseen]
                self.counts[is_unseen] = np.median(seen[:: 1 + len(seen) // 256])
        # With context="after" an item predicts those before it, so the next is the one that best
        # predicts the latest. One that never follows has no input vector.
        self._is_backward = settings.context == "after"
        inputs = self.words.trained_table()
        self._targets = inputs if self._is_backward else network.outputs
        self._among = None if among is None else rows_among(self.words, among)
        if self._is_backward and len(untrained := self.words.untrained_rows):
            allowed = np.arange(len(inputs)) if self._among is None else self._among
            self._among = np.setdiff1d(allowed, untrained, assume_unique=True)
        self.topn = min(int(topn), len(inputs if self._among is None else self._among))

    def rank(self, histories: Histories, exclude: Lists | None = None) -> Ranking:
        barred = self._barred(histories, exclude)
        if not (self.recommender and self.topn):
            vectors, searches = self._latest_vectors(histories)
            return self._search(vectors[searches], max(self.topn, 1), barred)
        rows, scores = self._rerank(self._queries(histories, barred))
        if len(short := np.flatnonzero(rows[:, -1] == NO_ROW)):  # too many candidates were barred
            queries = self._queries(histories.take(short), barred.take(short), is_shared=False)
            rows[short], scores[short] = self._rerank(queries)
        return rows, scores

    def batches(
        self, histories: Histories, exclude: Lists | None = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Some of the histories' places, and their ranking."""
        step = max(1, min(BATCH_QUERIES, BATCH_PLACES // max(self.topn, 1)))
        for first in range(0, histories.count, step):
            some = np.arange(first, min(first + step, histories.count))
            yield some, *self.rank(histories.take(some), exclude and exclude.take(some))

    def describe(self, histories: Histories) -> tuple[np.ndarray, np.ndarray]:
        """Each history's candidates, filled up with -1, and their features."""
        from w2v.model.recommending.candidates import score

        known, queries = self._knowledge(), self._queries(histories, self._barred(histories, None))
        self._targets.forget_derived()  # a model that may only be saved need not hold a copy
        return score(known, queries, 0, _unfilled(histories.count, 1), describes_all=True)

    def _barred(self, histories: Histories, exclude: Lists | None) -> Lists:
        own = histories.events.joined(histories.parts)
        own = Lists.empty(histories.count) if self.repeats else own
        return own if exclude is None else own.joined(exclude)

    def _latest_vectors(self, histories: Histories) -> tuple[np.ndarray, np.ndarray]:
        """The distinct vectors of the histories' last items that have one, and each history's
        place among them. A history with none has zeros."""
        (rows, offsets), size = histories.events, len(self.words)
        has_vector = np.ones(size + len(histories.composed) + 1, bool)
        if self._is_backward:
            table = self._network.outputs
            has_vector[:size] = table.derived("is trained", lambda rows: rows.any(axis=1))
            has_vector[size:] = False
        else:
            table = self.words.table
            has_vector[self.words.untrained_rows] = has_vector[-1] = False
        places = np.flatnonzero(has_vector[rows] & self.uses_vectors)
        stops = np.searchsorted(places, offsets)
        latest = np.where(np.diff(stops) > 0, np.append(NO_ROW, rows[places])[stops[1:]], NO_ROW)
        distinct, searches = np.unique(latest, return_inverse=True)
        vectors = table.read().take(distinct, axis=0, mode="clip")
        vectors[distinct < 0] = 0
        vectors[distinct >= size] = histories.composed[distinct[distinct >= size] - size]
        return vectors, searches

    def _search(self, vectors: np.ndarray, topn: int, barred: Lists | None) -> Ranking:
        """Input × output learns an item's log odds after a context, in the subsampled log, less the
        log of its chance as noise. A term for its popularity leaves the log odds, but for a
        constant. Backwards, Bayes' rule weighs an item by its count."""
        settings, counts = self._settings, self.counts
        is_plain = self._is_backward or bool(self.recommender)
        exponent, sample = (1.0, 0.0) if is_plain else (settings.ns_exponent, settings.sample)

        def with_popularity(table: np.ndarray) -> tuple[Matrix, np.ndarray]:
            kept = (keep_thresholds(counts, sample) + 1.0) / 2**32
            popularity = exponent * np.log(counts) - np.log(kept)
            return Matrix(np.column_stack([table, popularity.astype(np.float32)])), counts

        factors = np.ones(len(vectors), np.float32)
        if is_plain and not self._is_backward:  # with no vector, the most popular are wanted
            factors[vectors.any(axis=1)] = settings.ns_exponent
        name = "with popularity", exponent, sample
        table, made_for = self._targets.derived(name, with_popularity)
        if not np.array_equal(made_for, counts):
            self._targets.forget_derived()
            table, _ = self._targets.derived(name, with_popularity)
        return top_rows(
            table,
            np.column_stack([vectors, factors]),
            topn,
            cosine=False,
            among=self._among,
            exclude=barred and barred.as_barred(),
            device=self._runtime.device,
        )

    def _queries(self, histories: Histories, barred: Lists, is_shared: bool = True) -> "Queries":
        """Histories that end alike share one search, from which nothing can then be barred."""
        from w2v.model.recommending.candidates import FROM_VECTORS, Queries

        vectors, searches = self._latest_vectors(histories)
        if not is_shared:
            vectors, searches = vectors[searches], np.arange(len(searches))
        found, _ = self._search(
            vectors, max(FROM_VECTORS, self.topn), None if is_shared else barred
        )
        return Queries(*histories.events, *barred, searches, vectors, found)

    def _knowledge(self) -> "Knowledge":
        from w2v.model.recommending.candidates import Knowledge

        own = self.recommender
        assert own
        is_allowed = np.full(len(self.words), self._among is None)
        is_allowed[self._among if self._among is not None else []] = True
        tables = self.words.table.read(), self._targets.read(), own.centre.copy(), self.counts
        following, nearby = (Pairs(*map(_read_only, it)) for it in (own.following, own.nearby))
        weights = own.weights[int(self.repeats)].copy()
        return Knowledge(*tables, following, nearby, weights, is_allowed)

    def _rerank(self, queries: "Queries") -> Ranking:
        from w2v.model.recommending.candidates import score

        known, (rows, scores) = self._knowledge(), _unfilled(len(queries.searches), self.topn)

        def work(first: int) -> None:
            some = slice(first, first + TASK_QUERIES)
            score(known, queries, first, (rows[some], scores[some]))

        firsts = range(0, len(rows), TASK_QUERIES)
        list(in_order(work, firsts, min(self._runtime.workers, len(firsts)), slow_start=False))
        return rows, scores


def _unfilled(queries: int, topn: int) -> Ranking:
    return np.full((queries, topn), NO_ROW, np.int64), np.full((queries, topn), np.nan, np.float32)


def _read_only(array: np.ndarray) -> np.ndarray:
    """One compiled loop then serves mapped files too."""
    view = array.view()
    view.flags.writeable = False
    return view
