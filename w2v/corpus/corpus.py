"""A corpus that has been read: all that training needs, whatever it was read from."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from w2v.corpus.documents import Tags
from w2v.corpus.keys import Keys
from w2v.corpus.segments import Segments
from w2v.corpus.store import SENTENCE_START, TokenStore
from w2v.ranks import ALONE, Ranks


class Share(NamedTuple):
    """How one rank's text belongs to the corpus of all ranks."""

    ranks: Ranks
    keys: np.ndarray  # uint32: for each id in the rank's tokens, its index in the corpus's keys
    counts: np.ndarray  # int64: how often each of those ids occurs here
    tag_counts: np.ndarray  # int64: the tokens here under each of the corpus's tags


@dataclass
class Corpus:
    """With a `share`, only the tokens, their segments and their documents' tags are one rank's.
    All keys and counts are those of the whole."""

    keys: Keys  # the distinct tokens, in order of first appearance
    counts: np.ndarray  # int64, one for each key
    tokens: TokenStore
    sentence_count: int  # empty ones included
    segments: Segments
    tags: Tags | None  # for documents only
    empty_documents: np.ndarray  # int64 indices among all sentences; see `keep_empty`
    share: Share | None = None

    @property
    def ranks(self) -> Ranks:
        return self.share.ranks if self.share else ALONE

    @property
    def token_count(self) -> int:
        return int(self.counts.sum())

    def fingerprint(self) -> str:
        """A hash of the tokens, keys and tags: the same for the same sentences from any source,
        however many ranks share them."""
        blocks = map(self._in_corpus_keys, self.tokens.blocks())
        sums = [self._checksum(blocks, len(self.tokens))]
        digest = hashlib.sha256()
        for keys in self.keys.batches():
            digest.update(json.dumps(keys).encode())
        if self.tags is not None:
            digest.update(json.dumps(self.tags.keys).encode())
            for array in (np.diff(self.tags.offsets), self.tags.ids):
                sums.append(self._checksum([array], len(array)))
        digest.update(json.dumps(sums).encode())
        return digest.hexdigest()[:32]

    def _in_corpus_keys(self, tokens: np.ndarray) -> np.ndarray:
        if not self.share:
            return tokens
        return self.share.keys[tokens & SENTENCE_START - 1] | tokens & SENTENCE_START

    def _checksum(self, blocks: Iterable[np.ndarray], length: int) -> int:
        """Of the array whose `length` elements on this rank are in `blocks`."""
        from w2v.corpus.checksum import checksum

        position, total = sum(self.ranks.gather(length)[: self.ranks.rank]), 0
        for block in blocks:
            total += checksum(block, position)
            position += len(block)
        return sum(self.ranks.gather(total)) % 2**64
