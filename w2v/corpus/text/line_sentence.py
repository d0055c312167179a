"""gensim's `LineSentence` and its kin: files as iterables of sentences."""

import contextlib
import itertools
import os
from collections.abc import Iterator
from typing import IO, Any

import numpy as np

from w2v.base.keys import PathLike
from w2v.corpus.documents import TaggedDocument
from w2v.corpus.files.paths import input_files, input_parts
from w2v.corpus.reading import TextReading
from w2v.corpus.tokenizers import tokenize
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


class PathLineSentences(LineSentence):
    """The same for the files of a folder, in the order of their names. `limit` is for each."""

    source: PathLike

    @property
    def input_files(self) -> list[str]:
        return list(map(str, input_files(self.source)))

    def sentences(self, reading: TextReading) -> Iterator[list[Any]]:
        for path in self.input_files:
            yield from LineSentence(path, self.max_sentence_length, self.limit).sentences(reading)


class Text8Corpus:
    """A file's tokens in runs of `max_sentence_length`, wherever its lines end."""

    def __init__(self, fname: PathLike, max_sentence_length: int = 10_000) -> None:
        self._lines = LineSentence(fname, max_sentence_length)

    def __iter__(self) -> Iterator[list[str]]:
        tokens = itertools.chain.from_iterable(self._lines)
        while run := list(itertools.islice(tokens, self._lines.max_sentence_length)):
            yield run


class TaggedLineDocument:
    """Each line, blank or not, as a document that is tagged with its number from 0."""

    def __init__(self, source: PathLike | IO[Any]) -> None:
        self.source = source

    def __iter__(self) -> Iterator[TaggedDocument]:
        for number, line in enumerate(LineSentence(self.source).lines("utf-8")):
            yield TaggedDocument(tokenize(line, "whitespace"), [number])


def gives_lines(corpus: object) -> bool:
    """Whether it is a `LineSentence`, and no subclass that reads in its own way."""
    return type(corpus) in (LineSentence, PathLineSentences)


def _decode(line: bytes, encoding: str, name: str) -> str:
    try:
        text = line.decode(encoding)
        if "\0" in text:
            raise UnicodeError("it has a NUL byte")
    except UnicodeError as error:
        from w2v.corpus.files.unpacking import not_text

        raise not_text(name, encoding, getattr(error, "reason", error)) from error
    return text
