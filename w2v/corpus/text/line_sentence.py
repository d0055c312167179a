"""gensim's `LineSentence`: a file as an iterable of sentences."""

import contextlib
import itertools
import os
from collections.abc import Iterator
from typing import IO, Any

import numpy as np

from w2v.base.keys import PathLike
from w2v.corpus.files.paths import input_parts
from w2v.corpus.reading import TextReading
from w2v.errors import SettingError


class LineSentence:
    """The lines of a file, folder or open file, split at whitespace. Blank lines are skipped.

    A line of over `max_sentence_length` tokens becomes several sentences, and only the first
    `limit` lines are read. Training reads a path with no `limit` in parallel, without iterating.
    """

    def __init__(
        self,
        source: PathLike | IO[Any],
        max_sentence_length: int = 10_000,
        limit: int | None = None,
    ) -> None:
        if not isinstance(max_sentence_length, int | np.integer) or max_sentence_length < 1:
            raise SettingError(
                f"max_sentence_length must be a positive integer, not {max_sentence_length!r}"
            )
        if limit is not None and (not isinstance(limit, int | np.integer) or limit < 0):
            raise SettingError(f"limit must be None or a number of lines, not {limit!r}")
        self.source = source
        self.max_sentence_length = max_sentence_length
        self.limit = limit

    def __iter__(self) -> Iterator[list[str]]:
        return self.sentences(TextReading())

    def as_read_by(self, reading: Any) -> TextReading:
        """As gensim's lines are: never tables, and never taken for raw prose."""
        tokenizer = "whitespace" if reading.tokenize == "auto" else reading.tokenize
        return reading.changed(tokenize=tokenizer, longest_sentence=int(self.max_sentence_length))

    def sentences(self, reading: TextReading) -> Iterator[list[Any]]:
        for line in itertools.islice(self.lines(reading.encoding), self.limit):
            tokens = reading.tokens_of(line)
            for start in range(0, len(tokens), self.max_sentence_length):
                yield tokens[start : start + self.max_sentence_length]

    def lines(self, encoding: str) -> Iterator[str]:
        if isinstance(self.source, str | os.PathLike):
            from w2v.corpus.text.layout import blocks_of

            reading = self.as_read_by(TextReading(encoding=encoding))
            for block in blocks_of(input_parts(self.source), reading):
                for line in block.load().splitlines():
                    yield _decode(line, "utf-8", block.origin.name)
            return
        with contextlib.suppress(OSError, AttributeError):  # a pipe can only go on
            self.source.seek(0)
        name = str(getattr(self.source, "name", "the file"))
        for number, line in enumerate(self.source):
            text = line if isinstance(line, str) else _decode(line, encoding, name)
            yield text if number else text.removeprefix("\ufeff")


def _decode(line: bytes, encoding: str, name: str) -> str:
    try:
        text = line.decode(encoding)
        if "\0" in text:
            raise UnicodeError("it has a NUL byte")
    except UnicodeError as error:
        from w2v.corpus.files.unpacking import not_text

        raise not_text(name, encoding, getattr(error, "reason", error)) from error
    return text
