"""Writes vectors, or every key's neighbours, in the format that a file's name asks for."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from w2v.base.keys import PathLike
from w2v.errors import CombinationError
from w2v.formats.exported_tables import NEIGHBOURS
from w2v.formats.streams import split_compression
from w2v.vectors.small_model import write_small_model

VECTOR_SUFFIXES = (".txt", ".vec", ".bin", ".npy", ".parquet", ".csv", ".tsv", ".w2v")
TABLE_SUFFIXES = (".csv", ".parquet")
BATCH_KEYS, BATCH_PAIRS = 2**14, 2**20


def suffix_of(path: PathLike, known: tuple[str, ...] = VECTOR_SUFFIXES) -> str:
    plain, compression = split_compression(path)
    if (suffix := plain.suffix.lower()) not in known:
        raise CombinationError(
            f"OUT must end in {', '.join(known[:-1])} or {known[-1]}, and {path} does not"
        )
    if suffix in (".npy", ".parquet", ".w2v") and compression:
        who = "w2v" if suffix == ".w2v" else "other tools"
        raise CombinationError(f"{who} would not open {suffix}{compression}. Name it {plain}")
    return suffix


def export_vectors(
    vectors: Any, path: PathLike, float16: bool, limit: int | None, force: bool = False
) -> int:
    suffix, path = suffix_of(path), Path(path).expanduser()
    if suffix == ".w2v":
        return write_small_model(vectors, path, float16, limit, force)
    if float16 or limit is not None:
        raise CombinationError("--float16 and --limit make a small model, so OUT must end in .w2v")
    if suffix in TABLE_SUFFIXES:
        from w2v.formats.table_writer import write_vectors as write
    elif suffix == ".npy":
        from w2v.formats.array_writer import write_array as write
    elif suffix == ".tsv":
        from w2v.formats.word2vec_writer import write_projector as write
    else:
        vectors.save_word2vec_format(path, binary=suffix == ".bin")
        return len(vectors)
    write(path, vectors.index_to_key, vectors.exported_matrix())
    return len(vectors)


def export_neighbours(
    vectors: Any, path: PathLike, topn: int, device: str, on_batch: Callable[[int], Any]
) -> int:
    from w2v.formats.table_writer import write_rankings

    suffix_of(path, TABLE_SUFFIXES)
    vectors.trained_table()
    keys, rows = vectors.index_to_key, vectors.candidate_rows(None)

    def batches() -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        step = max(1, min(BATCH_KEYS, BATCH_PAIRS // max(topn, 1)))
        for batch in np.split(rows, range(step, len(rows), step)):
            places, scores = vectors.nearest([keys[row] for row in batch], topn, device=device)
            on_batch(len(batch))
            yield batch, places, scores

    return write_rankings(path, NEIGHBOURS, keys, keys, batches())
