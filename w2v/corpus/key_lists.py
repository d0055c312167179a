"""The distinct tokens of a corpus, held in arrays until some are asked for."""

import itertools
import reprlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from numbers import Integral

import numpy as np

from w2v.base.keys import Key, as_integer, composed
from w2v.errors import CorpusError

MAX_KEYS = 2**31 - 1
MAX_TOKEN_BYTES = 2**20
SEPARATOR = ord("\n")
BATCH = 2048  # keys handled at a time; so many of the longest still have 32-bit offsets


class Keys(ABC):
    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def take(self, indices: np.ndarray) -> list[Key]:
        """The keys at `indices`, as Python strings and integers."""

    def __iter__(self) -> Iterator[Key]:
        return itertools.chain.from_iterable(self.batches())

    def find_minus_one(self) -> int | None:
        """The index of -1. Spelled as text, it counts only among numbers."""
        for number, batch in enumerate(self.batches()):
            if not all(isinstance(as_integer(key), int) for key in batch):
                break
            if "-1" in batch:
                return number * BATCH + batch.index("-1")
        return None

    def batches(self) -> Iterator[list[Key]]:
        """All the keys in order, a few at a time."""
        for first in range(0, len(self), BATCH):
            yield self.take(np.arange(first, min(first + BATCH, len(self))))


class ArrayKeys(Keys):
    """Keys in an array of integers, or of the objects that a caller gave."""

    def __init__(self, values: np.ndarray) -> None:
        self._values = values

    def __len__(self) -> int:
        return len(self._values)

    def take(self, indices: np.ndarray) -> list[Key]:
        return self._values.take(indices).tolist()

    def find_minus_one(self) -> int | None:
        if len(found := np.flatnonzero(self._values == -1)):
            return int(found[0])
        return super().find_minus_one() if self._values.dtype == object else None


class TextKeys(Keys):
    """Key i is the UTF-8 at `text[starts[i] : stops[i]]`, less the separator that ends it."""

    def __init__(self, text: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> None:
        self._text, self._starts, self._stops = text, starts, stops

    def __len__(self) -> int:
        return len(self._starts)

    def take(self, indices: np.ndarray) -> list[Key]:
        keys: list[Key] = []
        for first in range(0, len(indices), BATCH):
            lines = self._encoded(indices[first : first + BATCH])
            keys += lines.decode().split(chr(SEPARATOR))[:-1]
        return keys

    def encoded_batches(self) -> Iterator[bytes]:
        """As `batches`, in UTF-8 with a separator after each key."""
        for first in range(0, len(self), BATCH):
            yield self._encoded(slice(first, first + BATCH))

    def _encoded(self, batch: np.ndarray | slice) -> bytes:
        starts, stops = self._starts[batch], self._stops[batch]
        ends = np.cumsum(stops - starts)
        return self._text[np.arange(ends[-1]) + np.repeat(stops - ends, stops - starts)].tobytes()


class ExtendedKeys(Keys):
    """Key i is number `order[i]` among some earlier keys and then the `new` ones."""

    def __init__(self, earlier: Keys, new: list[str], order: np.ndarray) -> None:
        self._earlier, self._new, self._order = earlier, np.array(new, object), order

    def __len__(self) -> int:
        return len(self._order)

    def take(self, indices: np.ndarray) -> list[Key]:
        places = self._order[indices]
        is_new, keys = places >= len(self._earlier), np.empty(len(places), object)
        keys[is_new] = self._new[places[is_new] - len(self._earlier)]
        keys[~is_new] = self._earlier.take(places[~is_new])
        return keys.tolist()


def merge_accents(keys: list[Key]) -> tuple[list[Key], np.ndarray | None]:
    """The first of the keys that have one NFC, and each key's place among those (None: its own)."""
    if all(key.isascii() or composed(key) == key for key in keys if isinstance(key, str)):
        return keys, None
    merged, numbers = merge_keys(keys)
    return merged, numbers.astype(np.uint32)


def merge_keys(
    keys: Iterable[Key | None], form: Callable[[Key], Key] = composed
) -> tuple[list[Key], np.ndarray]:
    """The same for those that have one `form`, where None is no key and has the place -1."""
    firsts: dict[Key, tuple[int, Key]] = {}
    numbers = [
        -1 if key is None else firsts.setdefault(form(key), (len(firsts), key))[0] for key in keys
    ]
    return [key for _, key in firsts.values()], np.array(numbers, np.int32)


def as_key(value: object, role: str) -> Key:
    """A token or tag as a plain `str` or `int`, whatever subclass or NumPy scalar it came as."""
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, Integral):
        return int(value)
    raise not_a_key(value, role)


def not_a_key(value: object, role: str) -> CorpusError:
    advice = ""
    if isinstance(value, bytes):
        advice = ". Decode it first"
    elif isinstance(value, float | np.floating):
        advice = ". Drop missing values, and convert ids with int() or .astype(int)"
    return CorpusError(
        f"a {role} must be a string or an integer, "
        f"not the {type(value).__name__} {reprlib.repr(value)}{advice}"
    )


def check_key_count(count: int) -> None:
    if count > MAX_KEYS:
        raise CorpusError(
            f"the corpus has over {MAX_KEYS:,} distinct tokens, which is the limit. "
            "Remove or merge the rare ones first"
        )
