"""Opens whatever a user gives as MODEL: a model file, or vectors in a word2vec format."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from w2v.aliases import Key, PathLike
from w2v.errors import FormatError, SettingError
from w2v.formats.model_file import is_model_file, read_model_file
from w2v.vectors.keyed_vectors import KeyedVectors
from w2v.vectors.spelling import unknown_key


@dataclass(frozen=True)
class OpenedVectors:
    """Vectors, and how to find their keys from what a user types."""

    vectors: KeyedVectors
    tokenizer: str | None  # None for tags, which are never split or changed

    def spells_key(self, text: str) -> bool:
        return self._find(text) is not None

    def keys_for(self, texts: Iterable[str]) -> list[Key]:
        """For each text the key that it spells, or else the keys of its tokens."""
        keys = []
        for text in texts:
            for token in [text] if self.spells_key(text) else self._tokens(text):
                if (key := self._find(token)) is None:
                    raise unknown_key(token, self.vectors.index_to_key)
                keys.append(key)
        return keys

    def _tokens(self, text: str) -> list[str]:
        if self.tokenizer is None:
            return [text]
        from w2v.corpus.tokenizers import tokenize

        return tokenize(text, self.tokenizer) or [text]

    def _find(self, text: str) -> Key | None:
        spellings: list[Key] = [text]
        if re.fullmatch(r"-?[0-9]{1,600}", text):
            spellings.append(int(text))
        spellings += [unicodedata.normalize("NFC", text), unicodedata.normalize("NFD", text)]
        return next((key for key in dict.fromkeys(spellings) if key in self.vectors), None)


def open_model(path: PathLike, tags: bool = False) -> OpenedVectors:
    """The word vectors in `path`, or with `tags` its document vectors. A model file is mapped."""
    if not is_model_file(path):
        if tags:
            with open(path, "rb"):  # a missing file is the better thing to report
                raise FormatError(f"{path} is not a w2v model, so it has no document vectors")
        return OpenedVectors(KeyedVectors.load_word2vec_format(path), "whitespace")

    file = read_model_file(path)
    if not tags:
        tokenizer = file.meta.get("settings", {}).get("tokenize", "whitespace")
        return OpenedVectors(KeyedVectors.from_model_file(file, "words"), tokenizer)
    if "tags" not in file.meta:
        raise SettingError(f"{path} has no document vectors. Train it with --documents")
    return OpenedVectors(KeyedVectors.from_model_file(file, "tags"), None)


def open_vectors(path: PathLike, tags: bool = False) -> KeyedVectors:
    return open_model(path, tags).vectors
