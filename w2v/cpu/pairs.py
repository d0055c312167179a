"""Trains pairs of one hidden vector and one output row, 16 at a time.

This is for outputs that meet a single hidden vector, where a block would be mostly empty. Such a
row's gradient is a multiple of the hidden vector, so only that multiple is written down.
"""

from w2v.base.jit import inner
from w2v.cpu.logistic import logistic_step
from w2v.cpu.rows import accumulate
from w2v.cpu.simd import (
    LANES,
    from_bits,
    join,
    load,
    prefetch,
    run_sums,
    store,
    total,
    where,
    zeros,
)
from w2v.cpu.structs import Floats
from w2v.cpu.workspace import GROUP, Model, Plan


@inner
def train_pairs(model: Model, plan: Plan, hidden: Floats, errors: Floats) -> float:
    """Adds to `errors`, and puts each pair's step in place of its label. Returns the loss."""
    stride, weights, scores = model.stride, model.weights, plan.steps
    first_pair = plan.inputs + plan.outputs
    rows, sources = plan.rows + first_pair, plan.sources + first_pair
    scales = plan.scales + first_pair
    for index in range(plan.pairs, plan.pairs + GROUP):
        sources[index] = 0

    loss = zeros(LANES)
    for first in range(0, plan.pairs, LANES):
        count = min(plan.pairs - first, LANES)
        for at in range(first, first + count, GROUP):
            w0, w1 = weights + rows[at] * stride, weights + rows[at + 1] * stride
            w2, w3 = weights + rows[at + 2] * stride, weights + rows[at + 3] * stride
            h0, h1 = hidden + sources[at] * stride, hidden + sources[at + 1] * stride
            h2, h3 = hidden + sources[at + 2] * stride, hidden + sources[at + 3] * stride
            s0 = s1 = s2 = s3 = zeros(LANES)
            for column in range(0, stride, LANES):
                s0 += load(w0 + column, LANES) * load(h0 + column, LANES)
                s1 += load(w1 + column, LANES) * load(h1 + column, LANES)
                s2 += load(w2 + column, LANES) * load(h2 + column, LANES)
                s3 += load(w3 + column, LANES) * load(h3 + column, LANES)
            store(scores + (at - first), run_sums(join(s0, s1, s2, s3), LANES))

        nodes = 0
        for lane in range(count):
            nodes |= (rows[first + lane] >= model.first_node) << lane
        used = from_bits((1 << count) - 1, LANES)
        labels = load(scales + first, LANES)
        is_node = where(from_bits(nodes, LANES), 1.0, 0.0)
        steps, batch_loss = logistic_step(load(scores, LANES), labels, 1.0 - labels, is_node)
        store(scales + first, steps)
        loss += where(used, batch_loss, 0.0)

        for at in range(first, first + count):
            row, error = weights + rows[at] * stride, errors + sources[at] * stride
            step, later = scales[at], weights + rows[at + LANES] * stride
            for column in range(0, stride, LANES):
                prefetch(later + column)
                accumulate(error + column, step * load(row + column, LANES))
    return total(loss)
