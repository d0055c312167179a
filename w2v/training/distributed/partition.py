"""Each rank reads its own part of the text. Then all agree on the keys and counts of the whole,
which are what one process would have found."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from w2v.base.job import SENTENCE_START
from w2v.base.keys import Key, composed
from w2v.base.token_store import TokenStore
from w2v.corpus.corpus import Corpus
from w2v.corpus.documents import Tags
from w2v.corpus.files.paths import input_parts, partition_of
from w2v.corpus.graphs.walks import WalkStore
from w2v.corpus.key_lists import ArrayKeys, Keys, TextKeys
from w2v.devices.ranks import MpiRanks
from w2v.errors import CorpusError


@dataclass(eq=False, repr=False, kw_only=True)
class SharedCorpus(Corpus):
    """The tokens, their segments and their documents' tags are one rank's. All keys and counts are
    those of the whole, and so are the answers to questions about it."""

    ranks: MpiRanks
    own_counts: np.ndarray  # of each key
    own_tag_counts: np.ndarray

    @property
    def most_tags(self) -> int:
        return max(self.ranks.gather(super().most_tags))

    @property
    def longest_sentence(self) -> int:
        return max(self.ranks.gather(super().longest_sentence))

    def has_pair(self, is_known: np.ndarray) -> bool:
        return any(self.ranks.gather(super().has_pair(is_known)))

    def line_digests(self) -> np.ndarray:
        return self.ranks.reduce(super().line_digests(), "MAX")

    def _checksum(self, blocks: Iterable[np.ndarray], length: int, position: int = 0) -> int:
        position = sum(self.ranks.gather(length)[: self.ranks.rank])
        return sum(self.ranks.gather(super()._checksum(blocks, length, position))) % 2**64


def read_together(paths: Any, read: Callable[[tuple[int, int]], Corpus], ranks: MpiRanks) -> Corpus:
    """`read(partition)` reads this rank's part of the `paths`, or with none its own sentences."""
    with ranks.together():
        if paths is not None:
            files = input_parts(paths)
            partition_of(files, ranks.rank, ranks.count)  # refuses pipes
            ranks.require_same(
                "the names or sizes of their files",
                [(file.path.name, file.path.stat().st_size) for file in files],
                "Name the whole corpus on every rank: each reads only its part",
            )
        own = read((ranks.rank, ranks.count))
        if isinstance(own, SharedCorpus):
            return own
        if isinstance(own.tokens, WalkStore):
            return _divide_walks(own, own.tokens, ranks)
        advice = "Find phrases in one process, and write the joined text to a file"
        ranks.require_same("their phrases", own.phrases, advice)
        if paths is None and len(set(ranks.gather(own.fingerprint()))) == 1 and len(own.tokens):
            raise CorpusError(
                "every rank gave the same sentences, so each would be counted several times. Give "
                "each its own part, such as sentences[model.rank :: model.rank_count]"
            )
        return _unite(own, ranks)


def _divide_walks(whole: Corpus, walks: WalkStore, ranks: MpiRanks) -> SharedCorpus:
    """Every rank has the whole graph, and starts walks from its share of the nodes."""
    ranks.require_same("their graphs", whole.fingerprint(), "Give every rank the whole graph")
    own = walks.part(ranks.rank, ranks.count)
    fields: dict[str, Any] = vars(whole) | {"tokens": own, "segments": own.segments()}
    counts = -(-whole.counts // ranks.count)
    return SharedCorpus(**fields, ranks=ranks, own_counts=counts, own_tag_counts=counts[:0])


def _unite(own: Corpus, ranks: MpiRanks) -> SharedCorpus:
    keys, counts, places = _unite_keys(own.keys, own.counts, ranks)
    tokens = TokenStore()  # a copy, since `own` may be the user's
    for block in own.tokens.blocks():
        tokens.append(places[block % SENTENCE_START] | block & SENTENCE_START)
    own_counts = np.bincount(places, own.counts, len(keys)).astype(np.int64)

    first_line = sum(ranks.gather(len(own))[: ranks.rank])
    tags, own_tag_counts = None, np.zeros(0, np.int64)
    if own.tags is not None:
        lines = np.arange(len(own)) + first_line
        names = lines if own.tags.numbered else np.array(own.tags.keys, object)
        tag_keys, tag_counts, own_tags = _unite_keys(ArrayKeys(names), own.tags.counts, ranks)
        ids = own_tags[own.tags.ids].astype(np.int32)
        listed = tag_keys.take(np.arange(len(tag_keys)))
        tags = Tags(listed, tag_counts, own.tags.offsets, ids, own.tags.numbered)
        own_tag_counts = np.bincount(own_tags, own.tags.counts, len(listed))
    whole: dict[str, Any] = {"keys": keys, "counts": counts, "tokens": tokens, "tags": tags}
    whole["sentence_count"] = sum(ranks.gather(own.sentence_count))
    whole["file_count"] = sum(ranks.gather(own.file_count))
    return SharedCorpus(
        **vars(own) | whole, ranks=ranks, own_counts=own_counts, own_tag_counts=own_tag_counts
    )


def _unite_keys(
    keys: Keys, counts: np.ndarray, ranks: MpiRanks
) -> tuple[Keys, np.ndarray, np.ndarray]:
    """All ranks' keys in order of first appearance, their counts, and where ours are among them."""
    are_text = all(ranks.gather(isinstance(keys, TextKeys)))
    union = _TextUnion() if are_text else _ObjectUnion()
    totals = np.zeros(0, np.int64)
    for rank in range(ranks.count):  # in turn, so that only one rank's are in memory at a time
        offer: Any = (keys, counts) if rank == ranks.rank else None
        their_keys, their_counts = ranks.gather(offer)[rank]
        places = np.concatenate([np.empty(0, np.uint32), *union.add(their_keys)])
        totals = np.pad(totals, (0, len(union) - len(totals)))
        totals[places] += their_counts
        if rank == ranks.rank:
            own_places = places
    return union.keys(), totals, own_places


class _TextUnion:
    """Holds no Python object for a key, since files may have tens of millions."""

    def __init__(self) -> None:
        from w2v.corpus.string_table import StringTable

        self._table = StringTable()

    def __len__(self) -> int:
        return len(self._table)

    def add(self, keys: TextKeys) -> Iterator[np.ndarray]:
        from w2v.corpus.string_table import pack_lines

        return (self._table.add(*pack_lines(lines)) for lines in keys.encoded_batches())

    def keys(self) -> Keys:
        _, text, offsets, size = self._table.snapshot
        return TextKeys(text, offsets[:size], offsets[1 : size + 1])


class _ObjectUnion:
    def __init__(self) -> None:
        self._index: dict[Key, tuple[int, Key]] = {}  # by NFC: its number and its first spelling

    def __len__(self) -> int:
        return len(self._index)

    def add(self, keys: Keys) -> Iterator[np.ndarray]:
        index = self._index
        for batch in keys.batches():
            entries = (index.setdefault(composed(key), (len(index), key)) for key in batch)
            yield np.array([number for number, _ in entries], np.uint32)

    def keys(self) -> Keys:
        return ArrayKeys(np.array([key for _, key in self._index.values()], object))
