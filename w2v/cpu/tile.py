"""Trains one tile: 32 windows that share their negatives, with each distinct row read once.

Its slot holds the hidden vectors if any pairs refer to them, then a gradient for each input and
for each output.
"""

from w2v.base.jit import inner
from w2v.base.job import TILE, Objective
from w2v.cpu.blocks import train_blocks
from w2v.cpu.context import gather_cbow, scatter_cbow, weigh_cbow, weigh_skipgram
from w2v.cpu.pairs import train_pairs
from w2v.cpu.plan import SHARED_LEVELS, plan_inputs, plan_outputs, plan_pairs
from w2v.cpu.rows import clear, copy, prefetch_row
from w2v.cpu.simd import LANES, count_bits
from w2v.cpu.structs import Floats
from w2v.cpu.workspace import GROUP, Capacity, Flag, Model, Plan, Text


def is_sparse(objective: Objective) -> bool:
    """Whether a target meets so few hidden vectors that it is trained in pairs, not in blocks."""
    return objective.cbow or not objective.window.radius


def tile_capacity(objective: Objective, shared_negatives: int, path: int) -> Capacity:
    inputs = TILE + objective.window.reach + TILE * objective.tags
    if is_sparse(objective):
        hiddens = TILE if objective.cbow else TILE * objective.tags
        outputs, pairs = shared_negatives + 2**SHARED_LEVELS, hiddens * (1 + path)
    else:
        hiddens, outputs, pairs = 0, shared_negatives + TILE * (1 + path), 0
    slot_rows = hiddens + inputs + outputs + GROUP
    return Capacity(inputs, outputs, pairs, inputs + 1, slot_rows, objective.tags)


@inner
def train_tile(
    model: Model, text: Text, plan: Plan, tile: int, slot: Floats, cbow: Flag, sparse: Flag
) -> tuple[float, float]:
    """Fills `slot` and the plan's entries. Returns the loss and the number of predictions."""
    stride, weights = model.stride, model.weights
    next_tile = tile + text.length  # in the next slot, which this thread will probably take
    prefetch_row(text.words + (next_tile * TILE - LANES), TILE + 3 * LANES)
    plan_inputs(model, text, plan, tile * TILE)
    if cbow is None:
        weigh_skipgram(model, plan)
    else:
        weigh_cbow(plan)
    plan_outputs(model, text, plan, tile)
    if sparse is not None:
        plan_pairs(model, plan)
    inputs = plan.inputs
    for entry in range(inputs, inputs + 2 * GROUP):  # the kernels ask for the rest as they go
        prefetch_row(weights + plan.rows[entry] * stride, stride)

    hiddens = plan.windows if model.cbow else inputs
    hidden, first_gradient = (slot, hiddens) if model.sparse else (plan.vectors, 0)
    gradients = slot + first_gradient * stride
    for entry in range(inputs + plan.outputs):
        plan.sources[entry], plan.scales[entry] = first_gradient + entry, 1
    if cbow is not None:
        gather_cbow(model, plan, hidden)
    else:
        for index in range(inputs):
            copy(hidden + index * stride, weights + plan.rows[index] * stride, stride)

    errors = plan.errors if model.cbow else gradients
    clear(errors, hiddens * stride)
    loss = train_blocks(model, plan, hidden, hiddens, errors, gradients + inputs * stride)
    if sparse is not None:
        loss += train_pairs(model, plan, hidden, errors)
    if cbow is not None:
        scatter_cbow(model, plan, gradients)
        return loss, float(count_bits(plan.active))

    predictions = 0.0
    for window in range(plan.windows):
        predictions += plan.sizes[window]
    return loss, predictions
