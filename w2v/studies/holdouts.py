"""What `tune` scores a model on. Half of the test items guide the search; the other half, which it
never sees, are for the report."""

from abc import ABC, abstractmethod

import numpy as np

from w2v.api.word2vec import Word2Vec
from w2v.corpus import Corpus
from w2v.errors import CorpusError
from w2v.vectors.intervals import Estimate

SEARCH, REPORT = slice(0, None, 2), slice(1, None, 2)
FEWEST_TESTS, MOST_TESTS = 20, 20_000


class Holdout(ABC):
    corpus: Corpus

    def training_corpus(self, **walking: float) -> Corpus:
        return self.corpus

    @abstractmethod
    def score(self, model: Word2Vec) -> float:
        """For the search."""

    @abstractmethod
    def report(self, model: Word2Vec) -> dict[str, Estimate]: ...

    def baselines(self) -> dict[str, dict[str, Estimate]]:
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
