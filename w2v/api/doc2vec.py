"""Paragraph vectors."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from w2v.api.attributes import Setting
from w2v.api.base import Model
from w2v.api.keywords import DEFAULT
from w2v.base.keys import Key, PathLike
from w2v.base.matrix import unit
from w2v.base.ngrams import NGrams
from w2v.errors import CombinationError, UnsupportedError
from w2v.model import locks
from w2v.model.settings import checked
from w2v.vectors import KeyedVectors


class Doc2Vec(Model):
    """PV-DM (`dm=1`) or PV-DBOW: a vector in `.dv` for each tag of the `TaggedDocument`s.

    The lines of a `corpus_file` are tagged with their numbers, unless `tagged_lines=True`. PV-DBOW
    trains word vectors only with `dbow_words=1`. `subwords` adds `FastText`'s n-grams. The other
    settings are `Word2Vec`'s.
    """

    kind = "Doc2Vec"
    dbow_words, tagged_lines = Setting(), Setting("runtime")
    __iter__ = None  # or Python would count through __getitem__

    def __init__(
        self,
        documents: Any = None,
        corpus_file: Any = None,
        *,
        dm: int = DEFAULT,
        dm_mean: int | None = None,
        dbow_words: int = DEFAULT,
        epochs: int = DEFAULT,
        subwords: bool = False,
        callbacks: Sequence[Any] = (),
        tagged_lines: bool = False,
        **other: Any,
    ) -> None:
        if "sg" in other:
            raise UnsupportedError("sg is not a keyword of Doc2Vec. For PV-DBOW write dm=0")
        keywords = {**other, "epochs": epochs, "dbow_words": dbow_words, "documents": True}
        if dm is not DEFAULT:
            keywords["sg"] = not checked("dm", dm)
        if dm_mean is not None:
            keywords["cbow_mean"] = checked("dm_mean", dm_mean)
        if other.keys() & NGrams._fields and not subwords:
            raise CombinationError("min_n, max_n and bucket need subwords=True")
        uses = "documents", *["subwords"] * bool(subwords)
        self._configure(keywords | {"tagged_lines": tagged_lines}, *uses)
        self._start(documents, corpus_file, callbacks)

    @property
    def dv(self) -> KeyedVectors:
        return self.network.tags

    docvecs = dv  # gensim's older name, which karateclub calls

    @property
    def dm(self) -> bool:
        return not self.sg

    @dm.setter
    def dm(self, value: int) -> None:
        self.sg = not checked("dm", value)

    @property
    def dbow(self) -> bool:
        return bool(self.sg)

    def __getitem__(self, keys: Key | Iterable[Key]) -> np.ndarray:
        """The vector of a word, or else of a tag; a matrix for several."""
        if isinstance(keys, Iterable) and not isinstance(keys, str):
            return np.stack([self[key] for key in keys])
        is_word = self.wv.find_exactly(keys) is not None or (
            keys not in self.dv and keys in self.wv
        )
        return (self.wv if is_word and not (self.wv.refusal and keys in self.dv) else self.dv)[keys]

    def save_word2vec_format(
        self,
        fname: PathLike,
        doctag_vec: bool = False,
        word_vec: bool = True,
        prefix: str = "*dt_",
        fvocab: PathLike | None = None,
        binary: bool = False,
    ) -> None:
        """Write the words, the tags after a `prefix`, or both, to one word2vec file."""
        joined = KeyedVectors(self.vector_size)
        for vectors, wanted, before in ((self.wv, word_vec, ""), (self.dv, doctag_vec, prefix)):
            if wanted:
                keys = [f"{before}{key}" for key in vectors]
                joined.add_vectors(
                    keys, vectors.exported_matrix(), {"count": vectors.expandos["count"].tolist()}
                )
        joined.are_tags = True  # which keeps their order
        joined.save_word2vec_format(fname, fvocab, binary)

    def similarity_unseen_docs(
        self, doc_words1: Iterable[Key], doc_words2: Iterable[Key], **inference: Any
    ) -> float:
        """The cosine between the vectors that `infer_vector` gives them."""
        first, second = (self.infer_vector(doc, **inference) for doc in (doc_words1, doc_words2))
        return float(unit(first) @ unit(second))

    def lock_tags(self, tags: Iterable[Key]) -> None:
        """Keep these tags' vectors as they are, to the bit, in all later training."""
        locks.set_locks(self._built().tags, tags, True)

    def unlock_tags(self, tags: Iterable[Key]) -> None:
        locks.set_locks(self._built().tags, tags, False)

    @property
    def locked_tags(self) -> list[Key]:
        return locks.locked_keys(self.dv)
