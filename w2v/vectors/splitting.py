"""Splits new text as the data behind some vectors was split."""

import functools
from typing import Any

from w2v.base.keys import Key
from w2v.corpus import Corpus
from w2v.corpus.phrases import Phrases
from w2v.corpus.reading import TextReading
from w2v.errors import SettingError
from w2v.vectors.store import VectorStore


def spells_key(vectors: VectorStore, text: str) -> bool:
    subwords = vectors.subwords
    return vectors.has_index_for(text) or bool(subwords and subwords.has_features(text))


def has_items_with_blanks(vectors: VectorStore) -> bool:
    return vectors.reading.kind != "text" and vectors.table.derived(
        "has blanks", lambda _: any(" " in str(key) for key in vectors)
    )


def _require_words(vectors: VectorStore) -> None:
    """A number in a text would be taken for the document of that line."""
    if vectors.are_tags:
        raise SettingError(
            "these vectors are of documents, and not of words, so they cannot read a text. Use "
            "the whole model"
        )


def tokens_of(vectors: VectorStore, text: str) -> list[Key]:
    """Before phrases are joined. Items are split at tabs, or at blanks if that is no item."""
    _require_words(vectors)
    if vectors.reading.kind != "text" and ("\t" in text or vectors.has_index_for(text.strip())):
        return list(filter(None, map(str.strip, text.split("\t"))))
    return vectors.reading.tokens_of(text)


def for_new_text(vectors: VectorStore, **options: Any) -> TextReading:
    """How to read documents to ask about. Their phrases are joined later."""
    _require_words(vectors)
    by_items = functools.partial(tokens_of, vectors)
    reading = vectors.reading.as_text(
        by_items if has_items_with_blanks(vectors) else vectors.tokenize
    )
    return reading.changed(padding=None, unspaced=True, phrases=Phrases(), **options)


def read_new_text(
    vectors: VectorStore, texts: Any, file: Any, workers: int, **options: Any
) -> Corpus:
    from w2v.corpus.given import check_split_alike, read_new_documents

    corpus = read_new_documents(texts, file, for_new_text(vectors, **options), workers)
    if own := getattr(vectors.reading, "tokenize", None):  # another tool's vectors do not say
        check_split_alike(corpus, own)
    return corpus
