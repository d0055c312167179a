"""What `tune` scores a model on. Half of the test items guide the search; the other half, which it
never sees, are for the report."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, cast

import numpy as np
from scipy import sparse

from w2v.api.word2vec import Word2Vec
from w2v.corpus import Corpus
from w2v.corpus.graphs import adjacency
from w2v.corpus.resampling import Sentences
from w2v.corpus.walks import WalkStore, walk_rule
from w2v.errors import CorpusError, SettingError
from w2v.formats.evaluation_sets import read_analogies, read_pairs
from w2v.job import SENTENCE_START, Graph
from w2v.keys import PathLike
from w2v.model.recommendation import rank_next
from w2v.resources import available_cores
from w2v.vectors.evaluation import Evaluation
from w2v.vectors.intervals import Estimate, auc, bootstrapped, hit_rate, spearman
from w2v.vectors.key_index import rows_at
from w2v.vectors.matrix import unit

SEARCH, REPORT = slice(0, None, 2), slice(1, None, 2)
FEWEST_TESTS, MOST_TESTS = 20, 20_000
TOP = 10
HIDDEN_EDGES = 0.1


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


def _chosen(candidates: np.ndarray, most: float, rng: np.random.Generator, what: str) -> np.ndarray:
    chosen = rng.permutation(candidates)[: int(min(most, MOST_TESTS))]
    if len(chosen) < FEWEST_TESTS:
        raise CorpusError(
            f"tuning needs {FEWEST_TESTS} {what} to hold out, and there are {len(chosen)}"
        )
    return chosen


class NextItem(Holdout):
    """The last item of sessions of three or more."""

    def __init__(self, corpus: Corpus, rng: np.random.Generator) -> None:
        sentences = Sentences(corpus)
        tokens, ends = sentences.tokens, sentences.offsets[1:]
        # Repeats count as one event, or the last would be in its own history.
        firsts = np.flatnonzero(
            tokens != np.append(SENTENCE_START - 1, tokens[:-1] % SENTENCE_START)
        )
        events = np.searchsorted(firsts, sentences.offsets)
        long = np.flatnonzero(np.diff(events) >= 3)
        tested = _chosen(long, len(long), rng, "sessions of three or more events")
        trimmed = np.zeros(len(sentences), np.int64)
        trimmed[tested] = ends[tested] - firsts[events[tested + 1] - 1]
        self.corpus = sentences.corpus_of(np.arange(len(sentences)), trimmed)
        self._targets = tokens[ends[tested] - 1].astype(np.int64)
        self._histories = {
            half.start: Sentences(sentences.corpus_of(tested[half], trimmed[tested[half]]))
            for half in (SEARCH, REPORT)
        }
        self._rows: np.ndarray | None = None  # of each key, which every trial has alike

    def _hits(self, model: Word2Vec, half: slice) -> np.ndarray:
        if self._rows is None:
            self._rows = np.concatenate([*map(model.wv.find_rows, self.corpus.keys.batches())])
        histories, targets = self._histories[half.start], self._rows[self._targets[half]]
        rows = self._rows[histories.tokens % SENTENCE_START], np.diff(histories.offsets)
        best, _ = rank_next(model.network, model.settings, rows, None, TOP, None, model.device)
        return (best == targets[:, None]).any(axis=1) & (targets >= 0)

    def score(self, model: Word2Vec) -> float:
        return float(self._hits(model, SEARCH).mean())

    def report(self, model: Word2Vec) -> dict[str, Estimate]:
        return {"HR@10": hit_rate(self._hits(model, REPORT))}

    def baselines(self) -> dict[str, dict[str, Estimate]]:
        tokens, size = Sentences(self.corpus).tokens, len(self.corpus.keys)
        items, sessions = tokens % SENTENCE_START, np.cumsum(tokens >= SENTENCE_START)
        histories = self._histories[REPORT.start]
        is_asked = np.bincount(histories.tokens[histories.offsets[1:] - 1], minlength=size) > 0

        def counts(*distances: int) -> Any:
            total = sparse.csr_array((size, size))
            for distance in distances:
                places = np.flatnonzero(
                    is_asked[items] & (sessions == np.roll(sessions, -distance))
                )
                pairs = items[places], items[(places + distance) % len(items)]
                total += sparse.csr_array((np.ones(len(places)), pairs), total.shape)
            return total

        tables = {
            "popularity": counts(),
            "counts of the next item": counts(1),
            "counts within 5 items": counts(*range(-5, 0), *range(1, 6)),
        }
        return {
            name: {"HR@10": hit_rate(self._count_hits(table))} for name, table in tables.items()
        }

    def _count_hits(self, table: Any) -> np.ndarray:
        """Ties go to the more popular item."""
        histories, hits = self._histories[REPORT.start], []
        popular = np.argsort(-self.corpus.counts, kind="stable")
        ranks = np.argsort(popular)
        sessions = np.split(histories.tokens % SENTENCE_START, histories.offsets[1:-1])
        for history, target in zip(sessions, self._targets[REPORT], strict=True):
            row = slice(*table.indptr[history[-1] : history[-1] + 2])
            items, room = table.indices[row], TOP + len(history)
            counted = items[np.lexsort((ranks[items], -table.data[row]))[:room]]
            seen = set(history.tolist())
            ranked = dict.fromkeys([*counted.tolist(), *popular[:room].tolist()])
            hits.append(target in [item for item in ranked if item not in seen][:TOP])
        return np.array(hits)


class HiddenLinks(Holdout):
    """A tenth of the edges, against as many pairs that have none. Pairs are scored by cosine, or
    in a directed graph by input × output."""

    def __init__(self, corpus: Corpus, rng: np.random.Generator) -> None:
        self._whole, self._store = corpus, cast(WalkStore, corpus.tokens)
        (offsets, targets, thresholds), size = self._store.graph, len(corpus.keys)
        sources, directed = np.repeat(np.arange(size), np.diff(offsets)), self._store.directed
        arcs = sources * size + targets  # in order
        edges = np.flatnonzero(sources != targets if directed else sources < targets)
        hidden = _chosen(edges, HIDDEN_EDGES * len(edges), rng, "edges, a tenth of all,")
        pairs = np.c_[sources[hidden], targets[hidden]]
        is_kept = ~np.isin(
            arcs, np.append(arcs[hidden], [] if directed else pairs @ [1, size]).astype(np.int64)
        )
        weights = np.diff(thresholds + 1.0, prepend=0) if len(thresholds) else np.ones(len(arcs))
        if len(thresholds):
            firsts = offsets[:-1][np.diff(offsets) > 0]
            weights[firsts] = thresholds[firsts] + 1.0
        self._graph = adjacency(size, (sources[is_kept], targets[is_kept], weights[is_kept]), True)
        self._links = sparse.csr_array(
            (np.ones(is_kept.sum()), (sources[is_kept], targets[is_kept])), (size, size)
        )
        self._links = ((self._links + self._links.T) > 0).astype(float)

        connected = np.flatnonzero(self._links.sum(axis=1))  # any other node has no vector
        pairs = pairs[np.isin(pairs, connected).all(axis=1)]
        strangers = rng.choice(connected, (20 * len(pairs), 2))
        strangers = strangers[
            (strangers[:, 0] != strangers[:, 1]) & ~np.isin(strangers @ [size, 1], arcs)
        ]
        tests = len(
            _chosen(
                np.arange(len(strangers)), len(pairs), rng, "edges, and as many pairs without one,"
            )
        )
        self._pairs = np.stack(
            [pairs[:tests], strangers[:tests]], axis=1
        )  # [test, edge or not, end]
        self._corpora: dict[tuple, Corpus] = {}
        self.corpus = self.training_corpus()

    def training_corpus(self, **walking: float) -> Corpus:
        if (key := tuple(sorted(walking.items()))) not in self._corpora:
            self._corpora[key] = with_walks(self._whole, self._graph, **walking)
            self._corpora[key].tokens.on_cards = next(iter(self._corpora.values())).tokens.on_cards
        return self._corpora[key]

    def _likeness(self, model: Word2Vec, half: slice) -> np.ndarray:
        nodes = self._pairs[half]
        rows = model.wv.find_rows(self._whole.keys.take(nodes.ravel())).reshape(-1, 2)
        firsts, seconds = (rows_at(model.wv.table.read(), rows[:, end]) for end in (0, 1))
        if self._store.directed and model.negative:
            return np.vecdot(firsts, rows_at(model.network.outputs.read(), rows[:, 1])).reshape(
                -1, 2
            )
        return np.vecdot(unit(firsts), unit(seconds)).reshape(-1, 2)

    def score(self, model: Word2Vec) -> float:
        return auc(self._likeness(model, SEARCH))

    def report(self, model: Word2Vec) -> dict[str, Estimate]:
        return {"AUC": bootstrapped(auc, self._likeness(model, REPORT))}

    def baselines(self) -> dict[str, dict[str, Estimate]]:
        degrees, (first, second) = self._links.sum(axis=1), self._pairs[REPORT].reshape(-1, 2).T
        common = self._links[first].multiply(self._links[second])
        scores = {
            "popularity": degrees[first] * degrees[second],
            "Adamic–Adar": common @ (1 / np.log(degrees.clip(2))),
        }
        return {
            name: {"AUC": bootstrapped(auc, each.reshape(-1, 2))} for name, each in scores.items()
        }


def with_walks(corpus: Corpus, graph: Graph | None = None, **walking: float) -> Corpus:
    """A graph's corpus with other edges, or with another p and q."""
    if graph is None and not walking:
        return corpus
    store = cast(WalkStore, corpus.tokens)
    length, back, near, far = store.rule
    biases = {"p": (near + 1) / (back + 1), "q": (near + 1) / (far + 1)}
    biases = {name: round(bias, 4) for name, bias in biases.items()} | walking
    rule = walk_rule(store.walks, length, **biases) if walking else store.rule
    return WalkStore(graph or store.graph, rule, store.walks, store.directed).corpus(
        corpus.keys, available_cores()
    )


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
