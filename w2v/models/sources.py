"""The two arguments by which a model is given a corpus."""

import os
import sys
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from w2v.aliases import Key
from w2v.config import Runtime, Settings
from w2v.corpus import Corpus, share_corpus, share_files
from w2v.corpus.keys import ArrayKeys
from w2v.errors import UnsupportedError
from w2v.keys import as_integer
from w2v.ranks import ALONE
from w2v.training.network import Network
from w2v.vectors import KeyedVectors


class Source(NamedTuple):
    iterable: Any = None
    file: Any = None  # a path, or several

    def remembered(self) -> "Source":
        """Only what cannot be read a second time. A list or a file might change, so it will be."""
        is_stream = isinstance(self.file, str | os.PathLike) and not (
            os.path.isfile(path := os.path.expanduser(self.file)) or os.path.isdir(path)
        )
        return self if is_stream or isinstance(self.iterable, Iterator) else Source()

    def is_numbered(self, runtime: Runtime) -> bool:
        """Whether any tags are only line numbers."""
        return self.file is not None and not runtime.tagged_lines

    def stands_for(self, earlier: "Source") -> bool:
        if self.iterable is None and self.file is None:
            return True
        return self.iterable is earlier.iterable and self.file == earlier.file


def read_source(
    source: Source, settings: Settings, runtime: Runtime, inferring: bool = False
) -> Corpus:
    if source.iterable is None and source.file is None:
        raise UnsupportedError(
            "there is no corpus. Give an iterable of token lists, or corpus_file"
        )
    if source.iterable is not None and source.file is not None:
        raise UnsupportedError(
            "give either an iterable of token lists or corpus_file, and not both"
        )
    if source.file is None and not (
        isinstance(source.iterable, Iterable) or hasattr(source.iterable, "__getitem__")
    ):
        raise UnsupportedError(
            f"a corpus must be an iterable of lists of tokens, not {source.iterable!r:.60}"
        )
    tagged = bool(settings.documents) and not inferring
    options: dict[str, Any] = {
        "ranks": ALONE if inferring else runtime.ranks,
        "workers": runtime.workers,
        "tokenizer": settings.tokenize,
        "encoding": runtime.encoding,
        "keep_empty": inferring,
        "padding": None if runtime.padding is ... else runtime.padding,
    }
    if source.file is None:
        return share_corpus(source.iterable, tagged=tagged, **options)
    paths = source.file if isinstance(source.file, list | tuple) else [source.file]
    if not all(isinstance(path, str | os.PathLike) for path in paths):
        raise UnsupportedError("corpus_file must be a path or a list of paths")
    if not (tagged or inferring):
        options["longest_sentence"] = sys.maxsize  # as for LineSentence, blank lines do not count
    form = "tagged" if runtime.tagged_lines else "lines"
    return share_files(paths, documents=form if tagged else None, **options)


def restore_integers(corpus: Corpus, network: Network) -> None:
    """A file can only spell an integer. Where a model has integer keys, digits stand for them."""
    if _has_integers(network.words):
        tokens = (key for batch in corpus.keys.batches() for key in batch)
        corpus.keys = ArrayKeys(np.array(_as_keys_of(network.words, tokens), object))
    if corpus.tags and _has_integers(network.tags):
        corpus.tags.keys = _as_keys_of(network.tags, corpus.tags.keys)


def _has_integers(vectors: KeyedVectors) -> bool:
    return int in map(type, vectors)


def _as_keys_of(vectors: KeyedVectors, tokens: Iterable[Key]) -> list[Key]:
    return [as_integer(token) if vectors.find_exactly(token) is None else token for token in tokens]
