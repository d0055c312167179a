"""Reads text from files, or from strings that a program holds."""

import contextlib
from typing import Any

from w2v.corpus.files.paths import Paths, input_parts, partition_of
from w2v.corpus.reading import TextReading
from w2v.corpus.text.layout import blocks_of
from w2v.corpus.text.prose import take_sample, tokenizer_for
from w2v.corpus.text.reader import read_blocks
from w2v.corpus.token_ids import TokenIds


def read_files(
    paths: Paths, reading: TextReading, workers: int, partition: tuple[int, int]
) -> TokenIds:
    files = input_parts(paths)
    parts = partition_of(files, *partition)
    if reading.tokenize == "auto" and parts is not files:  # every rank must choose alike
        reading = reading.changed(tokenize=tokenizer_for(take_sample(blocks_of(files, reading))[0]))
    with contextlib.closing(blocks_of(parts, reading, workers)) as blocks:
        ids = read_blocks(blocks, reading, workers)
    if reading.padding is ...:
        ids.refuse_padding()
    return ids


def read_texts(strings: Any, tags: Any, reading: TextReading, workers: int) -> TokenIds:
    from w2v.corpus.tables.columns import column_blocks, split_texts
    from w2v.corpus.tokens.sentences import read_sentences

    reading = reading.changed(tags=() if tags is None else ("tags",))
    if not callable(tokenize := reading.tokenize):
        return read_blocks(column_blocks(strings, tags), reading, workers)
    ids = read_sentences(split_texts(strings, tags, tokenize), tags is not None, None, workers)
    ids.reading = reading
    return ids
