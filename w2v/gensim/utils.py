"""The small helpers that scripts import from gensim beside the models."""

import os
import re
import tempfile
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from w2v.base.keys import PathLike
from w2v.base.matrix import unit
from w2v.formats.streams import open_output

# Not the `words` tokenizer: a script's results depend on digits and apostrophes ending a word.
_LETTERS = re.compile(r"[^\W\d]+")

# The index terms of nine titles (Deerwester et al. 1990), on which tutorials first train.
_TITLES = (
    "human interface computer, survey user computer system response time, eps user interface "
    "system, system human system eps, user response time, trees, graph trees, graph minors trees, "
    "graph minors survey"
)
common_texts = [title.split() for title in _TITLES.split(",")]


def simple_preprocess(
    doc: str | bytes, deacc: bool = False, min_len: int = 2, max_len: int = 15
) -> list[str]:
    """The runs of letters that have those lengths, in lower case."""
    words = tokenize(doc, True, deacc, errors="ignore")
    return [word for word in words if min_len <= len(word) <= max_len and word[0] != "_"]


def tokenize(
    text: str | bytes,
    lowercase: bool = False,
    deacc: bool = False,
    encoding: str = "utf8",
    errors: str = "strict",
    to_lower: bool = False,
    lower: bool = False,
) -> Iterator[str]:
    text = to_unicode(text, encoding, errors)
    text = text.lower() if any([lowercase, to_lower, lower]) else text
    return iter(_LETTERS.findall(deaccent(text) if deacc else text))


def deaccent(text: str | bytes) -> str:
    if (text := to_unicode(text)).isascii():
        return text
    apart = unicodedata.normalize("NFD", text)
    accents = {ord(mark): None for mark in set(apart) if unicodedata.category(mark) == "Mn"}
    return unicodedata.normalize("NFC", apart.translate(accents))


def to_unicode(text: str | bytes, encoding: str = "utf8", errors: str = "strict") -> str:
    return text if isinstance(text, str) else str(text, encoding, errors)


def save_as_line_sentence(corpus: Iterable[Iterable[str]], filename: PathLike) -> None:
    """Write a file for `corpus_file`."""
    with open_output(filename) as file:
        for sentence in corpus:
            file.write(f"{' '.join(sentence)}\n".encode())


def unitvec(vec: Any) -> np.ndarray:
    """An array, scaled to length 1 as a whole."""
    return unit(np.ravel(vec)).reshape(vec.shape)


def get_tmpfile(suffix: str) -> str:
    return os.path.join(tempfile.mkdtemp(), suffix)
