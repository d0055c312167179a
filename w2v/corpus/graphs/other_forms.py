"""Turns away graphs that are written in other ways, and would pass for lists of edges."""

import itertools
import re
from collections.abc import Sequence

from w2v.corpus.tables.dialect import TITLE_LINES
from w2v.corpus.tables.names import is_number, words_in
from w2v.corpus.tables.wanted import numbers_for
from w2v.errors import CorpusError

NAME_ENDS = "Name the columns of the edges with --source and --target (source=, target=)"
WIDEST_WITHOUT_HEADER = 4  # two nodes, a weight and a time
FEWEST_ROWS = 5  # from which a pattern in a column is no accident

_CONVERT = "Write an edge on each line, as networkx.write_edgelist does"
_UNLESS = f"{_CONVERT}. If each cell is one node, name the columns with --source and --target"
_FORMATS = {
    r"graph\s*\[": "GML",
    r'(strict\s+)?(di)?graph\s*("[^"]*"|\w+)?\s*\{(?!\')(?!\})': "Graphviz's DOT",
    r"\*(vertices|network)\b": "in Pajek's format",
    r"nodedef>": "GDF",
    r"dl\s+n\s*=": "in UCINET's format",
    r"p\s+(sp|edge|col|max|min|tw)\s+\d+\s+\d+\s*$": "in DIMACS's format",
    r"%%MatrixMarket matrix array": "a dense matrix",
    r'\{.*"nodes"\s*:\s*\[': "a whole graph in JSON",
    r"\w+(->\w+| ?-[->] ?\w+;)$": "drawn with arrows",
}
_NODES = {
    r"[(\[][^)\]]*": "has tuples or lists, which are not nodes' names. Give each node one name",
    r"\S+:|\[.*\]|\d+([ ,;]+\d+)+": f"lists neighbours, or groups digits. {_UNLESS}",
    r"<?[-=]+>|--|→": "has arrows between its nodes. Give --source 1 --target 3",
}


def refuse_other_format(name: str, head: str) -> None:
    head = "\n".join(head.splitlines()[:TITLE_LINES])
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
    nodes = {row[ends[0]] for row in rows if row[ends[0] :]}
    for (pattern, fault), cells in itertools.product(_NODES.items(), (sources, targets)):
        if 2 * len(found := [cell for cell in cells if re.fullmatch(pattern, cell)]) > len(cells):
            raise CorpusError(f"{name}, at {found[0]!r:.60}, {fault}")
    lists = [cell for cell in targets if nodes & {*re.split("[,; ]", cell)} and cell not in nodes]
    if 2 * len(lists) > len(targets):
        raise CorpusError(f"{name}, at {lists[0]!r:.60}, lists neighbours. {_UNLESS}")
    if _is_matrix(present, whole, has_header):
        raise CorpusError(f"{name} is an adjacency matrix, not a list of edges. {_CONVERT}")
    if not others:
        return

    once = len(set(sources)) == len(sources)
    is_ragged = len({sum(map(bool, row)) for row in rows} - {1}) > 1
    are_nodes = (
        len(rows) >= FEWEST_ROWS
        and all(len(set(cells)) > 2 and nodes.issuperset(cells) for cells in others)
        and all(len(set(row)) == len(row) for row in whole)
    )
    is_called_id = words_in(present[ends[0]]) - {"edge"} in ({"id"}, {"index"}, {"row"})
    is_count = len(whole) >= FEWEST_ROWS and _counts_up(sources) and len(set(others[0])) > 2
    decimals = (cell for cell in others[0] if cell.count(".") == 1 and is_number(cell))
    are_weights = any(float(cell) % 1 for cell in decimals)
    is_wide = len(present) > WIDEST_WITHOUT_HEADER
    if not has_header and (is_wide or (once and (is_ragged or are_nodes))):
        doubt = "may be an adjacency list or a matrix, which is not a list of edges."
    elif once and (is_called_id or is_count) and not are_weights:
        doubt = "may begin with a column of row numbers."
    elif not nodes & set(targets) and not all(map(is_number, nodes & set(others[0]))):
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
