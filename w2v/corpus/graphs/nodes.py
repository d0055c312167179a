"""Numbers the nodes in a table of edges."""

import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from w2v.base.resources import in_order
from w2v.corpus.graphs.edge_lists import EdgeColumns
from w2v.corpus.key_lists import ArrayKeys, Keys, merge_keys
from w2v.corpus.tables.arrays import as_numpy, from_strings
from w2v.corpus.tables.ids import IdColumn, as_ids
from w2v.corpus.tables.numbering import IdNumbering
from w2v.corpus.tables.wanted import Parse
from w2v.errors import CorpusError

Arcs = tuple[np.ndarray, np.ndarray, np.ndarray | None]  # sources, targets and weights


def numbered_edges(
    batches: Iterator[Parse], wanted: EdgeColumns, workers: int
) -> tuple[Keys, Arcs]:
    nodes, columns = IdNumbering(), (IdColumn(), IdColumn())

    def scan(parse: Parse) -> tuple[Any, np.ndarray, list[tuple[int, Any]], int]:
        cells, place, lone_cells = parse()
        ends = [columns[side].watch(as_ids(cells[side], "node")) for side in (0, 1)]
        listed = [(0, columns[0].watch(as_ids(from_strings(lone_cells), "node")))]
        rows, halves = np.arange(len(ends[0])), 0
        if ends[0].null_count or ends[1].null_count:  # a row with one node only lists it
            is_edge = pc.and_(*map(pc.is_valid, ends))
            halves = pc.xor(*map(pc.is_valid, ends)).true_count
            listed += enumerate(end.filter(pc.invert(is_edge)) for end in ends)
            cells, ends = ([each.filter(is_edge) for each in some] for some in (cells, ends))
            rows = rows[as_numpy(is_edge, np.uint8) > 0]
        weights = _weights(cells[2], lambda row: place(rows[row])) if cells[2:] else np.empty(0)
        lone = [(side, nodes.look_up(ids.drop_null())) for side, ids in listed if len(ids)]
        return nodes.look_up(*ends), weights, lone, halves

    pairs, weights, lone, halves = [np.empty(0, np.uint32)], [np.empty(0)], [], 0
    for looked_up, some_weights, some_lone, some_halves in in_order(scan, batches, workers):
        pairs.append(nodes.finish(looked_up))
        weights.append(some_weights)
        lone += [(side, nodes.finish(each)) for side, each in some_lone]
        halves += some_halves
    (keys, renumbering), ends = nodes.keys(), np.concatenate(pairs).reshape(-1, 2)
    ends = ends if renumbering is None else renumbering[ends]
    kept: Any = slice(None)
    if wanted.may_have_sides or any(column.needs_mending for column in columns):
        on_side = np.zeros((len(keys), 2), bool)
        on_side[ends[:, 0], 0] = on_side[ends[:, 1], 1] = True
        for side, numbers in lone:
            on_side[numbers if renumbering is None else renumbering[numbers], side] = True
        keys, places = _by_side(keys, on_side, columns, wanted)
        ends = np.stack([places[ends[:, side], side] for side in (0, 1)], axis=1)
        has_source, has_target = (ends >= 0).T
        kept, halves = has_source & has_target, halves + int((has_source != has_target).sum())
    if halves:
        warnings.warn(f"rows that lack a source or a target are no edges: {halves:,}", stacklevel=6)
    all_weights = np.concatenate(weights)[kept] if wanted.is_weighted else None
    return keys, (ends[kept, 0], ends[kept, 1], all_weights)


def _by_side(
    keys: Keys, on_side: np.ndarray, columns: tuple[IdColumn, IdColumn], wanted: EdgeColumns
) -> tuple[ArrayKeys, np.ndarray]:
    """The nodes, and which of them each key is as a source and as a target, or -1."""
    ids = np.array(keys.take(np.arange(len(keys))), object)
    meant = np.stack([ids, ids], axis=1)
    for side, column in enumerate(columns):
        if column.needs_mending:
            meant[:, side] = column.mended(from_strings(list(map(str, ids)))).to_pylist()
    if wanted.is_bipartite:
        for side, name in enumerate(wanted.sides):
            meant[:, side] = [key if key is None else f"{name}:{key}" for key in meant[:, side]]
    else:  # both columns name the same nodes, so an id that one leaves as it is stays so in both
        is_as_typed = (on_side & (meant == ids[:, None])).any(axis=1)
        meant[is_as_typed] = ids[is_as_typed, None]
    meant[~on_side] = None
    nodes, places = merge_keys(meant.ravel().tolist())
    places = places.reshape(-1, 2)
    both = np.intersect1d(places[:, 0], places[places[:, 1] >= 0, 1])
    if wanted.may_have_sides and len(both):
        raise CorpusError(
            f"{nodes[both[0]]!r} is in both columns, {' and '.join(map(repr, wanted.sides))}. If "
            "those are two kinds of node, give --bipartite (bipartite=True); if one, --no-bipartite"
        )
    return ArrayKeys(np.array(nodes, object)), places


def _weights(column: Any, place: Callable[[int], str]) -> np.ndarray:
    try:
        numbers = pc.utf8_trim_whitespace(column) if column.type == pa.string() else column
        numbers = numbers.cast(pa.float64(), safe=False)
        weights = as_numpy(numbers.fill_null(np.nan) if numbers.null_count else numbers, np.float64)
    except pa.ArrowException:
        weights = np.array(list(map(as_weight, column.to_pylist())))
    check_weights(weights, lambda row: f"{place(row)}, has the weight {column[row].as_py()!r}")
    return weights


def as_weight(cell: Any) -> float:
    try:
        return float(cell)
    except (TypeError, ValueError):
        return np.nan


def check_weights(weights: np.ndarray, describe: Callable[[int], str]) -> None:
    if not (is_sound := (weights >= 0) & (weights < np.inf)).all():
        fault = describe(int(is_sound.argmin()))
        raise CorpusError(f"{fault}. It must be a number, and not negative")
