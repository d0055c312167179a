"""A corpus that has been read: all that training needs, whatever it was read from."""

import hashlib
import json
from dataclasses import dataclass

import numpy as np

from w2v.corpus.documents import Tags
from w2v.corpus.keys import Keys
from w2v.corpus.segments import Segments
from w2v.corpus.store import TokenStore


@dataclass
class Corpus:
    keys: Keys  # the distinct tokens, in order of first appearance
    counts: np.ndarray  # int64, one for each key
    tokens: TokenStore
    sentence_count: int  # empty ones included
    segments: Segments
    tags: Tags | None  # for documents only
    empty_documents: np.ndarray  # int64 indices among all sentences; see `keep_empty`

    def fingerprint(self) -> str:
        """A hash of the tokens, keys and tags: the same for the same sentences from any source."""
        digest = hashlib.sha256()
        for block in self.tokens.blocks():
            digest.update(block.data)
        for keys in self.keys.batches():
            digest.update(json.dumps(keys).encode())
        if self.tags is not None:
            digest.update(json.dumps(self.tags.keys).encode())
            digest.update(self.tags.offsets.data)
            digest.update(self.tags.ids.data)
        return digest.hexdigest()[:32]
