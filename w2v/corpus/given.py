"""The two arguments by which a corpus is given: something to iterate over, or files."""

import dataclasses
import itertools
import os
from collections.abc import Iterable
from typing import Any, NamedTuple

from w2v.base.keys import PathLike
from w2v.corpus.corpus import Corpus
from w2v.corpus.reading import Reading, TextReading
from w2v.corpus.text.line_sentence import LineSentence, gives_lines
from w2v.corpus.tokenizers import CUSTOM
from w2v.errors import CorpusError, UnsupportedError


class Given(NamedTuple):
    iterable: Any = None
    file: Any = None  # a path, or several

    @property
    def paths(self) -> list[PathLike] | None:
        """The files that can be read in parallel."""
        if (self.iterable is None) == (self.file is None):
            cause = "there is no corpus" if self.file is None else "give one corpus, and not both"
            raise UnsupportedError(f"{cause}: an iterable of token lists, a Corpus or corpus_file")
        if gives_lines(lines := self.iterable):
            is_whole_file = isinstance(lines.source, str | os.PathLike) and lines.limit is None
            return [lines.source] if is_whole_file else None
        if self.file is None:
            return None
        paths = list(self.file) if isinstance(self.file, list | tuple) else [self.file]
        if not all(isinstance(path, str | os.PathLike) for path in paths):
            raise UnsupportedError("corpus_file must be a path or a list of paths")
        return paths

    def read_share(
        self, reading: Reading, workers: int, documents: bool, partition: tuple[int, int]
    ) -> Corpus:
        given, paths = self.iterable, self.paths
        if is_lines := gives_lines(given):
            reading = given.as_read_by(reading)
        if isinstance(given, Corpus):
            corpus = given
        elif not isinstance(reading, TextReading) or (
            paths is not None and not (documents and is_lines)
        ):
            corpus = Corpus.read(given if paths is None else paths, reading, workers, partition)
        else:
            sentences = given.sentences(reading) if is_lines else given
            options: dict[str, Any] = {"padding": reading.padding, "workers": workers}
            corpus = Corpus.from_tokens(sentences, tagged=documents, **options)
            corpus.reading = TextReading(tokenize=reading.tokenize if is_lines else None)
        return corpus.as_documents() if documents else dataclasses.replace(corpus, tags=None)


def _as_corpus_if_texts(documents: Any, reading: TextReading, workers: int) -> Any:
    """Strings, in a list or a column, are raw texts. Anything else is left as it is."""
    if isinstance(documents, str | Corpus | LineSentence) or not isinstance(documents, Iterable):
        return documents
    first = list(itertools.islice(items := iter(documents), 1))
    if not hasattr(documents, "__len__"):  # it may be readable only once
        documents = itertools.chain(first, items)
    items = (item.as_py() if hasattr(item, "as_py") else item for item in first)  # Arrow's scalars
    if any(isinstance(it, str | float | None) or type(it).__name__ == "NAType" for it in items):
        options: dict[str, Any] = {"tokenize": reading.tokenize, "unspaced": reading.unspaced}
        return Corpus.from_texts(documents, workers=workers, **options)
    return documents


def read_new_documents(documents: Any, file: Any, reading: TextReading, workers: int) -> Corpus:
    """Whatever training takes, and raw texts too."""
    given = Given(_as_corpus_if_texts(documents, reading, workers), file)
    return given.read_share(reading, workers, False, (0, 1))


def check_split_alike(corpus: Corpus, tokenizer: Any) -> None:
    theirs, own = (CUSTOM if callable(it) else it for it in (corpus.tokenizer, tokenizer))
    if theirs not in (None, own):
        raise CorpusError(
            f"the corpus was split by the {theirs} tokenizer, and the model's is {own}. Read "
            "it with tokenize=model.tokenize"
        )
