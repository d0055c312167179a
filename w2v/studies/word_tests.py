"""Scores a model of text on files of rated pairs and of analogies."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from w2v.api.word2vec import Word2Vec
from w2v.base.keys import PathLike
from w2v.corpus import Corpus
from w2v.errors import SettingError
from w2v.formats.evaluation_sets import read_analogies, read_pairs
from w2v.studies.holdouts import FEWEST_TESTS, REPORT, SEARCH, Holdout
from w2v.vectors.evaluation import Evaluation
from w2v.vectors.intervals import Estimate, bootstrapped, hit_rate, spearman


class WordTests(Holdout):
    """The user's rated pairs and analogies. The search goes by the mean of their scores."""

    def __init__(
        self,
        corpus: Corpus,
        rng: np.random.Generator,
        pairs: Sequence[PathLike],
        analogies: Sequence[PathLike],
    ) -> None:
        self.corpus = corpus
        self._sets = {(str(path), True): _halves(read_pairs(path), rng) for path in pairs}
        for path in analogies:
            questions = [q for section in read_analogies(path) for q in section.questions]
            self._sets[str(path), False] = _halves(questions, rng)

    def _scores(
        self, model: Word2Vec, half: slice, by_rating: Callable, by_hits: Callable
    ) -> dict[str, Any]:
        evaluation, scores = Evaluation(model.wv, None, ignore_case=True), {}
        for (path, are_pairs), halves in self._sets.items():
            items = halves[half.start]
            if are_pairs:
                rows = np.c_[evaluation.cosines(items), [pair.rating for pair in items]]
            else:
                rows = evaluation.hits(items, model.device)[:, None]
            if 2 * len(rows := rows[~np.isnan(rows[:, 0])]) < FEWEST_TESTS:
                raise SettingError(
                    f"too few lines of {path} have all their words in the vocabulary"
                )
            name = f"{'Spearman' if are_pairs else 'accuracy'} on {path}"
            scores[name] = by_rating(rows) if are_pairs else by_hits(rows[:, 0])
        return scores

    def score(self, model: Word2Vec) -> float:
        return float(np.mean(list(self._scores(model, SEARCH, spearman, np.mean).values())))

    def report(self, model: Word2Vec) -> dict[str, Estimate]:
        return self._scores(model, REPORT, functools.partial(bootstrapped, spearman), hit_rate)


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
