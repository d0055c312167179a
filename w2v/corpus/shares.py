"""Each rank reads its own share of the text. Then all agree on the keys and counts of the whole,
which are what one process would have found."""

import dataclasses
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from w2v.aliases import Key, PathLike
from w2v.corpus.corpus import Corpus, Share
from w2v.corpus.documents import Tags
from w2v.corpus.keys import ArrayKeys, Keys, TextKeys
from w2v.corpus.line_sentence import LineSentence
from w2v.corpus.paths import input_files, share_of
from w2v.corpus.reading import read_corpus, read_files
from w2v.errors import CorpusError
from w2v.keys import composed
from w2v.ranks import Ranks


def share_files(paths: Sequence[PathLike], ranks: Ranks, **options: Any) -> Corpus:
    """`read_files`, where every rank names the same files."""
    if ranks.count == 1:
        return read_files(paths, **options)
    with ranks.together():
        files = input_files(paths)
        share_of(files, ranks.rank, ranks.count)  # refuses pipes
        ranks.require_same(
            "the names or sizes of their files",
            [(path.name, path.stat().st_size) for path in files],
            "Name the whole corpus on every rank: each reads only its share",
        )
        own = read_files(files, share=(ranks.rank, ranks.count), **options)
        return _unite(own, ranks, numbered=options.get("documents") == "lines")


def share_corpus(source: Any, ranks: Ranks, tagged: bool = False, **options: Any) -> Corpus:
    """`read_corpus`, where each rank gives its own sentences, or all the same LineSentence."""
    if ranks.count == 1:
        return read_corpus(source, tagged=tagged, **options)
    is_file = type(source) is LineSentence and isinstance(source.source, str | os.PathLike)
    if is_file and source.limit is None and not tagged:
        longest = int(source.max_sentence_length)
        return share_files([source.source], ranks, longest_sentence=longest, **options)
    with ranks.together():
        own = read_corpus(source, tagged=tagged, **options)
        if len(set(ranks.gather(own.fingerprint()))) == 1 and len(own.tokens):
            raise CorpusError(
                "every rank gave the same sentences, so each would be counted several times. Give "
                "each its own share, such as sentences[model.rank :: model.rank_count]"
            )
        return _unite(own, ranks, numbered=False)


def _unite(own: Corpus, ranks: Ranks, numbered: bool) -> Corpus:
    lines = ranks.gather(own.sentence_count)
    first_line = sum(lines[: ranks.rank])
    keys, counts, own_keys = _unite_keys(own.keys, own.counts, ranks)
    tags, own_tag_counts = None, np.zeros(0, np.int64)
    if own.tags is not None:
        names = np.arange(len(own.tags.keys)) + first_line if numbered else _objects(own.tags.keys)
        tag_keys, tag_counts, own_tags = _unite_keys(ArrayKeys(names), own.tags.counts, ranks)
        ids = own_tags[own.tags.ids].astype(np.int32)
        tags = Tags(tag_keys.take(np.arange(len(tag_keys))), tag_counts, own.tags.offsets, ids)
        own_tag_counts = np.zeros_like(tag_counts)
        own_tag_counts[own_tags] = own.tags.counts
    return dataclasses.replace(
        own,
        keys=keys,
        counts=counts,
        sentence_count=sum(lines),
        tags=tags,
        empty_documents=np.concatenate(ranks.gather(own.empty_documents + first_line)),
        share=Share(ranks, own_keys, own.counts, own_tag_counts),
    )


def _unite_keys(
    keys: Keys, counts: np.ndarray, ranks: Ranks
) -> tuple[Keys, np.ndarray, np.ndarray]:
    """All ranks' keys in order of first appearance, their counts, and where ours are among them."""
    are_text = all(ranks.gather(isinstance(keys, TextKeys)))
    union = _TextUnion() if are_text else _ObjectUnion()
    totals = np.zeros(0, np.int64)
    for rank, (their_keys, their_counts) in enumerate(_in_turn((keys, counts), ranks)):
        places = np.concatenate([np.empty(0, np.uint32), *union.add(their_keys)])
        totals = np.pad(totals, (0, len(union) - len(totals)))
        totals[places] += their_counts
        if rank == ranks.rank:
            own_places = places
    return union.keys(), totals, own_places


def _in_turn(value: Any, ranks: Ranks) -> Iterator[Any]:
    """Every rank's value, with only one of them in memory at a time."""
    for rank in range(ranks.count):
        yield ranks.gather(value if rank == ranks.rank else None)[rank]


class _TextUnion:
    """Holds no Python object for a key, since files may have tens of millions."""

    def __init__(self) -> None:
        from w2v.corpus.table import StringTable

        self._table = StringTable()

    def __len__(self) -> int:
        return len(self._table)

    def add(self, keys: TextKeys) -> Iterator[np.ndarray]:
        from w2v.corpus.table import pack_lines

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
            yield np.array(
                [index.setdefault(composed(key), (len(index), key))[0] for key in batch], np.uint32
            )

    def keys(self) -> Keys:
        return ArrayKeys(_objects(key for _, key in self._index.values()))


def _objects(keys: Iterable[Key]) -> np.ndarray:
    return np.fromiter(keys, object)
