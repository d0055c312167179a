"""What a run starts from: an earlier model or known vectors, and the words to hold still."""

import copy
import os
import warnings
from collections.abc import Mapping, Set
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from w2v.api.base import Model
from w2v.api.doc2vec import Doc2Vec
from w2v.api.loading import model_or_vectors, refuse_small_model
from w2v.base.keys import Key
from w2v.corpus import Corpus
from w2v.corpus.reading import Reading
from w2v.corpus.text.line_sentence import LineSentence
from w2v.errors import SettingError
from w2v.model.network import Network
from w2v.model.settings import Runtime, Settings
from w2v.model.vocabulary import match_vocabulary
from w2v.vectors import KeyedVectors
from w2v.vectors.opening import identify, split_typed


@dataclass(frozen=True)
class Start:
    known: Model | KeyedVectors | None = None
    name: str = "init"  # for messages
    lock: list[Key] | None = None  # keys, or the cells of a file
    lock_init: bool = False

    @classmethod
    def of(
        cls,
        runtime: Runtime,
        encoding: str,
        init: Any = None,
        lock: Any = None,
        lock_init: bool = False,
    ) -> Self:
        name = str(init) if isinstance(init, str | os.PathLike) else "init"
        if isinstance(init, str | os.PathLike):
            refuse_small_model(init, file := identify(init, mapped=False))
            init = model_or_vectors(init, file, runtime)
        else:  # the caller's model stays as it is
            init = copy.deepcopy(init) if isinstance(init, Model) else getattr(init, "wv", init)
        if isinstance(lock, str | os.PathLike):
            lines = LineSentence(lock).lines(encoding)
            lock = [cell.strip() for line in lines for cell in line.split("\t") if cell.strip()]
        return cls(init, name, None if lock is None else list(lock), bool(lock_init))

    @property
    def words(self) -> KeyedVectors | None:
        return self.known.wv if isinstance(self.known, Model) else self.known

    @property
    def reading(self) -> Reading | None:
        return getattr(self.words, "reading", None)  # gensim's vectors have none

    @property
    def settings(self) -> Settings | None:
        return self.known.settings if isinstance(self.known, Model) else None

    def inherited_uses(self, reading: Reading, uses: Set[str]) -> set[str]:
        if not isinstance(self.known, Model):
            return set()
        if self.known.settings.documents and reading.kind == "text" and "documents" not in uses:
            raise SettingError(
                f"{self.name} holds paragraph vectors. Add --documents to train it on"
            )
        return self.known.uses & {"documents", "subwords", "features"}

    def fixed_settings(self, given: dict[str, Any]) -> dict[str, Any]:
        if self.words is None:
            return {}
        if given.get("vector_size", size := self.words.vector_size) != size:
            raise SettingError(f"--vector-size must be {size}, as it is in {self.name}")
        return {"vector_size": size}

    def check_ngrams(self, settings: Settings, are_wanted: bool) -> None:
        old = self.settings
        if old and (settings.ngrams != old.ngrams or (are_wanted and not old.ngrams)):
            raise SettingError(
                f"the n-grams of {self.name} cannot change. To add some, export its vectors first"
            )

    def check_phrases(self, wanted: Any) -> None:
        """Its words were learned with its phrases, so those stay."""
        passes = len(self.reading.phrases.passes) if self.reading else 0
        is_other = (
            isinstance(wanted, Mapping)
            and wanted.keys() - {"passes"}
            and wanted.get("passes", 1) <= passes
        )
        if passes and (wanted is False or is_other):
            raise SettingError(
                f"the phrases of {self.name} cannot change. "
                f"To add to them, give --phrase-passes {passes + 1}"
            )

    def network(self, is_shared: bool) -> Network | None:
        if not isinstance(self.known, Model):
            return None
        return copy.deepcopy(self.known.network) if is_shared else self.known.network

    def found_in(self, corpus: Corpus) -> int:
        """How many of its keys are known. Ask before `build`, which adds to them."""
        assert self.words is not None
        found = np.count_nonzero(match_vocabulary(self.words, corpus) >= 0)
        if not found and corpus.token_count:
            warnings.warn(f"{self.name} has none of the corpus's words", stacklevel=2)
        return int(found)

    def build(self, model: Model, corpus: Corpus) -> None:
        """Gives the model the corpus's words, their starting vectors and their locks."""
        if self.lock_init and isinstance(self.known, Model):
            model.lock(model.wv)
            if isinstance(model, Doc2Vec):
                model.lock_tags(model.dv)
        model.build_vocab(corpus, update=True)
        if self.known is not None and not isinstance(self.known, Model):
            model.init_vectors(self.known, lock=self.lock_init)
        if self.lock is not None:
            model.lock(self._to_lock(model.wv))

    def _to_lock(self, words: KeyedVectors) -> list[Key]:
        split = (split_typed(words, [str(cell)]) for cell in self.lock or ())
        keys = dict.fromkeys(key for each in split for key in each)
        if not (known := list(filter(words.has_index_for, keys))):
            raise SettingError("no word to lock is in the vocabulary, so none can be locked")
        if missing := len(keys) - len(known):
            warnings.warn(f"{missing:,} words to lock are not in the vocabulary", stacklevel=2)
        return known
