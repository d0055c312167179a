"""Sentences as token ids: what every reader makes, and what training takes."""

import hashlib
import itertools
import json
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from w2v.base.job import SENTENCE_START
from w2v.base.keys import Key
from w2v.base.token_store import Segments, TokenStore
from w2v.corpus.documents import Labels, Tags
from w2v.corpus.key_lists import Keys
from w2v.corpus.phrases import Phrases
from w2v.corpus.reading import Reading, TextReading
from w2v.corpus.tokenizers import Tokenizer
from w2v.errors import CorpusError


@dataclass(eq=False, repr=False)
class TokenIds:
    keys: Keys  # the distinct tokens, in order of first appearance
    counts: np.ndarray  # int64, one for each key
    tokens: TokenStore
    segments: Segments
    sentence_count: int  # as gensim counts them, which is without a file's blank lines
    empty_sentences: np.ndarray  # int64: their places among all sentences
    reading: Reading = TextReading()  # noqa: RUF009
    tags: Tags | None = None  # for documents only
    file_count: int = 0
    file_starts: tuple[int, ...] = ()  # of text: how many non-empty sentences come before each file
    sentence_ids: Keys | None = None  # of a log: each sentence's session, which a gap may divide
    labels: dict[str, Labels] = field(default_factory=dict)  # by column: see `Reading.labels`

    def __len__(self) -> int:
        return self.segments.sentences + len(self.empty_sentences)

    def __iter__(self) -> Iterator[list[Key]]:
        keys = np.fromiter(iter(self.keys), object)
        blocks = (keys[block % SENTENCE_START].tolist() for block in self.tokens.blocks())
        tokens = itertools.chain.from_iterable(blocks)
        for length in self.sentence_lengths():
            yield list(itertools.islice(tokens, length))

    @property
    def kind(self) -> str:
        return self.reading.kind

    @property
    def tokenizer(self) -> Tokenizer | None:
        """That split the text; None if there was none to split."""
        return getattr(self.reading, "tokenize", None)

    @property
    def phrases(self) -> Phrases:
        return self.reading.phrases

    @property
    def token_count(self) -> int:
        return int(self.counts.sum())

    @property
    def most_tags(self) -> int:
        """That any document has."""
        return int(np.diff(self.tags.offsets).max(initial=0)) if self.tags else 0

    @property
    def longest_sentence(self) -> int:
        return self.segments.longest_sentence

    def sentence_lengths(self) -> np.ndarray:
        starts, position = [], 0
        for block in self.tokens.blocks():
            starts.append(position + np.flatnonzero(block >= SENTENCE_START))
            position += len(block)
        lengths = np.diff(np.concatenate([*starts, [position]]))
        return np.insert(lengths, self.empty_sentences - np.arange(len(self.empty_sentences)), 0)

    def has_pair(self, is_known: np.ndarray) -> bool:
        """Whether any sentence has two of the keys that are flagged."""
        begun = latest = 0
        for block in self.tokens.blocks():
            sentences = begun + np.cumsum(block >= SENTENCE_START)
            of_known = np.append(latest, sentences[is_known[block % SENTENCE_START]])
            if (np.diff(of_known) == 0).any():
                return True
            begun, latest = sentences[-1], of_known[-1]
        return False

    def line_digests(self) -> np.ndarray:
        """For each numbered document, a hash of its tokens. It is never 0."""
        from w2v.corpus.hashing import hash_sentences

        assert self.tags
        keys = iter(self.keys)
        spelled = (str(key).encode("utf-8", "surrogatepass") for key in keys)
        key_hashes = np.fromiter(map(zlib.crc32, spelled), np.uint32)
        hashes, begun = np.zeros(self.segments.sentences + 1, np.uint32), 0
        for block in self.tokens.blocks():
            begun = hash_sentences(block, key_hashes, hashes, begun)
        digests = np.zeros(len(self.tags.keys), np.uint32)
        digests[self.tags.ids] = hashes[1:]
        return digests | 1

    def fingerprint(self) -> str:
        """A hash of the tokens, keys and tags: the same for the same sentences from any source."""
        sums = [self._checksum(self.tokens.defining_arrays(), len(self.tokens))]
        digest = hashlib.sha256()
        for keys in self.keys.batches():
            digest.update(json.dumps(keys).encode())
        if self.tags is not None:
            digest.update(json.dumps(self.tags.keys).encode())
            for array in (np.diff(self.tags.offsets), self.tags.ids):
                sums.append(self._checksum([array], len(array)))
        digest.update(json.dumps(sums).encode())
        return digest.hexdigest()[:32]

    def _checksum(self, blocks: Iterable[np.ndarray], length: int, position: int = 0) -> int:
        """Of `length` elements that come in `blocks`, the first of them at `position`."""
        from w2v.corpus.hashing import checksum

        total = 0
        for block in blocks:
            total += checksum(block, position)
            position += len(block)
        return total % 2**64

    def refuse_padding(self) -> None:
        """Raise if -1 only ever ends rows, or only begins them."""
        if (key := self.keys.find_minus_one()) is None:
            return
        before_item = after_item = False
        last = np.empty(0, np.uint32)
        for block in self.tokens.blocks():
            tokens, last = np.append(last, block), block[-1:]
            pads, joined = tokens % SENTENCE_START == key, tokens[1:] < SENTENCE_START
            before_item |= bool((pads[:-1] & ~pads[1:] & joined).any())
            after_item |= bool((~pads[:-1] & pads[1:] & joined).any())
            if before_item and after_item:
                return
        raise CorpusError(
            f"-1 only ever {'begins' if before_item else 'ends'} rows, so it looks like padding. "
            "Leave it out with padding=-1 (--padding=-1), or train it with padding=None "
            "(--padding none)"
        )
