"""Scores a model of text on files of rated pairs and of analogies."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from w2v.api.base import Model
from w2v.corpus import Corpus
from w2v.errors import SettingError
from w2v.studies.holdouts import FEWEST_TESTS, REPORT, SEARCH, Holdout
from w2v.vectors.evaluation import Evaluation
from w2v.vectors.intervals import Estimate
from w2v.vectors.scoring import WordTest


class WordTests(Holdout):
    """The user's rated pairs and analogies. The search goes by the mean of their scores."""

    def __init__(self, corpus: Corpus, rng: np.random.Generator, tests: list[WordTest]) -> None:
        super().__init__(corpus)
        self._halves = [
            [test._replace(items=half) for half in _halves(test.items, rng)] for test in tests
        ]

    def _outcomes(self, model: Model, half: slice) -> Iterator[tuple[WordTest, np.ndarray]]:
        evaluation = Evaluation(model.wv, None, ignore_case=True)
        for test in (halves[half.start] for halves in self._halves):
            outcomes = test.outcomes(evaluation, model.device)
            if 2 * len(outcomes := outcomes[~np.isnan(outcomes[:, 0])]) < FEWEST_TESTS:
                raise SettingError(
                    f"too few lines of {test.file} have all their words in the vocabulary"
                )
            yield test, outcomes

    def score(self, model: Model) -> float:
        return float(np.mean([test.score(rows) for test, rows in self._outcomes(model, SEARCH)]))

    def report(self, model: Model) -> dict[str, Estimate]:
        return {
            f"{'accuracy' if test.sections else 'Spearman'} on {test.file}": test.estimate(rows)
            for test, rows in self._outcomes(model, REPORT)
        }


def _halves(items: list[Any], rng: np.random.Generator) -> list[list[Any]]:
    """Those with the same words stay together, as a:b::c:d and c:d::a:b are one test."""
    groups: dict[frozenset[str], list[Any]] = {}
    for item in items:
        groups.setdefault(
            frozenset(word.upper() for word in item if isinstance(word, str)), []
        ).append(item)
    dealt = list(groups.values())
    rng.shuffle(dealt)
    return [[item for group in dealt[half] for item in group] for half in (SEARCH, REPORT)]
