"""A text's vector as the weighted sum of its words' vectors (Arora, Liang and Ma 2017)."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from w2v.base.jit import jit
from w2v.base.keys import Key
from w2v.base.resources import available_cores
from w2v.errors import SettingError
from w2v.vectors.known_words import Found, Unknown, Words, look_up
from w2v.vectors.splitting import read_new_text, tokens_of
from w2v.vectors.store import VectorStore

SMOOTHING = 1e-3  # a word of frequency f weighs SMOOTHING / (SMOOTHING + f)
FEW_TEXTS, FEW_CHARACTERS = 64, 2**13  # up to these, Python splits them before a reader has started


def embed(
    vectors: VectorStore, texts: Any, file: Any, encoding: str, workers: int | None
) -> np.ndarray:
    if workers is not None and not (isinstance(workers, int | np.integer) and workers > 0):
        raise SettingError(f"workers must be a whole number of at least 1, not {workers!r}")
    if is_single := isinstance(texts, str):
        texts = [texts]
    unknown = Unknown()
    if file is None and (few := _few(vectors, texts)):
        found = look_up(vectors, few)
        result = unknown.count(found.rows, embed_few(vectors, found))
    else:
        vectors.trained_table()  # which refuses a model without word vectors before the reading
        workers = workers or available_cores()
        corpus = read_new_text(vectors, texts, file, workers, encoding=encoding)
        result = embed_all(vectors, Words(vectors, corpus, workers), unknown)
    unknown.report()
    return result[0] if is_single else result


def _few(vectors: VectorStore, texts: Any) -> list[list[Key]] | None:
    """The tokens of a short list of plain texts or tokens. All else is for the readers to judge."""
    if type(texts) is not list or len(texts) > FEW_TEXTS:
        return None
    kinds = set(map(type, texts))
    if kinds not in ({str}, {list}) or sum(map(len, texts)) > FEW_CHARACTERS:
        return None
    if kinds == {str}:
        texts = [tokens_of(vectors, text.replace("\0", " ")) for text in texts]
    return texts if all(set(map(type, tokens)) <= {str, int} for tokens in texts) else None


def embed_few(vectors: VectorStore, found: Found) -> np.ndarray:
    """This spares working out the weight of every word."""
    table, rows = vectors.trained_table().read(), found.rows
    weights = np.ones(len(rows), np.float32)
    known = rows.view(np.uint32) < len(table)
    weights[known] = _weights(vectors, rows[known])
    result = np.empty((len(found.offsets) - 1, table.shape[1]), np.float32)
    _add_up(table, *found, weights, result, True)
    return result


def embed_all(vectors: VectorStore, words: Words, unknown: Unknown) -> np.ndarray:
    result = np.empty((len(words), vectors.vector_size), np.float32)
    for _ in embed_batches(vectors, words, unknown, result):
        pass
    return result


def embed_batches(
    vectors: VectorStore, words: Words, unknown: Unknown, out: np.ndarray | None = None
) -> Iterator[np.ndarray]:
    """The documents' vectors in order, as parts of `out` if that is given."""
    table = vectors.trained_table().read()
    # The last weight is that of an unseen word, for all the rows past the end of the table.
    weights = np.append(_weights(vectors, np.arange(len(table))), np.float32(1))

    def add_up(batch: slice) -> tuple[np.ndarray, np.ndarray]:
        found, shape = words.found(batch), (batch.stop - batch.start, table.shape[1])
        result = np.empty(shape, np.float32) if out is None else out[batch]
        _add_up(table, *found, weights.take(found.rows, mode="clip"), result, True)
        return found.rows, result

    for rows, result in words.each(add_up):
        yield unknown.count(rows, result)


def mean_vectors(vectors: VectorStore, words: Words) -> np.ndarray:
    """The plain mean of each document's trained words, or zeros."""
    table = vectors.trained_table().read()
    result = np.empty((len(words), table.shape[1]), np.float32)

    def add_up(batch: slice) -> None:
        found = words.found(batch)
        used = (found.rows >= 0) & ~np.isin(found.rows, untrained)
        _add_up(table, *found, used.astype(np.float32), result[batch], False)
        counts = np.diff(np.append(0, np.cumsum(used))[found.offsets])
        result[batch] /= np.maximum(counts, 1)[:, None]

    untrained = vectors.untrained_rows
    list(words.each(add_up))
    return result


def _weights(vectors: VectorStore, rows: np.ndarray) -> np.ndarray:
    weights = (SMOOTHING / (SMOOTHING + vectors.frequencies(rows))).astype(np.float32)
    if len(vectors.untrained_rows):
        weights[vectors.are_untrained(rows)] = 0
    return weights


@jit
def _add_up(
    table: np.ndarray,
    rows: np.ndarray,
    offsets: np.ndarray,
    composed: np.ndarray,
    weights: np.ndarray,
    result: np.ndarray,
    as_unit: bool,
) -> None:
    """Each document's weighted sum. `as_unit` scales it to length 1, or to NaN if it is zero."""
    for document in range(len(result)):
        total = result[document]
        total[:] = 0
        for at in range(offsets[document], offsets[document + 1]):
            row, weight = rows[at], weights[at]
            if row >= len(table):
                for column in range(len(total)):
                    total[column] += weight * composed[row - len(table), column]
            elif row >= 0:
                vector = table[row]
                for column in range(len(total)):
                    total[column] += weight * vector[column]
        if not as_unit:
            continue
        square = 0.0
        for value in total:
            square += np.float64(value) ** 2
        scale = np.float32(1 / np.sqrt(square)) if square else np.float32(np.nan)
        for column in range(len(total)):
            total[column] *= scale
