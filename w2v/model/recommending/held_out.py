"""The last events of some sessions, which training does not see. The weights are fitted on them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from w2v.base.job import SENTENCE_START
from w2v.base.token_store import TokenStore
from w2v.corpus import Corpus
from w2v.model.recommending.candidates import LONGEST

DEPTH = 8  # events from the end of a session; more where sessions are few


class HeldOut(NamedTuple):
    places: np.ndarray  # in the corpus, in order
    tokens: np.ndarray  # the ends of their sessions, as much as a history needs
    is_held: np.ndarray  # for each of those


def hold_out(corpus: Corpus, wanted: int, ranks: int = 1) -> HeldOut:
    """This rank's share. Whatever the seed, they are the same, so a second run is blind too."""
    wanted //= ranks
    lengths = corpus.sentence_lengths() if wanted else np.empty(0, np.int64)
    long = np.flatnonzero(lengths > 1)
    chosen = np.random.default_rng(0).choice(long, min(wanted, len(long)), replace=False)
    deepest = max(DEPTH, wanted // max(len(chosen), 1))
    chosen = np.sort(chosen[np.cumsum(np.minimum(lengths[chosen], deepest)) <= wanted])
    stops, lengths = np.cumsum(lengths)[chosen], lengths[chosen]
    depths = np.minimum(lengths, deepest)
    sizes = np.minimum(lengths, depths + LONGEST)
    ends = np.cumsum(sizes)
    tokens = np.empty(sizes.sum(), np.uint32)
    for stop, end, size in zip(stops.tolist(), ends.tolist(), sizes.tolist(), strict=True):
        corpus.tokens.read_into(stop - size, tokens[end - size : end])
    tokens[ends - sizes] |= np.uint32(SENTENCE_START)

    from_end = np.repeat(ends, sizes) - np.arange(len(tokens))
    spare, keys = np.repeat(depths, sizes) - from_end, tokens % SENTENCE_START
    # An item that would lose the neighbours of most of its events keeps them all.
    losses = np.bincount(keys[spare >= -1], minlength=len(corpus.keys))
    is_rare = (spare >= -1) & (2 * ranks * losses > corpus.counts)[keys]
    is_held = (spare >= 0) & ~(is_rare | np.roll(is_rare, 1) | np.roll(is_rare, -1))
    return HeldOut((np.repeat(stops, sizes) - from_end)[is_held], tokens, is_held)


class Masked(TokenStore):
    """Another store, with an id that no key has in some places. All else stays where it is."""

    def __init__(self, whole: TokenStore, places: np.ndarray, unknown: int) -> None:
        super().__init__()
        self._whole, self._places, self._unknown = whole, places, unknown

    def __len__(self) -> int:
        return len(self._whole)

    @property
    def on_disk(self) -> bool:
        return self._whole.on_disk

    def read_into(self, start: int, out: np.ndarray) -> None:
        self._whole.read_into(start, out)
        self._mask(start, out)

    def block_starts(self) -> list[int]:
        return self._whole.block_starts()

    def block(self, start: int) -> np.ndarray:
        self._mask(start, block := self._whole.block(start).copy())
        return block

    def defining_arrays(self) -> Iterator[np.ndarray]:
        return self._whole.defining_arrays()

    def _mask(self, start: int, tokens: np.ndarray) -> None:
        first, stop = np.searchsorted(self._places, [start, start + len(tokens)])
        tokens[self._places[first:stop] - start] = self._unknown
