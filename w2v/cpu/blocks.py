"""Scores a plan's hidden vectors against its outputs, and forms the gradients of both.

The work is a block-sparse product. Outputs are taken four at a time, each group with only those
hidden vectors that share a window with it. A block of 4 × 4 scores fills one vector, and every
row that is loaded serves four products. So one kernel suits shared negatives and the top of the
tree, which meet every window, and targets and deep nodes, which meet few.
"""

from w2v.cpu.logistic import logistic_step
from w2v.cpu.simd import (
    LANES,
    from_bits,
    interleave,
    join,
    line_sums,
    load,
    lowest_bit,
    prefetch,
    store,
    to_bits,
    total,
    where,
    zeros,
)
from w2v.cpu.state import ALL_WINDOWS, GROUP, NO_WINDOW, SPAN, SUMMED, Model, Plan
from w2v.cpu.structs import Floats
from w2v.jit import inner
from w2v.job import TILE

BLOCK = GROUP * LANES
WIDE = 2 * LANES


@inner
def train_blocks(
    model: Model, plan: Plan, hidden: Floats, hiddens: int, errors: Floats, gradients: Floats
) -> float:
    """Adds to each hidden vector's row of `errors`, and writes each output's of `gradients`.

    Both are minus the gradient of the loss, which is returned.
    """
    stride, weights, outputs = model.stride, model.weights, plan.outputs
    rows, partners, steps = plan.rows + plan.inputs, plan.partners, plan.steps
    for_zero, for_one = plan.pair_weights, plan.pair_weights + plan.pitch * GROUP
    for index in range(2 * outputs, 2 * (outputs + GROUP)):
        plan.labels[index] = 0

    loss = zeros(LANES)
    for first in range(0, outputs, GROUP):
        count = find_partners(model, plan, first, hiddens)
        r0, r1, r2, r3 = rows[first], rows[first + 1], rows[first + 2], rows[first + 3]
        w0, w1 = weights + r0 * stride, weights + r1 * stride
        w2, w3 = weights + r2 * stride, weights + r3 * stride

        for block in range(0, count, GROUP):
            h0 = hidden + partners[block] * stride
            h1 = hidden + partners[min(block + 1, count - 1)] * stride
            h2 = hidden + partners[min(block + 2, count - 1)] * stride
            h3 = hidden + partners[min(block + 3, count - 1)] * stride
            s0 = s1 = s2 = s3 = zeros(BLOCK)
            for column in range(0, stride, LANES):
                w = join(
                    load(w0 + column, LANES),
                    load(w1 + column, LANES),
                    load(w2 + column, LANES),
                    load(w3 + column, LANES),
                )
                s0 += w * load(h0 + column, LANES)
                s1 += w * load(h1 + column, LANES)
                s2 += w * load(h2 + column, LANES)
                s3 += w * load(h3 + column, LANES)
            store(steps + block * GROUP, line_sums(join(s0, s1, s2, s3)))

        node = model.first_node
        is_node = join(r0 >= node, r1 >= node, r2 >= node, r3 >= node)
        scale = load(plan.output_weights + first, GROUP)
        for block in range(0, count, GROUP):
            a, b = partners[block] * GROUP, partners[block + 1] * GROUP
            c, d = partners[block + 2] * GROUP, partners[block + 3] * GROUP
            step, block_loss = logistic_step(
                load(steps + block * GROUP, LANES),
                scale
                * join(
                    load(for_one + a, GROUP),
                    load(for_one + b, GROUP),
                    load(for_one + c, GROUP),
                    load(for_one + d, GROUP),
                ),
                scale
                * join(
                    load(for_zero + a, GROUP),
                    load(for_zero + b, GROUP),
                    load(for_zero + c, GROUP),
                    load(for_zero + d, GROUP),
                ),
                is_node + zeros(LANES),
            )
            store(steps + block * GROUP, step)
            loss += block_loss

        out = gradients + first * stride
        ahead = rows + first + 2 * GROUP
        for column in range(0, stride - LANES, WIDE):
            for index in range(GROUP):
                prefetch(weights + ahead[index] * stride + column)
                prefetch(weights + ahead[index] * stride + column + LANES)
            v0, v1 = load(w0 + column, WIDE), load(w1 + column, WIDE)
            v2, v3 = load(w2 + column, WIDE), load(w3 + column, WIDE)
            d0 = d1 = d2 = d3 = zeros(WIDE)
            for index in range(count):
                at, g = partners[index] * stride + column, steps + index * GROUP
                g0, g1, g2, g3, h = g[0], g[1], g[2], g[3], load(hidden + at, WIDE)
                store(errors + at, load(errors + at, WIDE) + g0 * v0 + g1 * v1 + g2 * v2 + g3 * v3)
                d0, d1, d2, d3 = d0 + g0 * h, d1 + g1 * h, d2 + g2 * h, d3 + g3 * h
            store(out + column, d0)
            store(out + column + stride, d1)
            store(out + column + 2 * stride, d2)
            store(out + column + 3 * stride, d3)
        if stride % WIDE:
            column = stride - LANES
            u0, u1 = load(w0 + column, LANES), load(w1 + column, LANES)
            u2, u3 = load(w2 + column, LANES), load(w3 + column, LANES)
            e0 = e1 = e2 = e3 = zeros(LANES)
            for index in range(count):
                at, g = partners[index] * stride + column, steps + index * GROUP
                g0, g1, g2, g3, k = g[0], g[1], g[2], g[3], load(hidden + at, LANES)
                store(errors + at, load(errors + at, LANES) + g0 * u0 + g1 * u1 + g2 * u2 + g3 * u3)
                e0, e1, e2, e3 = e0 + g0 * k, e1 + g1 * k, e2 + g2 * k, e3 + g3 * k
            store(out + column, e0)
            store(out + column + stride, e1)
            store(out + column + 2 * stride, e2)
            store(out + column + 3 * stride, e3)
    return total(loss)


@inner
def find_partners(model: Model, plan: Plan, first: int, hiddens: int) -> int:
    """Fills `pair_weights` for the outputs from `first`, and lists the hidden vectors with any."""
    shares, pitch, partners = plan.shares, plan.pitch, plan.partners
    for index in range(2 * GROUP):
        windows = plan.labels[2 * first + index]
        row = lowest_bit(windows | 1 << NO_WINDOW)
        if windows & windows - 1:
            row = ALL_WINDOWS if windows == plan.active else SUMMED + index
        if row >= SUMMED and model.cbow:
            store(shares + row * pitch, where(from_bits(windows, TILE), 1.0, 0.0))
        elif row >= SUMMED:
            for base in range(0, hiddens, SPAN):
                summed, rest = zeros(SPAN), windows
                while rest:
                    summed += load(shares + lowest_bit(rest) * pitch + base, SPAN)
                    rest &= rest - 1
                store(shares + row * pitch + base, summed)
        plan.share_rows[index] = row * pitch

    count, rows = 0, plan.share_rows
    for base in range(0, hiddens, SPAN):
        found = 0
        for offset in range(0, min(hiddens - base, SPAN), LANES):
            at = shares + base + offset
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
