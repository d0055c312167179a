"""A run outlives its checkpoint's disk, and can be taken up by the model that it stopped in."""

import errno
import os
import signal
import subprocess
import sys

import pytest

from tests.models.planted import SENTENCES, saved, sentences, trained, untrained, write_lines
from tests.optional import require
from tests.training.breaks import Crash, at_step, crash, signal_self
from w2v import Word2Vec
from w2v.errors import TrainingError

pytestmark = pytest.mark.usefixtures("small_chunks")


def test_a_checkpoint_on_a_full_disk_warns_and_training_goes_on(tmp_path, monkeypatch):
    def no_space(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", no_space)
    model = untrained("cpu", epochs=1)
    with pytest.warns(UserWarning, match="not saved.*No space left"):
        model.train(checkpoint=tmp_path / "p", checkpoint_every=0)
    assert saved(model) == saved(trained("cpu", epochs=1))


def updated(device):
    model = trained(device, epochs=2)
    model.build_vocab([["alone"], *sentences(90, "axy")], update=True)
    return model


@pytest.mark.parametrize("start", [untrained, updated])
@pytest.mark.parametrize("stop", [signal_self(signal.SIGINT), crash])
def test_the_same_object_resumes_again_and_again(device, tmp_path, start, stop):
    model, left_alone = start(device), start(device)
    left_alone.train(epochs=3)
    for step in (3, 70):
        with at_step(step, stop), pytest.raises((KeyboardInterrupt, Crash)):
            model.train(epochs=3, checkpoint=tmp_path / "p", checkpoint_every=0)
    model.train(epochs=3, checkpoint=tmp_path / "p")
    assert saved(model) == saved(left_alone)
    with pytest.raises(TrainingError, match="another run"):
        model.train(epochs=3, checkpoint=tmp_path / "p")


def test_a_loaded_checkpoint_resumes_and_an_edited_one_does_not(tmp_path):
    model = untrained("cpu")
    with at_step(300, signal_self(signal.SIGINT)), pytest.raises(KeyboardInterrupt):
        model.train(checkpoint=tmp_path / "p")
    model.wv.vectors[0] += 1
    with pytest.raises(TrainingError, match="starting weights"):
        model.train(checkpoint=tmp_path / "p")
    model = Word2Vec.load(tmp_path / "p", device="cpu")
    model.train(SENTENCES, checkpoint=tmp_path / "p")
    assert saved(model) == saved(trained("cpu"))


def test_tasks_that_mpi_cannot_see_are_an_error(tmp_path):
    require("mpi4py")
    text = write_lines(tmp_path / "text", SENTENCES)
    command = [sys.executable, "-m", "w2v", "train", text, "-o", tmp_path / "m", "--distributed"]
    result = subprocess.run(
        command, env=os.environ | {"SLURM_STEP_NUM_TASKS": "16"}, capture_output=True
    )
    assert (result.returncode, os.listdir(tmp_path)) == (1, ["text"])
    assert b"16 tasks were started" in result.stderr
