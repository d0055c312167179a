"""A tile's distinct rows, their weights and their loads. Planning reads no weights."""

from w2v.cpu.distinct import enter, find, forget
from w2v.cpu.random import draw_noise, draw_radius, substream
from w2v.cpu.simd import count_bits
from w2v.cpu.state import Model, Plan, Text
from w2v.cpu.subsample import WORD_BITS
from w2v.jit import inner
from w2v.job import TILE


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
    stop, window = min(first + TILE, text.positions), model.window
    low, high = max(first - window, 0), min(stop + window, text.positions)
    cells, bits, rows, loads = plan.cells, plan.cell_bits, plan.input_rows, plan.input_loads
    members, weights, nearby, repeats = plan.members, plan.member_weights, plan.nearby, plan.repeats
    forget(cells, bits)

    count = 0
    if window:
        seen_from = sentence_bounds(text, first, low, high)[0]
        seen_to = sentence_bounds(text, stop - 1, low, high)[1]
        for other in range(seen_from, seen_to):
            word = text.words[other] & WORD_BITS
            nearby[other - low], count = enter(cells, bits, rows, count, word)
        for index in range(count):
            repeats[index] = loads[index] = 0
        for other in range(low, high):  # words beyond the tile's sentences count as repeats too
            if seen_from <= other < seen_to:
                repeats[nearby[other - low]] += 1
            else:
                repeats[find(cells, bits, rows, count, text.words[other] & WORD_BITS)[1]] += 1

    size = active = begin = end = 0
    slope = (
        1 / window if model.soft else 0.0
    )  # a word is in the window less often the further it is
    for position in range(first, stop):
        start, hidden_count = size, 0.0
        if model.has_tags:
            document = text.documents[position]
            for tag in range(model.tag_offsets[document], model.tag_offsets[document + 1]):
                repeats[count], loads[count] = 1, 0
                index, count = enter(cells, bits, rows, count, model.first_tag + model.tags[tag])
                members[size], weights[size] = index, 1
                loads[index] += 1
                size, hidden_count = size + 1, hidden_count + 1
        if window:
            if position >= end:
                begin, end = sentence_bounds(text, position, low, high)
            shrink = model.shrink and not model.soft
            _, radius = draw_radius(substream(text.key, position), window, shrink)
            left = max(position - radius, begin)
            for other in range(left, min(position + radius, end - 1)):
                other += other >= position
                index, weight = nearby[other - low], 1 - slope * (abs(other - position) - 1)
                members[size], weights[size] = index, weight
                loads[index] += weight * repeats[index]
                size, hidden_count = size + 1, hidden_count + weight
        plan.starts[position - first + 1] = size
        plan.hidden_counts[position - first] = size > start if model.cbow else hidden_count
        active |= (size > start) << position - first
    plan.windows, plan.active, plan.inputs = stop - first, active, count


@inner
def set_output(
    plan: Plan, index: int, row: int, zeros: int, ones: int, weight: float, load: float
) -> None:
    plan.output_rows[index], plan.output_weights[index], plan.output_loads[index] = (
        row,
        weight,
        load,
    )
    plan.labels[2 * index], plan.labels[2 * index + 1] = zeros, ones


@inner
def plan_outputs(model: Model, text: Text, plan: Plan, tile: int) -> None:
    """Its targets, its shared negatives, and the nodes on the targets' paths."""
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
            windows[index] |= 1 << window
            loads[index] += plan.hidden_counts[window]
    whole_load = 0.0
    for index in range(distinct):
        loads[index] *= count_bits(windows[index])
        whole_load += loads[index]

    count = 0
    if model.negative:
        for index in range(distinct):
            row = model.first_output + targets[index]
            set_output(plan, index, row, 0, windows[index], 1.0, loads[index] * 1.0)
        shared, key = model.shared_negatives, substream(text.key, -1)
        for drawn in range(shared):
            _, word = draw_noise(
                substream(key, tile * shared + drawn), model.noise, model.noise_words
            )
            _, same = find(cells, bits, targets, distinct, word)  # no window if it is no target
            others, load = (
                plan.active & ~windows[same],
                (whole_load - loads[same]) * model.noise_load,
            )
            row, weight = model.first_output + word, model.negative / shared
            set_output(plan, distinct + drawn, row, others, 0, weight, load)
        count = distinct + shared

    if model.hs:
        forget(cells, bits)
        rows, labels, node_loads = plan.output_rows, plan.labels, plan.output_loads
        for target in range(distinct):
            step = model.leaf_steps[targets[target]]
            while step >= 0:
                set_output(plan, count, 0, 0, 0, 1.0, 0.0)
                index, count = enter(cells, bits, rows, count, model.first_node + (step >> 1))
                labels[2 * index + 1 - (step & 1)] |= windows[target]
                node_loads[index] += loads[target]
                step = model.node_steps[step >> 1]
    plan.outputs = count
