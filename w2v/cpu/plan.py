"""A tile's distinct rows, their weights and their loads. Planning reads no weights."""

import numpy as np

from w2v.base.jit import inner
from w2v.base.job import REPEAT_SPAN, TILE
from w2v.cpu.distinct import enter, find, forget
from w2v.cpu.random import draw_noise, draw_radius, substream
from w2v.cpu.rows import prefetch_row
from w2v.cpu.simd import LANES, count_bits
from w2v.cpu.subsample import WORD_BITS
from w2v.cpu.workspace import Model, Plan, Text

SHARED_LEVELS = 4  # of the tree: above them, a tile's paths mostly meet


@inner
def sentence_bounds(text: Text, position: int, low: int, high: int) -> tuple[int, int]:
    """The part of low..high - 1 that is in the same sentence as `position`."""
    begin, end = position, position + 1
    while begin > low and text.words[begin] <= WORD_BITS:
        begin -= 1
    while end < high and text.words[end] <= WORD_BITS:
        end += 1
    return begin, end


@inner
def plan_inputs(model: Model, text: Text, plan: Plan, first: int) -> None:
    """The windows of the tile that begins at position `first`, and the rows in them."""
    stop = min(first + TILE, text.positions)
    low, high = max(first - model.before, 0), min(stop + model.after, text.positions)
    start = sentence_bounds(text, first, low, high)[0]
    span = sentence_bounds(text, stop - 1, low, high)[1] - start if model.radius else 0
    cells, bits, rows, repeats = plan.cells, plan.cell_bits, plan.rows, plan.repeats
    forget(cells, bits)

    count = 0
    for other in range(span):
        word = text.words[start + other] & WORD_BITS
        prefetch_row(model.weights + word * model.stride, model.stride)
        repeats[count] = 0
        index, count = enter(cells, bits, rows, count, word)
        plan.nearby[other] = index
        repeats[index] += 1
    for other in range(high - low - span):  # words beyond the tile's sentences count as repeats too
        word = text.words[low + other + span * (low + other >= start)] & WORD_BITS
        repeats[find(cells, bits, rows, count, word)[1]] += 1
    reach = TILE + model.before + model.after
    for index in range(count if reach > REPEAT_SPAN else 0):
        repeats[index] = (repeats[index] * REPEAT_SPAN + reach - 1) // reach

    tags = active = begin = end = 0
    for position in range(first, stop):
        slot = position - first
        if model.has_tags:
            document = text.documents[position]
            for tag in range(model.tag_offsets[document], model.tag_offsets[document + 1]):
                row, repeats[count] = model.first_tag + model.tags[tag], 1
                plan.tag_inputs[tags], count = enter(cells, bits, rows, count, row)
                tags += 1
        if position >= end:
            begin, end = sentence_bounds(text, position, low, high)
        shrink = model.shrink and not model.soft
        _, radius = draw_radius(substream(text.key, position), model.radius, shrink)
        left = max(position - min(radius, model.before), begin)
        right = min(position + min(radius, model.after) + 1, end)
        plan.edges[2 * slot], plan.edges[2 * slot + 1] = left - start, right - start
        plan.tag_starts[slot + 1] = tags
        plan.sizes[slot] = size = right - left - 1 + tags - plan.tag_starts[slot]
        active |= (size > 0) << slot
    plan.windows, plan.active, plan.inputs = stop - first, active, count
    plan.span, plan.centre = span, first - start


@inner
def set_output(
    plan: Plan, index: int, row: int, zeros: int, ones: int, weight: float, load: float
) -> None:
    plan.rows[plan.inputs + index], plan.loads[plan.inputs + index] = row, load
    plan.labels[2 * index], plan.labels[2 * index + 1] = zeros, ones
    plan.output_weights[index] = weight


@inner
def set_pair(plan: Plan, entry: int, row: int, hidden: int, label: int, load: float) -> None:
    plan.rows[entry], plan.sources[entry] = row, hidden
    plan.scales[entry], plan.loads[entry] = label, load


@inner
def plan_outputs(model: Model, text: Text, plan: Plan, tile: int) -> None:
    """Its targets, its shared negatives, and the nodes on the targets' paths.

    In a sparse model the targets and the deep nodes are left for `plan_pairs`.
    """
    cells, bits, targets = plan.cells, plan.cell_bits, plan.targets
    windows, loads = plan.target_windows, plan.target_loads
    forget(cells, bits)
    for index in range(TILE + 1):
        windows[index] = loads[index] = 0
    distinct = 0
    for window in range(plan.windows):
        if plan.active >> window & 1:
            word = text.words[tile * TILE + window] & WORD_BITS
            index, distinct = enter(cells, bits, targets, distinct, word)
            plan.target_of[window] = index
            windows[index] |= 1 << window
            loads[index] += 1 if model.cbow else plan.sizes[window]
    whole_load = 0.0
    for index in range(distinct):
        loads[index] *= count_bits(windows[index])
        whole_load += loads[index]
        if model.hs:
            prefetch_row(model.paths + model.path_starts[targets[index]], 2 * LANES)

    count = shared = model.shared_negatives
    key, drawn = substream(text.key, -1), plan.rows + plan.inputs
    for index in range(shared):  # a loop of its own, so that its cache misses overlap
        state = substream(key, tile * shared + index)
        drawn[index] = draw_noise(state, model.noise, model.noise_words)[1]
    for index in range(shared):
        _, same = find(cells, bits, targets, distinct, np.int64(drawn[index]))
        row, others = model.first_output + drawn[index], plan.active & ~windows[same]
        load = (whole_load - loads[same]) * model.noise_load
        set_output(plan, index, row, others, 0, model.negative / shared, load)
    for index in range(distinct if model.negative and not model.sparse else 0):
        row = model.first_output + targets[index]
        set_output(plan, count, row, 0, windows[index], 1.0, float(loads[index]))
        count += 1

    plan.outputs = merge_paths(model, plan, distinct, count) if model.hs else count


@inner
def merge_paths(model: Model, plan: Plan, targets: int, root: int) -> int:
    """Lists the targets' nodes as outputs from `root` on, and returns where they end.

    A path follows the nodes that are listed already, and from where it leaves them all are new.
    """
    loads, labels, below, count = plan.loads + plan.inputs, plan.labels, plan.below, root
    for target in range(targets):
        word, windows = plan.targets[target], plan.target_windows[target]
        at, stop = model.path_starts[word], model.path_starts[word + 1]
        stop = min(stop, at + SHARED_LEVELS) if model.sparse else stop
        load, index = plan.target_loads[target], root
        while index < count and at < stop:
            branch = 2 * index + (model.paths[at] & 1)
            loads[index] += load
            index = below[branch] if labels[branch] else count
            below[branch] = index
            labels[branch] |= windows
            at += 1
        for code in range(at, stop):
            row, label = model.paths[code] >> 1, model.paths[code] & 1
            set_output(plan, count, row, windows * (1 - label), windows * label, 1.0, load)
            below[2 * count + label] = count + 1
            count += 1
    return count


@inner
def plan_pairs(model: Model, plan: Plan) -> None:
    """Pairs each hidden vector of a sparse model with its target, and the target's deep nodes."""
    entry = first = plan.inputs + plan.outputs
    for window in range(plan.windows):
        target, tags = plan.target_of[window], plan.tag_starts[window]
        hiddens = plan.active >> window & 1 if model.cbow else plan.tag_starts[window + 1] - tags
        word, load = plan.targets[target], float(count_bits(plan.target_windows[target]))
        for index in range(hiddens):
            hidden = window if model.cbow else plan.tag_inputs[tags + index]
            if model.negative:
                set_pair(plan, entry, model.first_output + word, hidden, 1, load)
                entry += 1
            if not model.hs:
                continue
            for at in range(model.path_starts[word] + SHARED_LEVELS, model.path_starts[word + 1]):
                set_pair(plan, entry, model.paths[at] >> 1, hidden, model.paths[at] & 1, load)
                entry += 1
    plan.pairs = entry - first
