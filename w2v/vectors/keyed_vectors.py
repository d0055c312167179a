"""KeyedVectors: the queries, with evaluation and files."""

import copy
import itertools
from collections.abc import Iterable
from typing import Any, BinaryIO, NoReturn, Self

import numpy as np
from numpy.typing import DTypeLike

from w2v.base.gensims import gensims_own
from w2v.base.keys import Key, PathLike
from w2v.base.matrix import Matrix, rotation, unit
from w2v.base.ngrams import NGrams
from w2v.errors import NotAModelError, SettingError, UnsupportedError
from w2v.formats.evaluation_sets import read_analogies, read_pairs
from w2v.formats.model_file import ModelFile, read_model_file, wants_mapping, write_model_file
from w2v.formats.word2vec_reader import read_counts, read_word2vec
from w2v.formats.word2vec_writer import write_word2vec
from w2v.vectors.evaluation import AnalogyScore, Evaluation, PairScore
from w2v.vectors.exports import export_neighbours, export_vectors
from w2v.vectors.saving import from_model_file, to_meta, to_tensors
from w2v.vectors.similarity import SimilarityQueries
from w2v.vectors.store import require_float32
from w2v.vectors.subwords import Subwords


def check_save_keywords(keywords: dict[str, Any]) -> None:
    """gensim's say how to pickle, and mean nothing for a model file."""
    for name in keywords.keys() - {"separately", "sep_limit", "ignore", "pickle_protocol"}:
        raise UnsupportedError(f"{name} is not a keyword of save")


def _read_only(array: np.ndarray) -> np.ndarray:
    array.flags.writeable = False
    return array


def _needs_a_model(_: Any) -> NoReturn:
    raise NotAModelError(
        "these are only vectors, which answer queries and embed. To train, infer or recommend, "
        "load the whole model"
    )


class KeyedVectors(SimilarityQueries):
    """A vector for each word or tag, with gensim 4's methods and a batched `nearest`."""

    to_tensors, to_meta = to_tensors, to_meta
    train = build_vocab = infer_vector = infer_vectors = property(_needs_a_model)
    recommend = recommend_table = predict_output_word = property(_needs_a_model)

    @property
    def wv(self) -> Self:
        """Itself, so that code which queries a model can be given a small one."""
        return self

    def evaluate_word_analogies(
        self,
        analogies: PathLike,
        restrict_vocab: int | None = 300_000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
        similarity_function: str = "most_similar",
        device: str = "auto",
    ) -> AnalogyScore:
        """The share of a file's analogies that 3CosAdd answers, and each section's questions.

        Only the first `restrict_vocab` keys take part. A question with any other word is left
        out, or is wrong if `dummy4unknown`.
        """
        if similarity_function != "most_similar":
            raise SettingError(f"similarity_function={similarity_function!r} is not supported")
        evaluation = Evaluation(self, restrict_vocab, case_insensitive)
        return evaluation.analogies(read_analogies(analogies), dummy4unknown, device)

    def evaluate_word_pairs(
        self,
        pairs: PathLike,
        delimiter: str | None = None,
        encoding: str = "utf8",
        restrict_vocab: int | None = 300_000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
    ) -> PairScore:
        """How cosines follow a file's ratings: Pearson, Spearman, and the % of unknown pairs."""
        evaluation = Evaluation(self, restrict_vocab, case_insensitive)
        return evaluation.pairs(read_pairs(pairs, delimiter, encoding), dummy4unknown)

    def save(self, fname_or_handle: PathLike | BinaryIO, **gensim_keywords: Any) -> None:
        """Write a model file that holds these vectors alone."""
        check_save_keywords(gensim_keywords)
        meta = {"kind": "KeyedVectors", "words": self.to_meta()}
        write_model_file(fname_or_handle, meta, self.to_tensors("words"))

    @classmethod
    def load(cls, fname: PathLike, mmap: str | None = None) -> Self:
        """The word vectors of any model file.

        With `mmap="r"` they are read as needed and shared between processes. Edits stay private.
        """
        return cls.from_model_file(read_model_file(fname, wants_mapping(mmap)), "words")

    @classmethod
    def from_model_file(cls, file: ModelFile, prefix: str) -> Self:
        return from_model_file(cls, file, prefix)

    def export(self, path: PathLike, *, float16: bool = False, limit: int | None = None) -> int:
        """Write .txt, .vec, .bin, .npy, .parquet, .csv or .tsv, as `w2v export` does; or as .w2v a
        small model, of the `limit` most frequent words. Returns how many it wrote."""
        return export_vectors(self, path, float16, limit)

    def export_neighbours(self, path: PathLike, topn: int = 10, device: str = "auto") -> int:
        """Write every key's neighbours to a .csv or .parquet file. Returns the number of rows."""
        return export_neighbours(self, path, topn, device, lambda _: None)

    def plot(self, keys: Iterable[Key], path: PathLike, topn: int = 8) -> int:
        """Draw keys and their neighbours in a .png, .svg or .pdf. Returns how many it drew."""
        from w2v.vectors.picture import plot_neighbours

        return plot_neighbours(self, list(keys), path, topn)

    def save_word2vec_format(
        self,
        fname: PathLike,
        fvocab: PathLike | None = None,
        binary: bool = False,
        total_vec: int | None = None,
        write_header: bool = True,
        prefix: str = "",
        append: bool = False,
        sort_attr: str = "count",
    ) -> None:
        """Write word2vec text or binary, most frequent word first, compressed as `fname` says.

        `fvocab` gets each word and its count. To join sets of vectors in one file, give the
        first `total_vec`, and the others `append=True, write_header=False` and a `prefix`.
        """
        self.aligned_keys()
        matrix = self.exported_matrix()
        if sort_attr == "count" and self.counts is None and fvocab is not None:
            raise SettingError("fvocab cannot be written: these vectors have no counts")
        amounts = np.array([self.get_vecattr(key, sort_attr) for key in self])
        if amounts.dtype.kind not in "fiu":
            raise SettingError(f"sort_attr must name numbers, and {sort_attr!r} does not")
        in_row_order = self.are_tags and sort_attr == "count"
        order = np.arange(len(self)) if in_row_order else np.argsort(-amounts, kind="stable")
        write_word2vec(
            fname,
            [f"{prefix}{self.index_to_key[row]}" for row in order.tolist()],
            matrix,
            order,
            binary=binary,
            header_rows=(total_vec or len(self)) if write_header else None,
            append=append,
            counts=None if fvocab is None else (fvocab, amounts[order]),
        )

    @classmethod
    def load_word2vec_format(
        cls,
        fname: PathLike,
        fvocab: PathLike | None = None,
        binary: bool | None = None,
        encoding: str = "utf8",
        unicode_errors: str = "surrogateescape",
        limit: int | None = None,
        datatype: DTypeLike = np.float32,
        no_header: bool | None = None,
    ) -> Self:
        """Read word2vec text or binary, GloVe, fastText .vec or Deeplearning4j text.

        The file may be compressed. `binary` and `no_header` are found from its content unless
        given. `limit` reads the first rows only. `fvocab` is a file of words and their counts.
        """
        require_float32("datatype", datatype)
        counts = None if fvocab is None else read_counts(fvocab, encoding, unicode_errors)
        words, matrix = read_word2vec(
            fname,
            binary=binary,
            header=None if no_header is None else not no_header,
            encoding=encoding,
            errors=unicode_errors,
            limit=limit,
        )
        vectors = cls.from_table(list(words), Matrix(matrix))
        if counts is not None:
            vectors.counts = np.array([counts.get(word, 0) for word in words])
        return vectors

    def aligned_to(self, other: "KeyedVectors") -> Self:
        """A copy, rotated so that the keys that both have lie nearest to `other`'s vectors.
        Its own cosines stay as they are, and it can stand in for `other`."""
        if other.vector_size != self.vector_size:
            raise SettingError(
                f"vectors of size {self.vector_size} and {other.vector_size} cannot be aligned"
            )
        rows, matrix = other.find_rows(self.aligned_keys()), self.exported_matrix()
        ours, theirs = unit(matrix[rows >= 0]), unit(other.exported_matrix()[rows[rows >= 0]])
        shared = np.count_nonzero(ours.any(axis=1) & theirs.any(axis=1))
        if shared < min(self.vector_size, len(self) // 2 + 1):
            raise SettingError(
                f"the two have {shared:,} trained keys in common, too few to align them"
            )
        turn, aligned, untrained = rotation(ours, theirs), copy.deepcopy(self), self.untrained_rows
        aligned.table = Matrix(matrix @ turn)
        aligned.mark_untrained(untrained)
        if aligned.subwords:
            aligned.subwords.table = Matrix(aligned.subwords.table.read() @ turn)
        return aligned

    def embed(
        self,
        texts: Any = None,
        corpus_file: Any = None,
        *,
        encoding: str = "utf-8",
        workers: int | None = None,
    ) -> np.ndarray:
        """A row of length 1 for each text, list of tokens or line: the sum of its words' vectors,
        in which frequent words weigh less. One with no known word gets NaN.

        A single string gives a single vector.
        """
        from w2v.vectors.embedding import embed

        return embed(self, texts, corpus_file, encoding, workers)

    def get_sentence_vector(self, sentence: list[str]) -> np.ndarray:
        """The mean of its words' unit vectors."""
        return self.get_mean_vector(sentence)

    # gensim's views of a FastText model. The arrays are copies.

    min_n, max_n, bucket = (
        property(lambda self, name=name: getattr(self._subwords().ngrams, name))  # type: ignore[misc]
        for name in NGrams._fields
    )

    @property
    def vectors_vocab(self) -> np.ndarray:
        """Each word's own row, which with its n-grams' rows has the word's vector as its mean."""
        sums, counts = self._subwords().sums(self.aligned_keys(), with_features=False)
        return _read_only((counts + 1) * self.exported_matrix() - sums)

    @property
    def vectors_ngrams(self) -> np.ndarray:
        """A row for every bucket. Those that no word uses are zero, and take no memory."""
        subwords = self._subwords()
        used = np.searchsorted(subwords.ids, self.bucket)
        dense = np.zeros((self.bucket, self.vector_size), np.float32)
        dense[subwords.ids[:used]] = subwords.table.read()[:used]
        return _read_only(dense)

    @property
    def vectors_vocab_lockf(self) -> np.ndarray:
        return _read_only(np.ones(1, np.float32))

    @vectors_vocab_lockf.setter
    def vectors_vocab_lockf(self, factors: Any) -> None:
        if np.any(np.not_equal(factors, 1)):
            raise SettingError("a word's whole vector is locked, or none of it. Use model.lock")

    vectors_ngrams_lockf = vectors_vocab_lockf

    def _subwords(self) -> Subwords:
        return self.subwords or Subwords(self.vector_size, NGrams())

    def to_gensim(self) -> Any:
        """A copy as gensim's KeyedVectors."""
        theirs = gensims_own("KeyedVectors")(self.vector_size)
        theirs.index_to_key = list(self.aligned_keys())
        theirs.key_to_index = dict(self.key_to_index)
        theirs.vectors, theirs.next_index = self.exported_matrix().copy(), len(self)
        theirs.expandos = {attr: values.copy() for attr, values in self.expandos.items()}
        return theirs

    def wmdistance(self, document1: list[str], document2: list[str], norm: bool = True) -> float:
        """The Word Mover's Distance, which gensim computes."""
        words = self.vectors_for_all(filter(self.has_learned, [*document1, *document2]))
        return words.to_gensim().wmdistance(document1, document2, norm)

    def intersect_word2vec_format(
        self,
        fname: PathLike,
        lockf: float = 0.0,
        binary: bool | None = None,
        encoding: str = "utf8",
        unicode_errors: str = "surrogateescape",
    ) -> None:
        """Copy a file's vectors for the keys that are here too. With `lockf` 0 they are locked."""
        theirs = self.load_word2vec_format(fname, None, binary, encoding, unicode_errors)
        rows = theirs.find_rows(self)
        shared = list(itertools.compress(self, rows >= 0))
        self[shared] = theirs.table.read()[rows[rows >= 0]]
        self.vectors_lockf[rows >= 0] = lockf
