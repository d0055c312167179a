"""Tells the comments of a loose table, which start with # or %, from rows that do."""

import itertools
import re

from w2v.corpus.tables.dialect import BLANKS, find_delimiter, split_rows, usual_width
from w2v.corpus.tables.names import is_number
from w2v.corpus.tables.wanted import SAMPLE_ROWS

_START = r"[ \t]*(?:#|%(?![0-9A-F]{2})|```)"  # %C3 begins a name from a URL
_MARKED = re.compile(rf"(?m)^{_START}.*")
_CERTAIN = re.compile(rf"(?m)^{_START}(?![^\s#%]).*")


def has_rows(text: str) -> bool:
    return bool(_CERTAIN.sub("", text).strip())


def find_comments(text: str, name: str) -> tuple[re.Pattern[bytes], int]:
    """What a comment is, with the line end before it; and how many lines at the top are comments
    whatever their shape. Among the rows, `#tag user` is one of them if it has their shape."""
    unmarked = _MARKED.sub("", text)
    body = unmarked if unmarked.strip() else _CERTAIN.sub("", text)
    delimiter = find_delimiter(body.lstrip("\n"), name) or BLANKS
    rows = list(itertools.islice(split_rows(body, delimiter), 10 * SAMPLE_ROWS))
    ids = {cell for row in rows for cell in row.cells[:2]}
    are_numbers = 2 * sum(map(bool, map(is_number, ids))) > len(ids)

    more = max(usual_width(rows), 2) - 1
    shape = rf"(?:.*?{re.escape(delimiter)}){{{more}}}"
    if delimiter == BLANKS:
        shape = rf"\S*(?:[ \t]+\S+){{{more}}}[ \t]*\n"
    disabled = r"(?![-\d.,;| \t]+\n)" * are_numbers  # as in `#1 2`
    comment = rf"\n{_START}(?!{disabled}[^\s#%]{shape}).*"

    top = len(unmarked) - len(unmarked.lstrip())
    top = unmarked.count("\n", 0, top)
    lines = re.sub(comment, "\n", "\n" + text).split("\n")[1:]
    leading = split_rows("\n".join([*lines[:top], ""]), delimiter)
    are_rows = not are_numbers and (
        any(cell.startswith(("#", "%")) for cell in ids)
        or any(map(_MARKED.match, lines[top:]))
        or any(ids.intersection(row.cells) for row in leading)
    )
    return re.compile(comment.encode()), 0 if are_rows or body is not unmarked else top
