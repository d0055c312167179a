"""Walks have node2vec's odds, and a GPU makes the CPU's."""

import itertools
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from scipy.stats import chi2

from w2v import Corpus
from w2v.base.job import Chunk

RULES = {
    "uniform": {},
    "weighted": {"weight": "w"},
    "outward": {"p": 4, "q": 0.25},
    "inward and weighted": {"p": 0.2, "q": 3, "weight": "w"},
}
cases = pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
kinds = pytest.mark.parametrize("directed", [False, True])


def random_graph(directed):
    """With a loop, a dead end if it is directed, and an isolated node."""
    graph, rng = nx.gnm_random_graph(9, 20, seed=1, directed=directed), np.random.default_rng(0)
    graph.add_edges_from([(2, 2), (3, 9)])
    graph.add_node(10)
    nx.set_edge_attributes(graph, {edge: rng.uniform(0.2, 3) for edge in graph.edges}, "w")
    return graph


def exact_odds(graph, previous, node, p=1, q=1, weight=None):
    def bias(other):
        return 1 / p if other == previous else 1 if graph.has_edge(previous, other) else 1 / q

    odds = {
        b: edge.get(weight, 1) * (previous is None or bias(b)) for b, edge in graph[node].items()
    }
    return {other: each / sum(odds.values()) for other, each in odds.items()}


@cases
@kinds
def test_steps_have_the_exact_odds(rule, directed):
    graph = random_graph(directed)
    corpus = Corpus.from_graph(graph, walks=1000, walk_length=20, **rule)
    walks = list(corpus)
    if directed:  # each dead end leads back, by the chance of coming
        for a, b in [edge for edge in graph.edges if not graph[edge[1]]]:
            graph.add_edge(b, a, w=exact_odds(graph, None, a, **rule)[b])
    assert Counter(walk[0] for walk in walks) == dict.fromkeys(graph, 1000)
    assert all(len(walk) == 20 or not graph[walk[-1]] for walk in walks)
    assert dict(enumerate(corpus.counts)) == Counter(itertools.chain(*walks))

    steps = Counter(
        step for walk in walks for step in zip([None, *walk], walk, walk[1:], strict=False)
    )
    statistic = freedom = 0
    for state in {step[:2] for step in steps}:
        odds = exact_odds(graph, *state, **rule)
        seen = [steps[(*state, other)] for other in odds]
        assert sum(seen) == sum(count for step, count in steps.items() if step[:2] == state)
        expected = sum(seen) * np.array(list(odds.values()))
        statistic, freedom = (
            statistic + ((seen - expected) ** 2 / expected).sum(),
            freedom + len(odds) - 1,
        )
    assert 0.001 < chi2.sf(statistic, freedom) < 0.999


def test_each_epoch_has_other_walks():
    store = Corpus.from_graph(random_graph(False)).tokens
    first, again, second = (store.for_epoch(key).block(0) for key in (1, 1, 2))
    assert (first == again).all()
    assert np.mean(first == second) < 0.3


@pytest.mark.gpu
@cases
@kinds
def test_the_gpu_makes_the_same_walks(rule, directed):
    from w2v.cuda.tokens import open_tokens

    corpus = Corpus.from_graph(random_graph(directed), walks=3000, walk_length=7, **rule)
    bounds, chosen, key = corpus.segments.starts, np.array([0, 2, 3]), 2**63 + 1
    chunk = Chunk(bounds[chosen], bounds[chosen + 1], chosen)
    tokens, offsets = open_tokens(corpus.tokens).fetch(chunk, key)
    for start, stop, offset in zip(chunk.starts, chunk.stops, offsets, strict=True):
        corpus.tokens.for_epoch(key).read_into(start, expected := np.empty(stop - start, np.uint32))
        assert (tokens[offset : offset + len(expected)].get() == expected).all()
