"""Reads analogy questions and rated word pairs."""

import csv
import math
import re
import unicodedata
import warnings
from collections.abc import Iterator
from typing import NamedTuple

from w2v.base.keys import PathLike
from w2v.errors import FormatError, SettingError
from w2v.formats.streams import as_text, open_input

Question = tuple[str, ...]  # a, b, c, d: a is to b as c is to d


class Section(NamedTuple):
    name: str
    questions: list[Question]


class RatedPair(NamedTuple):
    first: str
    second: str
    rating: float


def read_analogies(path: PathLike, encoding: str = "utf-8") -> list[Section]:
    """Four words a line. A line `: name` starts a section."""
    sections: list[Section] = []
    skipped = []
    for number, line in _lines(path, encoding):
        words = line.split()
        if words[0] == ":" or (line.startswith(":") and len(words) == 1):
            sections.append(Section(line.lstrip(":").strip(), []))
        elif len(words) == 4:
            if not sections:
                sections.append(Section("questions", []))
            sections[-1].questions.append(tuple(words))
        else:
            skipped.append((number, line))
    found = any(section.questions for section in sections)
    _report(path, found, skipped, "four words with spaces between them")
    return sections


def read_pairs(
    path: PathLike, delimiter: str | None = None, encoding: str = "utf-8"
) -> list[RatedPair]:
    """Two words and a rating a line, under an optional row of column names.

    With no `delimiter`, it is the one of tab, comma, semicolon and space that fits most lines.
    """
    if delimiter == "":
        raise SettingError("delimiter must not be empty")
    lines = list(_lines(path, encoding))
    readings = [
        [_parse_pair(line, candidate) for _, line in lines]
        for candidate in ([delimiter] if delimiter else "\t,; ")
    ]
    parsed = min(readings, key=lambda reading: reading.count(None))
    pairs = [pair for pair in parsed if pair]
    skipped = [line for line, pair in zip(lines, parsed, strict=True) if not pair]
    if pairs and skipped and _names_columns(*skipped[0]):
        del skipped[0]
    _report(path, bool(pairs), skipped, "just two words and then a rating such as 7.5")
    return pairs


def _names_columns(number: int, line: str) -> bool:
    """A first line that ends in a name such as `Human (mean)`, not in a mistyped rating."""
    last = re.split(r"[\s,;]+", line)[-1].strip('"()')
    return number == 1 and last[:1].isalpha() and last.lower() not in ("nan", "inf", "na", "n/a")


def _parse_pair(line: str, delimiter: str) -> RatedPair | None:
    try:
        if len(delimiter) == 1 and line.count('"') >= 2:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        else:
            cells = line.split(delimiter)
        first, second, rating = (cell.strip() for cell in cells if cell.strip())
        pair = RatedPair(first, second, float(rating))
    except (ValueError, csv.Error):
        return None
    return pair if math.isfinite(pair.rating) else None


def _lines(path: PathLike, encoding: str) -> Iterator[tuple[int, str]]:
    """Numbered lines in NFC, without blank ones and comments."""
    with open_input(path) as stream:
        try:
            for number, line in enumerate(as_text(stream, encoding), start=1):
                if "\0" in line:
                    raise UnicodeError
                if line.strip().strip(",;") and not line.startswith("#"):
                    yield number, unicodedata.normalize("NFC", line.strip())
        except UnicodeError as error:
            raise FormatError(f"{path} is not {encoding} text. Save it as UTF-8") from error


def _report(path: PathLike, found: bool, skipped: list[tuple[int, str]], expected: str) -> None:
    example = f"; line {skipped[0][0]} is {skipped[0][1][:60]!r}" if skipped else ""
    if not found:
        raise FormatError(f"{path} has no line with {expected}{example}")
    if skipped:
        warnings.warn(
            f"{path}: skipped {len(skipped):,} line(s) without {expected}{example}", stacklevel=4
        )
