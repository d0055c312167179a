"""Walks and sessions of unequal lengths often come filled up with -1, which is no item."""

from typing import Any

import numpy as np

from w2v.corpus.corpus import Corpus
from w2v.corpus.store import SENTENCE_START
from w2v.errors import CorpusError


def without(values: Any, is_padding: Any, ends: np.ndarray) -> tuple[Any, np.ndarray]:
    """The other values, and where the sentences that ended at `ends` end among them."""
    return values[~is_padding], ends - np.searchsorted(np.flatnonzero(is_padding), ends)


def refuse_padding(corpus: Corpus) -> None:
    """Raise if -1 only ever ends rows, or only ever begins them, as padding would."""
    key = corpus.keys.find_minus_one()
    if key is None:
        return
    if corpus.share:
        key = next(iter(np.flatnonzero(corpus.share.keys == key).tolist()), -1)
    before_item = after_item = seen = False
    last = np.empty(0, np.uint32)
    for block in corpus.tokens.blocks():
        tokens, last = np.append(last, block), block[-1:]
        pads, joined = tokens & SENTENCE_START - 1 == key, tokens[1:] < SENTENCE_START
        before_item |= bool((pads[:-1] & ~pads[1:] & joined).any())
        after_item |= bool((~pads[:-1] & pads[1:] & joined).any())
        seen |= bool(pads.any())
        if before_item and after_item:
            return
    if seen:
        raise CorpusError(
            f"-1 only ever {'begins' if before_item else 'ends'} rows, so it looks like padding. "
            "Leave it out with padding=-1 (--padding=-1), or train it with padding=None "
            "(--padding none)"
        )
