"""The ways to a corpus. Each imports its reader when called, since the readers need Numba."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, Self

from w2v.base.combinations import check_combination
from w2v.base.resources import available_cores, explain_memory_errors
from w2v.corpus.documents import Labels, numbered_tags
from w2v.corpus.files.paths import Paths
from w2v.corpus.phrases import Phrases, check_phrase_settings
from w2v.corpus.reading import GraphReading, LogReading, Reading, TextReading
from w2v.corpus.token_ids import TokenIds
from w2v.corpus.tokenizers import Tokenizer
from w2v.errors import CorpusError

Columns = str | int | Sequence[str | int] | None
Where = Mapping[Any, Any] | None  # columns, each with the value or values of the rows to keep


class Corpus(TokenIds):
    """Sentences or documents as token ids. It is read once, and any number of models may train on
    it. Iterating gives lists of tokens, and `len` their number."""

    @classmethod
    def read(
        cls,
        source: Any,
        reading: Reading,
        workers: int | None = None,
        partition: tuple[int, int] = (0, 1),
    ) -> "Corpus":
        """Read files, or a table, in the way that another corpus or a model was read.

        `partition` (i, n) reads only the i-th of n shares of the lines or sessions.
        """
        workers, bare = workers or available_cores(), reading.changed(phrases=Phrases())
        with explain_memory_errors():
            if isinstance(bare, GraphReading):
                from w2v.corpus.graphs.walks import read_walks

                ids = read_walks(source, bare, workers)
            elif isinstance(bare, LogReading):
                from w2v.corpus.sessions.events import read_log

                ids = read_log(source, bare, workers, partition)
            else:
                from w2v.corpus.text.sources import read_files

                assert isinstance(bare, TextReading)
                ids = read_files(source, bare, workers, partition)
        corpus = Corpus(**vars(ids)).joined(reading.phrases)
        return corpus.as_documents() if getattr(reading, "documents", None) else corpus

    @classmethod
    def from_files(
        cls,
        paths: Paths,
        text: Columns = None,
        tags: Columns = None,
        documents: str | None = None,
        tokenize: Tokenizer = "auto",
        unwrap: bool = False,
        encoding: str = "utf-8",
        errors: str = "strict",
        *,
        header: bool = True,
        where: Where = None,
        unit: str | int | None = None,
        padding: Any = ...,
        workers: int | None = None,
    ) -> "Corpus":
        """Read files, folders, archives, pipes or "-": a sentence a line, or a row of a table.

        `text` and `tags` name columns. `documents` is None, "rows", "tagged" or "files".
        `tokenize="auto"` chooses "words" for raw prose, and else "whitespace". `unwrap` joins
        lines up to a blank one. `unit` is the column, such as a speaker, whose rows stay together
        when an `Ensemble` draws them or `compare` shuffles them.
        """
        return cls.read(paths, _reading(TextReading, locals()), workers)

    @classmethod
    def from_events(
        cls,
        table_or_paths: Any,
        session: str | int,
        item: str | int,
        time: Columns = None,
        gap: Any = None,
        *,
        time_format: str | None = None,
        header: bool = True,
        where: Where = None,
        unit: str | int | None = None,
        encoding: str = "utf-8",
        errors: str = "strict",
        workers: int | None = None,
    ) -> "Corpus":
        """Read a log, in any order, as the items of each session: by time, and then as they come.

        The log is a data frame, or files of CSV, JSON Lines or Parquet, and the other arguments
        name its columns. A pause longer than `gap`, such as "30m", begins a new session.
        """
        return cls.read(table_or_paths, _reading(LogReading, locals()), workers)

    @classmethod
    def from_graph(
        cls,
        edges: Any,
        directed: bool = False,
        weight: Any = None,
        walks: int = 10,
        walk_length: int = 80,
        p: float = 1,
        q: float = 1,
        *,
        source: str | int | None = None,
        target: str | int | None = None,
        header: bool | None = None,
        where: Where = None,
        bipartite: bool | None = None,
        encoding: str = "utf-8",
        errors: str = "strict",
        workers: int | None = None,
    ) -> "Corpus":
        """Random walks from each node, which training makes afresh in every epoch.

        `edges` is a path, a table, an (n, 2) array, a SciPy matrix or a NetworkX graph. `weight`
        names a column or an attribute. `p` and `q` are node2vec's.
        """
        directed = bool(directed)
        return cls.read(edges, _reading(GraphReading, locals()), workers)

    @classmethod
    def from_texts(
        cls,
        strings: Any,
        tags: Any = None,
        tokenize: Tokenizer = "words",
        *,
        unspaced: bool = False,
        workers: int | None = None,
    ) -> "Corpus":
        """Read raw texts: a list or any other iterable, or a pandas, Polars or Arrow column.

        A missing text is an empty one. `tags` has a tag, or a list of tags, for each text.
        `tokenize` may be a function from a string to a list of tokens. `unspaced` lets through
        text with no spaces between its words, for a corpus that is not to be trained on.
        """
        from w2v.corpus.text.sources import read_texts

        reading = TextReading(tokenize=tokenize, unspaced=unspaced)
        with explain_memory_errors():
            return Corpus(**vars(read_texts(strings, tags, reading, workers or available_cores())))

    @classmethod
    def from_tokens(
        cls,
        sentences: Any,
        *,
        padding: Any = ...,
        tagged: bool | None = None,
        workers: int | None = None,
    ) -> "Corpus":
        """Read an iterable or a column of token lists, `TaggedDocument`s, or a 2-D array of ids.

        `padding` is a token that only fills up short rows, or None if there is none.
        """
        from w2v.corpus.tokens.arrays import is_id_array, read_array
        from w2v.corpus.tokens.sentences import read_sentences

        read = read_array if is_id_array(sentences) else read_sentences
        padding_key = TextReading(padding=padding).padding_key
        with explain_memory_errors():
            ids = read(sentences, tagged, padding_key, workers or available_cores())
        if padding is ...:
            ids.refuse_padding()
        return Corpus(**vars(ids))

    def with_phrases(self, min_count: int = 5, threshold: float = 10, passes: int = 1) -> Self:
        """A copy in which words that mostly stand together are one token, such as `new_york`.

        The score is word2phrase's, as gensim's `Phrases` has it. Each pass joins pairs, so a
        second finds longer phrases.
        """
        check_phrase_settings(min_count, threshold, passes)
        check_combination({self.kind, "phrases"})
        from w2v.corpus.collocations import with_new_pairs

        corpus = self
        for _ in range(passes):
            corpus = with_new_pairs(corpus, min_count, threshold)
        return corpus

    def joined(self, phrases: Phrases) -> Self:
        """The same with a model's phrases, of which it may have had the first passes already."""
        corpus, done = self, len(self.phrases.passes)
        if not phrases.agrees_with(self.phrases):
            raise CorpusError(
                "the corpus has other phrases than the model. Leave out with_phrases: a model "
                "joins its own in whatever it is given"
            )
        for pairs in phrases.passes[done:]:
            check_combination({self.kind, "phrases"})
            from w2v.corpus.collocations import with_pairs

            corpus = with_pairs(corpus, pairs)
        return corpus

    def as_documents(self) -> Self:
        """The same tokens, each sentence tagged by its session or its number unless it has tags."""
        if self.tags:
            return self
        check_combination({self.kind, "documents"})
        lengths, ids = self.sentence_lengths(), self.sentence_ids
        tags = numbered_tags(lengths) if ids is None else Labels.of(ids).as_tags(lengths)
        return dataclasses.replace(self, tags=tags, sentence_count=len(self))

    def __repr__(self) -> str:
        unit = "sentences" if self.tags is None else "documents"
        return f"Corpus<{len(self):,} {unit}, {self.token_count:,} tokens>"


def _reading(kind: type[Reading], arguments: dict[str, Any]) -> Reading:
    names = {field.name for field in dataclasses.fields(kind)}
    return kind(**{name: value for name, value in arguments.items() if name in names})
