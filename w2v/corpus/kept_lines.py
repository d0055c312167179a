"""Reads a corpus and keeps its text, so that a sentence's number leads back to its line."""

import contextlib
import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from w2v.corpus.corpus import Corpus
from w2v.corpus.files.blocks import Block, Origin
from w2v.corpus.files.paths import Paths, input_parts
from w2v.corpus.reading import TextReading
from w2v.corpus.text.layout import blocks_of
from w2v.corpus.text.reader import read_blocks


class Line(NamedTuple):
    file: str
    number: int  # from 1; in a table, that of the row
    text: str


class KeptLines:
    """Sentence i of `corpus` is line i here. Pipes and archives need no second reading."""

    def __init__(self, paths: Paths, reading: TextReading, workers: int) -> None:
        self._origins: list[Origin] = []
        self._blocks: dict[int, bytes] = {}
        self._counts: dict[int, int] = {}
        blocks = blocks_of(input_parts(paths), reading, workers, blanks=True)
        with contextlib.closing(blocks):
            self.corpus = Corpus(**vars(read_blocks(map(self._watch, blocks), reading, workers)))
        counts = map(self._counts.__getitem__, range(len(self._counts)))
        self._before = np.cumsum([0, *counts])  # the lines that end before each block

    def _watch(self, block: Block) -> Block:
        self._origins.append(block.origin)
        return block._replace(
            load=functools.partial(self._keep, len(self._origins) - 1, block.load)
        )

    def _keep(self, number: int, load: Callable[[], bytes]) -> bytes:
        self._blocks[number] = data = load()
        self._counts[number] = _line_ends(data)
        return data

    def __getitem__(self, line: int) -> Line:
        first, last = (np.searchsorted(self._before, [line, line + 1]) - 1).clip(0).tolist()
        lines = b"".join(map(self._blocks.__getitem__, range(first, last + 1))).splitlines()
        origin = self._origins[last]
        number = line - int(self._before[self._origins.index(origin)]) + 1
        return Line(origin.name, number, lines[line - self._before[first]].decode(errors="replace"))


def _line_ends(data: bytes) -> int:
    feeds = int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))  # without the GIL
    return feeds + (data.count(b"\r") - data.count(b"\r\n") if b"\r" in data else 0)
