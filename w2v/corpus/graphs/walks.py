"""Random walks as a corpus's tokens. None is stored: each is a function of a key and its number."""

import copy
import numbers
from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from w2v.base.job import Graph, WalkRule
from w2v.base.random_streams import substream
from w2v.base.token_store import STRIPE, Segments, TokenStore
from w2v.corpus.files.paths import input_parts, is_paths
from w2v.corpus.key_lists import Keys
from w2v.corpus.reading import GraphReading
from w2v.corpus.token_ids import TokenIds
from w2v.errors import EmptyCorpusError, SettingError

LONGEST_WALK = 10_000
LEAST_BIAS, MOST_BIAS = 0.01, 100  # rejection takes more tries, the further p and q are from 1
COUNTED_STEPS = 2**26


def walk_rule(walks: int, length: int, p: float, q: float) -> WalkRule:
    """node2vec's odds are 1/p to go back, 1 to stay near and 1/q to go further."""
    if not (isinstance(walks, numbers.Integral) and 1 <= walks <= 10**6):
        raise SettingError(f"walks must be a whole number from 1 to 1,000,000, not {walks!r}")
    if not (isinstance(length, numbers.Integral) and 2 <= length <= LONGEST_WALK):
        raise SettingError(f"walk_length must be from 2 to {LONGEST_WALK:,}, not {length!r}")
    for name, bias in (("p", p), ("q", q)):
        if not (isinstance(bias, numbers.Real) and LEAST_BIAS <= bias <= MOST_BIAS):
            raise SettingError(f"{name} must be from {LEAST_BIAS} to {MOST_BIAS}, not {bias!r}")
    odds = np.array([1 / p, 1, 1 / q])
    return WalkRule(int(length), *(int(each) - 1 for each in np.ceil(odds / odds.max() * 2**32)))


def read_walks(edges: Any, reading: GraphReading, workers: int) -> TokenIds:
    from w2v.corpus.graphs.adjacency import read_graph

    rule = walk_rule(reading.walks, reading.walk_length, reading.p, reading.q)
    if hasattr(edges, "is_directed"):
        reading = reading.changed(directed=edges.is_directed())
    if reading.directed is None:
        raise SettingError("the model does not say how its graph was read, so add --graph")
    keys, graph, reading = read_graph(edges, reading, workers)
    if not len(graph.targets):
        raise EmptyCorpusError("the graph has no edges")
    ids = WalkStore(graph, rule, reading.walks).token_ids(keys, reading, workers)
    ids.file_count = len(input_parts(edges)) if is_paths(edges) else 0
    return ids


class WalkStore(TokenStore):
    """Walk i has the positions from i × length. After a node with no edge they hold `padding`,
    which is one more than the last node's id, and which only `read_into` shows."""

    def __init__(self, graph: Graph, rule: WalkRule, walks: int) -> None:
        from w2v.corpus.graphs.adjacency import with_ways_back

        super().__init__()
        self.edges = graph  # as it was given
        self.graph = with_ways_back(graph)  # as it is walked
        self.rule, self.walks, self.key = rule, int(walks), 0
        self.padding = len(graph.offsets) - 1
        # Shuffled, since neighbours often have neighbouring numbers.
        self.starts = np.random.default_rng(0).permutation(self.padding).astype(np.uint32)

    def __len__(self) -> int:
        return self.walks * len(self.starts) * self.rule.length

    def _changed(self, **changes: object) -> Self:
        other = copy.copy(self)
        vars(other).update(changes)
        return other

    def for_epoch(self, key: int) -> Self:
        return self._changed(key=substream(key, -1))

    def part(self, index: int, count: int) -> Self:
        """The walks from one in `count` of the nodes."""
        return self._changed(starts=self.starts[index::count].copy())

    def segments(self) -> Segments:
        length = self.rule.length
        firsts = np.arange(0, len(self) // length, max(1, STRIPE // length))
        return Segments(np.append(firsts * length, len(self)), firsts, len(self) // length, length)

    def token_ids(self, keys: Keys, reading: GraphReading, workers: int) -> TokenIds:
        segments, none = self.segments(), np.empty(0, np.int64)
        visits = self._visits(workers)
        return TokenIds(keys, visits, self, segments, segments.sentences, none, reading)

    def _visits(self, workers: int) -> np.ndarray:
        """How often each node is visited. On a large graph, some of its walks stand for all."""
        from w2v.corpus.builder import renumber_and_count

        walks = min(self.walks, max(1, COUNTED_STEPS * self.walks // max(len(self), 1)))
        counts = renumber_and_count(self._changed(walks=walks), self.padding, None, workers)
        return counts * self.walks // walks

    def read_into(self, start: int, out: np.ndarray) -> None:
        """Whole walks only."""
        from w2v.cpu.walk import walk

        walk(self.graph, self.rule, self.starts, self.key, start // self.rule.length, out)

    def block_starts(self) -> list[int]:
        return list(range(0, len(self), self._block_length))

    @property
    def _block_length(self) -> int:
        return max(1, 4 * STRIPE // self.rule.length) * self.rule.length

    def block(self, start: int) -> np.ndarray:
        tokens = np.empty(min(self._block_length, len(self) - start), np.uint32)
        self.read_into(start, tokens)
        has_padding = (tokens[self.rule.length - 1 :: self.rule.length] == self.padding).any()
        return tokens[tokens != self.padding] if has_padding else tokens

    def defining_arrays(self) -> Iterator[np.ndarray]:
        return iter([*self.graph, self.starts, np.array([*self.rule, self.walks], np.uint32)])
