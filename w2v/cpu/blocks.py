"""Scores a plan's hidden vectors against its outputs, and forms the gradients of both.

The work is a block-sparse product. Outputs are taken four at a time, each group with only those
hidden vectors that share a window with it. A block of 4 × 4 scores fills one vector, and every
row that is loaded serves several products. So one kernel suits shared negatives and the top of the
tree, which meet every window, and targets and deep nodes, which meet few.
"""

from w2v.base.jit import inner
from w2v.base.job import TILE
from w2v.cpu.logistic import logistic_step
from w2v.cpu.simd import (
    LANES,
    ROOMY,
    WIDE,
    Vector,
    from_bits,
    interleave,
    join,
    load,
    lowest_bit,
    prefetch,
    prefetch_to_write,
    run_sums,
    store,
    to_bits,
    total,
    where,
    zeros,
)
from w2v.cpu.structs import Floats, Int32s
from w2v.cpu.workspace import ALL_WINDOWS, GROUP, NO_WINDOW, SPAN, SUMMED, Model, Plan

# So that the sums stay in registers: the columns that a block of scores takes at a time, and the
# columns that its steps are spread over.
DEPTH, BREADTH = (LANES, WIDE) if ROOMY else (LANES // 2, LANES // 2)
BLOCK = GROUP * DEPTH


@inner
def train_blocks(
    model: Model, plan: Plan, hidden: Floats, hiddens: int, errors: Floats, gradients: Floats
) -> float:
    """Adds to each hidden vector's row of `errors`, and writes each output's of `gradients`.

    Both are minus the gradient of the loss, which is returned.
    """
    stride, loss = model.stride, zeros(LANES)
    for index in range(2 * plan.outputs, 2 * (plan.outputs + GROUP)):
        plan.labels[index] = 0
    for first in range(0, plan.outputs, GROUP):
        rows, out = plan.rows + plan.inputs + first, gradients + first * stride
        count = find_partners(model, plan, first, hiddens)
        score_group(model, plan, rows, count, hidden)
        loss += step_group(model, plan, rows, count, plan.output_weights + first)
        for column in range(0, stride - LANES, WIDE):
            for index in range(GROUP):  # a few lines at a time, so that arithmetic hides them
                later_row = model.weights + rows[2 * GROUP + index] * stride + column
                later_out = out + (GROUP + index) * stride + column
                for line in range(0, WIDE, LANES):
                    prefetch(later_row + line)
                    prefetch_to_write(later_out + line)
            for part in range(column, column + WIDE, BREADTH):
                spread_steps(model, plan, rows, count, hidden, errors, out, part, BREADTH)
        if stride % WIDE:
            spread_steps(model, plan, rows, count, hidden, errors, out, stride - LANES, LANES)
    return total(loss)


@inner
def find_partners(model: Model, plan: Plan, first: int, hiddens: int) -> int:
    """Fills `pair_weights` for the outputs from `first`, and lists the hidden vectors with any."""
    band, pitch, partners = plan.band, plan.pitch, plan.partners
    for index in range(2 * GROUP):
        windows = plan.labels[2 * first + index]
        row = lowest_bit(windows | 1 << NO_WINDOW)
        if windows & windows - 1:
            row = ALL_WINDOWS if windows == plan.active else SUMMED + index
        if row >= SUMMED and model.cbow:
            store(band + row * pitch, where(from_bits(windows, TILE), 1.0, 0.0))
        elif row >= SUMMED:
            for base in range(0, hiddens, SPAN):
                summed, rest = zeros(SPAN), windows
                while rest:
                    summed += load(band + lowest_bit(rest) * pitch + base, SPAN)
                    rest &= rest - 1
                store(band + row * pitch + base, summed)
        plan.band_rows[index] = row * pitch

    count, rows = 0, plan.band_rows
    for base in range(0, hiddens, SPAN):
        found = 0
        for offset in range(0, min(hiddens - base, SPAN), LANES):
            at = band + base + offset
            for label in range(2):
                a, b = load(at + rows[label], LANES), load(at + rows[label + 2], LANES)
                c, d = load(at + rows[label + 4], LANES), load(at + rows[label + 6], LANES)
                weights = plan.pair_weights + (label * pitch + base + offset) * GROUP
                store(weights, interleave(join(a, b, c, d)))
                found |= to_bits(zeros(LANES) < a + b + c + d) << offset
        while found:
            partners[count] = base + lowest_bit(found)
            found, count = found & found - 1, count + 1
    for index in range(count, count + GROUP):
        partners[index] = pitch - 1  # past every hidden vector, so its weights are zero
    return count


@inner
def score_group(model: Model, plan: Plan, rows: Int32s, count: int, hidden: Floats) -> None:
    """steps[i, j] = partner i · output j."""
    stride, partners = model.stride, plan.partners
    for block in range(0, count, GROUP):
        h0 = hidden + partners[block] * stride
        h1 = hidden + partners[min(block + 1, count - 1)] * stride
        s0, s1 = s2, s3 = products(model, rows, h0, h1)
        if block + 2 < count:
            h2 = hidden + partners[block + 2] * stride
            h3 = hidden + partners[min(block + 3, count - 1)] * stride
            s2, s3 = products(model, rows, h2, h3)
        store(plan.steps + block * GROUP, run_sums(join(s0, s1, s2, s3), DEPTH))


@inner
def products(model: Model, rows: Int32s, h0: Floats, h1: Floats) -> tuple[Vector, Vector]:
    """Two hidden vectors times four outputs: eight sums, which is what keeps a core busy."""
    stride, weights = model.stride, model.weights
    w0, w1 = weights + rows[0] * stride, weights + rows[1] * stride
    w2, w3 = weights + rows[2] * stride, weights + rows[3] * stride
    s0 = s1 = zeros(BLOCK)
    for column in range(0, stride, DEPTH):
        w = load_four(w0 + column, w1 + column, w2 + column, w3 + column, DEPTH)
        s0 += w * load(h0 + column, DEPTH)
        s1 += w * load(h1 + column, DEPTH)
    return s0, s1


@inner
def step_group(
    model: Model, plan: Plan, rows: Int32s, count: int, output_weights: Floats
) -> Vector:
    """Turns the scores in `steps` into steps, and returns their losses."""
    node, partners, steps = model.first_node, plan.partners, plan.steps
    flags = join(rows[0] >= node, rows[1] >= node, rows[2] >= node, rows[3] >= node)
    is_node = flags + zeros(LANES)
    for_zero, for_one = plan.pair_weights, plan.pair_weights + plan.pitch * GROUP
    scale, losses = load(output_weights, GROUP), zeros(LANES)
    for block in range(0, count, GROUP):
        a, b = partners[block] * GROUP, partners[block + 1] * GROUP
        c, d = partners[block + 2] * GROUP, partners[block + 3] * GROUP
        step, loss = logistic_step(
            load(steps + block * GROUP, LANES),
            scale * load_four(for_one + a, for_one + b, for_one + c, for_one + d, GROUP),
            scale * load_four(for_zero + a, for_zero + b, for_zero + c, for_zero + d, GROUP),
            is_node,
        )
        store(steps + block * GROUP, step)
        losses += loss
    return losses


@inner
def spread_steps(
    model: Model,
    plan: Plan,
    rows: Int32s,
    count: int,
    hidden: Floats,
    errors: Floats,
    gradients: Floats,
    column: int,
    lanes: int,
) -> None:
    """errors += steps × outputs; gradients = stepsᵀ × hidden. `lanes` must be a constant."""
    stride, weights = model.stride, model.weights + column
    partners, steps = plan.partners, plan.steps
    w0, w1 = load(weights + rows[0] * stride, lanes), load(weights + rows[1] * stride, lanes)
    w2, w3 = load(weights + rows[2] * stride, lanes), load(weights + rows[3] * stride, lanes)
    d0 = d1 = d2 = d3 = zeros(lanes)
    for index in range(count):
        at, g = partners[index] * stride + column, steps + index * GROUP
        g0, g1, g2, g3, h = g[0], g[1], g[2], g[3], load(hidden + at, lanes)
        store(errors + at, load(errors + at, lanes) + g0 * w0 + g1 * w1 + g2 * w2 + g3 * w3)
        d0, d1, d2, d3 = d0 + g0 * h, d1 + g1 * h, d2 + g2 * h, d3 + g3 * h
    store(gradients + column, d0)
    store(gradients + column + stride, d1)
    store(gradients + column + 2 * stride, d2)
    store(gradients + column + 3 * stride, d3)


@inner
def load_four(a: Floats, b: Floats, c: Floats, d: Floats, lanes: int) -> Vector:
    return join(load(a, lanes), load(b, lanes), load(c, lanes), load(d, lanes))
