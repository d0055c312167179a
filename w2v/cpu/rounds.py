"""The loop that every thread runs. A round's phases: gradients by slot, updates by shard, then
solo updates by slot."""

from w2v.base.jit import jit
from w2v.base.job import LOSS_UNIT, TILE
from w2v.cpu.apply import apply_updates
from w2v.cpu.gradient_buffer import (
    GradientBuffer,
    ShardUpdates,
    collect,
    collect_solos,
    sort_updates,
)
from w2v.cpu.threads import TaskQueues, claim, report, wait
from w2v.cpu.tile import train_tile
from w2v.cpu.windows import plan_window, train_window
from w2v.cpu.workspace import Flag, Model, Plan, Text

GRADIENTS, SHARDS, SOLOS = range(3)


@jit
def run_rounds(
    model: Model,
    text: Text,
    buffer: GradientBuffer,
    queues: TaskQueues,
    thread: int,
    tile: Plan | None,
    window: Plan | None,
    pending: ShardUpdates,
    cbow: Flag,
    sparse: Flag,
    summed: Flag,
    first: int,
    stop: int,
    alpha: float,
    alpha_step: float,
) -> tuple[int, int]:
    """This thread's part of the loss and of the predictions, each × LOSS_UNIT.

    One of `tile` and `window` is None, and so is each flag that is off: Numba then compiles none of
    the kernels that they guard.
    """
    loss = predictions = finished = 0
    steps = 2 + buffer.leaves_solos
    for phase in range(steps * (stop - first)):
        index, step = first + phase // steps, phase % steps
        tasks = buffer.shards if step == SHARDS else text.width
        for turn in range(queues.threads):
            queue, done = (thread + turn) % queues.threads, 0
            while True:
                task = claim(queues, queue, phase, tasks)
                if task < 0:
                    break
                done += 1
                if step != GRADIENTS:
                    if step == SHARDS:
                        updates = collect(buffer, pending, text.width, task)
                    else:
                        updates = collect_solos(buffer, pending, task)
                    rate = alpha + index * alpha_step
                    apply_updates(model, buffer.gradients, pending, updates, rate, summed)
                    continue
                unit = index + task * text.length
                slot = buffer.gradients + task * buffer.slot_rows * model.stride
                slot_loss = slot_predictions = 0.0
                if tile is not None:
                    tile.inputs = tile.outputs = tile.pairs = 0
                    if unit * TILE < text.positions:
                        slot_loss, slot_predictions = train_tile(
                            model, text, tile, unit, slot, cbow, sparse
                        )
                    sort_updates(model, tile, buffer, task)
                if window is not None:
                    window.inputs = window.outputs = window.pairs = 0
                    if unit < text.positions:
                        slot_predictions = plan_window(model, text, window, unit)
                    if window.inputs:
                        slot_loss = train_window(model, window, slot)
                    sort_updates(model, window, buffer, task)
                loss += int(slot_loss * LOSS_UNIT + 0.5)
                predictions += int(slot_predictions * LOSS_UNIT + 0.5)
            report(queues, done)
        finished += tasks
        wait(queues, finished)
    return loss, predictions
