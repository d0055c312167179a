"""Opens the vectors of any file that has some, and finds their keys from what a user types."""

import os
from collections.abc import Iterable

from w2v.base.keys import Key, PathLike
from w2v.corpus.tokenizers import CUSTOM
from w2v.errors import FormatError, SettingError
from w2v.formats.fasttext_file import is_fasttext_file
from w2v.formats.model_file import ModelFile, is_model_file, read_model_file
from w2v.vectors.fasttext_vectors import load_facebook_vectors
from w2v.vectors.keyed_vectors import KeyedVectors
from w2v.vectors.small_model import SMALL_MODEL
from w2v.vectors.splitting import has_items_with_blanks, spells_key

FASTTEXT_FILE, WORD2VEC_FILE = "fastText file", "word2vec file"


def identify(path: PathLike, mapped: bool | None = None) -> ModelFile | str:
    """A model file, opened; or else which other tool's file it is taken for.

    Unless `mapped` says, the tables are copied if memory allows, since cp would change a mapping.
    """
    if not is_model_file(path := os.path.expanduser(path)):
        return FASTTEXT_FILE if is_fasttext_file(path) else WORD2VEC_FILE
    if mapped is None:
        from w2v.base.resources import free_memory

        mapped = 2 * os.path.getsize(path) > free_memory()
    return read_model_file(path, mapped)


def vectors_in(path: PathLike, file: ModelFile | str, tags: bool = False) -> KeyedVectors:
    """The word vectors of a file that has been identified, or with `tags` its documents'."""
    if isinstance(file, ModelFile):
        if not tags or "tags" in file.meta:
            return KeyedVectors.from_model_file(file, "tags" if tags else "words")
        if (vectors := KeyedVectors.from_model_file(file, "words")).are_tags:
            return vectors
        step = "Export" if file.meta.get("kind") == SMALL_MODEL else "Train"
        raise SettingError(f"{path} has no document vectors. {step} it with --documents")
    if tags:
        with open(os.path.expanduser(path), "rb"):  # a missing file is the better thing to report
            raise FormatError(f"{path} is not a w2v model, so it has no document vectors")
    if file == FASTTEXT_FILE:
        return load_facebook_vectors(path)
    return KeyedVectors.load_word2vec_format(path)


def open_vectors(path: PathLike, tags: bool = False) -> KeyedVectors:
    return vectors_in(path, identify(path), tags)


def check_unchanged(file: ModelFile | str) -> None:
    if isinstance(file, ModelFile) and file.mapped:
        file.check_unchanged()


def split_typed(vectors: KeyedVectors, texts: Iterable[str]) -> list[Key]:
    """Each text as the key that it spells, or else as its tokens; with phrases joined."""
    reading = vectors.reading
    if getattr(reading, "tokenize", None) == CUSTOM:
        reading = reading.changed(tokenize="whitespace")
    tokens: list[Key] = []
    for text in texts:
        is_item = " " in text and has_items_with_blanks(vectors)  # an unknown red mug is not a mug
        is_whole = vectors.are_tags or is_item or spells_key(vectors, text)
        tokens += [text] if is_whole else reading.tokens_of(text) or [text]
    joined = reading.phrases.join(tokens)  # a phrase may be too rare to have a vector
    return joined if all(map(vectors.has_index_for, set(joined) - set(tokens))) else tokens


def keys_for(vectors: KeyedVectors, texts: Iterable[str]) -> list[Key]:
    """The same as the vocabulary spells them. An unknown one is an error."""
    return list(map(vectors.key_for, split_typed(vectors, texts)))
