"""All that a model has learned: its tables of weights, with their locks and optimizer state."""

import copy
import itertools
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from w2v.base.device import Device
from w2v.base.job import OPTIMIZERS, TABLES, WEIGHT_LIMIT, SamplingTables
from w2v.base.keys import Key
from w2v.base.matrix import Matrix
from w2v.corpus import Corpus
from w2v.corpus.reading import TextReading
from w2v.errors import SettingError
from w2v.model.huffman import HuffmanTree, graft, huffman_tree, rearranged
from w2v.model.recommender import Recommender
from w2v.model.sampling import keep_thresholds, noise_table
from w2v.model.settings import Settings
from w2v.model.vocabulary import Vocabulary, build_vocabulary, extend_vocabulary, match_vocabulary
from w2v.vectors import KeyedVectors
from w2v.vectors.key_index import former_rows, rows_at
from w2v.vectors.subwords import Subwords

UNTRAINED_WORDS = (
    "this model never trained its word vectors: PV-DBOW, and any window of 0, trains only the "
    "documents'. Query those (.dv, --documents), or train with dbow_words=1 (--dbow-words)"
)
_ROWS_PER_DRAW = 8192


@dataclass
class History:
    corpus_count: int = 0
    corpus_total_words: int = 0
    loss: list[float | None] = field(default_factory=list)  # None for an epoch with no windows
    running_loss: float = 0.0  # summed over the latest run
    first_line_tags: dict[str, int] = field(default_factory=dict)  # by corpus fingerprint
    words_seen: int = 0  # the known tokens of every finished run's corpus
    tagged_lines: bool = False  # whether its latest file of documents had tags


class Weights(NamedTuple):
    """One of `w2v.base.job.TABLES`, and where it begins in a back end's matrix."""

    name: str
    first_row: int
    matrix: Matrix
    state: Sequence[np.ndarray]  # the optimizer's: one more matrix for each of its tables

    def planes(self) -> list[np.ndarray]:
        """For writing."""
        return [self.matrix.write(), *self.state]


class Network:
    recommender: Recommender | None = None  # once it has been trained on a log

    def __init__(self, settings: Settings) -> None:
        self.words = KeyedVectors(settings.vector_size)
        self.words.reading = TextReading(tokenize="whitespace")
        if settings.ngrams:
            self.words.subwords = Subwords(settings.vector_size, settings.ngrams)
        # With subwords, each word's own row as training left it. It follows from the rest, but for
        # rounding, and is kept so that a resumed run gives the same bytes.
        self.own_rows = np.zeros((0, settings.vector_size), np.float32)
        self.tags = KeyedVectors(settings.vector_size)
        self.tags.are_tags = True
        self.outputs = Matrix(np.zeros((0, settings.vector_size), np.float32))  # gensim's syn1neg
        self.nodes = Matrix(np.zeros((0, settings.vector_size), np.float32))  # gensim's syn1
        self.tree: HuffmanTree | None = None
        self.optimizer = settings.optimizer  # whose state this is
        self.state: dict[str, np.ndarray] = {}  # float32[states, rows, dim], by table
        self.history = History()
        self.unfinished: tuple[dict, dict] | None = None  # a broken run's last and first checksums
        self._sampling: tuple[Any, object, SamplingTables] | None = None
        self._sampling_copies: dict[str, tuple[SamplingTables, int]] = {}  # by device
        self._keys: dict[str, list[Key]] = {}  # in whose order the other tables' rows are

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_sampling": None, "_sampling_copies": {}}

    def copy_from(self, other: "Network") -> None:
        """Take its values into this network's own arrays, which a user may be holding."""
        for mine, theirs in zip(self.tables(), other.tables(), strict=True):
            sources = [theirs.matrix.read(), *theirs.state]
            for values, source in zip(mine.planes(), sources, strict=True):
                values[:] = source
        self.words.subwords, self.own_rows = copy.deepcopy((other.words.subwords, other.own_rows))
        self.set_records(other.records())

    def records(self) -> tuple[History, list]:
        """What training changes beside the weights."""
        marks = [(vectors.locked, vectors.untrained_rows) for vectors in (self.words, self.tags)]
        return self.history, marks

    def set_records(self, records: tuple[History, list]) -> None:
        self.history = records[0]
        for vectors, (locked, untrained) in zip((self.words, self.tags), records[1], strict=True):
            vectors.vectors_lockf = ~locked
            vectors.mark_untrained(untrained)

    def add_words(self, corpus: Corpus, settings: Settings, workers: int) -> np.ndarray:
        """Give the corpus's new words vectors. Returns the row of each of its keys, or -1."""
        self.fit_tables(settings)
        old = len(self.words)
        limits = settings.min_count, settings.max_final_vocab
        if old:
            known = Vocabulary(self.words.index_to_key, self.counts())
            old_rows = match_vocabulary(self.words, corpus)
            vocabulary, rows = extend_vocabulary(known, corpus, old_rows, *limits)
        else:
            vocabulary, rows = build_vocabulary(corpus, *limits)
            self.words.refusal = None if settings.word_window else UNTRAINED_WORDS
        seed = [settings.seed, 0, old]
        spread = not (old or settings.sg or settings.documents or self.words.subwords)
        _append(self.words, vocabulary.keys[old:], vocabulary.counts, seed, workers, spread)
        return rows

    def add_tags(self, keys: list[Key], counts: np.ndarray, seed: int, workers: int) -> None:
        """New integers go first, in rising order, so that tags 0, 1, 2... are their own rows."""
        old = len(self.tags)
        rows = self.tags.find_rows(keys)
        unseen = np.flatnonzero(rows < 0).tolist()
        new = sorted((i for i in unseen if isinstance(keys[i], int)), key=keys.__getitem__)
        new += [i for i in unseen if isinstance(keys[i], str)]
        totals = np.zeros(old, np.int64) if self.tags.counts is None else self.tags.counts.copy()
        np.add.at(totals, rows[rows >= 0], counts[rows >= 0])
        added = [keys[index] for index in new]
        _append(self.tags, added, np.concatenate([totals, counts[new]]), [seed, 1, old], workers)

    def counts(self) -> np.ndarray:
        """A word that was added by hand counts as seen once."""
        counts = self.words.counts
        return np.ones(len(self.words), np.int64) if counts is None else np.maximum(counts, 1)

    def fit_tables(self, settings: Settings, thorough: bool = True) -> None:
        """Bring the other tables up to the words and tags, which may have been edited."""
        for name, vectors in (("words", self.words), ("tags", self.tags)):
            if vectors.table.read().shape != (len(vectors), settings.vector_size):
                raise SettingError(
                    f"{len(vectors):,} {name} with vector_size {settings.vector_size} do not fit "
                    f"vectors of shape {vectors.table.read().shape}"
                )
            keys = vectors.aligned_keys(thorough)
            if self._keys.setdefault(name, keys) is not keys:
                self._follow(name, former_rows(self._keys[name], keys))
                self._keys[name] = keys
        size = len(self.words)
        if size and (settings.negative or len(self.outputs)):
            self.outputs = _with_rows(self.outputs, size)
        if size and (settings.hs or self.tree):
            if self.tree is None:
                self.tree = huffman_tree(self.counts())
            elif len(self.tree.depths) < size:
                self.tree = graft(self.tree, self.counts())
            self.nodes = _with_rows(self.nodes, size - 1)
        if self.optimizer != settings.optimizer:
            self.optimizer, self.state = settings.optimizer, {}
        if states := OPTIMIZERS[settings.optimizer]:
            for name, _, matrix, _ in self.tables():
                if not len(matrix):
                    continue
                shape = (states, len(matrix), settings.vector_size)
                state = _padded(self.state.get(name, np.zeros(shape, np.float32)), shape)
                self.state[name] = np.require(state, requirements="W")

    @property
    def words_were_moved(self) -> bool:
        """Whether they have been cut or sorted by hand since `fit_tables`."""
        keys = self.words.aligned_keys()
        return self._keys.get("words", keys) is not keys

    def _follow(self, name: str, rows: np.ndarray) -> None:
        """The words or tags were cut or sorted by hand, and used to be at these rows."""
        moves = {name: rows}
        if name == "words":
            self._sampling = None
            self.recommender = self.recommender and self.recommender.moved(rows)
            if len(self.outputs):
                self.outputs, moves["syn1neg"] = Matrix(rows_at(self.outputs.read(), rows)), rows
            if self.tree:
                tree = rearranged(self.tree, rows, self.counts()) if len(rows) else (None, rows)
                self.tree, moves["syn1"] = tree
                self.nodes = Matrix(self.nodes.read()[moves["syn1"]])
        for table in moves.keys() & self.state.keys():
            planes = [rows_at(plane, moves[table]) for plane in self.state[table]]
            self.state[table] = np.stack(planes)

    def clear_passed_over(self, free: np.ndarray) -> None:
        """Rows that a run was `free` to train and never reached become zero, in place of noise."""
        keyed = [(self.words, 0), (self.tags, len(self.words))]
        if any(len(vectors.untrained_rows) < len(vectors) for vectors, _ in keyed):
            for vectors, first_row in keyed:
                if len(rows := vectors.untrained_rows[free[first_row + vectors.untrained_rows]]):
                    vectors.table.write()[rows] = 0
                    vectors.mark_untrained(rows)

    def check_weights(self) -> None:
        """Raise if a table holds what training cannot start from, which only an edit can cause."""
        for name, _, matrix, _ in self.tables():
            if not (largest := np.abs(matrix.read()).max(initial=0)) < WEIGHT_LIMIT:
                raise SettingError(
                    f"the {name} table holds {largest:.3g}, and training needs every weight to be "
                    f"a number between ±{WEIGHT_LIMIT:g}"
                )

    def knows_nothing(self, settings: Settings) -> bool:
        """Whether every score of this objective is still zero, so that no input can learn from it.
        The model may have been trained with the other objective."""
        uses = [(self.outputs, settings.negative), (self.nodes, settings.hs)]
        return all(table.is_zero() for table, used in uses if used)

    def tables(self) -> list[Weights]:
        """All of them in order, the empty ones too."""
        matrices = [self.words.table, self.tags.table, self.outputs, self.nodes]
        firsts = itertools.accumulate(map(len, matrices), initial=0)
        return [
            Weights(name, first, matrix, list(self.state.get(name, ())))
            for name, first, matrix in zip(TABLES, firsts, matrices, strict=False)
        ]

    def largest_weight(self) -> float:
        return max(np.abs(table.matrix.read()).max(initial=0) for table in self.tables())

    def sampling_on(self, device: Device, settings: Settings) -> tuple[SamplingTables, int]:
        """The tables on that device, and the longest path in the tree."""
        tables = self.sampling(settings)
        if str(device) not in self._sampling_copies:
            there = SamplingTables(*map(device.xp.asarray, tables))
            self._sampling_copies[str(device)] = there, int(tables.depths.max(initial=0))
        return self._sampling_copies[str(device)]

    def sampling(self, settings: Settings) -> SamplingTables:
        """Kept from call to call, since inferring one vector takes less time than building them."""
        column, kept = self.words.columns.get("counts"), self._sampling
        seen: Any = column and column.derived("copy", np.copy)  # the same until they are handed out
        draws = settings.sample, settings.ns_exponent, bool(settings.negative), settings.hs
        uses = len(self.words), draws
        if kept and kept[1] == uses and (kept[0] is seen or np.array_equal(kept[0], seen)):
            self._sampling = seen, uses, kept[2]
            return kept[2]
        counts, self._sampling_copies = self.counts(), {}
        tree = self.tree if settings.hs else None
        paths = (tree.leaf_steps, tree.node_steps, tree.depths) if tree else ()
        noise = np.empty((0, 2), np.uint32)
        sampling = SamplingTables(
            keep_thresholds(counts, settings.sample),
            noise_table(counts, settings.ns_exponent) if settings.negative else noise,
            *(paths or [np.empty(0, np.int32)] * 3),
        )
        self._sampling = seen, uses, sampling
        return sampling


def _append(
    vectors: KeyedVectors,
    keys: list[Key],
    counts: np.ndarray,
    seed: list[int],
    workers: int,
    spread: bool = False,
) -> None:
    """New rows start uniform in ±1/dim, round what their subwords have learned.

    From there CBOW is slow to use all its dimensions, so its words are `spread` further out. Rare
    ones are not: they would keep that noise.
    """
    dim = vectors.vector_size
    rows = np.empty((len(keys), dim), np.float32)

    def fill(first: int) -> None:
        block = rows[first : first + _ROWS_PER_DRAW]
        np.random.default_rng([*seed, first]).random(out=block, dtype=np.float32)
        block -= 0.5
        block *= 2 / dim

    with ThreadPoolExecutor(workers) as pool:
        list(pool.map(fill, range(0, len(rows), _ROWS_PER_DRAW)))
    if spread:
        rows *= np.sqrt(counts / 5, dtype=np.float32).clip(1, max(dim / 6, 1))[:, None]
    if vectors.subwords and len(vectors.subwords.ids):
        rows += vectors.subwords.compose(keys)
    vectors.extend(keys, rows, counts)


def _padded(array: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """`array` itself if it has that shape, else a copy that is filled out with zeros."""
    if array.shape == shape:
        return array
    grown = np.zeros(shape, array.dtype)
    grown[tuple(map(slice, array.shape))] = array
    return grown


def _with_rows(table: Matrix, rows: int) -> Matrix:
    values = table.read()
    return table if len(table) == rows else Matrix(_padded(values, (rows, values.shape[1])))
