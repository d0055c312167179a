"""A model that is small enough to ship: fewer words and n-grams, or half precision."""

import copy
import os
from numbers import Integral

import numpy as np

from w2v.base.keys import Key, PathLike
from w2v.base.matrix import Matrix, lengths
from w2v.errors import CombinationError, FormatError, OutputError, SettingError
from w2v.formats.model_file import read_model_file, write_model_file
from w2v.formats.output import check_writable
from w2v.vectors.saving import to_meta, to_tensors
from w2v.vectors.store import VectorStore
from w2v.vectors.subwords import Subwords

SMALL_MODEL = "SmallModel"  # its kind, in the file
NGRAMS_A_WORD = 2  # rows that are kept for each word that is
SAMPLE_A_WORD = 10  # words on which those are chosen and fitted
FITTING_STEPS = 16  # more would fit the sample at the cost of words that were never seen


def is_small_model(path: PathLike) -> bool:
    try:
        return os.path.isfile(path) and read_model_file(path).meta.get("kind") == SMALL_MODEL
    except FormatError:
        return False


def write_small_model(
    vectors: VectorStore, path: PathLike, float16: bool, limit: int | None, force: bool
) -> int:
    """Returns how many keys it has. It is named as a whole model is, and must not cost one."""
    check_writable(path, filter(None, [vectors.source]))
    if not force and os.path.isfile(path) and os.path.getsize(path) and not is_small_model(path):
        raise OutputError(f"{path} exists, and is not a small model. Give another name")
    vectors.trained_table()
    if limit is not None:
        vectors = most_frequent(vectors, limit)
    tensors = to_tensors(vectors, "words")
    if float16:
        tensors |= {name: _halved(it) for name, it in tensors.items() if name.endswith(".vectors")}
    write_model_file(path, {"kind": SMALL_MODEL, "words": to_meta(vectors)}, tensors)
    return len(vectors)


def most_frequent(vectors: VectorStore, limit: int) -> VectorStore:
    """So many keys, in their order, with the n-grams that best stand in for the others."""
    if not isinstance(limit, Integral) or limit < 1:
        raise SettingError(f"limit must be a number of words, at least 1; not {limit!r}")
    if vectors.are_tags:
        raise CombinationError("--limit keeps the most frequent words, so it is not for documents")
    keys, counts = vectors.aligned_keys(), vectors.expandos["count"]
    order = np.argsort(-counts, kind="stable")  # continued training leaves rows out of order
    small = vectors.vectors_for_all([keys[row] for row in np.sort(order[:limit])], False, True)
    if not (vectors.subwords and vectors.subwords.ngrams):  # a cut phrase would hide its words
        small.reading = small.reading.changed(phrases=small.reading.phrases.leading_to(small))
    if vectors.counts is None:
        small.counts = None
    else:
        small.cut_tokens = vectors.cut_tokens + int(counts[order[limit:]].sum())
    if vectors.subwords:
        sample = np.setdiff1d(order[: SAMPLE_A_WORD * limit], vectors.untrained_rows)
        words, targets = [keys[row] for row in sample], vectors.table.read()[sample]
        small.subwords = fewer_ngrams(vectors.subwords, NGRAMS_A_WORD * limit, words, targets)
    return small


def fewer_ngrams(subwords: Subwords, count: int, words: list[Key], targets: np.ndarray) -> Subwords:
    """The `count` n-grams that add most to these words' vectors, moved to make up for the rest.

    Features are all kept, as they are.
    """
    from scipy.sparse import csr_array

    table, is_feature = subwords.table.read(), subwords.ids >= subwords.ngrams.bucket
    if len(table) <= (count := count + int(is_feature.sum())):
        return subwords
    owners, ids = subwords.ids_of(words)
    found = (rows := subwords.rows_of(ids)) >= 0
    shares = 1 / np.bincount(owners)[owners[found]].astype(np.float32)
    means = csr_array((shares, (owners[found], rows[found])), (len(words), len(table)))
    uses = means.sum(axis=0)
    worth = np.where(is_feature, np.inf, uses * lengths(table) ** 2)
    kept = np.sort(np.argsort(-worth, kind="stable")[:count])

    # Each step moves a row by the mean error of the words that have it.
    means, table = means[:, kept], table[kept]
    rates = ~is_feature[kept] / np.maximum(uses[kept], np.float32(1e-9))
    for _ in range(FITTING_STEPS):
        table += rates[:, None] * (means.T @ np.nan_to_num(targets - means @ table, copy=False))
    fewer = copy.copy(subwords)
    fewer.ids, fewer.table = subwords.ids[kept], Matrix(table)
    return fewer


def _halved(vectors: np.ndarray) -> np.ndarray:
    try:
        with np.errstate(over="raise"):
            return vectors.astype(np.float16)
    except FloatingPointError:
        raise SettingError(
            "these vectors have values past 65,504, which float16 cannot hold. Leave out --float16"
        ) from None
