"""What a back end is asked to do. `w2v.cpu` and `w2v.cuda` both work from these descriptions.

A *window* is one target word with the input rows that predict it: its neighbours, and its
document's tags. A *tile* is the windows of 32 consecutive positions. A *round* is a batch of
tiles, or of single windows, that all read the same weights. A row's *load* is how much of a
round's work falls on it, and decides how far its step is damped.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from w2v.base.matrix import Matrix

if TYPE_CHECKING:  # a query has no use for it
    from w2v.base.token_store import TokenStore

# The kernels get these as defines.
TILE = 32
SENTENCE_START = 1 << 31  # set on the first token of each sentence; the other bits are its id
LOAD_UNIT = 256  # loads are integers, so that the order of adding them cannot matter
LOSS_UNIT = SETTLING_UNIT = 2**16  # and so are losses, and how far words have settled
REPEAT_SPAN = 42  # a tile counts an input's repeats for this many positions, its reach at window 5
SCORE_LIMIT = 6.0
GRID = 2**-16  # the GPU's steps are multiples of this, so that adding them is exact
TABLES = ("words", "tags", "syn1neg", "syn1")  # one matrix holds them, in this order
WORD_TABLE, TAG_TABLE, OUTPUT_TABLE, NODE_TABLE = range(len(TABLES))
OPTIMIZERS = {"sgd": 0, "adagrad": 1, "rmsprop": 1, "adadelta": 2, "nesterov": 1}  # state tables

SOFT_RADIUS = 32  # up to this, half precision holds a window's weights exactly
EDITED = 4 * GRID  # a vector that is further from the mean of its rows has been changed
WEIGHT_LIMIT = GRID * 2**24  # below this, float32 holds every point of the grid


class Window(NamedTuple):
    """The neighbours that predict a word: those within a radius, as far as each side reaches."""

    radius: int  # 0 leaves only the tags
    before: int
    after: int
    shrink: bool  # each window's own radius is drawn from 1..radius

    @classmethod
    def around(cls, radius: int, shrink: bool = True) -> "Window":
        return cls(radius, radius, radius, shrink)

    def within(self, longest_sentence: int) -> "Window":
        """The same for sentences up to that long. The steps spare a kernel for each length."""
        furthest = max(8, -(-(longest_sentence - 1) // 8) * 8)
        return self._replace(before=min(self.before, furthest), after=min(self.after, furthest))

    @property
    def reach(self) -> int:
        """The most neighbours that a window has."""
        return self.before + self.after

    @property
    def neighbours(self) -> float:
        """How many it has on average, in a long sentence."""
        if not (self.shrink and self.radius):
            return self.reach
        sides = (side * (2 * self.radius + 1 - side) for side in (self.before, self.after))
        return sum(sides) / (2 * self.radius)


class Objective(NamedTuple):
    """What is computed for each window."""

    dim: int
    cbow: bool  # the inputs predict together, not one by one
    mean: bool  # CBOW: by their mean, not their sum
    window: Window
    negative: int
    hs: bool
    tags: int  # the most that any document has

    @property
    def stride(self) -> int:
        """Floats from one row to the next. The padding stays zero."""
        return -(-self.dim // 16) * 16

    @property
    def usual_inputs(self) -> int:
        """Of a window in a long sentence."""
        return round(self.window.neighbours) + self.tags

    @property
    def soft(self) -> bool:
        """Whether tiles weight each pair by its chance of being in the window, with no draw."""
        return self.window.shrink and not self.cbow and 0 < self.window.radius <= SOFT_RADIUS


class Table(NamedTuple):
    """One of TABLES. A row's step is divided by max(1, its rate × load in pairs × stiffness)."""

    first_row: int
    first_new_row: int  # the rows before it train at the job's `settled_rate`
    stop_row: int
    stiffness: float


class Optimizer(NamedTuple):
    rule: int = 0  # its place in OPTIMIZERS
    decay: float = 0.0  # rho, or the momentum
    epsilon: float = 0.0


class SamplingTables(NamedTuple):
    """For subsampling, negatives and the Huffman tree. Those that are not used are empty."""

    keep: np.ndarray  # uint32[words]
    noise: np.ndarray  # uint32[words, 2]
    leaf_steps: np.ndarray  # int32[words]
    node_steps: np.ndarray  # int32[words - 1]
    depths: np.ndarray  # int32[words]


@dataclass(frozen=True)
class Job:
    """All that stays fixed through one training run."""

    objective: Objective
    tables: tuple[Table, ...]
    settled_rate: float  # the fraction of alpha for rows that earlier runs have trained
    noise_load: int  # what a negative adds to its row's load, where a target adds LOAD_UNIT
    longest_step: float  # SGD on single windows: the furthest that a row moves in a round
    optimizer: Optimizer
    sampling: SamplingTables
    wave: int  # how many tiles the device holds at once; 0 for single windows
    shared_negatives: int  # in each tile
    locked: np.ndarray  # bool[rows]
    tokens: "TokenStore"
    words: np.ndarray  # int32: the word for each token id, or -1
    tag_offsets: np.ndarray  # int64: where each document's tags begin in `tags`
    tags: np.ndarray  # int32, counted from the first tag

    @property
    def tiled(self) -> bool:
        return self.wave > 0

    @property
    def rows(self) -> int:
        return self.tables[-1].stop_row

    def first_row(self, table: int) -> int:
        return self.tables[table].first_row

    @property
    def plane_count(self) -> int:
        """The weights, and each table of the optimizer's state."""
        return 1 + list(OPTIMIZERS.values())[self.optimizer.rule]

    @property
    def longest_path(self) -> int:
        return int(self.sampling.depths.max()) if self.objective.hs else 0


class Graph(NamedTuple):
    """Node n's neighbours are `targets[offsets[n] : offsets[n + 1]]`, in order."""

    offsets: np.ndarray  # int64
    targets: np.ndarray  # uint32
    thresholds: np.ndarray  # uint32, or empty: a draw picks the first arc whose threshold it passes


class WalkRule(NamedTuple):
    """A step is drawn by weight, and then kept if a second draw is at most its threshold."""

    length: int
    back: int  # to the node before
    near: int  # to a neighbour of that node
    far: int


@runtime_checkable
class Walks(Protocol):
    """Tokens that are not stored. Walk i begins at node `starts[i % len(starts)]`."""

    graph: Graph
    rule: WalkRule
    starts: np.ndarray  # uint32
    padding: int  # fills a walk up after a dead end
    key: int
    on_cards: dict[int, Any]

    def for_epoch(self, key: int) -> "Walks": ...


class Chunk(NamedTuple):
    """Segments of the corpus that are subsampled and trained together."""

    starts: np.ndarray  # int64 corpus positions
    stops: np.ndarray
    # uint32: the number of each segment's first sentence. Bit 31 flips wherever the corpus is
    # skipped, so that distant pieces of one long sentence are not taken for neighbours.
    sentences: np.ndarray


class Rounds(NamedTuple):
    """How a subsampled chunk is dealt out: round r trains tiles (or windows) r + slot × count."""

    length: int
    width: int  # slots in a round; length × width covers the chunk
    key: int  # starts the random streams
    alpha: float  # in round 0
    alpha_step: float  # added for each round after it


class Composition(NamedTuple):
    """Word w is the mean of `own[w]` and `shared[members[offsets[w] : offsets[w + 1]]]`.

    Tiles train those means. After each *period* of a few rounds, an *exchange* hands each word's
    movement to its rows. A word has *settled* by min(1, alpha × its load × stiffness), and a shared
    row's step is divided by max(1, how far all its words together have settled).

    The words' movements add up to their *drift*. Training is far stiffer in that direction than in
    the others, so the two parts of a step are damped apart.
    """

    offsets: np.ndarray  # int64[words + 1]
    members: np.ndarray  # int32
    own: np.ndarray  # float32[words, dim]
    shared: np.ndarray  # float32[rows, dim]
    stiffness: tuple[float, float]  # along the drift, and across it
    is_new: bool = False  # all those rows are zero, and need not be read


class Windows(NamedTuple):
    """An explicit batch of windows. Both matrices are padded with -1, anywhere in a row."""

    inputs: Any  # int32[windows, any]: rows
    outputs: Any  # int32[windows, any]: 2 × row + label
    rates: Any  # float32[windows]


class FrozenModel(NamedTuple):
    """A trained model as inference reads it: float32[rows, dim] tables, empty where unused."""

    objective: Objective
    sampling: SamplingTables
    words: Any
    outputs: Any
    nodes: Any
    longest_path: int = 0


class Documents(NamedTuple):
    """Texts to infer vectors for, and how."""

    words: np.ndarray  # int32, known words only
    offsets: np.ndarray  # int64[documents + 1]
    key: int
    alphas: np.ndarray  # float32, one for each epoch


class Search(NamedTuple):
    """The best rows of a matrix for each query, by cosine or by dot product."""

    matrix: Matrix
    candidates: np.ndarray  # the rows that may be returned, in order
    queries: np.ndarray  # float32[n, dim]
    barred: np.ndarray  # [n, any]: places among the candidates that a query must not return, or -1
    topn: int
    cosine: bool


class Backend(Protocol):
    """A Job's weights on one device, and the loops that train them."""

    # float32[planes, rows, stride], zero at first: the weights, then the optimizer's state.
    planes: Any

    def write_rows(self, plane: int, first_row: int, values: np.ndarray) -> None:
        """Copy a table of `dim` columns in."""

    def read_rows(self, plane: int, first_row: int, out: np.ndarray) -> None:
        """Copy a table of `dim` columns out."""

    def weights_changed(self) -> None:
        """Must be called between any outside change to the weights and the next `train`."""

    def subsample(self, chunk: Chunk, key: int) -> int:
        """Choose the positions that `train` works on, and return how many there are."""

    def train(self, rounds: Rounds, first: int, stop: int) -> None:
        """Run rounds first..stop - 1. The result does not depend on how a range is cut up."""

    def open_exchange(self, composition: Composition) -> "Exchange":
        """Once the weights are in. It fits each own row to its word's vector."""

    def take_loss(self) -> tuple[int, int]:
        """Since the last call: the summed loss and the number of predictions, in LOSS_UNITs."""

    def largest_weight(self) -> float:
        """The largest magnitude in any unlocked row, or NaN if there is one."""


class Exchange(Protocol):
    """Keeps a back end's words in step with the rows that they share. It skips locked words."""

    def compose(self, rounds: Rounds, first: int, stop: int) -> None:
        """Before those rounds: bring the words that they use up to date."""

    def spread(self) -> None:
        """After them: hand each word's movement to its rows."""

    def finish(self) -> None:
        """Bring every word up to date, and leave the rows in the `Composition`'s arrays."""
