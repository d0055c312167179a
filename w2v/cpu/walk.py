"""Random walks, draw for draw those of cuda/walk.cu."""

import numpy as np

from w2v.base.jit import inner, lean
from w2v.base.job import SENTENCE_START, Graph, WalkRule
from w2v.base.prefetch import prefetch
from w2v.cpu.random import draw, signed, substream

ABREAST = 64  # walks that step in turn, so that their cache misses overlap


def walk(
    graph: Graph, rule: WalkRule, starts: np.ndarray, key: int, first: int, out: np.ndarray
) -> None:
    """Fills `out` with the walks from number `first` on."""
    states, arcs = np.empty(ABREAST, np.uint64), np.empty(ABREAST, np.int64)
    _walk(graph, rule, starts, signed(key), int(first), out.reshape(-1, rule.length), states, arcs)


@inner
def first_at_least(values: np.ndarray, low: int, high: int, sought: int) -> int:
    """The first place in sorted `values[low:high]` that holds `sought` or more; or `high`."""
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if values[middle] < sought else (low, middle)
    return low


@inner
def _draw_arc(graph: Graph, node: int, bits: int) -> int:
    first, stop = graph.offsets[node], graph.offsets[node + 1]
    if len(graph.thresholds):
        return first_at_least(graph.thresholds, first, stop - 1, bits)
    return first + (bits * (stop - first) >> 32)


@inner
def _is_kept(graph: Graph, rule: WalkRule, previous: int, node: int, bits: int) -> bool:
    if node == previous:
        return bits <= rule.back
    if (bits <= rule.near) == (bits <= rule.far):  # then there is no need to look
        return bits <= rule.near
    stop = graph.offsets[previous + 1]
    arc = first_at_least(graph.targets, graph.offsets[previous], stop, node)
    return bits <= (rule.near if arc < stop and graph.targets[arc] == node else rule.far)


@lean
def _walk(
    graph: Graph,
    rule: WalkRule,
    starts: np.ndarray,
    key: int,
    first: int,
    out: np.ndarray,
    states: np.ndarray,
    arcs: np.ndarray,
) -> None:
    padding, is_biased = len(graph.offsets) - 1, not rule.back == rule.near == rule.far
    for top in range(0, len(out), ABREAST):
        walks = out[top : top + ABREAST]
        for row in range(len(walks)):
            index = first + top + row
            turn = np.int64(substream(0, index // len(starts)) >> np.uint64(32))
            walks[row, 0], states[row] = starts[(index + turn) % len(starts)], substream(key, index)
        for step in range(1, rule.length):
            for row in range(len(walks)):
                node, arcs[row] = walks[row, step - 1], -1
                degree = 0 if node == padding else graph.offsets[node + 1] - graph.offsets[node]
                while degree:
                    states[row], bits = draw(states[row])
                    arcs[row] = _draw_arc(graph, node, bits)
                    if not is_biased or step == 1 or degree == 1:
                        break
                    states[row], bits = draw(states[row])
                    if _is_kept(graph, rule, walks[row, step - 2], graph.targets[arcs[row]], bits):
                        break
                prefetch(graph.targets, max(arcs[row], 0))
            for row in range(len(walks)):
                walks[row, step] = graph.targets[arcs[row]] if arcs[row] >= 0 else padding
                prefetch(graph.offsets, np.int64(walks[row, step]))
        for row in range(len(walks)):
            walks[row, 0] |= SENTENCE_START
