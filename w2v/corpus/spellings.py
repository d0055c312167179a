"""Normalises each distinct spelling once, and merges those that turn out to be the same word."""

from collections.abc import Iterator
from typing import cast

import numpy as np

from w2v.corpus.keys import BATCH, TextKeys
from w2v.corpus.table import StringTable, pack
from w2v.corpus.tokenizers import normal_form


def merge_spellings(table: StringTable, tokenizer: str) -> tuple[TextKeys, np.ndarray | None]:
    """The words in order of first appearance, and each spelling's word (None: it is its own)."""
    spellings = len(table)
    changes = [
        (ids, table.add(*pack(words))) for ids, words in _changed_spellings(table, tokenizer)
    ]
    _, text, offsets, size = table.snapshot
    starts, stops = offsets[:size], offsets[1 : size + 1]
    if not changes:
        return TextKeys(text, starts, stops), None

    positions = np.arange(spellings, dtype=np.uint32)
    normal = positions.copy()  # where in the table each spelling's normal form is
    for ids, targets in changes:
        normal[ids] = targets
    first_spelling = np.full(size, spellings, np.uint32)
    np.minimum.at(first_spelling, normal, positions)
    words = normal[first_spelling[normal] == positions]
    word_number = np.empty(size, np.uint32)
    word_number[words] = positions[: len(words)]
    return TextKeys(text, starts[words], stops[words]), word_number[normal]


def _changed_spellings(
    table: StringTable, tokenizer: str
) -> Iterator[tuple[np.ndarray, list[str]]]:
    """Batches of the spellings that are not in normal form: their ids, and their normal forms."""
    _, text, offsets, size = table.snapshot
    keys = TextKeys(text, offsets[:size], offsets[1 : size + 1])
    for first in range(0, size, BATCH):
        bounds = offsets[first : min(first + BATCH, size) + 1]
        data = text[bounds[0] : bounds[-1]]
        may_change = data >= 0x80
        if tokenizer == "words":
            may_change |= (data >= ord("A")) & (data <= ord("Z"))
        ids = first + np.flatnonzero(np.logical_or.reduceat(may_change, bounds[:-1] - bounds[0]))
        spellings = cast(list[str], keys.take(ids))
        words = [normal_form(spelling, tokenizer) for spelling in spellings]
        changed = [i for i, word in enumerate(words) if word != spellings[i]]
        if changed:
            yield ids[changed], [words[i] for i in changed]
