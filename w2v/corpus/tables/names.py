"""What columns are usually called, and whether a row is a header."""

import itertools
import re
from collections.abc import Callable, Sequence


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


PEOPLE = _words(
    "user uid customer client member person author actor visitor buyer reviewer student player "
    "employee manager friend follower followee follows following sender receiver recipient"
)
THINGS = _words(
    "item iid product sku isbn asin article movie film book song track artist album playlist video "
    "game app page post paper document doc tag business venue place order basket session group "
    "course job drug disease"
)
SOURCES, TARGETS = _words("source src from head"), _words("target dst dest destination to tail")
ENDS = SOURCES | TARGETS | _words("start end node vertex u v")
IDS = _words("id uid iid sku isbn asin item key code name word title")
_USUAL = PEOPLE | THINGS | ENDS | IDS

is_number = re.compile(r"[-+]?\.?\d[\d.]*([eE][-+]?\d+)?").fullmatch


def words_in(name: str) -> set[str]:
    """{"user", "id"} for user_id, UserID and userid. What tells node1 from node_b is left out."""
    words = {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)}
    for ending in "id", "s":
        stems = {word.removesuffix(ending) for word in words - _USUAL} & _USUAL
        words = words - {stem + ending for stem in stems} | stems | ({ending} if stems else set())
    return words - {"a", "b", "s"}


def are_a_pair(first: str, second: str) -> bool:
    """As protein1 and protein2 are, or caller and callee."""
    endings = (first[-1:] + second[-1:]).lower()
    return first[:-1] == second[:-1] != "" and endings in ("01", "12", "ab", "xy", "re")


def is_header(
    first: Sequence[str], others: Sequence[Sequence[str]], is_likely: bool
) -> bool | None:
    """By how it differs from the rows below, or else by its words, of which fewer are needed in a
    file that `is_likely` to have one. None if nothing tells."""
    whole = [row for row in others if len(row) == len(first)]
    columns = [[row[at] for row in whole if row[at]] for at in range(len(first))]
    named = [(name, column) for name, column in zip(first, columns, strict=True) if name]
    if list(first) == ["", *map(str, range(len(first) - 1))] and len(first) > 2:  # pandas's own
        return True
    if len(named) < 2:
        return False
    (one, ones), (other, twos) = named[:2]
    names_ids = is_likely and bool(words_in(one) & IDS) and not _is_like(one, ones)
    if any(is_number(name) for name, _ in named):
        return names_ids
    if any(_mostly([cell for cell in cells if cell != name], is_number) for name, cells in named):
        return True
    if {one, other} & {*ones, *twos} or any(itertools.starmap(_is_like, named)):
        return False
    is_usual = [bool(words) and words <= _USUAL for words in (words_in(one), words_in(other))]
    if all(is_usual) or names_ids or are_a_pair(one, other):
        return True
    if not _has_digit("".join(first)) and len(others) > 4:
        return any(_mostly(column, _has_digit) for _, column in named) or None
    return None


_has_digit = re.compile(r"\d").search


def _is_like(name: str, cells: Sequence[str]) -> bool:
    """Whether a cell is the same but for its digits."""
    shapes = (re.sub(r"\d+", "0", text) for text in (name, *cells))
    return next(shapes) in shapes


def _mostly(cells: Sequence[str], test: Callable[[str], object]) -> bool:
    return sum(map(bool, map(test, cells))) > 0.8 * len(cells)
