"""Scores on files of analogies and of rated pairs, with 95% intervals."""

import math
import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from w2v.errors import SettingError
from w2v.formats.evaluation_sets import Section, read_analogies, read_pairs
from w2v.vectors.evaluation import Evaluation
from w2v.vectors.intervals import Estimate, bootstrapped, hit_rate, spearman
from w2v.vectors.opening import open_vectors


class WordTest(NamedTuple):
    file: str
    items: list[Any]  # questions, or rated pairs
    sections: list[Section] | None = None  # of questions only

    def outcomes(self, evaluation: Evaluation, device: str) -> np.ndarray:
        """For each item a hit, or a cosine and a rating. NaN first, if a word is unknown."""
        if self.sections is not None:
            return evaluation.hits(self.items, device)[:, None]
        return np.c_[evaluation.cosines(self.items), [pair.rating for pair in self.items]]

    def score(self, outcomes: np.ndarray) -> float:
        return spearman(outcomes) if self.sections is None else float(outcomes.mean())

    def estimate(self, outcomes: np.ndarray) -> Estimate:
        return bootstrapped(spearman, outcomes) if self.sections is None else hit_rate(outcomes)


def read_tests(analogies: Any, pairs: Any) -> list[WordTest]:
    """Each argument is a path, several or None."""
    sectioned = {str(path): read_analogies(path) for path in _listed(analogies)}
    return [WordTest(str(path), read_pairs(path)) for path in _listed(pairs)] + [
        WordTest(file, [item for section in sections for item in section.questions], sections)
        for file, sections in sectioned.items()
    ]


def score_words(models: Sequence[Any], tests: list[WordTest], device: str) -> list[dict[str, Any]]:
    """All are scored on the lines that all of them know."""
    opened = (open_vectors(it) if isinstance(it, str | os.PathLike) else it for it in models)
    evaluations = [Evaluation(getattr(each, "wv", each), None, ignore_case=True) for each in opened]
    reports: list[dict[str, Any]] = [{"analogies": [], "pairs": []} for _ in models]
    for test in tests:
        outcomes = np.array([test.outcomes(evaluation, device) for evaluation in evaluations])
        known = ~np.isnan(outcomes[:, :, 0]).any(axis=0)
        kind, describe = ("pairs", _of_pairs) if test.sections is None else ("analogies", _of_hits)
        for report, own in zip(reports, outcomes[:, known], strict=True):
            facts = {"file": test.file, "scored": len(own), "total": len(known)}
            report[kind].append(facts | describe(test, own, known))
    return reports


def _of_hits(test: WordTest, hits: np.ndarray, known: np.ndarray) -> dict[str, Any]:
    if not known.any():
        raise SettingError(f"{test.file}: no question has all four words in the vocabulary")

    def tally(some: np.ndarray) -> dict[str, Any]:
        accuracy = float(some.mean()) if len(some) else None
        return {"accuracy": accuracy, "correct": int(some.sum()), "scored": len(some)}

    sections = test.sections or []
    owners = np.repeat(np.arange(len(sections)), [len(each.questions) for each in sections])[known]
    parts = [{"section": it.name, **tally(hits[owners == at])} for at, it in enumerate(sections)]
    return tally(hits) | {"interval": test.estimate(hits)[1:], "sections": parts}


def _of_pairs(test: WordTest, rated: np.ndarray, known: np.ndarray) -> dict[str, Any]:
    if len(rated) < 2:
        raise SettingError(
            f"{test.file}: {len(rated)} of the {len(known):,} pairs have both words in the "
            "vocabulary; a correlation needs at least 2"
        )
    with np.errstate(invalid="ignore"):
        values = float(np.corrcoef(rated.T)[0, 1]), *test.estimate(rated)
    pearson, rho, *interval = (None if math.isnan(each) else each for each in values)
    return {"spearman": rho, "pearson": pearson, "interval": interval}


def _listed(paths: Any) -> list[Any]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths or ())
