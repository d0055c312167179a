"""Real processes, stopped by real signals."""

import signal
import subprocess
import sys
import time

import pytest
from click.testing import CliRunner

from benchmarks.crashes import crash
from tests.models.planted import prose, write_lines
from w2v.cli import cli


@pytest.fixture
def arguments(tmp_path):
    corpus = write_lines(tmp_path / "corpus.txt", prose())
    return [str(corpus), "--vector-size", "16", "--epochs", "20", "--workers", "1"]


def train(*arguments):
    return CliRunner().invoke(cli, ["train", *map(str, arguments)])


@pytest.mark.skipif(sys.platform != "linux", reason="it looks into /proc")
def test_kill_9_inside_and_between_saves(device, arguments, tmp_path):
    events = crash([*arguments, "--device", device], kills=2, lanes=1, folder=tmp_path)
    assert events["inside a save"] >= 1
    assert events["same bytes"] >= 1
    assert events["other bytes"] == 0


def test_sigterm_saves_and_the_same_command_resumes(arguments, tmp_path):
    start, alone, model, progress = (tmp_path / name for name in ["start", "alone", "m", "c"])
    train(arguments[0], "--vector-size", 16, "--epochs", 1, "--device", "cpu", "-o", start)
    arguments += ["--init", start, "--device", "cpu"]
    command = [*arguments, "-o", model, "--checkpoint", progress]
    program = [sys.executable, "-m", "w2v", "train", *command, "--checkpoint-every", "0"]
    with subprocess.Popen(program, stderr=subprocess.PIPE, text=True) as process:
        while not progress.exists() and process.poll() is None:
            time.sleep(0.001)
        process.send_signal(signal.SIGTERM)
        assert "Progress is saved" in process.stderr.read()
    assert (process.returncode, model.exists()) == (143, False)

    refused = train(*command, "--window", 3)
    assert (refused.exit_code, "Training" in refused.stderr) == (1, False)
    assert "it had window 5, not 3" in refused.stderr
    train(*arguments, "-o", alone)
    for _ in ("resumed", "finished already"):
        assert "Resuming" in train(*command).stderr
        assert model.read_bytes() == alone.read_bytes()
