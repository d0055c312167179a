"""Cuts the token stream into the pieces by which training is ordered, streamed and resumed."""

from dataclasses import dataclass

import numpy as np

STRIPE = 2**16


@dataclass
class Segments:
    """One segment begins in each stripe of 2**16 tokens, at the first sentence that starts there.

    A stripe in which none starts lies inside a very long sentence, and is cut where it begins.
    So no segment is empty, and each is shorter than two stripes.
    """

    starts: np.ndarray  # int64[n + 1]; the last is the number of tokens
    first_sentence: np.ndarray  # int64[n]: which non-empty sentence holds the first token

    def __len__(self) -> int:
        return len(self.first_sentence)


class SegmentCutter:
    """Builds `Segments` from the positions of sentence starts, given in order."""

    def __init__(self) -> None:
        self._starts: list[int] = []
        self._first_sentence: list[int] = []
        self.sentences = 0

    def add(self, positions: np.ndarray) -> None:
        if len(positions):
            stripes = np.arange(len(self._starts) * STRIPE, positions[-1] + 1, STRIPE)
            following = np.searchsorted(positions, stripes)
            has_start = positions[following] < stripes + STRIPE
            self._starts += np.where(has_start, positions[following], stripes).tolist()
            self._first_sentence += (self.sentences + following - ~has_start).tolist()
            self.sentences += len(positions)

    def finish(self, tokens: int) -> Segments:
        inside_last = range(len(self._starts) * STRIPE, tokens - STRIPE + 1, STRIPE)
        return Segments(
            np.array([*self._starts, *inside_last, tokens], np.int64),
            np.array(self._first_sentence + [self.sentences - 1] * len(inside_last), np.int64),
        )
