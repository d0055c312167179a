"""`w2v nearest --all`: a table of every key's neighbours."""

from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np
from tqdm import tqdm

from w2v.commands import overwriting
from w2v.formats.streams import split_compression
from w2v.formats.table_writer import write_neighbours
from w2v.vectors.opening import OpenedVectors, open_model

BATCH_KEYS = 2**14
BATCH_PAIRS = 2**20


def write_all_neighbours(
    model: Path, output: Path, topn: int, documents: bool, device: str, force: bool
) -> None:
    is_csv = split_compression(output)[0].suffix.lower() == ".csv"
    if not is_csv and output.suffix.lower() != ".parquet":
        raise click.UsageError(f"OUT must end in .csv or .parquet, and {output} does not")
    overwriting.check_output(output, overwriting.is_neighbour_table, [model], force)
    overwriting.keep_private(model)

    opened = open_model(model, tags=documents)
    opened.vectors.trained_table()
    keys, rows = opened.vectors.index_to_key, opened.vectors.candidate_rows(None)
    pairs = write_neighbours(output, keys, _batches(opened, rows, topn, device))
    untrained = len(keys) - len(rows)
    left_out = f", leaving out {untrained:,} that were never trained" if untrained else ""
    click.echo(f"Wrote {pairs:,} neighbours of {len(rows):,} keys to {output}{left_out}", err=True)


def _batches(
    opened: OpenedVectors, rows: np.ndarray, topn: int, device: str
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    keys = opened.vectors.index_to_key
    step = max(1, min(BATCH_KEYS, BATCH_PAIRS // topn))
    with tqdm(total=len(rows), unit=" keys", leave=False, disable=None) as bar:
        for first in range(0, len(rows), step):
            batch = rows[first : first + step]
            opened.check_unchanged()
            found = opened.vectors.nearest([keys[row] for row in batch], topn, device=device)
            opened.check_unchanged()
            yield batch, *found
            bar.update(len(batch))
