"""Scores a model of sessions on their held-out last items, beside plain counts."""

import functools
from typing import Any

import numpy as np
from scipy import sparse

from w2v.api.base import Model
from w2v.base.job import SENTENCE_START
from w2v.corpus import Corpus
from w2v.corpus.resampling import Sentences
from w2v.model.recommendation import rank_next
from w2v.model.vocabulary import match_vocabulary
from w2v.studies.holdouts import REPORT, SEARCH, Holdout, choose_tests
from w2v.vectors.intervals import Estimate, hit_rate

TOP = 10


class NextItem(Holdout):
    """The last item of sessions of three or more."""

    def __init__(self, corpus: Corpus, rng: np.random.Generator) -> None:
        sentences = Sentences(corpus)
        tokens, ends = sentences.tokens, sentences.offsets[1:]
        # Repeats count as one event, or the last would be in its own history.
        previous = np.append(SENTENCE_START - 1, tokens[:-1] % SENTENCE_START)
        firsts = np.flatnonzero(tokens != previous)
        events = np.searchsorted(firsts, sentences.offsets)
        long = np.flatnonzero(np.diff(events) >= 3)
        tested = choose_tests(long, len(long), rng, "sessions of three or more events")
        trimmed = np.zeros(len(sentences), np.int64)
        trimmed[tested] = ends[tested] - firsts[events[tested + 1] - 1]
        super().__init__(sentences.corpus_of(np.arange(len(sentences)), trimmed))
        self._targets = tokens[ends[tested] - 1].astype(np.int64)
        self._histories = {
            half.start: Sentences(sentences.corpus_of(tested[half], trimmed[tested[half]]))
            for half in (SEARCH, REPORT)
        }
        self._rows: np.ndarray | None = None  # of each key, which every trial has alike

    def _hits(self, model: Model, half: slice) -> np.ndarray:
        if self._rows is None:
            self._rows = match_vocabulary(model.wv, self.corpus)
        histories, targets = self._histories[half.start], self._rows[self._targets[half]]
        rows = self._rows[histories.tokens % SENTENCE_START], np.diff(histories.offsets)
        best, _ = rank_next(model.network, model.settings, rows, None, TOP, None, model.device)
        return (best == targets[:, None]).any(axis=1) & (targets >= 0)

    def score(self, model: Model) -> float:
        return float(self._hits(model, SEARCH).mean())

    def report(self, model: Model) -> dict[str, Estimate]:
        return {"HR@10": hit_rate(self._hits(model, REPORT))}

    def baselines(self) -> dict[str, dict[str, Estimate]]:
        tokens, size = Sentences(self.corpus).tokens, len(self.corpus.keys)
        items, sessions = tokens % SENTENCE_START, np.cumsum(tokens >= SENTENCE_START)
        histories = self._histories[REPORT.start]
        is_asked = np.bincount(histories.tokens[histories.offsets[1:] - 1], minlength=size) > 0

        def counts(*distances: int) -> Any:
            total = sparse.csr_array((size, size))
            for distance in distances:
                in_one_session = sessions == np.roll(sessions, -distance)
                places = np.flatnonzero(is_asked[items] & in_one_session)
                pairs = items[places], items[(places + distance) % len(items)]
                total += sparse.csr_array((np.ones(len(places)), pairs), total.shape)
            return total

        tables = {
            "popularity": counts(),
            "counts of the next item": counts(1),
            "counts within 5 items": counts(*range(-5, 0), *range(1, 6)),
        }
        return {name: {"HR@10": hit_rate(self._count_hits(each))} for name, each in tables.items()}

    def _count_hits(self, table: Any) -> np.ndarray:
        """Ties go to the more popular item."""
        histories, hits = self._histories[REPORT.start], []
        popular = np.argsort(-self.corpus.counts, kind="stable")
        ranks = np.argsort(popular)
        sessions = np.split(histories.tokens % SENTENCE_START, histories.offsets[1:-1])

        @functools.cache  # many histories end with a popular item, and its row is the longest
        def followers(item: int) -> np.ndarray:
            row = slice(*table.indptr[item : item + 2])
            items = table.indices[row]
            return items[np.lexsort((ranks[items], -table.data[row]))]

        for history, target in zip(sessions, self._targets[REPORT], strict=True):
            seen = set(history.tolist())
            room = TOP + len(seen)
            counted = followers(int(history[-1]))[:room]
            ranked = dict.fromkeys([*counted.tolist(), *popular[:room].tolist()])
            hits.append(target in [item for item in ranked if item not in seen][:TOP])
        return np.array(hits)
