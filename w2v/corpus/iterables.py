"""Reads sentences of Python objects, once. Their tokens are kept exactly as they are."""

import reprlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from w2v.aliases import Key
from w2v.corpus.builder import CorpusBuilder
from w2v.corpus.corpus import Corpus
from w2v.corpus.documents import TagCollector
from w2v.corpus.keys import ArrayKeys, merge_accents
from w2v.corpus.numbering import Numbering
from w2v.corpus.padding import without
from w2v.errors import CorpusError
from w2v.keys import respelled

BATCH_TOKENS = 2**15  # few enough that the tokens are still in the cache when they are numbered


def read_sentences(
    source: Iterable[Any], tagged: bool, keep_empty: bool, workers: int, padding: Key | None
) -> Corpus:
    builder = CorpusBuilder(keep_lengths=tagged or keep_empty)
    numbering, tags = Numbering(), TagCollector()
    for tokens, ends in _batches(_words_of(source, tags) if tagged else source):
        stops = np.array(ends, np.int64)
        if padding is not None:
            objects = np.fromiter(tokens, object, len(tokens))
            kept, stops = without(
                objects, (objects == padding) | (objects == respelled(padding)), stops
            )
            tokens = kept.tolist()
        builder.add(numbering.number(tokens), stops)
    merged, renumbering = merge_accents(numbering.keys)
    keys = ArrayKeys(np.array(merged, object))
    return builder.finish(keys, workers, tags.finish if tagged else None, renumbering)


def _batches(sentences: Iterable[Any]) -> Iterator[tuple[list[Any], list[int]]]:
    """Many sentences' tokens in one list, and where each sentence ends in it."""
    tokens: list[Any] = []
    ends: list[int] = []
    for sentence in sentences:
        tokens += sentence if type(sentence) in (list, tuple) else _tokens_of(sentence)
        ends.append(len(tokens))
        if len(tokens) >= BATCH_TOKENS or len(ends) >= BATCH_TOKENS:
            yield tokens, ends
            tokens, ends = [], []
    yield tokens, ends


def _tokens_of(sentence: Any) -> Iterable[Any]:
    if hasattr(sentence, "tolist"):  # plain integers hash much faster than NumPy's
        sentence = sentence.tolist()
    if isinstance(sentence, str | bytes):
        shown = reprlib.repr(sentence)
        raise CorpusError(
            f"a sentence must be a list of tokens, not the bare string {shown}. Split each one, "
            "as in [line.split() for line in lines], and give even a single sentence in a list"
        )
    if _is_document(sentence):
        raise CorpusError(
            "got a tagged document where a list of tokens was expected. "
            "Give its .words, or train a Doc2Vec"
        )
    if isinstance(sentence, Mapping) or not isinstance(sentence, Iterable):
        raise CorpusError(
            f"a sentence must be a list of tokens, not the {type(sentence).__name__} "
            f"{reprlib.repr(sentence)}. Give a list of lists, or a 2-D array"
        )
    return sentence


def _words_of(documents: Iterable[Any], tags: TagCollector) -> Iterator[Any]:
    for document in documents:
        if not _is_document(document):
            raise CorpusError(
                f"a document needs words and tags, and {reprlib.repr(document)} has not. "
                "Write [TaggedDocument(words, [i]) for i, words in enumerate(sentences)]"
            )
        tags.add(document.tags)
        yield document.words


def _is_document(item: Any) -> bool:
    return hasattr(item, "words") and hasattr(item, "tags")
