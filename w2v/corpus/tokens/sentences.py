"""Reads sentences of Python objects, once. Their tokens are kept exactly as they are."""

import functools
import itertools
import operator
import os
import reprlib
import sys
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from w2v.base.keys import Key, respelled
from w2v.base.resources import in_order, require_memory
from w2v.corpus.builder import CorpusBuilder, without
from w2v.corpus.documents import TagCollector
from w2v.corpus.key_lists import ArrayKeys, as_key, check_key_count, merge_accents, not_a_key
from w2v.corpus.string_table import MISSING, StringTable, pack
from w2v.corpus.token_ids import TokenIds
from w2v.errors import CorpusError, UnsupportedError

BATCH_TOKENS = 2**16  # few enough that a generator's are still in the cache when they are read
WORTH_PACKING = 1024  # tokens
THREADS = 3  # more would only wait for the GIL

Runs = list[Sequence[Any]]  # of tokens


def read_sentences(source: Any, tagged: bool | None, padding: Key | None, workers: int) -> TokenIds:
    """Unless `tagged` says, the first item tells whether they are documents."""
    _check_iterable(source)
    if not tagged and (corpus := _read_list_column(source, padding, workers)) is not None:
        return corpus
    is_held = type(source) in (list, tuple)
    if tagged is None:
        first = list(itertools.islice(source := iter(source), 1))
        source, tagged = itertools.chain(first, source), any(map(_is_document, first))
    builder, numbering, tags = CorpusBuilder(), Numbering(), TagCollector()

    def look_up(batch: tuple[Runs, np.ndarray]) -> tuple[Any, np.ndarray]:
        runs, ends = batch
        if padding is not None:
            objects = np.fromiter(itertools.chain.from_iterable(runs), object)
            is_padding = (objects == padding) | (objects == respelled(padding))
            kept, ends = without(objects, is_padding, ends)
            runs = [kept.tolist()]
        return numbering.look_up(runs), ends

    batches = _batches(_words_of(source, tags) if tagged else source, is_held)
    for found, ends in in_order(look_up, batches, min(workers, THREADS) if is_held else 1):
        builder.add(numbering.number(found), ends)
    corpus = _finish(builder, numbering, workers)
    corpus.tags = tags.finish(corpus.sentence_lengths()) if tagged else None
    return corpus


def _check_iterable(source: Any) -> None:
    if isinstance(source, str | bytes | os.PathLike):
        shown = reprlib.repr(os.fspath(source))
        raise CorpusError(
            f"a corpus must be an iterable of lists of tokens, not the bare string {shown}. "
            f"For a file, write corpus_file={shown}; for text, Corpus.from_texts([text])"
        )
    if hasattr(source, "columns"):
        raise CorpusError(
            "a data frame is not a list of sentences. For its text, use "
            'Corpus.from_texts(table["column"]); for a log, Corpus.from_events; for edges, '
            "Corpus.from_graph"
        )
    if hasattr(source, "tocoo") or hasattr(source, "adjacency"):
        raise CorpusError("a graph or its matrix is not a list of sentences. Use Corpus.from_graph")
    if not isinstance(source, Iterable) and not hasattr(source, "__getitem__"):
        raise UnsupportedError(
            f"a corpus must be an iterable of lists of tokens, not {source!r:.60}"
        )


def _read_list_column(source: Any, padding: Key | None, workers: int) -> TokenIds | None:
    """Arrow's lists, with a Python object only for each distinct token of a batch."""
    if not hasattr(source, "__arrow_c_stream__") and not hasattr(source, "__arrow_c_array__"):
        return None
    from w2v.corpus.tables.columns import list_batches

    if (batches := list_batches(source)) is None:
        return None
    builder, numbering = CorpusBuilder(), Numbering()
    paddings = () if padding is None else (padding, respelled(padding))
    for distinct, places, ends in batches:
        is_kept = np.array([key not in paddings for key in distinct], bool)
        places, ends = without(places, ~is_kept[places], ends)
        ids = numbering.number(numbering.look_up([list(itertools.compress(distinct, is_kept))]))
        builder.add(ids[np.cumsum(is_kept)[places] - 1], ends)
    return _finish(builder, numbering, workers)


def _finish(builder: CorpusBuilder, numbering: "Numbering", workers: int) -> TokenIds:
    merged, renumbering = merge_accents(numbering.keys)
    return builder.finish(ArrayKeys(np.array(merged, object)), workers, renumbering)


def _batches(sentences: Iterable[Any], is_held: bool) -> Iterator[tuple[Runs, np.ndarray]]:
    """Many sentences' tokens, and where each sentence ends among them.

    Most of the time goes on fetching each string from memory, so sentences that a list holds are
    not copied. A generator may change one that it has given.
    """
    runs: list[Any] = [[]]
    ends, count = list[int](), 0
    for sentence in sentences:
        tokens = sentence if type(sentence) in (list, tuple) else list(_tokens_of(sentence))
        if is_held:
            runs.append(tokens)
        else:
            runs[0] += tokens
        ends.append(count := count + len(tokens))
        if count >= BATCH_TOKENS or len(ends) >= BATCH_TOKENS:
            yield runs, np.array(ends, np.int64)
            runs, ends, count = [[]], [], 0
    yield runs, np.array(ends, np.int64)


def _tokens_of(sentence: Any) -> Iterable[Any]:
    if hasattr(sentence, "tolist"):  # plain integers hash much faster than NumPy's
        sentence = sentence.tolist()
    elif hasattr(sentence, "as_py"):  # one of Arrow's scalars
        sentence = sentence.as_py()
    if isinstance(sentence, str | bytes):
        shown = reprlib.repr(sentence)
        raise CorpusError(
            f"a sentence must be a list of tokens, not the bare string {shown}. For raw texts, "
            "use Corpus.from_texts(texts); for prepared lines, line.split(). Give "
            "even a single sentence in a list"
        )
    if _is_document(sentence):
        raise CorpusError(
            "got a tagged document where a list of tokens was expected. "
            "Give its .words, or train a Doc2Vec"
        )
    if isinstance(sentence, Mapping) or not isinstance(sentence, Iterable):
        raise CorpusError(
            f"a sentence must be a list of tokens, not the {type(sentence).__name__} "
            f"{reprlib.repr(sentence)}. Give a list of lists, or a 2-D array"
        )
    return sentence


def _words_of(documents: Iterable[Any], tags: TagCollector) -> Iterator[Any]:
    for document in documents:
        if not _is_document(document):
            raise CorpusError(
                f"a document needs words and tags, and {reprlib.repr(document)} has not. "
                "Write [TaggedDocument(words, [i]) for i, words in enumerate(sentences)]"
            )
        tags.add(document.tags)
        yield document.words


def _is_document(item: Any) -> bool:
    return hasattr(item, "words") and hasattr(item, "tags")


class Numbering:
    """A dictionary decides. A `StringTable` in front of it recalls its answers, on any thread."""

    def __init__(self) -> None:
        self.keys: list[Key] = []
        self._index: dict[Any, int] = defaultdict(itertools.count().__next__)
        self._table = StringTable()
        self._answers = np.empty(0, np.uint32)  # for each of its strings
        self._next_memory_check = 2**18

    def look_up(self, runs: Runs) -> Any:
        """What any thread can do toward `number`."""
        if (packed := _try_to_pack(runs)) is None:
            return functools.reduce(operator.iadd, runs, [])
        text, spans = packed
        entries = self._table.find(text, spans)
        missed = np.flatnonzero(entries == MISSING)
        return text, entries, missed, spans.take(missed, axis=0)

    def number(self, found: Any) -> np.ndarray:
        """A list of tokens, or what `look_up` gave."""
        if isinstance(found, list):
            return self._ask_dictionary(found)
        (text, entries, missed, spans), known = found, len(self._table)
        entries[missed] = self._table.add(text, spans)
        _, stored, offsets, size = self._table.snapshot
        new = stored[offsets[known] : offsets[size]].tobytes().decode()
        if size > len(self._answers):
            self._answers = np.resize(self._answers, 2 * size)
        self._answers[known:size] = self._ask_dictionary(new.split("\n")[:-1])
        return self._answers.take(entries)

    def _ask_dictionary(self, tokens: list[Any]) -> np.ndarray:
        try:
            ids = np.fromiter(map(self._index.__getitem__, tokens), np.uint32, len(tokens))
        except TypeError:
            unhashable = (token for token in tokens if not isinstance(token, Hashable))
            raise not_a_key(next(unhashable, tokens), "token") from None
        new = list(itertools.islice(reversed(self._index), len(self._index) - len(self.keys)))
        if not set(map(type, new)) <= {str, int}:
            new = [as_key(token, "token") for token in new]
        self.keys += reversed(new)

        check_key_count(len(self.keys))
        if len(self.keys) > self._next_memory_check:
            require_memory(2 * sys.getsizeof(self._index), len(self.keys))
            self._next_memory_check += self._next_memory_check // 4
        return ids


def _try_to_pack(runs: Runs) -> tuple[np.ndarray, np.ndarray] | None:
    if (count := sum(map(len, runs))) < WORTH_PACKING:
        return None
    try:
        text, spans = pack(list(map("\n".join, filter(None, runs))))
    except (TypeError, UnicodeEncodeError):  # an integer, or a lone surrogate
        return None
    return (text, spans) if len(spans) == count and len(text) < 2**32 else None
