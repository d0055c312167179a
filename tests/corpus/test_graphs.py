"""Edges in any form give the same graph."""

import gzip

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from tests.corpus.checks import keys_of
from tests.corpus.test_tables import as_parquet, json_lines
from w2v import Corpus
from w2v.corpus.graphs import adjacency
from w2v.errors import CorpusError, SettingError

EDGES = [(0, 1, 1.0), (1, 2, 3.0), (2, 0, 0.5), (2, 3, 2.0), (3, 3, 1.0), (0, 1, 1.0)]
ODDS = {0: {1: 2, 2: 0.5}, 1: {0: 2, 2: 3}, 2: {0: 0.5, 1: 3, 3: 2}, 3: {2: 2, 3: 1}}
DIRECTED = {0: {1: 2}, 1: {2: 3}, 2: {0: 0.5, 3: 2}, 3: {3: 1}}
RECORDS = [{"when": 9, "Target": b, "Source": a, "w": w} for a, b, w in EDGES]


def odds_of(corpus):
    """Each node's chance of going to each neighbour."""
    (offsets, targets, thresholds), keys = corpus.tokens.edges, list(map(str, keys_of(corpus)))
    odds = {}
    for key, first, stop in zip(keys, offsets, offsets[1:], strict=False):
        shares = (
            np.diff(thresholds[first:stop] + 1.0, prepend=0)
            if len(thresholds)
            else np.ones(stop - first)
        )
        odds[key] = {
            keys[b]: round(x, 6)
            for b, x in zip(targets[first:stop], shares / shares.sum(), strict=True)
        }
    return odds


def normalised(odds, weighted=True):
    return {
        str(a): {
            str(b): round(w / sum(row.values()) if weighted else 1 / len(row), 6)
            for b, w in row.items()
        }
        for a, row in odds.items()
    }


def lines(pattern):
    return "".join(pattern.format(*edge) for edge in EDGES)


FILES = {
    "spaces.edges": (lines("{} {} {}\n"), 3),
    "ragged.txt": ("% konect\n\n" + lines("  {}   {} \t{} \r\n") + "  \n", "weight"),
    "snap.txt.gz": (
        gzip.compress(("# Nodes: 4\n#From\tTo\n" + lines("{}\t{}\t{}\n# x\n")).encode()),
        True,
    ),
    "bare.csv": (lines("{}, {}, {}\n").rstrip(), "3"),
    "header.csv": ('\ufeff"one";"other";"Cost"\n' + lines('"{}";"{}";{}\r\n'), "cost"),
    "named.tsv": ("w\ttarget\tsource\n" + lines("{2}\t{1}\t{0}\n"), "w"),
    "index.csv": (",a,b,cost\n" + lines("9,{},{},{}\n"), "cost"),
    "title.csv": ("Our links\n\nedge_id,source_id,target_id,w\n" + lines("9,{},{},{}\n"), "w"),
    "networkx.edges": (lines("{} {} {{'x': 1, 'w': {}}}\n"), "w"),
    "r.tsv": ('"p1"\t"p2"\t"w"\n' + lines('"{}"\t"{}"\t{}\n'), "w"),
    "a.jsonl": (json_lines(RECORDS), "w"),
    "a.parquet": (as_parquet(RECORDS), "w"),
}


@pytest.mark.parametrize("name", FILES)
def test_every_form_of_file(write, any_block_size, name):
    content, weight = FILES[name]
    path = write(content, name)
    assert odds_of(Corpus.from_graph(path)) == normalised(ODDS, weighted=False)
    assert odds_of(Corpus.from_graph(path, weight=weight)) == normalised(ODDS)
    assert odds_of(Corpus.from_graph(path, True, weight)) == normalised(DIRECTED)


@pytest.mark.parametrize("directed", [False, True])
def test_every_form_in_memory(directed):
    sources, targets, weights = zip(*EDGES, strict=True)
    graph = nx.MultiDiGraph() if directed else nx.MultiGraph()
    graph.add_weighted_edges_from(EDGES, "w")
    forms = [(pd.DataFrame(RECORDS), "w"), (pl.DataFrame(RECORDS), "w"), (graph, "w")]
    forms += [
        (np.array(EDGES), True),
        (EDGES, True),
        (sparse.coo_array((weights, (sources, targets))), None),
    ]
    for edges, weight in forms:
        corpus = Corpus.from_graph(edges, directed, weight)
        assert odds_of(corpus) == normalised(DIRECTED if directed else ODDS)
        assert set(keys_of(corpus)) == {0, 1, 2, 3}


@pytest.mark.parametrize("weight", [False, True])
@pytest.mark.parametrize("directed", [False, True])
def test_threads_build_the_same_graph(monkeypatch, directed, weight):
    monkeypatch.setattr(adjacency, "EDGES_FOR_A_THREAD", 1)
    edges = np.random.default_rng(0).integers(0, [30, 30, 4], (400, 3))
    alone, *others = (
        Corpus.from_graph(edges, directed, weight, workers=workers).tokens.edges
        for workers in (1, 7, 32)  # the last has more threads than nodes
    )
    for graph in others:
        np.testing.assert_equal(tuple(graph), tuple(alone))


@pytest.mark.parametrize(
    ("text", "nodes"),
    [
        ("007 7\n1e5 NA\n9223372036854775808 85123A\n", "007 7 1e5 NA 9223372036854775808 85123A"),
        ("# about\n%C3%81land\tSweden\n%note\n", "%C3%81land Sweden"),
        ("# tags\n#python,#java\n#go,#java\n", "#python #java #go"),
        ("source,target\nann,bob\n", "ann bob"),
        ("ann,bob\ncy,di\n", "ann bob cy di"),
        ("%%MatrixMarket matrix\n3 3 1\n3 1\n", "1 2 3"),
        ("source,target\n#py,bob\n# note\n", "#py bob"),
        ("protein1 protein2\nabc def\n", "abc def"),
        ("u v\nv w\n", "u v w"),
        ("a b\nalone\nb c\n", "a b c alone"),
        ("a,b\nalone,\nb,c\n", "a b c alone"),
        ("ann;bob;0,5\nbob;cy;1,5\n", "ann bob cy"),
        ("from;to\nLi,A;Wu,B\nWu,B;Ng,C\n", "Li,A Wu,B Ng,C"),
        ('"Li,A";"Wu,B"\n"Wu,B";"Ng,C"\n', "Li,A Wu,B Ng,C"),
        ("ann,bob,x;y\nbob,cy,y;z\n", "ann bob cy"),
    ],
)
@pytest.mark.filterwarnings("ignore:rows that lack")
def test_which_lines_are_edges(write, text, nodes):
    assert keys_of(Corpus.from_graph(write(text, "edges.csv"))) == nodes.split()


@pytest.mark.parametrize("weight", ["-1", "nan", "inf", "heavy"])
def test_a_bad_weight_names_its_line(write, any_block_size, weight):
    path = write("# about\n\nfrom to cost\n" + "1 2 0.5\nalone\n" * 20 + f"2 3 {weight}\n")
    with pytest.raises(CorpusError, match=f"line 44, has the weight '{weight}'"):
        Corpus.from_graph(path, weight="cost")


@pytest.mark.parametrize(
    ("edges", "options", "cause"),
    [
        ("1 2\n" * 200 + "1 2 3\n", {}, "line 201, has 3 cells"),
        ("a,b\n1,2\n", {"weight": "cost"}, "Its columns are 'a', 'b'"),
        ("to,cost\na,2\n", {"weight": "cost"}, "beside the two of the nodes"),
        ("from;to;w\na;b;0,5\n", {"weight": "w"}, "line 2, has the weight '0,5'"),
        ("# nothing\n", {}, "no edges"),
        (b"caf\xe9 b\n", {}, "not utf-8"),
        (np.ones((5, 5)), {}, "scipy.sparse"),
        (nx.to_pandas_adjacency(nx.path_graph(4)), {}, "scipy.sparse"),
        ({0: [1], 1: [0]}, {}, "networkx.Graph"),
        (np.array([[2.0**60, 1]]), {}, "too large to be exact"),
        (np.array([[0.5, 1]]), {}, "whole number"),
        (sparse.csr_array([[0, -1], [0, 0]]), {}, "row 0, column 1, is -1"),
        (sparse.csr_array(np.ones((2, 3))), {}, "square"),
        (nx.path_graph(3), {"weight": "cost"}, "no edge has the attribute"),
        (nx.grid_2d_graph(2, 2), {}, "a string or an integer"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_edges_that_are_refused(write, edges, options, cause):
    with pytest.raises(CorpusError, match=cause):
        Corpus.from_graph(write(edges) if isinstance(edges, str | bytes) else edges, **options)


@pytest.mark.parametrize("name", ["walks", "walk_length", "p", "q"])
def test_a_setting_out_of_range(name):
    with pytest.raises(SettingError, match=name):
        Corpus.from_graph([(0, 1)], **{name: 0})


def test_a_graph_is_not_taken_for_sentences(write):
    for graph in nx.path_graph(3), sparse.eye_array(3):
        with pytest.raises(CorpusError, match=r"Corpus.from_graph"):
            Corpus.from_tokens(graph)
    path = write("".join(f"{node} {node + 1}\n" for node in range(200)))
    with pytest.raises(CorpusError, match="--graph"):
        Corpus.from_files(path)
    assert len(Corpus.from_files(path, tokenize="whitespace")) == 200
