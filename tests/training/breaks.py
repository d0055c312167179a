"""Ways to cut a tiny run into many pieces, and to break it off between them."""

import contextlib
import itertools
import os

import pytest

from w2v.api.base import run_classes
from w2v.base import token_store
from w2v.training import monitor, schedule, trainer
from w2v.training.checkpoint import Checkpoint
from w2v.training.trainer import Trainer


class Crash(Exception):
    pass


def shrink_chunks(patch):
    """Chunks of about 2,000 tokens, trained a few rounds at a time."""
    patch.setattr(token_store, "STRIPE", 256)
    patch.setattr(schedule, "CHUNK_SEGMENTS", 8)
    patch.setattr(trainer, "POLL_SECONDS", 0)
    patch.setattr(monitor, "POLL_SECONDS", 0)


@contextlib.contextmanager
def at_step(number, action):
    """Calls `action` when a run is about to take its step with this number."""
    steps, counter = Trainer.steps, itertools.count()

    def counted(*arguments):
        for share in steps(*arguments):
            if next(counter) == number:
                action()
            yield share

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Trainer, "steps", counted)
        yield


def crash():
    raise Crash


def signal_self(number):
    return lambda: os.kill(os.getpid(), number)


def train_through_crashes(make_model, path, every_steps, **options):
    """A finished model, and the number of crashes on the way. Each comes just after a save."""
    for crashes in itertools.count():
        model = make_model()
        kind = run_classes(model.runtime)[1]
        with pytest.MonkeyPatch.context() as patch:

            def save_and_crash(checkpoint, network, position, model=model, save=kind.save):
                save(checkpoint, network, position)
                if position.epoch < model.epochs:
                    raise Crash

            patch.setattr(kind, "save", save_and_crash)
            with at_step(every_steps, lambda patch=patch: patch.setattr(Checkpoint, "due", True)):
                try:
                    model.train(checkpoint=path, **options)
                except Crash:
                    continue
        return model, crashes
