"""A corpus that has been read. Each way in imports its reader when called: they need Numba."""

import contextlib
import dataclasses
import hashlib
import itertools
import json
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from w2v.corpus.documents import Tags, numbered_tags
from w2v.corpus.files import Paths, input_parts, is_paths, partition_of
from w2v.corpus.key_lists import Keys
from w2v.corpus.phrases import Phrases, check_phrase_settings
from w2v.corpus.token_store import Segments, TokenStore
from w2v.corpus.tokenizers import Tokenizer, check_tokenizer
from w2v.errors import CorpusError, EmptyCorpusError, SettingError
from w2v.job import SENTENCE_START
from w2v.keys import Key
from w2v.resources import available_cores, explain_memory_errors


@dataclass(eq=False, repr=False)
class Corpus:
    """Sentences or documents as token ids. It is read once, and any number of models may train on
    it. Iterating gives lists of tokens, and `len` their number."""

    keys: Keys  # the distinct tokens, in order of first appearance
    counts: np.ndarray  # int64, one for each key
    tokens: TokenStore
    segments: Segments
    sentence_count: int  # as gensim counts them, which is without a file's blank lines
    empty_sentences: np.ndarray  # int64: their places among all sentences
    tokenizer: Tokenizer | None = None  # that split the text; None if the tokens were given
    tags: Tags | None = None  # for documents only
    phrases: Phrases = Phrases()  # that have been joined  # noqa: RUF009
    file_count: int = 0
    file_starts: tuple[int, ...] = ()  # of text: how many non-empty sentences come before each file
    kind: str = "text"  # or "sessions" or "graph", which bring defaults of their own

    @classmethod
    def from_files(
        cls,
        paths: Paths,
        text: str | Sequence[str] | None = None,
        tags: str | Sequence[str] | None = None,
        documents: str | None = None,
        tokenize: str = "auto",
        unwrap: bool = False,
        encoding: str = "utf-8",
        errors: str = "strict",
        *,
        padding: Any = ...,
        workers: int | None = None,
        partition: tuple[int, int] = (0, 1),
        longest_sentence: int | None = None,
    ) -> "Corpus":
        """Read files, folders, archives, pipes or "-": a sentence a line, or a row of a table.

        `text` and `tags` name columns. `documents` is None, "rows", "tagged" or "files".
        `tokenize="auto"` chooses "words" for raw prose, and else "whitespace". `unwrap` joins
        lines up to a blank one. `partition` (i, n) reads only the i-th of n runs of lines. With
        `longest_sentence`, longer lines are cut up, and blank ones are dropped.
        """
        from w2v.corpus.layout import Layout, column_names
        from w2v.corpus.prose import take_sample, tokenizer_for
        from w2v.corpus.text import read_blocks
        from w2v.corpus.unpacking import Encoding

        if tokenize != "auto":
            check_tokenizer(tokenize)
        columns = column_names(text, "text"), column_names(tags, "tags")
        only_lines = longest_sentence is not None
        layout = Layout(*columns, documents, unwrap, Encoding(encoding, errors), only_lines)
        files, workers = input_parts(paths), workers or available_cores()
        parts = partition_of(files, *partition)
        if tokenize == "auto" and parts is not files:  # every rank must choose alike
            tokenize = tokenizer_for(take_sample(layout.blocks(files))[0])
        with contextlib.closing(layout.blocks(parts, workers)) as blocks:
            corpus = read_blocks(
                blocks, tokenize, layout, workers, padding_of(padding), longest_sentence
            )._checked(padding)
        return corpus.as_documents() if documents else corpus

    @classmethod
    def from_texts(
        cls,
        strings: Any,
        tags: Any = None,
        tokenize: Tokenizer = "words",
        *,
        workers: int | None = None,
    ) -> "Corpus":
        """Read raw texts: a list or any other iterable, or a pandas, Polars or Arrow column.

        A missing text is an empty one. `tags` has a tag, or a list of tags, for each text.
        `tokenize` may be a function from a string to a list of tokens.
        """
        from w2v.corpus.columns import column_blocks, split_texts
        from w2v.corpus.layout import Layout
        from w2v.corpus.text import read_blocks

        if callable(tokenize):
            sentences = split_texts(strings, tags, tokenize)
            corpus = cls.from_tokens(
                sentences, padding=None, tagged=tags is not None, workers=workers
            )
            return dataclasses.replace(corpus, tokenizer=tokenize)
        if tokenize != "auto":
            check_tokenizer(tokenize)
        layout = Layout(tags=() if tags is None else ("tags",))
        return read_blocks(
            column_blocks(strings, tags), tokenize, layout, workers or available_cores()
        )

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
        from w2v.corpus.arrays import is_id_array, read_array
        from w2v.corpus.sentences import read_sentences

        read = read_array if is_id_array(sentences) else read_sentences
        with explain_memory_errors():
            corpus = read(sentences, tagged, padding_of(padding), workers or available_cores())
        return corpus._checked(padding)

    @classmethod
    def from_events(
        cls,
        table_or_paths: Any,
        session: str,
        item: str,
        time: str | None = None,
        gap: Any = None,
        *,
        encoding: str = "utf-8",
        errors: str = "strict",
        workers: int | None = None,
        partition: tuple[int, int] = (0, 1),
    ) -> "Corpus":
        """Read a log, in any order, as the items of each session: by time, and then as they come.

        The log is a data frame, or files of CSV, JSON Lines or Parquet, and the other arguments
        name its columns. A pause longer than `gap`, such as "30m", begins a new session.
        """
        from w2v.corpus.events import read_log

        if gap is not None and time is None:
            raise SettingError("gap needs time, the column that says when each event was")
        names = [session, item, *[time] * (time is not None)]
        workers = workers or available_cores()
        with explain_memory_errors():
            return read_log(
                table_or_paths, list(map(str, names)), gap, (encoding, errors), workers, partition
            )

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
        encoding: str = "utf-8",
        errors: str = "strict",
        workers: int | None = None,
    ) -> "Corpus":
        """Random walks from each node, which training makes afresh in every epoch.

        `edges` is a path, a table, an (n, 2) array, a SciPy matrix or a NetworkX graph. `weight`
        names a column or an attribute. `p` and `q` are node2vec's.
        """
        from w2v.corpus.graphs import read_graph
        from w2v.corpus.unpacking import Encoding
        from w2v.corpus.walks import WalkStore, walk_rule

        rule, workers = walk_rule(walks, walk_length, p, q), workers or available_cores()
        with explain_memory_errors():
            keys, graph = read_graph(
                edges, bool(directed), weight, Encoding(encoding, errors), workers
            )
        if not len(graph.targets):
            raise EmptyCorpusError("the graph has no edges")
        is_directed = edges.is_directed() if hasattr(edges, "is_directed") else bool(directed)
        corpus = WalkStore(graph, rule, walks, is_directed).corpus(keys, workers)
        corpus.file_count = len(input_parts(edges)) if is_paths(edges) else 0
        return corpus

    def with_phrases(self, min_count: int = 5, threshold: float = 10, passes: int = 1) -> "Corpus":
        """A copy in which words that mostly stand together are one token, such as `new_york`.

        The score is word2phrase's, as gensim's `Phrases` has it. Each pass joins pairs, so a
        second finds longer phrases.
        """
        check_phrase_settings(min_count, threshold, passes)
        self._refuse_walks("phrases")
        from w2v.corpus.collocations import with_new_pairs

        corpus = self
        for _ in range(passes):
            corpus = with_new_pairs(corpus, min_count, threshold)
        return corpus

    def joined(self, phrases: Phrases) -> "Corpus":
        """The same with a model's phrases, of which it may have had the first passes already."""
        corpus, done = self, len(self.phrases.passes)
        if not phrases.agrees_with(self.phrases):
            raise CorpusError(
                "the corpus has other phrases than the model. Leave out with_phrases: a model "
                "joins its own in whatever it is given"
            )
        for pairs in phrases.passes[done:]:
            self._refuse_walks("phrases")
            from w2v.corpus.collocations import with_pairs

            corpus = with_pairs(corpus, pairs)
        return corpus

    def __len__(self) -> int:
        return self.segments.sentences + len(self.empty_sentences)

    def __iter__(self) -> Iterator[list[Key]]:
        keys = np.fromiter(itertools.chain.from_iterable(self.keys.batches()), object)
        blocks = (keys[block % SENTENCE_START].tolist() for block in self.tokens.blocks())
        tokens = itertools.chain.from_iterable(blocks)
        for length in self.sentence_lengths():
            yield list(itertools.islice(tokens, length))

    def __repr__(self) -> str:
        unit = "sentences" if self.tags is None else "documents"
        return f"Corpus<{len(self):,} {unit}, {self.token_count:,} tokens>"

    @property
    def token_count(self) -> int:
        return int(self.counts.sum())

    @property
    def most_tags(self) -> int:
        """That any document has."""
        return int(np.diff(self.tags.offsets).max(initial=0)) if self.tags else 0

    @property
    def longest_sentence(self) -> int:
        return self.segments.longest_sentence

    def as_documents(self) -> Self:
        """The same tokens, with each sentence tagged by its number unless it has tags."""
        if self.tags:
            return self
        self._refuse_walks("paragraph vectors")
        tags = numbered_tags(self.sentence_lengths())
        return dataclasses.replace(self, tags=tags, sentence_count=len(self))

    def sentence_lengths(self) -> np.ndarray:
        starts, position = [], 0
        for block in self.tokens.blocks():
            starts.append(position + np.flatnonzero(block >= SENTENCE_START))
            position += len(block)
        lengths = np.diff(np.concatenate([*starts, [position]]))
        return np.insert(lengths, self.empty_sentences - np.arange(len(self.empty_sentences)), 0)

    def has_pair(self, is_known: np.ndarray) -> bool:
        """Whether any sentence has two of the keys that are flagged."""
        begun = latest = 0
        for block in self.tokens.blocks():
            sentences = begun + np.cumsum(block >= SENTENCE_START)
            of_known = np.append(latest, sentences[is_known[block % SENTENCE_START]])
            if (np.diff(of_known) == 0).any():
                return True
            begun, latest = sentences[-1], of_known[-1]
        return False

    def line_digests(self) -> np.ndarray:
        """For each numbered document, a hash of its tokens. It is never 0."""
        from w2v.corpus.hashing import hash_sentences

        assert self.tags
        keys = itertools.chain.from_iterable(self.keys.batches())
        spelled = (str(key).encode("utf-8", "surrogatepass") for key in keys)
        key_hashes = np.fromiter(map(zlib.crc32, spelled), np.uint32)
        hashes, begun = np.zeros(self.segments.sentences + 1, np.uint32), 0
        for block in self.tokens.blocks():
            begun = hash_sentences(block, key_hashes, hashes, begun)
        digests = np.zeros(len(self.tags.keys), np.uint32)
        digests[self.tags.ids] = hashes[1:]
        return digests | 1

    def fingerprint(self) -> str:
        """A hash of the tokens, keys and tags: the same for the same sentences from any source."""
        sums = [self._checksum(self.tokens.defining_arrays(), len(self.tokens))]
        digest = hashlib.sha256()
        for keys in self.keys.batches():
            digest.update(json.dumps(keys).encode())
        if self.tags is not None:
            digest.update(json.dumps(self.tags.keys).encode())
            for array in (np.diff(self.tags.offsets), self.tags.ids):
                sums.append(self._checksum([array], len(array)))
        digest.update(json.dumps(sums).encode())
        return digest.hexdigest()[:32]

    def _checksum(self, blocks: Iterable[np.ndarray], length: int, position: int = 0) -> int:
        """Of `length` elements that come in `blocks`, the first of them at `position`."""
        from w2v.corpus.hashing import checksum

        total = 0
        for block in blocks:
            total += checksum(block, position)
            position += len(block)
        return total % 2**64

    def _refuse_walks(self, use: str) -> None:
        if self.kind == "graph":
            raise CorpusError(f"walks change with each epoch, so they cannot have {use}")

    def _checked(self, padding: Any) -> Self:
        """Unless padding was spoken of, raise if -1 only ever ends rows, or only begins them."""
        if padding is not ... or (key := self.keys.find_minus_one()) is None:
            return self
        before_item = after_item = False
        last = np.empty(0, np.uint32)
        for block in self.tokens.blocks():
            tokens, last = np.append(last, block), block[-1:]
            pads, joined = tokens % SENTENCE_START == key, tokens[1:] < SENTENCE_START
            before_item |= bool((pads[:-1] & ~pads[1:] & joined).any())
            after_item |= bool((~pads[:-1] & pads[1:] & joined).any())
            if before_item and after_item:
                return self
        raise CorpusError(
            f"-1 only ever {'begins' if before_item else 'ends'} rows, so it looks like padding. "
            "Leave it out with padding=-1 (--padding=-1), or train it with padding=None "
            "(--padding none)"
        )


def padding_of(given: Any) -> Key | None:
    if given is None or given is ...:
        return None
    if not isinstance(given, str | int | np.integer):
        raise SettingError(f"padding must be a token, such as -1, or None; not {given!r}")
    return given if isinstance(given, str) else int(given)
