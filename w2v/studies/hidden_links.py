"""Scores a model of a graph on edges that it was not shown, beside plain indices."""

from typing import cast

import numpy as np
from scipy import sparse

from w2v.api.base import Model
from w2v.base.matrix import unit
from w2v.corpus import Corpus
from w2v.corpus.graphs.adjacency import adjacency, arc_weights
from w2v.corpus.graphs.walks import WalkStore
from w2v.corpus.reading import GraphReading
from w2v.studies.holdouts import REPORT, SEARCH, Holdout, choose_tests, with_walks
from w2v.vectors.intervals import Estimate, auc, bootstrapped
from w2v.vectors.key_index import rows_at

HIDDEN_EDGES = 0.1


class HiddenLinks(Holdout):
    """A tenth of the edges, against as many pairs that have none. Pairs are scored by cosine, or
    in a directed graph by input × output."""

    def __init__(self, corpus: Corpus, rng: np.random.Generator) -> None:
        self._whole, self._store = corpus, cast(WalkStore, corpus.tokens)
        (offsets, targets, _), size = self._store.edges, len(corpus.keys)
        self._directed = directed = cast(GraphReading, corpus.reading).directed
        sources = np.repeat(np.arange(size), np.diff(offsets))
        arcs = sources * size + targets  # in order
        edges = np.flatnonzero(sources != targets if directed else sources < targets)
        hidden = choose_tests(edges, HIDDEN_EDGES * len(edges), rng, "edges, a tenth of all,")
        pairs = np.c_[sources[hidden], targets[hidden]]
        hidden_arcs = arcs[hidden] if directed else np.append(arcs[hidden], pairs @ [1, size])
        is_kept = ~np.isin(arcs, hidden_arcs)
        ends, weights = (sources[is_kept], targets[is_kept]), arc_weights(self._store.edges)
        graph = adjacency(size, (*ends, weights[is_kept]), directed=True)
        links = sparse.csr_array((np.ones(is_kept.sum()), ends), (size, size))
        self._links = ((links + links.T) > 0).astype(float)

        connected = np.flatnonzero(self._links.sum(axis=1))  # any other node has no vector
        pairs = pairs[np.isin(pairs, connected).all(axis=1)]
        strangers = rng.choice(connected, (20 * len(pairs), 2))
        are_apart = (strangers[:, 0] != strangers[:, 1]) & ~np.isin(strangers @ [size, 1], arcs)
        strangers, needed = strangers[are_apart], "edges, and as many pairs without one,"
        tests = len(choose_tests(np.arange(len(strangers)), len(pairs), rng, needed))
        self._pairs = np.stack([pairs[:tests], strangers[:tests]], 1)  # [test, edge or not, end]
        super().__init__(with_walks(corpus, graph))

    def _likeness(self, model: Model, half: slice) -> np.ndarray:
        nodes = self._pairs[half]
        rows = model.wv.find_rows(self._whole.keys.take(nodes.ravel())).reshape(-1, 2)
        firsts, seconds = (rows_at(model.wv.table.read(), rows[:, end]) for end in (0, 1))
        if self._directed and model.negative:
            outputs = rows_at(model.network.outputs.read(), rows[:, 1])
            return np.vecdot(firsts, outputs).reshape(-1, 2)
        return np.vecdot(unit(firsts), unit(seconds)).reshape(-1, 2)

    def score(self, model: Model) -> float:
        return auc(self._likeness(model, SEARCH))

    def report(self, model: Model) -> dict[str, Estimate]:
        return {"AUC": bootstrapped(auc, self._likeness(model, REPORT))}

    def baselines(self) -> dict[str, dict[str, Estimate]]:
        degrees, (first, second) = self._links.sum(axis=1), self._pairs[REPORT].reshape(-1, 2).T
        scores = {
            "popularity": degrees[first] * degrees[second],
            "Adamic–Adar": adamic_adar(self._links, first, second),
        }
        return {name: {"AUC": bootstrapped(auc, it.reshape(-1, 2))} for name, it in scores.items()}


def adamic_adar(links: sparse.csr_array, firsts: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """For each pair, Σ 1 / ln(degree) over its common neighbours. The fewer neighbours are sought
    among the more, so that a hub's are never copied."""
    links.sort_indices()
    weights = 1 / np.log(np.diff(links.indptr).clip(2))

    def score(*pair: int) -> float:
        neighbours = (links.indices[links.indptr[node] : links.indptr[node + 1]] for node in pair)
        few, many = sorted(neighbours, key=len)
        return weights[few[many.take(many.searchsorted(few), mode="clip") == few]].sum()

    return np.fromiter(map(score, firsts, seconds), float)
