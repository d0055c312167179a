"""Tags: the labels for which paragraph vectors are trained."""

import array
import dataclasses
import reprlib
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from w2v.base.keys import Key, composed
from w2v.corpus.key_lists import Keys, as_key, merge_keys
from w2v.errors import CorpusError

MAX_TAGS = 1024


class TaggedDocument(NamedTuple):
    """A document for `Doc2Vec`: `TaggedDocument(["some", "words"], ["its tag"])`."""

    words: Sequence[Key]
    tags: Sequence[Key]


class PendingTag(NamedTuple):
    """A cell whose key depends on the rest of its column."""

    text: str
    settle: Callable[[list[str]], Sequence[Key | None]]  # the column's, for when it has been read


@dataclass
class Tags:
    """Non-empty document d has the tags `ids[offsets[d] : offsets[d + 1]]`, which index `keys`."""

    keys: list[Key]  # in order of first appearance, those of empty documents included
    counts: np.ndarray  # int64: the tokens under each tag
    offsets: np.ndarray  # int64
    ids: np.ndarray  # int32
    numbered: bool = False  # the keys are only the documents' places

    def recounted(self, lengths: np.ndarray) -> "Tags":
        """For the same documents with other lengths."""
        tokens = np.repeat(lengths[lengths > 0], np.diff(self.offsets))
        counts = np.bincount(self.ids, tokens, len(self.keys)).astype(np.int64)
        return dataclasses.replace(self, counts=counts)


class Labels(NamedTuple):
    """One for each non-empty sentence, such as its speaker or its session."""

    keys: list[Key]
    ids: np.ndarray  # int32

    @classmethod
    def of(cls, each: Keys) -> "Labels":
        return cls(*merge_keys(each))

    def as_tags(self, lengths: np.ndarray) -> Tags:
        return Tags(self.keys, lengths, np.arange(len(self.ids) + 1), self.ids).recounted(lengths)


def numbered_tags(lengths: np.ndarray) -> Tags:
    """Tags each document, of which these are the lengths, with its position."""
    ids = np.flatnonzero(lengths).astype(np.int32)
    return Tags(list(range(len(lengths))), lengths, np.arange(len(ids) + 1), ids, numbered=True)


def parse_tags(head: str, has_text: bool) -> list[str]:
    """The tags in `head`, which is a line of a tagged file up to and including its first tab."""
    tags = unicodedata.normalize("NFC", head).split()
    if tags and not head.endswith("\t"):
        fault = "there is no tab"
    elif has_text and not tags:
        fault = "there is no tag"
    elif tags and tags[0][0] == tags[-1][-1] == '"':
        fault = "the tags are in quotes, as a spreadsheet writes them"
    else:
        return tags
    raise CorpusError(
        f"{fault}. With --documents tagged a line is its tags, a tab, and the text, with no "
        "quoting; --documents lines needs no tags"
    )


class TagCollector:
    """Numbers the tags of one document after another."""

    def __init__(self) -> None:
        self._index: dict[Any, tuple[int, Any]] = {}  # by NFC: its number and its first spelling
        self._ids = array.array("i")
        self._sizes = array.array("q")

    def add(self, tags: Any) -> None:
        """Takes a document's `.tags`, as the caller gave them."""
        if hasattr(tags, "tolist"):
            tags = tags.tolist()
        if isinstance(tags, str | bytes) or not isinstance(tags, Iterable):
            shown = reprlib.repr(tags)
            raise CorpusError(
                f"a document's tags must be a list, not the bare {type(tags).__name__} {shown}. "
                f"Write TaggedDocument(words, [{shown}])"
            )
        self.add_keys([as_key(tag, "tag") for tag in tags])

    def add_keys(self, tags: Iterable[Any]) -> None:
        keys = {composed(tag): tag for tag in tags}  # a repeated tag counts once
        if len(keys) > MAX_TAGS:
            raise CorpusError(f"a document has {len(keys):,} tags, and the limit is {MAX_TAGS:,}")
        index = self._index
        self._ids.extend([index.setdefault(key, (len(index), tag))[0] for key, tag in keys.items()])
        self._sizes.append(len(keys))

    def finish(self, lengths: np.ndarray) -> Tags:
        ids, sizes = np.array(self._ids, np.int32), np.array(self._sizes, np.int64)
        keys = [tag for _, tag in self._index.values()]
        if PendingTag in set(map(type, keys)):
            keys, numbers = merge_keys(_settled(keys))
            is_kept = (ids := numbers[ids]) >= 0
            owners = np.repeat(np.arange(len(sizes)), sizes)
            ids, sizes = ids[is_kept], np.bincount(owners[is_kept], minlength=len(sizes))
        offsets = np.concatenate([[0], np.cumsum(sizes[lengths > 0])])
        return Tags(keys, lengths, offsets, ids[np.repeat(lengths > 0, sizes)]).recounted(lengths)


def _settled(tags: list[Any]) -> list[Key | None]:
    columns: dict[Any, list[str]] = {}
    for tag in tags:
        if isinstance(tag, PendingTag):
            columns.setdefault(tag.settle, []).append(tag.text)
    keys = {settle: iter(settle(texts)) for settle, texts in columns.items()}
    return [next(keys[tag.settle]) if isinstance(tag, PendingTag) else tag for tag in tags]
