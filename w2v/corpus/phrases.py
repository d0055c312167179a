"""The pairs of tokens that a model joins. `Phrases.join` is the definition of how it does that."""

import numbers
from collections.abc import Callable, Container, Iterable
from typing import Any, NamedTuple

from w2v.base.keys import Key
from w2v.errors import SettingError

MAX_PASSES = 10

Pairs = dict[tuple[str, str], str]  # and the phrase that each becomes


class Phrases(NamedTuple):
    passes: tuple[Pairs, ...] = ()

    @property
    def size(self) -> int:
        return sum(map(len, self.passes))

    def agrees_with(self, other: "Phrases") -> bool:
        """Whether one has the other's passes, and perhaps more."""
        return all(a is b or a == b for a, b in zip(self.passes, other.passes, strict=False))

    def leading_to(self, keys: Iterable[Key]) -> "Phrases":
        """Only the pairs that become one of these keys, at once or in later passes."""
        wanted, passes = set(keys), list[Pairs]()
        for pairs in reversed(self.passes):
            passes.insert(0, {pair: phrase for pair, phrase in pairs.items() if phrase in wanted})
            wanted.update(*passes[0])
        return Phrases(tuple(filter(None, passes)))

    def join(self, tokens: Iterable[Key]) -> list[Key]:
        tokens = list(tokens)
        for pairs in self.passes:
            tokens = join_once(tokens, pairs.get)
        return tokens


def join_once(
    tokens: Iterable[Key], phrase_of: Callable[[Any], Any], connectors: Container[str] = ()
) -> list[Any]:
    """Goes from left to right, and a token that it has joined is used up. `phrase_of` is asked
    about each two words, as a tuple with any connectors that stand between them."""
    joined: list[Any] = []
    begun: tuple[str, ...] = ()
    for token in tokens:
        word = str(token)
        if connectors and word in connectors:
            begun = begun and (*begun, word)
        elif begun and (phrase := phrase_of(begun + (word,))):  # noqa: RUF005
            joined[-len(begun) :], begun = [phrase], ()
            continue
        else:
            begun = (word,)
        joined.append(token)
    return joined


def pair_score(first: Any, second: Any, together: Any, distinct: int, min_count: int) -> Any:
    """word2phrase's, from the counts. `distinct` is the number of different words and pairs."""
    return (together - min_count) / (1.0 * first * second) * distinct


def pairs_of(words: Iterable[Key]) -> Pairs:
    """From the first and second word of each in turn."""
    texts = map(str, words)
    return {pair: "_".join(pair) for pair in zip(texts, texts, strict=True)}


def check_phrase_settings(min_count: int, threshold: float, passes: int) -> None:
    if not (isinstance(min_count, numbers.Integral) and int(min_count) >= 1):
        raise SettingError(f"the phrases' min_count must be at least 1, not {min_count!r}")
    if not (isinstance(threshold, numbers.Real) and float(threshold) > 0):
        raise SettingError(f"the phrases' threshold must be above 0, not {threshold!r}")
    if passes not in range(1, MAX_PASSES + 1) or not isinstance(passes, numbers.Integral):
        raise SettingError(f"the phrases' passes must be from 1 to {MAX_PASSES}, not {passes!r}")
