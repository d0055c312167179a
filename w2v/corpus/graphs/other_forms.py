"""Turns away graphs that are written in other ways, and would pass for lists of edges."""

import re
from collections.abc import Sequence

from w2v.corpus.tables.names import is_number, words_in
from w2v.corpus.tables.wanted import numbers_for
from w2v.errors import CorpusError

NAME_ENDS = "Name the columns of the edges with --source and --target (source=, target=)"
WIDEST_WITHOUT_HEADER = 4  # two nodes, a weight and a time
FEWEST_ROWS = 5  # from which a pattern in a column is no accident

_CONVERT = "Write an edge on each line, as networkx.write_edgelist does"
_FORMATS = {
    r"graph\s*\[": "GML",
    r'(strict\s+)?(di)?graph\s*("[^"]*"|\w+)?\s*\{(?!\')(?!\})': "Graphviz's DOT",
    r"\*(vertices|network)\b": "in Pajek's format",
    r"nodedef>": "GDF",
    r"dl\s+n\s*=": "in UCINET's format",
    r"p\s+(sp|edge|col|max|min|tw)\s+\d+\s+\d+\s*$": "in DIMACS's format",
    r"%%MatrixMarket matrix array": "a dense matrix",
    r'\{.*"nodes"\s*:\s*\[': "a whole graph in JSON",
}
_NODES = {
    r"[(\[][^)\]]*": "has tuples or lists, which are not nodes' names. Give each node one name",
    r"\S+:|\[.*\]|\d+([ ,;]+\d+)+": f"has several nodes in a cell, or lists neighbours. {_CONVERT}",
    r"<?[-=]+>|--|→": "has arrows between its nodes. Give --source 1 --target 3",
}


def refuse_other_format(name: str, head: str) -> None:
    for start, kind in _FORMATS.items():
        if re.search(rf"(?im)^[\ufeff \t]*{start}", head):
            raise CorpusError(f"{name} is {kind}, not a list of edges. {_CONVERT}")


def refuse_other_table(
    name: str, present: Sequence[str], rows: list[list[str]], ends: list[int], spare: list[int]
) -> None:
    """By its first rows. The `spare` columns might hold nodes, for all that the names say."""
    whole = [row for row in rows if len(row) == len(present)]
    sources, targets, *others = ([row[at] for row in whole] for at in (*ends, *spare))
    has_header = present != numbers_for(len(present))
    fault = next(
        (
            fault
            for pattern, fault in _NODES.items()
            for cells in (sources, targets)
            if 2 * sum(bool(re.fullmatch(pattern, cell)) for cell in cells) > len(cells)
        ),
        None,
    )
    if fault:
        raise CorpusError(f"{name}, at {' '.join(whole[0])!r:.60}, {fault}")
    if _is_matrix(present, whole, has_header):
        raise CorpusError(f"{name} is an adjacency matrix, not a list of edges. {_CONVERT}")
    if not others:
        return

    is_long = len(rows) >= FEWEST_ROWS
    is_mixed = len({len(row) for row in rows} - {1}) > 1 and not has_header
    once, nodes = (
        len(set(sources)) == len(sources),
        {row[ends[0]] for row in rows if row[ends[0] :]},
    )
    are_nodes = [len(set(cells)) > 2 and nodes.issuperset(cells) for cells in others]
    are_weights = any("." in cell and is_number(cell) for cell in others[0])
    is_called_id = words_in(present[ends[0]]) - {"edge"} in ({"id"}, {"index"}, {"row"})
    is_count = once and (is_called_id or (len(whole) >= FEWEST_ROWS and _counts_up(sources)))
    shared = set(sources) & set(others[0])
    if not has_header and (
        len(present) > WIDEST_WITHOUT_HEADER
        or (once and is_mixed)
        or (once and is_long and all(are_nodes) and all(len(set(r)) == len(r) for r in whole))
    ):
        doubt = f"may be an adjacency list or a matrix. If so: {_CONVERT}. If not:"
    elif is_count and not are_weights:
        doubt = "may begin with a column of row numbers."
    elif is_long and not nodes & set(targets) and not all(map(is_number, shared)):
        doubt = "may have a relation between its nodes."
    else:
        return
    raise CorpusError(f"{name} {doubt} {NAME_ENDS}")


def _counts_up(cells: list[str]) -> bool:
    first = int(cells[0]) if cells[0] in ("0", "1") else 0
    return cells == [str(first + at) for at in range(len(cells))]


def _is_matrix(present: Sequence[str], rows: list[list[str]], has_header: bool) -> bool:
    """With the nodes' names above and beside it, or square with nothing on its diagonal."""
    top, below = (list(present), rows) if has_header or not rows else (rows[0], rows[1:])
    if len(top) > 2 and not is_number(top[0]) and [r[0] for r in below] == top[1 : len(below) + 1]:
        return len(below) > 1 and all(is_number(cell) for row in below for cell in row[1:] if cell)
    if not len(rows) == len(present) > 2:
        return False
    is_hollow = all(re.fullmatch(r"0(\.0*)?(e\+0+)?", row[at]) for at, row in enumerate(rows))
    return is_hollow or {cell for row in rows for cell in row} <= {"0", "1"}
