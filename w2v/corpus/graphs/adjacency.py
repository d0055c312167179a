"""Builds a `Graph` from an edge list, a table, an array, a SciPy matrix or a NetworkX graph."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from w2v.base.jit import jit
from w2v.base.job import Graph
from w2v.base.resources import in_order
from w2v.corpus.files.paths import input_parts, is_paths
from w2v.corpus.files.unpacking import Encoding, open_files
from w2v.corpus.graphs.edge_lists import EdgeColumns, Edges, in_rows, read_edge_list
from w2v.corpus.key_lists import ArrayKeys, Keys, as_key
from w2v.corpus.tables.ids import IdNumbering, as_ids, as_numpy, is_table, table_batches
from w2v.errors import CorpusError

DRAWS = 2**32

Arcs = tuple[np.ndarray, np.ndarray, np.ndarray | None]  # sources, targets and weights


def read_graph(
    source: Any, directed: bool, weight: Any, encoding: Encoding, workers: int
) -> tuple[Keys, Graph]:
    if hasattr(source, "tocoo"):
        keys, arcs = _from_matrix(source, directed, weight is not False)
        return keys, adjacency(len(keys), arcs, directed=True)
    if hasattr(source, "adjacency"):
        keys, arcs = _from_networkx(source, "weight" if weight is True else weight)
        return keys, adjacency(len(keys), arcs, source.is_directed())
    wanted = EdgeColumns([] if weight in (None, False) else ["" if weight is True else str(weight)])
    if is_paths(source):
        files = (file for part in input_parts(source) for file in open_files(part))
        batches: Any = (each for file in files for each in read_edge_list(file, wanted, encoding))
    else:
        table = _as_table(source)
        batches = in_rows(table_batches(table, wanted), "the edges")
    keys, arcs = _numbered(batches, bool(wanted.names), workers)
    return keys, adjacency(len(keys), arcs, directed)


def _as_table(edges: Any) -> Any:
    if isinstance(edges, dict) and not all(isinstance(name, str) for name in edges):
        raise CorpusError("for lists of neighbours, give networkx.Graph(lists)")
    if (
        hasattr(edges, "index")
        and is_table(edges)
        and edges.index.equals(edges.columns)
        and len(edges) > 3
    ):
        raise CorpusError("give an adjacency matrix as scipy.sparse.csr_array(matrix)")
    if is_table(edges):
        return edges
    if not isinstance(edges, np.ndarray):
        edges = (
            edges.get()
            if hasattr(edges, "__cuda_array_interface__")
            else np.array(list(edges), object)
        )
    if edges.ndim != 2 or edges.shape[1] not in (2, 3):
        raise CorpusError(
            f"edges must be pairs of nodes, or pairs with a weight, and these have shape "
            f"{edges.shape}. Give an adjacency matrix as scipy.sparse.csr_array(matrix)"
        )
    return dict(zip(("source", "target", "weight"), np.asarray(edges).T, strict=False))


def _numbered(
    batches: Iterator[Callable[[], Edges]], is_weighted: bool, workers: int
) -> tuple[Keys, Arcs]:
    nodes = IdNumbering()

    def scan(parse: Callable[[], Edges]) -> tuple[Any, np.ndarray, list[Any]]:
        columns, place, lone_nodes = parse()
        ends = [as_ids(column, "node") for column in columns[:2]]
        lone = [pa.array(lone_nodes)] if lone_nodes else []
        rows = np.arange(len(ends[0]))
        if ends[0].null_count or ends[1].null_count:  # a row with one node only lists it
            is_edge = pc.and_(*map(pc.is_valid, ends))
            lone += [end.filter(pc.invert(is_edge)).drop_null() for end in ends]
            columns, ends = ([each.filter(is_edge) for each in some] for some in (columns, ends))
            rows = rows[as_numpy(is_edge, np.uint8) > 0]
        weights = _weights(columns[2], lambda row: place(rows[row])) if is_weighted else np.empty(0)
        return nodes.look_up(*ends), weights, [nodes.look_up(column) for column in lone]

    pairs, weights = [np.empty(0, np.uint32)], [np.empty(0)]
    for looked_up, some_weights, lone in in_order(scan, batches, workers):
        pairs.append(nodes.finish(looked_up))
        weights.append(some_weights)
        for each in lone:
            nodes.finish(each)
    (keys, renumbering), ends = nodes.keys(), np.concatenate(pairs)
    ends = ends if renumbering is None else renumbering[ends]
    return keys, (ends[::2], ends[1::2], np.concatenate(weights) if is_weighted else None)


def _weights(column: Any, place: Callable[[int], str]) -> np.ndarray:
    try:
        numbers = pc.utf8_trim_whitespace(column) if column.type == pa.string() else column
        numbers = numbers.cast(pa.float64(), safe=False)
        weights = as_numpy(numbers.fill_null(np.nan) if numbers.null_count else numbers, np.float64)
    except pa.ArrowException:
        weights = np.array(list(map(_number, column.to_pylist())))
    return _checked(weights, lambda row: f"{place(row)}, has the weight {column[row].as_py()!r}")


def _number(cell: Any) -> float:
    try:
        return float(cell)
    except (TypeError, ValueError):
        return np.nan


def _checked(weights: np.ndarray, describe: Callable[[int], str]) -> np.ndarray:
    if not (is_sound := (weights >= 0) & (weights < np.inf)).all():
        raise CorpusError(
            f"{describe(int(is_sound.argmin()))}. It must be a number, and not negative"
        )
    return weights


def _from_matrix(matrix: Any, directed: bool, is_weighted: bool) -> tuple[Keys, Arcs]:
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise CorpusError(f"an adjacency matrix must be square, and this one is {matrix.shape}")
    matrix = matrix.tocsr().astype(np.float64)
    cells = matrix.tocoo()
    _checked(
        cells.data, lambda at: f"row {cells.row[at]}, column {cells.col[at]}, is {cells.data[at]}"
    )
    cells = cells if directed else matrix.maximum(matrix.T).tocoo()
    weights = cells.data if is_weighted else (cells.data > 0).astype(np.float64)
    return ArrayKeys(np.arange(matrix.shape[0])), (cells.row, cells.col, weights)


def _from_networkx(graph: Any, weight: Any) -> tuple[Keys, Arcs]:
    numbers = {node: number for number, node in enumerate(graph)}
    keys = ArrayKeys(np.array([as_key(node, "node") for node in numbers], object))
    edges = list(graph.edges(data=weight or "", default=None))
    ends = np.array([(numbers[a], numbers[b]) for a, b, _ in edges], np.uint32).reshape(-1, 2)
    if not weight:
        return keys, (ends[:, 0], ends[:, 1], None)
    if all(value is None for *_, value in edges):
        raise CorpusError(f"no edge has the attribute {weight!r}")
    weights = np.array([1 if value is None else _number(value) for *_, value in edges], np.float64)
    _checked(weights, lambda at: f"the edge {edges[at][:2]} has the weight {edges[at][2]!r}")
    return keys, (ends[:, 0], ends[:, 1], weights)


def adjacency(nodes: int, arcs: Arcs, directed: bool) -> Graph:
    """A repeated edge counts once, or adds its weight. One that weighs nothing is left out."""
    sources, targets, weights = arcs
    size = len(sources)
    halves = np.empty(
        (size * (2 - directed), 2), "<u4"
    )  # as one number, an arc sorts by its source
    halves[:size, 0], halves[:size, 1] = targets, sources
    if not directed:
        halves[size:, 0], halves[size:, 1] = sources, targets
    codes = halves.view("<u8").reshape(-1)
    if weights is None:
        codes.sort()
        codes = codes[np.append(True, codes[1:] != codes[:-1])[: len(codes)]]
    else:
        weights = weights if directed else np.append(weights, weights * (sources != targets))
        codes, places = np.unique(codes, return_inverse=True)
        weights = np.bincount(places, weights / (weights.max(initial=0) or 1), len(codes))
        codes, weights = codes[weights > 0], weights[weights > 0]
    offsets = np.searchsorted(codes, np.arange(nodes + 1, dtype=np.uint64) << np.uint64(32))
    is_uniform = weights is None or (weights == weights[:1]).all()
    thresholds = np.empty(0, np.uint32) if is_uniform else _thresholds(offsets, weights)
    return Graph(offsets.astype(np.int64), codes.astype(np.uint32), thresholds)


def arc_weights(graph: Graph) -> np.ndarray:
    """In proportion to the chance of each arc, among those that leave its node."""
    offsets, targets, thresholds = graph
    if not len(thresholds):
        return np.ones(len(targets))
    weights, firsts = np.diff(thresholds + 1.0, prepend=0), offsets[:-1][np.diff(offsets) > 0]
    weights[firsts] = thresholds[firsts] + 1.0
    return weights


@jit
def _thresholds(offsets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    thresholds = np.empty(len(weights), np.uint32)
    for node in range(len(offsets) - 1):
        total, running = weights[offsets[node] : offsets[node + 1]].sum(), 0.0
        for arc in range(offsets[node], offsets[node + 1]):
            running += weights[arc]
            thresholds[arc] = min(max(np.ceil(running / total * DRAWS), 1), DRAWS) - 1
    return thresholds
