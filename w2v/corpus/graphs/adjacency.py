"""Builds a `Graph` from an edge list, a table, an array, a SciPy matrix or a NetworkX graph."""

import contextlib
import functools
from typing import Any

import numpy as np

from w2v.base.jit import jit
from w2v.base.job import Graph
from w2v.base.resources import in_order, read_ahead
from w2v.corpus.files.paths import input_parts, is_paths
from w2v.corpus.files.unpacking import Encoding, open_files
from w2v.corpus.graphs.edge_lists import EdgeColumns, read_edge_list
from w2v.corpus.graphs.nodes import Arcs, as_weight, check_weights, numbered_edges
from w2v.corpus.key_lists import ArrayKeys, Keys, as_key
from w2v.corpus.reading import GraphReading
from w2v.corpus.tables.frames import is_table, table_batches
from w2v.errors import CorpusError, SettingError

DRAWS = 2**32
EDGES_FOR_A_THREAD = 2**18


def read_graph(edges: Any, reading: GraphReading, workers: int) -> tuple[Keys, Graph, GraphReading]:
    """With the reading as the edges have settled it."""
    directed, weight = bool(reading.directed), reading.weight
    if reading.where and (hasattr(edges, "tocoo") or hasattr(edges, "adjacency")):
        raise SettingError("where keeps some rows of a table, and this graph is no table")
    if hasattr(edges, "tocoo"):
        keys, arcs = _from_matrix(edges, reading)
        return keys, adjacency(len(keys), arcs, True, workers), reading
    if hasattr(edges, "adjacency"):
        if reading.bipartite:
            raise SettingError("a NetworkX graph's nodes are distinct already: leave out bipartite")
        keys, arcs = _from_networkx(edges, "weight" if weight is True else weight)
        return keys, adjacency(len(keys), arcs, directed, workers), reading
    wanted = EdgeColumns(reading)
    if is_paths(edges):
        parts, encoding = input_parts(edges), Encoding(reading.encoding, reading.errors)
        files = (file for part in parts for file in open_files(part))
        batches: Any = (each for file in files for each in read_edge_list(file, wanted, encoding))
        cutters = int(workers > 2 and not any(part.is_pipe for part in parts))
    else:
        batches, cutters = table_batches(_as_table(edges), wanted, "the edges"), 0
    with contextlib.closing(read_ahead([batches], cutters, depth=4)) as ready:
        keys, arcs = numbered_edges(ready, wanted, workers)
    wanted.where.report()
    return keys, adjacency(len(keys), arcs, directed, workers), wanted.settled()


def _as_table(edges: Any) -> Any:
    if isinstance(edges, dict) and not all(isinstance(name, str) for name in edges):
        raise CorpusError("for lists of neighbours, give networkx.Graph(lists)")
    if is_table(edges):
        if hasattr(edges, "index") and edges.index.equals(edges.columns) and len(edges) > 3:
            raise CorpusError("give an adjacency matrix as scipy.sparse.csr_array(matrix)")
        return edges
    if hasattr(edges, "__cuda_array_interface__"):
        edges = edges.get()
    elif not isinstance(edges, np.ndarray):
        edges = np.array(list(edges), object)
    if edges.ndim != 2 or edges.shape[1] not in (2, 3):
        raise CorpusError(
            f"edges must be pairs of nodes, or pairs with a weight, and these have shape "
            f"{edges.shape}. Give an adjacency matrix as scipy.sparse.csr_array(matrix)"
        )
    return dict(zip(("source", "target", "weight"), np.asarray(edges).T, strict=False))


def _from_matrix(matrix: Any, reading: GraphReading) -> tuple[Keys, Arcs]:
    from scipy import sparse

    if matrix.ndim != 2 or not (reading.bipartite or matrix.shape[0] == matrix.shape[1]):
        raise CorpusError(
            f"an adjacency matrix must be square, and this one is {matrix.shape}. If its rows and "
            "columns are two kinds of node, give bipartite=True"
        )
    matrix = matrix.tocsr().astype(np.float64)
    cells, keys = matrix.tocoo(), np.arange(matrix.shape[0])
    check_weights(
        cells.data, lambda at: f"row {cells.row[at]}, column {cells.col[at]}, is {cells.data[at]}"
    )
    if reading.bipartite:
        names = [f"{side}:{at}" for side, size in enumerate(matrix.shape, 1) for at in range(size)]
        ends, keys = (cells.row, cells.col + len(keys)), np.array(names, object)
        matrix = sparse.csr_array((cells.data, ends), (len(keys), len(keys)))
    cells = (matrix if reading.directed else matrix.maximum(matrix.T)).tocoo()
    weights = (cells.data > 0).astype(np.float64) if reading.weight is False else cells.data
    return ArrayKeys(keys), (cells.row, cells.col, weights)


def _from_networkx(graph: Any, weight: Any) -> tuple[Keys, Arcs]:
    numbers = {node: number for number, node in enumerate(graph)}
    keys = ArrayKeys(np.array([as_key(node, "node") for node in numbers], object))
    edges = list(graph.edges(data=weight or "", default=None))
    ends = np.array([(numbers[a], numbers[b]) for a, b, _ in edges], np.uint32).reshape(-1, 2)
    if not weight:
        return keys, (ends[:, 0], ends[:, 1], None)
    if all(value is None for *_, value in edges):
        raise CorpusError(f"no edge has the attribute {weight!r}")
    weights = np.array([1.0 if value is None else as_weight(value) for *_, value in edges])
    check_weights(weights, lambda at: f"the edge {edges[at][:2]} has the weight {edges[at][2]!r}")
    return keys, (ends[:, 0], ends[:, 1], weights)


def adjacency(nodes: int, arcs: Arcs, directed: bool, workers: int = 1) -> Graph:
    """A repeated edge counts once, or adds its weight. One that weighs nothing is left out."""
    sources, targets = (np.ascontiguousarray(ends, np.uint32) for ends in arcs[:2])
    weights = None if arcs[2] is None else arcs[2] / (arcs[2].max(initial=0) or 1)
    ways = [(sources, targets, weights)]
    if not directed:
        ways.append((targets, sources, None if weights is None else weights * (sources != targets)))
    lanes = max(1, min(workers, len(sources) // EDGES_FOR_A_THREAD))
    spans = (range(nodes * lane // lanes, nodes * (lane + 1) // lanes) for lane in range(lanes))
    parts = in_order(functools.partial(_arcs_from, ways), spans, lanes, slow_start=False)
    degrees, heads, sums = map(np.concatenate, zip(*parts, strict=True))
    offsets, is_uniform = np.append(0, np.cumsum(degrees)), (sums == sums[:1]).all()
    thresholds = np.empty(0, np.uint32) if is_uniform else _thresholds(offsets, sums)
    return Graph(offsets, heads, thresholds)


def _arcs_from(ways: list[Arcs], nodes: range) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Those nodes' degrees, and their distinct arcs' targets and weights (if any), in order."""
    listed, shares = [], []
    for sources, targets, weights in ways:
        found = np.flatnonzero((sources >= nodes.start) & (sources < nodes.stop))
        halves = np.stack([targets.take(found), sources.take(found)], axis=1, dtype="<u4")
        listed.append(halves.view("<i8").reshape(-1))  # as one number, an arc sorts by its source
        shares += [] if weights is None else [weights.take(found)]
    codes = np.concatenate(listed)
    sums: np.ndarray = np.empty(0)
    if shares:
        codes, places = np.unique(codes, return_inverse=True)
        sums = np.bincount(places, np.concatenate(shares), len(codes))
        codes, sums = codes[sums > 0], sums[sums > 0]
    else:
        codes.sort()
        codes = codes[np.append(True, codes[1:] != codes[:-1])[: len(codes)]]
    degrees = np.bincount((codes >> 32) - nodes.start, minlength=len(nodes))
    return degrees, codes.astype(np.uint32), sums


def arc_weights(graph: Graph) -> np.ndarray:
    """In proportion to the chance of each arc, among those that leave its node."""
    offsets, targets, thresholds = graph
    if not len(thresholds):
        return np.ones(len(targets))
    weights, firsts = np.diff(thresholds + 1.0, prepend=0), offsets[:-1][np.diff(offsets) > 0]
    weights[firsts] = thresholds[firsts] + 1.0
    return weights


def with_ways_back(graph: Graph) -> Graph:
    """Each dead end gains an arc to every node that leads to it, in proportion to the chance of
    coming from there. Or else a walk from it has no pair, and other walks may all miss it."""
    offsets, targets, thresholds = graph
    is_dead_end = np.diff(offsets) == 0
    if not (is_dead_end.any() and len(arcs := np.flatnonzero(is_dead_end[targets]))):
        return graph
    arcs = arcs[np.argsort(targets[arcs], kind="stable")]
    ends, sources = targets[arcs], np.searchsorted(offsets, arcs, "right") - 1
    added = np.searchsorted(ends, np.arange(len(offsets)))
    if len(thresholds):
        chances = np.maximum(arc_weights(graph)[arcs], 1)
        thresholds = np.insert(thresholds, offsets[ends], _thresholds(added, chances))
    return Graph(offsets + added, np.insert(targets, offsets[ends], sources), thresholds)


@jit
def _thresholds(offsets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    thresholds = np.empty(len(weights), np.uint32)
    for node in range(len(offsets) - 1):
        total, running = weights[offsets[node] : offsets[node + 1]].sum(), 0.0
        for arc in range(offsets[node], offsets[node + 1]):
            running += weights[arc]
            thresholds[arc] = min(max(np.ceil(running / total * DRAWS), 1), DRAWS) - 1
    return thresholds
