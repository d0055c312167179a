"""An edge list is read as it was meant, or refused with the option that settles it."""

import random

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from tests.corpus.checks import keys_of
from tests.corpus.test_graphs import odds_of
from tests.corpus.test_tables import as_parquet, json_lines
from w2v import Corpus, Word2Vec
from w2v.errors import CorpusError

pytestmark = pytest.mark.filterwarnings("ignore:rows that lack")


def edges_of(edges, **options):
    """As `a>b c>d`, in the order of the sources' first appearance."""
    corpus = Corpus.from_graph(edges, True, **options)
    (offsets, targets, _), keys = corpus.tokens.edges, keys_of(corpus)
    sources = np.repeat(keys, np.diff(offsets))
    return " ".join(f"{a}>{keys[b]}" for a, b in zip(sources, targets, strict=True))


READ = [
    ("id,node1,node2\n0,5,6\n1,6,7\n", "5>6 6>7"),
    ("n,gene_a,gene_b,score\n0,x,y,1\n1,y,z,2\n", "x>y y>z"),
    (",0,1\n0,5,6\n1,6,7\n2,7,9\n", "5>6 6>7 7>9"),
    ("0 747 0,5\n1 747 1,5\n", "0>747 1>747"),
    ("ann bob 0,5\nbob cy 1\ncy di 2,5\n", "ann>bob bob>cy cy>di"),
    ("0 1 2\n1 2 0.5\n", "0>1 1>2"),
    ('# note\n"a", "b"\n', "a>b"),
    ("Ann Lee,Bob Ray\nBob Ray,Cy Li\n", "Ann Lee>Bob Ray Bob Ray>Cy Li"),
    ("a\tb\n#tag\tuser\n# a note\n#note\nb\tc\n", "a>b b>c #tag>user"),
    ("1\t2\n#tag\tuser\n#3\t4\n2\t3\n", "1>2 2>3 #tag>user"),
    ("#tag\tbob\nann\tbob\n", "#tag>bob ann>bob"),
    ("#made today\nann bob\n#not an edge\n", "ann>bob"),
    ("# " + "long " * 20_000 + "\n1 2\n", "1>2"),
    ("Our links\nnode_1,node_2\n1,2\n", "1>2"),
    ("Links of 2024\n\ncaller callee\n1 2\n", "1>2"),
    ("Made by,Ann\n\none,other\n1,2\n", "1>2"),
    ("sep=;\none;other\n1;2\n", "1>2"),
    ("sep=;\nLi,A;Wu,B\n", "Li,A>Wu,B"),
    ("Li,A;Wu,B\nWu,B;Ng,C\n", "Li,A>Wu,B Wu,B>Ng,C"),
    ("a|b\nb|c\n", "a>b b>c"),
    ("a|b|x,y\nb|c|y,z\n", "a>b b>c"),
    ("1::2::5::978300760\n1::3::3::978302109\n", "1>2 1>3"),
    ("std::map,std::pair\nstd::set,std::pair\n", "std::map>std::pair std::set>std::pair"),
    ("(0, 0)\t(0, 1)\n", "(0, 0)>(0, 1)"),
    ('"New York" Boston\nBoston "Los Angeles"\n', "New York>Boston Boston>Los Angeles"),
    ('"a", "b"\n"b", "c"\n', "a>b b>c"),
    ('a\t"b\n"b\tc\nc\td"\n', 'a>"b "b>c c>d"'),
    ("source,target\na," + "x" * 200_000 + "\n", "a>" + "x" * 200_000),
    ("source,target\n0,747.0\n747,1.0\n5,\n6,NA\nNULL,7\n", "0>747 747>1"),
    ("ann,7.0\nann,NaN\nbob,7.0\n", "ann>7 bob>7"),
    ("1.1,1.0\n1.0,1.0\n", "1.1>1.0 1.0>1.0"),
    ("7.470000000000000000e+02 1.000000000000000000e+00\n", "747>1"),
    ("1.000;2\n12.345;1000\n", "1000>2 12345>1000"),
    ("1;1\u00a0000\n1000;2\u00a0345\n", "1>1000 1000>2345"),
    ("1.000;2\n12.34;2\n", "1.000>2 12.34>2"),
    ("EU,NA\nAS,NA\n", "EU>NA AS>NA"),
    ("node_1,node_2\n1,2\nnode_1,node_2\n2,3\n", "1>2 2>3"),
    ("author,coauthor\n1,2\n2,1\n", "1>2 2>1"),
    ("when,source_user,target_user\n9,1,2\n", "1>2"),
    ("name bob\nann cy\n", "name>bob ann>cy"),
    ("a b\nhead tail\nb c\n", "a>b b>c head>tail"),
    ("".join(f"{n} {n + 1} 1\n" for n in range(5)), "0>1 1>2 2>3 3>4 4>5"),
    ("user,friend\n1,2\n2,1\n", "1>2 2>1"),
    ("user,item\nu1,i1\n", "u1>i1"),
    ("% bip unweighted\n% 2 2 1\n1 1\n2 1\n", "1:1>2:1 1:2>2:1"),
    ("%%MatrixMarket matrix coordinate\n1 2 1\n1 2\n", "1:1>2:2"),
    (json_lines([{"source": 9, "kind": 1}] * 40 + [{"source": 1, "target": 2}]), "1>2"),
]


@pytest.mark.parametrize(("text", "edges"), READ, ids=lambda value: repr(value[:24]))
def test_read_as_meant(write, any_block_size, text, edges):
    assert edges_of(write(text)) == edges


def written(writer, graph):
    return "".join(line + "\n" for line in writer(graph))


CLUB, rng = nx.karate_club_graph(), random.Random(0)
NUMBERED = "".join(f"{row},{rng.randrange(9)},{rng.randrange(9)}\n" for row in range(9))
REFUSED = [
    ('source,target\na,b\nb,"c\nc,d\nd,e\n', "unmatched quote"),
    ('source,target\na,b\nb,"c\nc,d\nd,e"\n', "unmatched quote"),
    (NUMBERED, "row numbers.*--source"),
    ("id,parent,depth\n4,1,1\n", "row numbers.*--source"),
    (written(nx.generate_gml, CLUB), "is GML"),
    (written(nx.generate_pajek, CLUB), "Pajek"),
    ("digraph G {\n a -> b;\n}\n", "DOT"),
    ("c roads\np sp 2 1\na 1 2 5\n", "DIMACS"),
    (json_lines([nx.node_link_data(CLUB)]), "a whole graph in JSON"),
    ("a -> b\nb -> c\n", "arrows.*--source 1 --target 3"),
    ("a->b\nb->c\n", "arrows"),
    ("ann\tbob,cy\nbob\tcy,di,ann\n", "lists neighbours"),
    ("a,b,c,d\nb,c,,\nc,a,d,\n", "adjacency list"),
    (written(nx.generate_adjlist, CLUB), "adjacency list"),
    (written(nx.generate_adjlist, nx.star_graph(9)), "adjacency list"),
    (written(nx.generate_adjlist, nx.balanced_tree(3, 2)), "adjacency list"),
    ("".join(f"{n} {(n + 1) % 9} {(n - 1) % 9}\n" for n in range(9)), "adjacency list"),
    ("1\t200,300\n2\t100,300,400\n", "lists neighbours, or groups digits"),
    ("1: 2\n2: 3\n", "lists neighbours"),
    ("1\t2,3\n2\t3,4,5\n", "lists neighbours"),
    ("0 1 0\n1 0 1\n0 1 0\n", "adjacency matrix"),
    (nx.to_pandas_adjacency(CLUB).to_csv(), "adjacency matrix"),
    (",a,b\na,0,2\nb,2,0\n", "adjacency matrix"),
    (nx.to_pandas_adjacency(CLUB).to_csv(header=False, index=False), "adjacency matrix"),
    (written(nx.generate_edgelist, nx.grid_2d_graph(3, 3)), "tuples"),
    ("(1, 2)\n(2, 3)\n", "tuples"),
    ("".join(f"e{n}\tlikes\te{n + 1}\n" for n in range(9)), "relation.*--target"),
    ("sp|P1 sp|P2\nsp|P2 sp|P3\n", r"by \| or by spaces"),
    ("user,item\n1,1\n1,2\n2,1\n", "'1' is in both columns.*--bipartite"),
    ("userId,movieId,rating\n1,2,5\n2,3.0,4\n", "'2' is in both columns.*--bipartite"),
    (as_parquet([{"customer_id": 1, "anime": 1}]), "--bipartite"),
]


@pytest.mark.parametrize(("text", "cause"), REFUSED, ids=lambda value: repr(value[:24]))
def test_refused(write, text, cause):
    with pytest.raises(CorpusError, match=cause):
        Corpus.from_graph(write(text))


def test_named_columns_settle_the_ends(write):
    assert edges_of(write("a -> b\n"), source=1, target=3) == "a>b"
    assert edges_of(write("id,parent,depth\n4,1,2\n"), source="parent", target="ID") == "1>4"
    assert edges_of(write("w,b,a\n3,1,2\n"), source="a", weight="w") == "2>1"
    frame = pd.DataFrame({"row": range(9), "x": 5, "y": 6})
    assert edges_of(frame, source=2, target="y") == "5>6"
    with pytest.raises(CorpusError, match="row numbers"):
        Corpus.from_graph(frame)


def test_the_usual_weight_is_the_column_after_the_ends(write):
    path = write("id,node1,node2,cost\n0,a,b,1\n1,a,c,3\n")
    assert odds_of(Corpus.from_graph(path, weight=True))["a"] == {"b": 0.25, "c": 0.75}


def test_a_header_that_nothing_gives_away(write):
    path = write("cat,dog\n" + "ant,bee\n" * 30, "edges.csv")
    with pytest.raises(CorpusError, match=r"may or may not be a header.*--no-header"):
        Corpus.from_graph(path)
    assert edges_of(path, header=True) == "ant>bee"
    assert edges_of(path, header=False) == "cat>dog ant>bee"


def test_two_sides(write):
    text = "user,item\n1,1\n1,2.0\n2,1\n,3\n"
    frame = pd.read_csv(write(text))
    for edges in write(text), frame:
        assert edges_of(edges, bipartite=True) == "user:1>item:1 user:1>item:2 user:2>item:1"
        assert "item:3" in keys_of(Corpus.from_graph(edges, bipartite=True))
        assert edges_of(edges, bipartite=False) == "1>1 1>2 2>1"
    assert edges_of(write("1 1\n"), bipartite=True) == "1:1>2:1"
    assert edges_of(sparse.csr_array([[0, 0, 1], [1, 0, 0]]), bipartite=True) == "1:0>2:2 1:1>2:0"


def test_the_next_file_is_read_with_the_same_sides(write):
    first = Corpus.from_graph(write("user,item\n1,1\n"), bipartite=True).reading.remembered()
    assert keys_of(Corpus.read(write("Item,User\n5,1\n"), first)) == ["user:1", "item:5"]
    konect = Corpus.from_graph(write("% bip\n1 1\n")).reading.remembered()
    assert keys_of(Corpus.read(write("1 5\n"), konect)) == ["1:1", "2:5"]


def test_a_dead_end_leads_back_by_the_chance_of_coming():
    edges = [("a", "z", 1), ("a", "b", 3), ("b", "z", 5), ("b", "y", 5)]
    corpus = Corpus.from_graph(edges, directed=True, weight=True)
    graph, keys = corpus.tokens.graph, keys_of(corpus)
    first, stop = graph.offsets[keys.index("z") :][:2]
    assert [keys[node] for node in graph.targets[first:stop]] == ["a", "b"]
    assert graph.thresholds[first:stop] / 2**32 == pytest.approx([1 / 3, 1])


@pytest.mark.parametrize("sg", [0, 1])
def test_every_node_with_an_edge_is_trained(device, sg):
    corpus = Corpus.from_graph([("hub", str(leaf)) for leaf in range(100)], directed=True)
    assert Word2Vec(corpus, sg=sg, vector_size=8, device=device).wv.vectors.any(axis=1).all()


NODES = [
    str,
    "n{}".format,
    "P-{:03}x".format,
    "10.0.0.{}".format,
    lambda n: "".join("aeiklmnost"[int(digit)] for digit in str(n)).title() + "ö",
    lambda n: f"Mr {'abcdefghij'[n % 10]} {'xyz'[n % 3] * (1 + n // 10 % 9)}",
]
HEADERS = [None, None, ("source", "target", "weight"), ("node_1", "node_2", "n"), ("u", "v", "w")]


def random_file(seed):
    """Its text, its suffix, and the edges in it."""
    rng = random.Random(seed)
    name, mark = rng.choice(NODES), rng.choice(["\t", ",", ";", "|", "::", " ", "  ", ", "])
    nodes, width = rng.choice([6, 40, 10**4]), rng.choice([2, 3])
    rows = [
        (name(rng.randrange(nodes)), name(rng.randrange(nodes)), rng.choice(["1", "7", "0.25"]))
        for _ in range(rng.choice([3, 30, 300]))
    ]
    is_quoted = rng.random() < 0.2 or (mark.isspace() and mark != "\t" and " " in name(0))
    lines = [
        mark.join(f'"{cell}"' if is_quoted else cell for cell in row[:width])
        for row in [*filter(None, [rng.choice(HEADERS)]), *rows]
    ]
    for _ in range(rng.choice([0, 0, 2])):
        lines.insert(rng.randrange(len(lines)), rng.choice(["", "# it's \"so, a;b", "% 3 3"]))
    text = rng.choice(["\n", "\r\n", "\r"]).join(lines) + rng.choice(["", "\n"])
    return text, rng.choice([".txt", ".csv"]), {f"{a}>{b}" for a, b, _ in rows}


def test_no_random_file_is_misread(write):
    refused, seeds = 0, 150
    for text, suffix, edges in map(random_file, range(seeds)):
        try:
            corpus = Corpus.from_graph(write(text, "edges" + suffix), True, walks=1, workers=1)
        except CorpusError as error:
            assert "may or may not be a header" in str(error), text  # noqa: PT017
            refused += 1
        else:
            odds = odds_of(corpus).items()
            assert {f"{a}>{b}" for a, targets in odds for b in targets} == edges, text
    assert refused < seeds / 20
