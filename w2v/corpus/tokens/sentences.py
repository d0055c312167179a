"""Reads sentences of Python objects, once. Their tokens are kept exactly as they are."""

import itertools
import os
import reprlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from w2v.base.keys import Key, respelled
from w2v.base.resources import in_order
from w2v.corpus.builder import CorpusBuilder, without
from w2v.corpus.documents import TagCollector
from w2v.corpus.token_ids import TokenIds
from w2v.corpus.tokens.numbering import Batch, Numbering, Runs
from w2v.errors import CorpusError, UnsupportedError

BATCH_TOKENS = 2**16  # few enough that a generator's are still in the cache when they are read
HELD_BATCHES = 4  # a list's batches are that much longer, so that threads swap the GIL less often
THREADS = 3  # enough to keep up with the one that packs the tokens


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

    def pack(runs: Runs, ends: np.ndarray) -> tuple[Batch, np.ndarray]:
        if padding is not None:
            objects = np.fromiter(itertools.chain.from_iterable(runs), object)
            is_padding = (objects == padding) | (objects == respelled(padding))
            kept, ends = without(objects, is_padding, ends)
            runs = [kept.tolist()]
        return numbering.pack(runs), ends

    def look_up(pair: tuple[Batch, np.ndarray]) -> tuple[Any, np.ndarray]:
        return numbering.look_up(pair[0]), pair[1]

    batches = _batches(_words_of(source, tags) if tagged else source, is_held)
    threads = min(workers, THREADS) if is_held else 1
    for found, ends in in_order(look_up, itertools.starmap(pack, batches), threads):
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
        batch = numbering.pack([list(itertools.compress(distinct, is_kept))])
        ids = numbering.number(numbering.look_up(batch))
        builder.add(ids[np.cumsum(is_kept)[places] - 1], ends)
    return _finish(builder, numbering, workers)


def _finish(builder: CorpusBuilder, numbering: Numbering, workers: int) -> TokenIds:
    keys, renumbering = numbering.keys()
    return builder.finish(keys, workers, renumbering)


def _batches(sentences: Iterable[Any], is_held: bool) -> Iterator[tuple[Runs, np.ndarray]]:
    """Many sentences' tokens, and where each sentence ends among them.

    Most of the time goes on fetching each string from memory, so sentences that a list holds are
    not copied. A generator may change one that it has given.
    """
    runs: list[Any] = [[]]
    ends, count, most = list[int](), 0, BATCH_TOKENS * (HELD_BATCHES if is_held else 1)
    for sentence in sentences:
        tokens = sentence if type(sentence) in (list, tuple) else list(_tokens_of(sentence))
        if is_held:
            runs.append(tokens)
        else:
            runs[0] += tokens
        ends.append(count := count + len(tokens))
        if count >= most or len(ends) >= most:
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
