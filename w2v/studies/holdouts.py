"""What `tune` scores a model on. Half of the test items guide the search; the other half, which it
never sees, are for the report."""

from abc import ABC, abstractmethod
from typing import cast

import numpy as np

from w2v.api.base import Model
from w2v.base.job import Graph
from w2v.base.resources import available_cores
from w2v.corpus import Corpus
from w2v.corpus.graphs.walks import WalkStore, walk_rule
from w2v.corpus.reading import GraphReading
from w2v.errors import CorpusError
from w2v.vectors.intervals import Estimate

SEARCH, REPORT = slice(0, None, 2), slice(1, None, 2)
FEWEST_TESTS, MOST_TESTS = 20, 20_000


class Holdout(ABC):
    def __init__(self, corpus: Corpus) -> None:
        self.corpus, self._with_biases = corpus, dict[tuple, Corpus]()  # that has no tests in it

    def training_corpus(self, **walking: float) -> Corpus:
        if (key := tuple(sorted(walking.items()))) not in self._with_biases:
            self._with_biases[key] = with_walks(self.corpus, None, **walking)
            self._with_biases[key].tokens.on_cards = self.corpus.tokens.on_cards
        return self._with_biases[key]

    @abstractmethod
    def score(self, model: Model) -> float:
        """For the search."""

    @abstractmethod
    def report(self, model: Model) -> dict[str, Estimate]: ...

    def baselines(self) -> dict[str, dict[str, Estimate]]:
        """Once a model has been reported on."""
        return {}


def choose_tests(
    candidates: np.ndarray, most: float, rng: np.random.Generator, what: str
) -> np.ndarray:
    chosen = rng.permutation(candidates)[: int(min(most, MOST_TESTS))]
    if len(chosen) < FEWEST_TESTS:
        raise CorpusError(
            f"tuning needs {FEWEST_TESTS} {what} to hold out, and there are {len(chosen)}"
        )
    return chosen


def with_walks(corpus: Corpus, graph: Graph | None = None, **walking: float) -> Corpus:
    """A graph's corpus with other edges, or with another p and q."""
    if graph is None and not walking:
        return corpus
    store, reading = cast(WalkStore, corpus.tokens), cast(GraphReading, corpus.reading)
    reading = reading.changed(**walking)
    rule = walk_rule(reading.walks, reading.walk_length, reading.p, reading.q)
    walks = WalkStore(graph or store.edges, rule, reading.walks)
    return Corpus(**vars(walks.token_ids(corpus.keys, reading, available_cores())))
