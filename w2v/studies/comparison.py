"""Which words are used differently in two corpora, beyond what chance would give.

One model is trained on both. With its outputs held still, each side then pulls a word's vector some
way, and the two pulls differ even by chance: most for a word that is rare, or that comes in bursts.
So the documents are also dealt out at random, many times, and each word is judged by its own
differences then. Two models that are trained apart differ by far more noise.
"""

import dataclasses
import numbers
from typing import Any, NamedTuple

import numpy as np

from w2v.api.plan import Plan
from w2v.base.keys import Key
from w2v.base.resources import in_order
from w2v.corpus import Corpus
from w2v.corpus.files.paths import input_parts, is_paths
from w2v.corpus.resampling import (
    Sentences,
    concatenated,
    paired_bounds,
    sentences_in,
    sides_of,
    with_units_together,
)
from w2v.errors import CombinationError, CorpusError, SettingError
from w2v.model.vocabulary import match_vocabulary
from w2v.studies.runs import many_runs

SHUFFLES = 39  # one word alone is then listed only if no word in any shuffle scores as high
LEAST_USES = 20  # on each side
PULL_RATE = 2e-4  # so low that a vector moves by the sum of its gradients, in any order
NEIGHBOURS = 5
PRIOR_SHUFFLES = 10  # how much the spread of words that are as frequent counts toward a word's own


class Change(NamedTuple):
    word: Key
    shift: float  # how far apart the two sides pull it at each use, beyond what chance gives
    q: float  # the least false discovery rate at which it is listed
    neighbours_a: list[Key]
    neighbours_b: list[Key]


class Split(NamedTuple):
    """For each word, after one way of dealing out the documents."""

    distances: np.ndarray  # squared
    counts: np.ndarray  # [2, words]


class Splitter:
    """The model of both corpora, and what the two sides of a split make of it."""

    def __init__(self, plan: Plan, corpora: list[Corpus], by_lines: bool) -> None:
        first, second = paired_bounds(corpora, by_lines)
        self._bounds = np.append(first, first[-1] + second[1:])
        self.real = np.split(np.arange(len(self._bounds) - 1), [len(first) - 1])
        whole = plan.with_phrases(concatenated(*corpora))
        self._sentences = Sentences(whole)
        self._sizes = np.diff(self._sentences.offsets[self._bounds])

        self.model = plan.train(plan.untrained(whole))
        self.model.optimizer, self.epochs = "sgd", self.model.epochs
        self._shared = self.model.wv.table.read().copy()
        rows = match_vocabulary(self.model.wv, whole)
        self._key_of_row = np.argsort(rows)[np.count_nonzero(rows < 0) :]

    def corpus_of(self, documents: np.ndarray) -> Corpus:
        return self._sentences.corpus_of(sentences_in(self._bounds, np.sort(documents)))

    def retrained(self, corpus: Corpus, **schedule: Any) -> np.ndarray:
        """The words' vectors, until the next call."""
        self.model.wv.table.write()[:] = self._shared
        self.model.train(corpus, train_outputs=False, **schedule)
        return self.model.wv.table.read()

    def split(self, sides: list[np.ndarray]) -> Split:
        """`sides` is the documents of each."""
        difference, counts = np.zeros_like(self._shared), []
        for sign, corpus in zip((1, -1), in_order(self.corpus_of, sides, 2, False), strict=True):
            counts.append(corpus.counts[self._key_of_row])
            pulled = self.retrained(corpus, epochs=1, start_alpha=PULL_RATE, end_alpha=PULL_RATE)
            moved = pulled - self._shared
            moved *= (sign / PULL_RATE / counts[-1].clip(1)).astype(np.float32)[:, None]
            difference += moved
        return Split(np.vecdot(difference, difference), np.array(counts))

    def shuffled(self, number: int) -> Split:
        """Each side gets about as many tokens as it really has."""
        order = np.random.default_rng([self.model.seed, number]).permutation(len(self._sizes))
        misses = np.abs(np.cumsum(self._sizes[order])[:-1] - self._sizes[self.real[0]].sum())
        return self.split(np.split(order, [misses.argmin() + 1]))


def compare(
    corpus_a: Any,
    corpus_b: Any = None,
    *,
    shuffles: int = SHUFFLES,
    min_uses: int = LEAST_USES,
    by_lines: bool = False,
    progress: bool = True,
    **options: Any,
) -> list[Change]:
    """A `Change` for each word that has `min_uses` on both sides, the surest first.

    `by_lines` shuffles single lines, which is right only if each is a document of its own.
    `unit` is a column whose rows are shuffled together. `by` is a column of two values, which take
    both sides from `corpus_a`. The other options are those of `w2v.train`.
    """
    if not (isinstance(shuffles, numbers.Integral) and 5 <= shuffles <= 10_000):
        raise SettingError(f"shuffles must be from 5 to 10,000, not {shuffles!r}")
    if not (isinstance(min_uses, numbers.Integral) and min_uses >= 1):
        raise SettingError(f"min_uses must be at least 1, not {min_uses!r}")
    like = corpus_b if isinstance(corpus_b, Corpus) else corpus_a
    plan = Plan.of(like, options | {"progress": progress}, "compare")
    if (corpus_b is None) == (plan.reading.by is None):
        raise CombinationError("compare takes two corpora, or one table and --by")
    if by_lines and plan.reading.unit:
        raise CombinationError("--by-lines and --unit cannot be used together")
    apart = dataclasses.replace(plan, phrases=None)  # they are found in both together
    sides = (
        sides_of(apart.read(corpus_a))
        if corpus_b is None
        else _read_alike(apart, [corpus_a, corpus_b])
    )
    corpora = list(map(with_units_together, sides))
    with many_runs(shuffles, "shuffles", plan.runtime) as bar:
        splitter = Splitter(plan.for_runs(), corpora, by_lines)
        real, splits = splitter.split(splitter.real), []
        if not (real.counts.min(axis=0) >= min_uses).any():
            raise CorpusError(f"no word occurs {min_uses} times on each side. Lower min_uses")
        for number in range(shuffles):
            splits.append(splitter.shuffled(number))
            bar.update()

    rows, shifts, rates = judge(real, splits, min_uses)
    words = [splitter.model.wv.index_to_key[row] for row in rows]
    neighbours = (
        _neighbours(splitter, side, counts >= min_uses, words)
        for side, counts in zip(splitter.real, real.counts, strict=True)
    )
    return list(map(Change, words, shifts.tolist(), rates.tolist(), *neighbours))


def _read_alike(plan: Plan, sides: list[Any]) -> list[Corpus]:
    """If either is raw prose, both are split as such. A pipe goes last, as it is read only once."""
    parts = [input_parts(side) if is_paths(side) else [] for side in sides]
    input_parts([part.path for each in parts for part in each])  # refuses - for both
    is_pipe = [any(part.is_pipe for part in each) for each in parts]
    early, late = (1, 0) if is_pipe[0] else (0, 1)
    first = plan.read(sides[early])
    if getattr(plan.reading, "tokenize", None) != "auto":
        return [first, plan.read(sides[1])] if early == 0 else [plan.read(sides[0]), first]
    prose = dataclasses.replace(plan, reading=plan.reading.changed(tokenize="words"))
    second = (prose if first.tokenizer == "words" else plan).read(sides[late])
    if (first.tokenizer, second.tokenizer) == ("whitespace", "words"):
        if is_pipe[early]:
            raise CorpusError("only one of the two pipes is raw prose. Give --tokenize words")
        first = prose.read(sides[early])
    return [first, second] if early == 0 else [second, first]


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
    distances = np.array([split.distances[words] for split in splits], np.float64).clip(1e-30)
    rarity = np.log((1 / counts[:, :, words].clip(1)).sum(axis=1))
    expected, spreads = _by_chance(np.log(distances), rarity, is_judged[:, words])
    scores = (np.log(distances) - expected) / spreads
    shifts = np.sqrt((distances[0] - np.exp(expected[0])).clip(0))

    places = np.flatnonzero(is_judged[0, words])
    places = places[np.argsort(-scores[0, places], kind="stable")]
    in_shuffles = np.sort(scores[1:][is_judged[1:, words]])
    as_high = len(in_shuffles) - np.searchsorted(in_shuffles, scores[0, places])
    rates = (1 + as_high) / len(shuffled) / np.arange(1, len(places) + 1)
    rates = np.minimum.accumulate(rates[::-1])[::-1].clip(max=1)
    return words[places], shifts[places], rates


def _by_chance(
    values: np.ndarray, rarity: np.ndarray, is_judged: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and standard deviation to expect of each value. The mean is a curve in the split's
    counts, and the word's own offset in the other splits."""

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
    return usual + offsets, np.sqrt(variances + 1e-12)


def _neighbours(
    splitter: Splitter, side: np.ndarray, is_frequent: np.ndarray, words: list[Key]
) -> list[list[Key]]:
    model = splitter.model
    splitter.retrained(splitter.corpus_of(side), epochs=splitter.epochs, start_alpha=model.alpha)
    rows, _ = model.wv.nearest(words, NEIGHBOURS, is_frequent, model.device)
    return [[model.wv.index_to_key[row] for row in each if row >= 0] for each in rows.tolist()]
