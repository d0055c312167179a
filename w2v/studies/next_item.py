"""Scores models of sessions on last items, beside plain counts: for `tune` and `evaluate`."""

from typing import NamedTuple

import numpy as np

from w2v.api.base import Model
from w2v.base.job import SENTENCE_START
from w2v.corpus import Corpus
from w2v.corpus.resampling import Sentences
from w2v.model.recommender import FEATURES, Recommender
from w2v.model.recommending.histories import Histories
from w2v.model.recommending.ranking import Ranker
from w2v.model.vocabulary import match_vocabulary
from w2v.studies.holdouts import REPORT, SEARCH, Holdout, choose_tests
from w2v.vectors.intervals import Estimate, hit_rate, mean_of

TOP = 10
TESTED = "sessions of three or more events"
# Each is `recommend` with these weights, and no vectors. Ties go to the more popular item.
BASELINES: dict[str, dict[str, float]] = {
    "popularity": {},
    "counts of the next item": {"times after last": 1},
    "counts of nearby items": {"near the history": 1},
    "the history again": {"in the history": 1, "recency": 1},
}
TIE_BREAK = {"popularity": 1e-4}

Measures = dict[str, Estimate]


class LastItems:
    """The last event of each session of three or more. Unless an item may come again, one that
    is repeated at once counts as one event, or the last would be in its own history."""

    def __init__(self, corpus: Corpus, repeats: bool = False) -> None:
        self.sessions, self._repeats = Sentences(corpus), repeats
        tokens, offsets = self.sessions.tokens, self.sessions.offsets
        previous = np.append(SENTENCE_START - 1, tokens[:-1] % SENTENCE_START)
        firsts = np.flatnonzero((tokens != previous) | repeats)
        events = np.searchsorted(firsts, offsets)
        self.long = np.flatnonzero(np.diff(events) >= 3)
        self.lengths = offsets[1:] - firsts[events[1:] - 1]  # of each one's last event, in tokens

    def tests(self, chosen: np.ndarray, topn: int, device: str | None = None) -> "Tests":
        targets = self.sessions.tokens[self.sessions.offsets[chosen + 1] - 1]
        histories = self.sessions.corpus_of(chosen, self.lengths[chosen])
        return Tests(histories, targets, topn, self._repeats, device)


class Tests(NamedTuple):
    histories: Corpus
    targets: np.ndarray  # among its keys
    topn: int
    repeats: bool
    device: str | None

    def measures(self, model: Model) -> Measures:
        return self._measures(self._ranker(model))

    def baselines(self, model: Model) -> dict[str, Measures]:
        """From the model's own counts, as far as it has them."""
        found, counted = {}, model.network.recommender
        for name, chosen in BASELINES.items():
            if counted or not name.startswith("counts"):
                ranker, is_echo = self._ranker(model), "recency" in chosen
                row = [(TIE_BREAK | chosen).get(feature, 0) for feature in FEATURES]
                weights = np.array([row, row], np.float32)
                own = counted or Recommender.empty(model.vector_size)
                ranker.recommender, ranker.uses_vectors = own.changed(weights=weights), False
                ranker.repeats |= is_echo
                found[name] = self._measures(ranker, least_score=1 if is_echo else -np.inf)
        return found

    def _ranker(self, model: Model) -> Ranker:
        return model.ranker(self.topn, None, self.repeats, self.device)

    def _measures(self, ranker: Ranker, least_score: float = -np.inf) -> Measures:
        """A target that the model does not know is a miss."""
        targets = match_vocabulary(ranker.words, self.histories)[self.targets]
        inverse_ranks = np.zeros(len(targets))
        for some, rows, scores in ranker.batches(Histories.of_log(ranker.words, self.histories)):
            hits, places = np.nonzero((rows == targets[some, None]) & (scores >= least_score))
            inverse_ranks[some[hits]] = 1 / (places + 1)
        return {
            f"HR@{self.topn}": hit_rate(inverse_ranks > 0),
            f"MRR@{self.topn}": mean_of(inverse_ranks),
        }


class NextItem(Holdout):
    def __init__(self, corpus: Corpus, rng: np.random.Generator) -> None:
        last = LastItems(corpus)
        tested = choose_tests(last.long, len(last.long), rng, TESTED)
        trimmed = np.zeros_like(last.lengths)
        trimmed[tested] = last.lengths[tested]
        super().__init__(last.sessions.corpus_of(np.arange(len(trimmed)), trimmed))
        self._search, self._report = (last.tests(tested[half], TOP) for half in (SEARCH, REPORT))

    def score(self, model: Model) -> float:
        return self._search.measures(model)[f"HR@{TOP}"].value

    def report(self, model: Model) -> Measures:
        self._reported = model
        return self._report.measures(model)

    def baselines(self) -> dict[str, Measures]:
        return self._report.baselines(self._reported)
