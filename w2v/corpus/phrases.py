"""The pairs of tokens that a model joins. `Phrases.join` is the definition of how it does that."""

import numbers
from collections.abc import Iterable
from typing import NamedTuple

from w2v.errors import SettingError
from w2v.keys import Key

MAX_PASSES = 10

Pairs = frozenset[tuple[str, str]]


class Phrases(NamedTuple):
    passes: tuple[Pairs, ...] = ()

    @property
    def size(self) -> int:
        return sum(map(len, self.passes))

    def agrees_with(self, other: "Phrases") -> bool:
        """Whether one has the other's passes, and perhaps more."""
        return all(a is b or a == b for a, b in zip(self.passes, other.passes, strict=False))

    def join(self, tokens: Iterable[Key]) -> list[Key]:
        """Each pass goes from left to right, and a token that it has joined is used up."""
        tokens = list(tokens)
        for pairs in self.passes:
            joined: list[Key] = []
            is_free = False
            for token in tokens:
                if is_free and (str(joined[-1]), str(token)) in pairs:
                    joined[-1], is_free = phrase_of(joined[-1], token), False
                else:
                    joined.append(token)
                    is_free = True
            tokens = joined
        return tokens


def phrase_of(first: Key, second: Key) -> str:
    return f"{first}_{second}"


def check_phrase_settings(min_count: int, threshold: float, passes: int) -> None:
    if not (isinstance(min_count, numbers.Integral) and int(min_count) >= 1):
        raise SettingError(f"the phrases' min_count must be at least 1, not {min_count!r}")
    if not (isinstance(threshold, numbers.Real) and float(threshold) > 0):
        raise SettingError(f"the phrases' threshold must be above 0, not {threshold!r}")
    if passes not in range(1, MAX_PASSES + 1) or not isinstance(passes, numbers.Integral):
        raise SettingError(f"the phrases' passes must be from 1 to {MAX_PASSES}, not {passes!r}")
