"""Finds the tokens and line ends in UTF-8 bytes, as `tokenize` would, without decoding them.

Malformed bytes and NULs count as letters. They end up inside a token, and are caught when that
token is first seen and decoded.
"""

import functools
import threading
from itertools import chain
from typing import NamedTuple

import numpy as np
from numba import int64, uint64

from w2v.base.jit import inner, lean
from w2v.corpus.string_table import load_eight
from w2v.corpus.tokenizers import DIGIT, GAP, JOINER, LETTER, MARK, POINT, kind_of

LINE_END, MULTIBYTE = POINT + 1, POINT + 2
LINE_FEED, CARRIAGE_RETURN = b"\n\r"
CODE_POINTS = 0x110000
LAST_SPACE = 0x3000
# Outside these ranges Unicode has no letter, digit or mark.
ASSIGNED = (range(0x40000), range(0xE0000, 0xE1000))
SURROGATES = slice(0xD800, 0xE000)


class Alphabet(NamedTuple):
    """A tokenizer as look-up tables: the kind of each first byte, and of each code point."""

    first_bytes: np.ndarray
    code_points: np.ndarray


@functools.cache
def alphabet_of(tokenizer: str) -> Alphabet:
    if tokenizer == "whitespace":
        kinds = np.full(CODE_POINTS, LETTER, np.uint8)
        kinds[[code for code in range(LAST_SPACE + 1) if chr(code).isspace()]] = GAP
    else:
        kinds = np.full(CODE_POINTS, GAP, np.uint8)
        kinds[np.r_[ASSIGNED]] = list(map(kind_of, map(chr, chain(*ASSIGNED))))
        kinds[0] = kinds[SURROGATES] = LETTER
    first_bytes = kinds[:256].copy()
    first_bytes[[LINE_FEED, CARRIAGE_RETURN]] = LINE_END
    first_bytes[0x80:] = MULTIBYTE
    return Alphabet(first_bytes, kinds)


class Splitter(threading.local):
    """Each thread keeps its buffers: fresh ones for each block would fragment the heap."""

    def __init__(self, tokenizer: str) -> None:
        self._alphabet = alphabet_of(tokenizer)
        self._buffers = np.empty((2, 0), np.uint32)

    def split(self, text: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
        """Each token's (start, stop) in `text[:size]`, and how many come before each line end.

        The text must end with a blank or a line end, and be followed by padding. The spans last
        until this thread's next call.
        """
        if self._buffers.shape[1] <= size:
            self._buffers = np.empty((2, size + size // 8 + 1), np.uint32)
        edges, line_ends = self._buffers
        tokens, lines = _find_edges(text, size, *self._alphabet, edges, line_ends)
        return edges[: 2 * tokens].reshape(-1, 2), line_ends[:lines].astype(np.int64)


@inner
def _decode(bits: int) -> tuple[int, int]:
    """The code point and the width of the character in the low bytes. A malformed one is NUL."""
    first = bits & 0xFF
    if first < 0x80:
        return first, 1
    second, third, fourth = bits >> 8 & 0x3F, bits >> 16 & 0x3F, bits >> 24 & 0x3F
    if bits & 0xC0E0 == 0x80C0:  # 110xxxxx 10xxxxxx
        code, width, least = (first & 0x1F) << 6 | second, 2, 0x80
    elif bits & 0xC0C0F0 == 0x8080E0:  # 1110xxxx 10xxxxxx 10xxxxxx
        code, width, least = (first & 0x0F) << 12 | second << 6 | third, 3, 0x800
    elif bits & 0xC0C0C0F8 == 0x808080F0:  # 11110xxx and three more
        code, width, least = (first & 0x07) << 18 | second << 12 | third << 6 | fourth, 4, 0x10000
    else:
        return 0, 1
    return (code, width) if least <= code < CODE_POINTS else (0, 1)


@lean
def _find_edges(
    text: np.ndarray,
    size: int,
    first_bytes: np.ndarray,
    kinds: np.ndarray,
    edges: np.ndarray,
    line_ends: np.ndarray,
) -> tuple[int, int]:
    at = found = lines = inside = int64(0)
    after_digit = int64(-1)
    while at < size:
        # Token lengths cannot be predicted, so there is no branch on them: every position is
        # written down, and kept only where a token starts or stops.
        edges[uint64(found)] = at
        kind, width = int64(first_bytes[text[uint64(at)]]), 1
        if kind <= LETTER:
            found += kind ^ inside
            inside = kind
            at += 1
            continue

        if kind == MULTIBYTE:
            code, width = _decode(int64(load_eight(text, at)))
            kind = int64(kinds[uint64(code)])
        in_token = kind == LETTER
        if kind == DIGIT:
            in_token, after_digit = True, at + width
        elif kind == MARK:
            in_token = inside == 1
        elif inside and (kind == JOINER or (kind == POINT and at == after_digit)):
            following = kinds[_decode(int64(load_eight(text, at + width)))[0]]
            in_token = following == DIGIT or (following == LETTER and kind == JOINER)
        found += int64(in_token) ^ inside
        inside = int64(in_token)

        if kind == LINE_END:
            line_ends[lines] = found // 2
            lines += 1
            if text[at] == CARRIAGE_RETURN and text[at + 1] == LINE_FEED:
                width = 2
        at += width
    return found // 2, lines
