"""A tile's hidden vectors, and the way back from their errors to its inputs.

A CBOW window is a run of positions less its centre. Its sum is therefore a difference of running
sums, and its error goes back as two steps in a running sum: the cost does not grow with the radius.
"""

from w2v.base.jit import inner
from w2v.base.job import TILE
from w2v.cpu.rows import accumulate, add_scaled, clear
from w2v.cpu.simd import LANES, STRIP, load, prefetch_to_write, store, zeros
from w2v.cpu.structs import Floats
from w2v.cpu.workspace import ALL_WINDOWS, Model, Plan


@inner
def weigh_skipgram(model: Model, plan: Plan) -> None:
    """Each input is a hidden vector. Finds its weight in each window, and its load."""
    pitch, slope = plan.pitch, 1 / model.radius if model.soft else 0.0
    totals = plan.band + ALL_WINDOWS * pitch
    clear(totals, plan.inputs)
    for window in range(plan.windows):
        band, size, centre = plan.band + window * pitch, 0.0, plan.centre + window
        clear(band, plan.inputs)
        for tag in range(plan.tag_starts[window], plan.tag_starts[window + 1]):
            band[plan.tag_inputs[tag]] += 1
            size += 1
        for other in range(plan.edges[2 * window], plan.edges[2 * window + 1] - 1):
            other += other >= centre
            chance = 1 - slope * (abs(other - centre) - 1)  # that a drawn radius reaches it
            band[plan.nearby[other]] += chance
            size += chance
        plan.sizes[window] = size
    for window in range(plan.windows):
        add_scaled(totals, plan.band + window * pitch, 1.0, plan.inputs)
    for index in range(plan.inputs):
        plan.loads[index] = totals[index] * plan.repeats[index]


@inner
def weigh_cbow(plan: Plan) -> None:
    """Each window has a hidden vector of its own. Finds the inputs' loads."""
    loads, coverage, pitch = plan.loads, plan.coverage, plan.pitch
    clear(loads, plan.inputs)
    clear(coverage, plan.span + 1)
    clear(plan.band + ALL_WINDOWS * pitch, TILE)
    for window in range(plan.windows):
        plan.band[window * pitch + window] = 1
        plan.band[ALL_WINDOWS * pitch + window] = plan.active >> window & 1
        if plan.span:
            coverage[plan.edges[2 * window]] += 1
            coverage[plan.edges[2 * window + 1]] -= 1
            loads[plan.nearby[plan.centre + window]] -= 1
    for tag in range(plan.tag_starts[plan.windows]):
        loads[plan.tag_inputs[tag]] += 1
    windows = 0.0
    for other in range(plan.span):
        windows += coverage[other]
        loads[plan.nearby[other]] += windows
    for index in range(plan.inputs):
        loads[index] *= plan.repeats[index]


@inner
def gather_cbow(model: Model, plan: Plan, hidden: Floats) -> None:
    """Writes the mean, or the sum, of each window's inputs."""
    stride, weights, rows, edges = model.stride, model.weights, plan.rows, plan.edges
    sums = plan.vectors  # row i is the sum of the positions before i
    clear(sums, stride)
    for other in range(plan.span):
        row, at = weights + rows[plan.nearby[other]] * stride, sums + other * stride
        for column in range(0, stride, LANES):
            store(at + stride + column, load(at + column, LANES) + load(row + column, LANES))
    for window in range(plan.windows):
        scale = 1 / max(plan.sizes[window], 1.0) if model.mean else 1.0
        out, centre = hidden + window * stride, sums + (plan.centre + window) * stride
        left, right = sums + edges[2 * window] * stride, sums + edges[2 * window + 1] * stride
        if plan.span:
            for column in range(0, stride, LANES):
                before = load(centre + column, LANES) - load(left + column, LANES)
                after = load(right + column, LANES) - load(centre + stride + column, LANES)
                store(out + column, scale * (before + after))
        else:
            clear(out, stride)
        for tag in range(plan.tag_starts[window], plan.tag_starts[window + 1]):
            add_scaled(out, weights + rows[plan.tag_inputs[tag]] * stride, scale, stride)


@inner
def scatter_cbow(model: Model, plan: Plan, gradients: Floats) -> None:
    """Writes each input's gradient: the sum of its windows' errors."""
    stride, edges = model.stride, plan.edges
    changes = plan.vectors  # row i is how position i's error differs from that of the one before
    clear(changes, (plan.span + 1) * stride)
    for tag in range(plan.tag_starts[plan.windows]):
        clear(gradients + plan.tag_inputs[tag] * stride, stride)
    for window in range(plan.windows):
        error = plan.errors + window * stride
        if not model.mean:
            for column in range(0, stride, LANES):
                store(error + column, load(error + column, LANES) / max(plan.sizes[window], 1.0))
        for tag in range(plan.tag_starts[window], plan.tag_starts[window + 1]):
            add_scaled(gradients + plan.tag_inputs[tag] * stride, error, 1.0, stride)
        left, right = changes + edges[2 * window] * stride, changes + edges[2 * window + 1] * stride
        for column in range(0, stride if plan.span else 0, LANES):
            prefetch_to_write(gradients + window * stride + column)
            line = load(error + column, LANES)
            accumulate(left + column, line)
            store(right + column, load(right + column, LANES) - line)
    for column in range(0, stride - STRIP + 1, STRIP):
        sum_changes(model, plan, gradients, column, STRIP)
    for column in range(stride - stride % STRIP, stride, LANES):
        sum_changes(model, plan, gradients, column, LANES)


@inner
def sum_changes(model: Model, plan: Plan, gradients: Floats, column: int, lanes: int) -> None:
    """For one strip of columns. `lanes` must be a constant."""
    stride, running, written = model.stride, zeros(lanes), 0
    for other in range(plan.span):
        gradient = running = running + load(plan.vectors + other * stride + column, lanes)
        if 0 <= other - plan.centre < plan.windows:  # a window leaves out its own centre
            gradient -= load(plan.errors + (other - plan.centre) * stride + column, lanes)
        index = plan.nearby[other]
        if index < written:  # inputs are numbered as they first appear
            gradient += load(gradients + index * stride + column, lanes)
        store(gradients + index * stride + column, gradient)
        written = max(written, index + 1)
