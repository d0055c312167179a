"""Opens whatever a user gives as MODEL: a model file, or fastText's, or word2vec's."""

import itertools
import os
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from w2v.base.keys import Key, PathLike
from w2v.corpus.phrases import Pairs, Phrases, pairs_of
from w2v.corpus.text.tokenizers import CUSTOM, tokenize
from w2v.errors import FormatError, SettingError
from w2v.formats.fasttext_file import is_fasttext_file
from w2v.formats.model_file import (
    ModelFile,
    decode_keys,
    encode_keys,
    is_model_file,
    read_model_file,
)
from w2v.vectors.fasttext_vectors import load_facebook_vectors
from w2v.vectors.keyed_vectors import KeyedVectors


@dataclass(frozen=True)
class OpenedVectors:
    """Vectors, and how to find their keys from what a user types."""

    vectors: KeyedVectors
    tokenizer: str | None  # None for tags, which are never split or changed
    file: ModelFile | None = None  # that the vectors are mapped from
    phrases: Phrases = Phrases()  # noqa: RUF009

    def check_unchanged(self) -> None:
        if self.file:
            self.file.check_unchanged()

    def spells_key(self, text: str) -> bool:
        subwords = self.vectors.subwords
        return self.vectors.has_index_for(text) or bool(subwords and subwords.has_features(text))

    def keys_for(self, texts: Iterable[str]) -> list[Key]:
        """For each text the key that it spells, or else the keys of its tokens."""
        keys = []
        for text in texts:
            for token in [text] if self.spells_key(text) else self.split(text):
                keys.append(self.vectors.key_for(token))
        return keys

    def split(self, text: str) -> list[Key]:
        if self.tokenizer is None:
            return [text]
        tokenizer = "whitespace" if self.tokenizer == CUSTOM else self.tokenizer
        tokens = tokenize(text, tokenizer) or [text]
        joined = self.phrases.join(tokens)  # a phrase may be too rare to have a vector
        return joined if all(map(self.vectors.has_index_for, joined)) else [*tokens]


def phrase_tensors(phrases: Phrases) -> dict[str, np.ndarray]:
    words: Iterable[list[Key]] = (list(itertools.chain(*pairs)) for pairs in phrases.passes)
    return {f"phrases.{number}": encode_keys(each) for number, each in enumerate(words)}


def load_phrases(file: ModelFile) -> Phrases:
    passes: list[Pairs] = []
    while (name := f"phrases.{len(passes)}") in file.tensors:
        words = decode_keys(file.tensor(name, np.uint8, (None,)))
        if words is None or len(words) % 2:
            raise file.damaged(f"{name} is not a list of pairs")
        passes.append(pairs_of(words))
    return Phrases(tuple(passes))


def read_steady(path: PathLike) -> ModelFile:
    """A model file for long use. It is copied if memory allows, since cp would change a mapping."""
    from w2v.base.resources import free_memory

    return read_model_file(path, mapped=2 * os.path.getsize(path) > free_memory())


def open_model(path: PathLike, tags: bool = False, briefly: bool = False) -> OpenedVectors:
    """The word vectors in `path`, or with `tags` its document vectors."""
    path = os.path.expanduser(path)
    if not is_model_file(path):
        if tags:
            with open(path, "rb"):  # a missing file is the better thing to report
                raise FormatError(f"{path} is not a w2v model, so it has no document vectors")
        if is_fasttext_file(path):
            return OpenedVectors(load_facebook_vectors(path), "whitespace")
        return OpenedVectors(KeyedVectors.load_word2vec_format(path), "whitespace")

    file = read_model_file(path) if briefly else read_steady(path)
    if tags and "tags" not in file.meta:
        raise SettingError(f"{path} has no document vectors. Train it with --documents")
    settings = file.meta.get("ensemble", file.meta).get("settings", {})
    tokenizer = None if tags else settings.get("tokenize", "whitespace")
    vectors = KeyedVectors.from_model_file(file, "tags" if tags else "words")
    return OpenedVectors(vectors, tokenizer, file if file.mapped else None, load_phrases(file))


def open_vectors(path: PathLike, tags: bool = False) -> KeyedVectors:
    return open_model(path, tags).vectors
