"""New corpora from the sentences of one that has been read: for holding out, and for chance."""

import dataclasses
import itertools
import reprlib
import unicodedata

import numpy as np

from w2v.base.jit import jit
from w2v.base.job import SENTENCE_START
from w2v.base.messages import log
from w2v.base.resources import free_memory
from w2v.base.token_store import SegmentCutter, TokenStore
from w2v.corpus.corpus import Corpus
from w2v.corpus.key_lists import ArrayKeys, merge_keys
from w2v.errors import CorpusError

ENOUGH_FILES = 10
RUNS_OF_LINES = 1000


class Sentences:
    """A corpus's tokens in one array. Non-empty sentence i has those from `offsets[i]`."""

    def __init__(self, corpus: Corpus) -> None:
        if 8 * len(corpus.tokens) > free_memory():
            raise CorpusError(
                f"this holds the corpus in memory twice: {8 * len(corpus.tokens) / 1e9:.1f} "
                "GB. Give a part of it"
            )
        self.corpus = corpus
        self.tokens = np.concatenate([np.empty(0, np.uint32), *corpus.tokens.blocks()])
        self.offsets = np.append(np.flatnonzero(self.tokens >= SENTENCE_START), len(self.tokens))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def corpus_of(self, sentences: np.ndarray, trimmed: np.ndarray | int = 0) -> Corpus:
        """Each without its last `trimmed` tokens. The keys stay, so some counts may be 0."""
        starts = self.offsets[sentences]
        lengths = self.offsets[sentences + 1] - starts - trimmed
        tokens, counts = np.empty(lengths.sum(), np.uint32), np.zeros_like(self.corpus.counts)
        _gather(self.tokens, starts, lengths, tokens, counts)
        store, cutter = TokenStore(), SegmentCutter()
        store.append(tokens)
        cutter.add(np.cumsum(lengths) - lengths)
        labels = self.corpus.labels
        return dataclasses.replace(
            self.corpus,
            counts=counts,
            tokens=store,
            segments=cutter.finish(len(tokens)),
            sentence_count=len(sentences),
            empty_sentences=sentences[:0],
            tags=None,
            file_starts=(),
            sentence_ids=None,
            labels={name: it._replace(ids=it.ids[sentences]) for name, it in labels.items()},
        )


def with_units_together(corpus: Corpus) -> Corpus:
    if (unit := corpus.reading.unit) is None:
        return corpus
    return Sentences(corpus).corpus_of(np.argsort(corpus.labels[unit].ids, kind="stable"))


def sides_of(corpus: Corpus) -> list[Corpus]:
    """The sentences with each of the two values in the column `by`, in the order of those."""
    keys, ids = corpus.labels[str(corpus.reading.by)]
    if len(present := sorted(np.unique(ids), key=lambda each: str(keys[each]))) != 2:
        raise CorpusError(
            f"--by needs a column of two values, and {corpus.reading.by!r} has {len(present):,}: "
            f"{reprlib.repr([keys[each] for each in present])}"
        )
    log.info("A is %s, and B is %s", *(keys[each] for each in present))
    sentences = Sentences(corpus)
    return [sentences.corpus_of(np.flatnonzero(ids == each)) for each in present]


def _unit_of(corpus: Corpus) -> str:
    """Lines of one text are alike, so they stay together: in their files, or else in runs."""
    if corpus.reading.unit is not None:
        return "units"
    if corpus.kind == "sessions":
        return "sessions"
    files = len({*corpus.file_starts, corpus.segments.sentences}) - 1
    return "files" if files >= ENOUGH_FILES else "runs of lines"


def document_bounds(corpus: Corpus, runs: int = RUNS_OF_LINES) -> np.ndarray:
    """The sentences at which the units of chance begin and end, `with_units_together`."""
    sentences, unit = corpus.segments.sentences, _unit_of(corpus)
    if unit == "units":
        ids = corpus.labels[str(corpus.reading.unit)].ids
        if len(bounds := np.flatnonzero(np.diff(ids, prepend=-1, append=-1))) < 3:
            raise CorpusError(f"chance needs several units, and {corpus.reading.unit!r} has one")
        return bounds
    if unit == "files":
        return np.unique([*corpus.file_starts, sentences])
    runs = sentences if unit == "sessions" else runs
    return np.unique(np.linspace(0, sentences, runs + 1).astype(np.int64))


def paired_bounds(corpora: list[Corpus], by_lines: bool) -> list[np.ndarray]:
    """For two corpora whose units will be mixed, so that runs are as long as the other's units."""
    if not all(corpus.token_count for corpus in corpora):
        raise CorpusError("one of the two corpora is empty")
    in_files = [it.token_count / len(it.file_starts) for it in corpora if _unit_of(it) == "files"]
    usual = sum(corpus.token_count for corpus in corpora) / 2 / RUNS_OF_LINES
    bounds, described = [], []
    for corpus in corpora:
        runs = max(ENOUGH_FILES, round(corpus.token_count / max(in_files, default=usual)))
        lines = np.arange(corpus.segments.sentences + 1)
        bounds.append(lines if by_lines else document_bounds(corpus, runs))
        described.append(f"{len(bounds[-1]) - 1} {'lines' if by_lines else _unit_of(corpus)}")
    log.info("Shuffling %s with %s", *described)
    return bounds


def sentences_in(bounds: np.ndarray, documents: np.ndarray) -> np.ndarray:
    sizes = bounds[documents + 1] - bounds[documents]
    return np.repeat(bounds[documents] - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())


def concatenated(first: Corpus, second: Corpus) -> Corpus:
    """The non-empty sentences of both, with one set of keys."""
    if first.tokenizer != second.tokenizer or first.phrases != second.phrases:
        raise CorpusError("the two corpora must have the same tokenizer, and the same phrases")
    if first.reading.unit != second.reading.unit:
        raise CorpusError("the two corpora must have the same unit")
    both = itertools.chain(first.keys, second.keys)
    keys, numbers = merge_keys(both, lambda key: unicodedata.normalize("NFC", str(key)))
    renumberings = np.split(numbers.astype(np.uint32), [len(first.keys)])
    store, cutter, counts = TokenStore(), SegmentCutter(), np.zeros(len(keys), np.int64)
    for corpus, places in zip((first, second), renumberings, strict=True):
        np.add.at(counts, places, corpus.counts)
        for block in corpus.tokens.blocks():
            cutter.add(len(store) + np.flatnonzero(block >= SENTENCE_START))
            store.append(places[block % SENTENCE_START] | block & SENTENCE_START)
    all_keys = ArrayKeys(np.array(keys, object))
    segments, none = cutter.finish(len(store)), np.empty(0, np.int64)
    return Corpus(all_keys, counts, store, segments, segments.sentences, none, first.reading)


@jit
def _gather(
    source: np.ndarray, starts: np.ndarray, lengths: np.ndarray, out: np.ndarray, counts: np.ndarray
) -> None:
    filled = 0
    for sentence in range(len(starts)):
        for token in source[starts[sentence] : starts[sentence] + lengths[sentence]]:
            out[filled] = token
            counts[token & (SENTENCE_START - 1)] += 1
            filled += 1
