"""Which words are used differently in two corpora, beyond what chance would give.

Any two samples of text give a word two vectors some way apart, and further the rarer it is. So the
documents are also dealt out at random, many times, and each word is judged by its distances then.
"""

import numbers
from typing import Any, NamedTuple

import numpy as np

from w2v.corpus import Corpus
from w2v.corpus.resampling import Sentences, concatenated, document_bounds, sentences_in
from w2v.errors import CorpusError, SettingError
from w2v.keys import Key
from w2v.messages import log, progress_bar
from w2v.random_streams import substream
from w2v.studies.runs import as_corpus, refuse_subwords, side_by_side, untrained
from w2v.vectors import KeyedVectors
from w2v.vectors.matrix import Matrix, rotation, unit

SHUFFLES = 24  # one word alone can then reach a false discovery rate of 1/24
LEAST_USES = 20  # on each side
NEIGHBOURS = 5
PRIOR_SHUFFLES = 10  # how much the spread of words that are as frequent counts toward a word's own


class Change(NamedTuple):
    word: Key
    shift: (
        float  # the cosine distance between its two vectors, less what the shuffles lead to expect
    )
    q: float  # the false discovery rate of the list down to this word
    neighbours_a: list[Key]
    neighbours_b: list[Key]


class Split(NamedTuple):
    """For each word, after one way of dealing out the documents."""

    distances: np.ndarray
    counts: np.ndarray  # [2, words]


class Splitter:
    """Trains a model on each side of a split, with the words of both sides in the same rows."""

    def __init__(
        self, whole: Corpus, bounds: np.ndarray, least_uses: int, settings: dict[str, Any]
    ) -> None:
        self._whole, self._sentences, self._bounds = whole, Sentences(whole), bounds
        self._least_uses, self._settings = least_uses, {"sg": 1} | settings
        self.template = untrained(whole, **self._settings)
        refuse_subwords(self.template, "compare")
        rows = np.concatenate([*map(self.template.wv.find_rows, whole.keys.batches())])
        self._key_of_row = np.argsort(rows)[np.count_nonzero(rows < 0) :]

    def train(self, sides: list[np.ndarray], number: int) -> tuple[Split, list[np.ndarray]]:
        """`sides` is the documents of each."""
        vectors, counts = [], []
        for side, documents in enumerate(sides):
            corpus = self._sentences.corpus_of(sentences_in(self._bounds, np.sort(documents)))
            seed = substream(self.template.seed, 0, number, side)
            model = untrained(self._whole, **self._settings | {"seed": seed})
            model.train(corpus)
            vectors.append(model.wv.exported_matrix())
            counts.append(corpus.counts[self._key_of_row])
        is_anchor = np.min(counts, axis=0) >= self._least_uses
        if not is_anchor.any():
            raise CorpusError(
                f"no word occurs {self._least_uses} times on each side. Lower min_uses"
            )
        # The direction that all words share says more about their counts than about their use.
        first, second = (unit(each - each[is_anchor].mean(axis=0)) for each in map(unit, vectors))
        turn = rotation(first[is_anchor], second[is_anchor])
        return Split(1 - np.vecdot(first @ turn, second), np.array(counts)), vectors

    def shuffled(self, first_size: int, number: int) -> Split:
        rng = np.random.default_rng(substream(self.template.seed, 0, number))
        return self.train(np.split(rng.permutation(len(self._bounds) - 1), [first_size]), number)[0]


def compare(
    corpus_a: Any,
    corpus_b: Any,
    *,
    shuffles: int = SHUFFLES,
    min_uses: int = LEAST_USES,
    phrases: dict[str, Any] | None = None,
    progress: bool = True,
    **settings: Any,
) -> list[Change]:
    """A `Change` for each word that has `min_uses` on both sides, the surest first.

    `phrases` is the keywords of `Corpus.with_phrases`, to find some in both together. The other
    settings are `Word2Vec`'s, but skip-gram is the default.
    """
    check_shuffles(shuffles, min_uses)
    corpora = as_corpus(corpus_a), as_corpus(corpus_b)
    if any(corpus.kind == "graph" for corpus in corpora):
        raise CorpusError("a graph has no documents to shuffle, so it cannot be compared")
    whole = concatenated(*corpora)
    (first, unit_a), (second, unit_b) = map(document_bounds, corpora)
    log.info("Shuffling %s %s with %s %s", len(first) - 1, unit_a, len(second) - 1, unit_b)
    bounds, size = np.append(first, first[-1] + second[1:]), len(first) - 1
    whole = whole if phrases is None else whole.with_phrases(**phrases)
    splitter, splits = Splitter(whole, bounds, min_uses, settings), []
    with progress_bar(shuffles + 1, "splits", progress) as bar:
        real, vectors = splitter.train(np.split(np.arange(len(bounds) - 1), [size]), 0)
        bar.update()
        numbers = range(1, shuffles + 1)
        for split in side_by_side(
            lambda number: splitter.shuffled(size, number), numbers, splitter.template
        ):
            splits.append(split)
            bar.update()

    rows, shifts, rates = judge(real, splits, min_uses)
    words = [splitter.template.wv.index_to_key[row] for row in rows]
    neighbours = (
        _neighbours(splitter.template, side, counts >= min_uses, words)
        for side, counts in zip(vectors, real.counts, strict=True)
    )
    return list(map(Change, words, shifts.tolist(), rates.tolist(), *neighbours))


def check_shuffles(shuffles: int, min_uses: int) -> None:
    if not (isinstance(shuffles, numbers.Integral) and 5 <= shuffles <= 10_000):
        raise SettingError(f"shuffles must be from 5 to 10,000, not {shuffles!r}")
    if not (isinstance(min_uses, numbers.Integral) and min_uses >= 1):
        raise SettingError(f"min_uses must be at least 1, not {min_uses!r}")


def judge(
    real: Split, shuffled: list[Split], least_uses: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows of the shared words, the surest first, with their shifts and false discovery rates.

    Every split is scored against the others in the same way, so with no change the real one is
    just like the rest.
    """
    splits = [real, *shuffled]
    counts = np.array([split.counts for split in splits])
    is_judged = counts.min(axis=1) >= least_uses
    words = np.flatnonzero(is_judged.any(axis=0))
    distances = np.array([split.distances[words] for split in splits], np.float64).clip(1e-6)
    rarity = np.log((1 / counts[:, :, words].clip(1)).sum(axis=1))
    scores, expected = _scores(np.log(distances), rarity, is_judged[:, words])

    places = np.flatnonzero(is_judged[0, words])
    places = places[np.argsort(-scores[0, places], kind="stable")]
    by_chance = np.sort(scores[1:][is_judged[1:, words]])
    as_high = len(by_chance) - np.searchsorted(by_chance, scores[0, places])
    rates = (1 + as_high) / len(shuffled) / np.arange(1, len(places) + 1)
    rates = np.minimum.accumulate(rates[::-1])[::-1].clip(max=1)
    return words[places], (distances[0] - np.exp(expected[0]))[places], rates


def _scores(
    values: np.ndarray, rarity: np.ndarray, is_judged: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """How many standard deviations each value is above what is expected of it, and that. What is
    expected is a curve in the split's counts, and the word's own offset in the other splits."""

    def curve(of: np.ndarray) -> np.ndarray:
        bins = np.array_split(np.argsort(rarity[is_judged]), min(50, 1 + is_judged.sum() // 500))
        places, means = ([each[is_judged][some].mean() for some in bins] for each in (rarity, of))
        return np.interp(rarity, places, means)

    usual = curve(values)
    residuals, others = values - usual, len(values) - 1
    offsets = (residuals.sum(axis=0) - residuals) / others
    squares = ((residuals**2).sum(axis=0) - residuals**2 - others * offsets**2).clip(0)
    prior = curve(squares) / (others - 1)
    variances = (squares + PRIOR_SHUFFLES * prior) / (others - 1 + PRIOR_SHUFFLES)
    return (residuals - offsets) / np.sqrt(variances + 1e-12), usual + offsets


def _neighbours(
    template: Any, vectors: np.ndarray, is_frequent: np.ndarray, words: list[Key]
) -> list[list[Key]]:
    keys = template.wv.index_to_key
    rows, _ = KeyedVectors.from_table(keys, Matrix(vectors)).nearest(
        words, NEIGHBOURS, is_frequent, template.device
    )
    return [[keys[row] for row in each if row >= 0] for each in rows.tolist()]
