"""Trains one tile: 32 windows that share their negatives, with each distinct row read once."""

from w2v.cpu.plan import plan_inputs, plan_outputs
from w2v.cpu.predict import predict
from w2v.cpu.rows import add_scaled, clear, prefetch_row, set_scaled
from w2v.cpu.state import Model, Plan, Text
from w2v.cpu.structs import Floats
from w2v.jit import inner
from w2v.job import TILE


@inner
def train_tile(model: Model, text: Text, plan: Plan, tile: int, box: Floats) -> tuple[float, float]:
    """Writes the inputs' gradients to `box`, then the outputs'. Returns (loss, predictions)."""
    plan_inputs(model, text, plan, tile * TILE)
    stride, weights, rows, inputs = model.stride, model.weights, plan.input_rows, plan.inputs
    for index in range(inputs):
        prefetch_row(weights + rows[index] * stride, stride)
    plan_outputs(model, text, plan, tile)
    starts, members, hidden, pitch = plan.starts, plan.members, plan.hidden, plan.pitch

    if model.cbow:
        clear(hidden, plan.windows * stride)
        for window in range(plan.windows):
            scale = 1 / (starts[window + 1] - starts[window]) if model.mean else 1.0
            for member in range(starts[window], starts[window + 1]):
                row = weights + rows[members[member]] * stride
                add_scaled(hidden + window * stride, row, scale, stride)
    else:
        for index in range(inputs):
            set_scaled(hidden + index * stride, weights + rows[index] * stride, 1.0, stride)
        clear(plan.shares, (TILE + 1) * pitch)
        for window in range(plan.windows):
            shares = plan.shares + window * pitch
            for member in range(starts[window], starts[window + 1]):
                shares[members[member]] += plan.member_weights[member]
        for window in range(plan.windows):
            add_scaled(plan.shares + TILE * pitch, plan.shares + window * pitch, 1.0, pitch)

    hiddens, errors = (plan.windows, plan.errors) if model.cbow else (inputs, box)
    loss = predict(model, plan, hiddens, errors, box + inputs * stride)

    if model.cbow:
        clear(box, inputs * stride)
        for window in range(plan.windows):
            scale = 1.0 if model.mean else 1 / (starts[window + 1] - starts[window])
            for member in range(starts[window], starts[window + 1]):
                add_scaled(box + members[member] * stride, errors + window * stride, scale, stride)

    predictions = 0.0
    for window in range(plan.windows):
        predictions += plan.hidden_counts[window]
    return loss, predictions
