"""fastText's character n-grams, and the buckets that they are hashed into."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from w2v.base.keys import Key

FNV_START, FNV_PRIME = np.uint32(2166136261), np.uint32(16777619)
END_OF_SENTENCE = "</s>"  # fastText's word for a line end, which has no n-grams


class NGrams(NamedTuple):
    """The runs of `min_n` to `max_n` characters in `<word>`."""

    min_n: int = 0
    max_n: int = 0
    bucket: int = 0

    def __bool__(self) -> bool:
        return self.bucket > 0 and self.max_n >= max(self.min_n, 1)

    def of(self, keys: Sequence[Key]) -> tuple[np.ndarray, np.ndarray]:
        """For each n-gram, its key's place and its bucket. All are hashed in step, byte by byte."""
        if not (self and keys):
            return np.empty(0, np.int64), np.empty(0, np.int64)
        words = [b"" if key == END_OF_SENTENCE else _bracketed(key) for key in keys]
        text = np.frombuffer(b"".join([*words, b"\0"]), np.uint8)
        signed = text.view(np.int8).astype(np.uint32)  # as fastText reads bytes
        is_first_byte = text & 0xC0 != 0x80
        sizes = np.fromiter(map(len, words), np.int64)
        ends = np.cumsum(sizes)

        starts = np.flatnonzero(is_first_byte[:-1])
        owners = np.repeat(np.arange(len(words)), sizes)[starts]
        at, hashes = starts.copy(), np.full(len(starts), FNV_START)
        found_owners, found_hashes = [owners[:0]], [hashes[:0]]
        for length in range(1, self.max_n + 1):
            hashes, at = (hashes ^ signed[at]) * FNV_PRIME, at + 1
            within = np.flatnonzero(~is_first_byte[at])
            while len(within):
                hashes[within] = (hashes[within] ^ signed[at[within]]) * FNV_PRIME
                at[within] += 1
                within = within[~is_first_byte[at[within]]]
            goes_on = at < ends[owners]
            if length >= self.min_n:  # a bracket alone is not an n-gram
                wanted = goes_on & (starts > (ends - sizes)[owners]) if length == 1 else slice(None)
                found_owners.append(owners[wanted])
                found_hashes.append(hashes[wanted])
            owners, hashes, at = owners[goes_on], hashes[goes_on], at[goes_on]
        buckets = np.concatenate(found_hashes) % np.uint32(self.bucket)
        return np.concatenate(found_owners), buckets.astype(np.int64)


def _bracketed(key: Key) -> bytes:
    try:
        return f"<{key}>".encode(errors="surrogateescape")  # the bytes that a file had
    except UnicodeEncodeError:
        return f"<{key}>".encode(errors="surrogatepass")
