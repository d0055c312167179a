"""What a back end is asked to do. `w2v.cpu` and `w2v.cuda` both work from these descriptions.

A *window* is one target word with the input rows that predict it: its neighbours, and its
document's tags. A *tile* is the windows of 32 consecutive positions. A *round* is a batch of
tiles, or of single windows, that all read the same weights. A row's *load* is how much of a
round's work falls on it, and decides how far its step is damped.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

if TYPE_CHECKING:
    from w2v.corpus import TokenStore

TILE = 32
GPU_WIDEST_ROUND = 4752  # tiles
LOAD_UNIT = 256  # loads are integers, so that the order of adding them cannot matter
LOSS_UNIT = 2**16  # and so are losses
REPEAT_SPAN = 42  # a tile counts an input's repeats for this many positions, its reach at window 5
SCORE_LIMIT = 6.0
WEIGHT_LIMIT = 256.0  # below this, adds on the GPU's grid of 2**-16 are exact
OPTIMIZERS = {"sgd": 0, "adagrad": 1, "rmsprop": 1, "adadelta": 2, "nesterov": 1}  # state tables


class Objective(NamedTuple):
    """What is computed for each window."""

    dim: int
    cbow: bool  # the inputs predict together, not one by one
    mean: bool  # CBOW: by their mean, not their sum
    window: int  # 0 leaves only the tags
    shrink: bool  # each window's radius is drawn from 1..window
    negative: int
    hs: bool
    tags: int  # the most that any document has

    @property
    def stride(self) -> int:
        """Floats from one row to the next. The padding stays zero."""
        return -(-self.dim // 16) * 16

    @property
    def soft(self) -> bool:
        """Whether tiles weight each pair by its chance of being in the window, with no draw."""
        return self.shrink and not self.cbow and self.window > 0


class Layout(NamedTuple):
    """One matrix holds every table: words from row 0, then tags, output words and tree nodes."""

    first_tag: int
    first_output: int
    first_node: int
    rows: int


class Damping(NamedTuple):
    """A row's step is scaled by 1 / max(1, alpha × load in pairs × its table's stiffness)."""

    word: float
    tag: float
    output: float
    node: float
    noise_load: int  # what a negative adds to its row's load, where a target adds LOAD_UNIT
    longest_step: float  # SGD on single windows: the furthest that a row moves in a round


class Settled(NamedTuple):
    """What earlier runs have learned moves at a fraction of alpha. That is every row but the words
    and tags from these on, counted within their tables."""

    rate: float = 1.0
    first_new_word: int = 0
    first_new_tag: int = 0


class Optimizer(NamedTuple):
    rule: int = 0  # its place in OPTIMIZERS
    decay: float = 0.0  # rho, or the momentum
    epsilon: float = 0.0


class Lexicon(NamedTuple):
    """The tables of `w2v.vocab`. Those that the objective has no use for are empty."""

    keep: np.ndarray  # uint32[words]
    noise: np.ndarray  # uint32[words, 2]
    leaf_steps: np.ndarray  # int32[words]
    node_steps: np.ndarray  # int32[words - 1]
    depths: np.ndarray  # int32[words]


@dataclass(frozen=True)
class Job:
    """All that stays fixed through one training run."""

    objective: Objective
    layout: Layout
    damping: Damping
    optimizer: Optimizer
    lexicon: Lexicon
    tiled: bool
    shared_negatives: int  # in each tile
    locked: np.ndarray  # bool[layout.rows]
    tokens: "TokenStore"
    words: np.ndarray  # int32: the word for each token id, or -1
    tag_offsets: np.ndarray  # int64: where each document's tags begin in `tags`
    tags: np.ndarray  # int32, counted from layout.first_tag
    settled: Settled = Settled()  # noqa: RUF009

    @property
    def plane_count(self) -> int:
        """The weights, and each table of the optimizer's state."""
        return 1 + list(OPTIMIZERS.values())[self.optimizer.rule]

    @property
    def longest_path(self) -> int:
        return int(self.lexicon.depths.max()) if self.objective.hs else 0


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


class Windows(NamedTuple):
    """An explicit batch of windows. Both matrices are padded with -1, anywhere in a row."""

    inputs: Any  # int32[windows, any]: rows
    outputs: Any  # int32[windows, any]: 2 × row + label
    rates: Any  # float32[windows]


class Frozen(NamedTuple):
    """A trained model as inference reads it: float32[rows, dim] tables, empty where unused."""

    objective: Objective
    lexicon: Lexicon
    words: Any
    outputs: Any
    nodes: Any


class Documents(NamedTuple):
    """Texts to infer vectors for, and how."""

    words: np.ndarray  # int32, known words only
    offsets: np.ndarray  # int64[documents + 1]
    key: int
    alphas: np.ndarray  # float32, one for each epoch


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

    def take_loss(self) -> tuple[int, int]:
        """Since the last call: the summed loss and the number of predictions, in LOSS_UNITs."""

    def largest_weight(self) -> float:
        """The largest magnitude in any unlocked row, or NaN if there is one."""
