"""The corpus as one uint32 for each token, and the segments by which training is ordered."""

import bisect
import contextlib
import os
import sys
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import IO, Any

import numpy as np

from w2v.base.resources import TRIFLE, free_memory
from w2v.errors import OutputError

SPILL_BYTES = 2**29
SPILL_SHARE = 1 / 8  # of the free memory, where that is less
BLOCK_TOKENS = 2**20

STRIPE = 2**16

_SEEKING = threading.Lock()


class TokenStore:
    """On a card, or in memory with the overflow in a spill file. One thread fills it; then any may
    read it."""

    def __init__(self, device_array: Any = None) -> None:
        self.device_array = device_array
        self.on_cards: dict[int, Any] = {}  # copies that training has left, by GPU
        self._pieces: list[np.ndarray] = []
        self._starts = [0]  # of each piece, and of the file
        self._length = 0 if device_array is None else len(device_array)
        self._file: IO[bytes] | None = None
        self._spill_bytes: float | None = None

    def __len__(self) -> int:
        return self._length

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "on_cards": {}}

    @property
    def on_disk(self) -> bool:
        return self._file is not None

    def append(self, tokens: np.ndarray) -> None:
        """Takes over `tokens`, without a copy."""
        if self._file is None and self._too_large(4 * (self._length + len(tokens))):
            self._spill()
        if self._file is not None:
            self._write(self._length, tokens)
        elif len(tokens):
            self._pieces.append(tokens)
            self._starts.append(self._length + len(tokens))
        self._length += len(tokens)

    def read_into(self, start: int, out: np.ndarray) -> None:
        """Copies `len(out)` tokens from position `start` into a contiguous uint32 array."""
        if not 0 <= start <= self._length - len(out):
            raise IndexError(f"{len(out)} tokens from {start} do not lie within {self._length}")
        if self.device_array is not None:
            self.device_array[start : start + len(out)].get(out=out)
            return
        index, done = bisect.bisect_right(self._starts, start) - 1, 0
        while done < len(out) and index < len(self._pieces):
            piece = self._pieces[index][start + done - self._starts[index] :][: len(out) - done]
            out[done : done + len(piece)] = piece
            index, done = index + 1, done + len(piece)
        if self._file is not None:
            _transfer(_read_at, self._file, start + done - self._starts[-1], out[done:])

    def blocks(self) -> Iterator[np.ndarray]:
        """The tokens in order, in pieces. Those that are in memory are not copied."""
        return map(self.block, self.block_starts())

    def block_starts(self) -> list[int]:
        return [*self._starts[:-1], *range(self._starts[-1], self._length, BLOCK_TOKENS)]

    def block(self, start: int) -> np.ndarray:
        """The piece at one of `block_starts`."""
        if start < self._starts[-1]:
            return self._pieces[bisect.bisect_left(self._starts, start)]
        tokens = np.empty(min(BLOCK_TOKENS, self._length - start), np.uint32)
        self.read_into(start, tokens)
        return tokens

    def for_epoch(self, key: int) -> "TokenStore":
        """Stored tokens are the same in every epoch. Walks are not."""
        return self

    def defining_arrays(self) -> Iterator[np.ndarray]:
        """What a fingerprint must cover."""
        return self.blocks()

    def keep_edits(self, start: int, block: np.ndarray) -> None:
        """Makes lasting what was changed in `self.block(start)`."""
        if start >= self._starts[-1]:
            self._write(start, block)

    def _too_large(self, size: int) -> bool:
        if self._spill_bytes is None and size > TRIFLE:
            self._spill_bytes = min(SPILL_BYTES, SPILL_SHARE * free_memory())
        return size > (SPILL_BYTES if self._spill_bytes is None else self._spill_bytes)

    def _spill(self) -> None:
        with _explain_disk_errors():
            # The file is private and has no name, so it is gone however the process ends.
            self._file = tempfile.TemporaryFile(buffering=0, dir=spill_folder())  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def _write(self, start: int, tokens: np.ndarray) -> None:
        assert self._file is not None
        with _explain_disk_errors():
            _transfer(_write_at, self._file, start - self._starts[-1], tokens)


def spill_folder() -> str:
    """TMPDIR, else /var/tmp: /tmp is often held in memory, which would defeat the purpose."""
    default = "/var/tmp" if os.access("/var/tmp", os.W_OK) else tempfile.gettempdir()
    return os.environ.get("TMPDIR") or default


def _transfer(call: Callable[..., Any], file: IO[bytes], start: int, tokens: np.ndarray) -> None:
    """Repeats a positioned read or write, since one call may move only part of the bytes."""
    rest, position = tokens.view(np.uint8), 4 * int(start)
    while len(rest):
        moved = call(file, rest, position)
        if not moved:
            raise OSError("the spill file was cut short")
        rest, position = rest[moved:], position + moved


def _read_at(file: Any, out: np.ndarray, position: int) -> int:
    if sys.platform != "win32":  # threads then read side by side
        return os.preadv(file.fileno(), [out.data], position)
    with _SEEKING:
        file.seek(position)
        return file.readinto(out)


def _write_at(file: Any, data: np.ndarray, position: int) -> int:
    with _SEEKING:
        file.seek(position)
        return file.write(data)


@contextlib.contextmanager
def _explain_disk_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(
            f"the corpus is too large for memory, and its token ids cannot be written to "
            f"{spill_folder()}: {error.strerror or error}. "
            "Set TMPDIR to a folder with room for 4 bytes a token"
        ) from error


@dataclass
class Segments:
    """One segment begins in each stripe of 2**16 tokens, at the first sentence that starts there.

    A stripe in which none starts lies inside a very long sentence, and is cut where it begins.
    So no segment is empty, and each is shorter than two stripes.
    """

    starts: np.ndarray  # int64[n + 1]; the last is the number of tokens
    first_sentence: np.ndarray  # int64[n]: which non-empty sentence holds the first token
    sentences: int = 0  # that are not empty
    longest_sentence: int = 0

    def __len__(self) -> int:
        return len(self.first_sentence)


class SegmentCutter:
    """Builds `Segments` from the positions of sentence starts, given in order."""

    def __init__(self) -> None:
        self._starts: list[int] = []
        self._first_sentence: list[int] = []
        self.sentences = self._longest = self._latest_start = 0

    def add(self, positions: np.ndarray) -> None:
        if len(positions):
            stripes = np.arange(len(self._starts) * STRIPE, positions[-1] + 1, STRIPE)
            following = np.searchsorted(positions, stripes)
            has_start = positions[following] < stripes + STRIPE
            self._starts += np.where(has_start, positions[following], stripes).tolist()
            self._first_sentence += (self.sentences + following - ~has_start).tolist()
            self.sentences += len(positions)
            lengths = np.diff(positions, prepend=self._latest_start)
            self._longest = max(self._longest, int(lengths.max()))
            self._latest_start = int(positions[-1])

    def finish(self, tokens: int) -> Segments:
        inside_last = range(len(self._starts) * STRIPE, tokens - STRIPE + 1, STRIPE)
        return Segments(
            np.array([*self._starts, *inside_last, tokens], np.int64),
            np.array(self._first_sentence + [self.sentences - 1] * len(inside_last), np.int64),
            self.sentences,
            max(self._longest, tokens - self._latest_start),
        )
