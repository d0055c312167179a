"""Scores vectors on analogies and on word pairs rated by people, by gensim's rules."""

import itertools
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from w2v.base.keys import Key
from w2v.base.matrix import unit
from w2v.errors import SettingError
from w2v.formats.evaluation_sets import Question, RatedPair, Section
from w2v.vectors.ranking import NO_ROW, device_for_one_search, top_rows
from w2v.vectors.store import VectorStore

_GUESSES = 5  # enough to get past other spellings of the question's own words


class AnalogyScore(NamedTuple):
    accuracy: float
    sections: list[dict[str, Any]]  # "section", "correct", "incorrect"; the total comes last


class PairScore(NamedTuple):
    pearson: Any  # SciPy's results, with `statistic` and `pvalue`
    spearman: Any
    unknown_percent: float


class Evaluation:
    """The first `limit` keys, as test words see them: the earliest spelling stands for all."""

    def __init__(self, vectors: VectorStore, limit: int | None, ignore_case: bool) -> None:
        if limit is not None and limit < 1:
            raise SettingError(f"restrict_vocab must be at least 1, or None for all; not {limit}")
        self._vectors, self._table = vectors, vectors.trained_table()
        self._ignore_case = ignore_case
        self._words = self._fold(map(str, vectors.index_to_key[:limit]))
        self._trained = np.setdiff1d(np.arange(len(self._words)), vectors.untrained_rows, True)
        self._rows = {self._words[row]: row for row in self._trained[::-1].tolist()}

    def _fold(self, words: Iterable[str]) -> list[str]:
        cased = map(str.upper, words) if self._ignore_case else words
        return [unicodedata.normalize("NFC", word) for word in cased]

    def _fold_questions(self, questions: Iterable[Question]) -> list[Question]:
        words = self._fold(itertools.chain.from_iterable(questions))
        return list(zip(*(words[place::4] for place in range(4)), strict=True))

    def _key(self, word: str) -> Key | None:
        if (row := self._rows.get(self._fold([word])[0])) is not None:
            return self._vectors.index_to_key[row]
        word = word.lower() if self._ignore_case else word
        return word if self._vectors.subwords and word in self._vectors else None

    def analogies(self, sections: list[Section], count_unknown: bool, device: str) -> AnalogyScore:
        """Questions with an unknown word are left out, or wrong if `count_unknown`."""
        questions = [question for section in sections for question in section.questions]
        hits = self.hits(questions, device).tolist()
        outcomes = zip(self._fold_questions(questions), hits, strict=True)
        results: list[dict[str, Any]] = []
        total: dict[str, Any] = {"section": "Total accuracy", "correct": [], "incorrect": []}
        for section in sections:
            results.append({"section": section.name, "correct": [], "incorrect": []})
            for question, hit in itertools.islice(outcomes, len(section.questions)):
                if count_unknown or hit in (0, 1):
                    verdict = "correct" if hit == 1 else "incorrect"
                    results[-1][verdict].append(question)
                    total[verdict].append(question)
        scored = len(total["correct"]) + len(total["incorrect"])
        return AnalogyScore(len(total["correct"]) / max(1, scored), [*results, total])

    def hits(self, questions: Sequence[Question], device: str) -> np.ndarray:
        """For each question 1 or 0, or NaN if it has an unknown word."""
        folded = self._fold_questions(questions)
        known = [self._rows.keys() >= set(question) for question in folded]
        asked = list(itertools.compress(folded, known))
        answers = self._answer(list({question[:3]: None for question in asked}), device)
        hits = np.full(len(folded), np.nan)
        hits[known] = [answers[question[:3]] == question[3] for question in asked]
        return hits

    def _answer(self, prompts: list[Question], device: str) -> dict[Question, str | None]:
        """3CosAdd: for each a, b, c, the other word nearest to b - a + c."""
        rows = np.array([self._rows[word] for prompt in prompts for word in prompt], np.int64)
        rows = rows.reshape(-1, 3)
        a, b, c = (unit(self._table.read()[column]) for column in rows.T)
        guesses, _ = top_rows(
            self._table,
            b - a + c,
            _GUESSES,
            cosine=True,
            among=self._trained,
            exclude=(rows.ravel(), np.full(len(rows), 3)),
            device=device_for_one_search(device, a.size * len(self._trained)),
        )
        answers = {}
        for prompt, ranked in zip(prompts, guesses.tolist(), strict=True):
            words = (self._words[row] for row in ranked if row != NO_ROW)
            answers[prompt] = next((word for word in words if word not in prompt), None)
        return answers

    def pairs(self, pairs: list[RatedPair], count_unknown: bool = False) -> PairScore:
        """An unknown word is composed of its subwords. Without those, its pairs are left out, or
        have cosine 0 if `count_unknown`."""
        from scipy.stats import pearsonr, spearmanr

        cosines = self.cosines(pairs)
        known = ~np.isnan(cosines)
        scored = known | count_unknown
        if scored.sum() < 2:
            raise SettingError(
                f"{known.sum()} of the {len(pairs):,} pairs have both words in the vocabulary; "
                "a correlation needs at least 2"
            )
        sides = np.array([pair.rating for pair in pairs])[scored], np.nan_to_num(cosines[scored])
        return PairScore(pearsonr(*sides), spearmanr(*sides), 100 * float((~known).mean()))

    def cosines(self, pairs: Sequence[RatedPair]) -> np.ndarray:
        """NaN for a pair with a word that has no vector."""
        keys = np.array([[self._key(word) for word in pair[:2]] for pair in pairs], object)
        known = np.array([None not in pair for pair in keys.tolist()])
        cosines = np.full(len(pairs), np.nan)
        cosines[known] = np.vecdot(*(unit(self._vectors[column]) for column in keys[known].T))
        return cosines
