"""`mpiexec -n 2 w2v train --distributed`, from start to exit."""

import json
import os
import signal
import sys
import time
from pathlib import Path

import pytest

from tests.distributed.team import launch, outcome
from tests.models.planted import SENTENCES, word_purity, write_lines
from w2v import Word2Vec
from w2v.formats.model_file import read_model_file


@pytest.fixture
def start(tmp_path):
    corpus = write_lines(tmp_path / "corpus", SENTENCES)
    usual = ["--distributed", "--device", "cpu", "--vector-size", 16, "--sample", 0]
    return lambda *others: launch(2, "-m", "w2v", "train", corpus, *usual, *others)


def descendants(pid):
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return [each for child in map(int, children) for each in [child, *descendants(child)]]


def wait_for_progress(process, checkpoint):
    def position():
        return checkpoint.exists() and read_model_file(checkpoint).meta["checkpoint"]["position"]

    before = position()
    while process.poll() is None and position() == before:
        time.sleep(0.001)


@pytest.mark.skipif(sys.platform != "linux", reason="it looks into /proc")
def test_a_job_that_is_terminated_and_loses_a_rank_ends_with_the_same_bytes(start, tmp_path):
    alone, model, checkpoint = (tmp_path / name for name in ("alone", "model", "progress"))
    status, output, errors = outcome(start("-o", alone, "--json"))
    assert status == 0
    assert errors.count("Training CBOW") == errors.count("with 2 ranks") == 1
    report = json.loads(output)
    assert (report["ranks"], report["tokens"], report["traffic"]["link"]) == (2, 6000, "MPI")
    assert word_purity(Word2Vec.load(alone)) == 1

    command = "-o", model, "--checkpoint", checkpoint, "--checkpoint-every", 0
    wait_for_progress(process := start(*command), checkpoint)
    process.send_signal(signal.SIGTERM)
    _, _, errors = outcome(process)
    assert errors.count("Progress is saved") == errors.count("Terminated") == 1

    wait_for_progress(process := start(*command), checkpoint)
    os.kill(descendants(process.pid)[-1], signal.SIGKILL)
    assert outcome(process)[0] != 0
    assert not model.exists()

    status, _, errors = outcome(start(*command))
    assert (status, errors.count("Resuming")) == (0, 1)
    assert model.read_bytes() == alone.read_bytes()


def test_rank_0_reports_another_ranks_error_once(start, tmp_path):
    with (tmp_path / "corpus").open("ab") as corpus:
        corpus.write(b"caf\xe9\n")
    status, output, errors = outcome(start("-o", tmp_path / "model", "--quiet"))
    assert (status, output, len(errors.splitlines())) == (1, "", 1)
    assert errors.startswith("Error: rank 1: ")
    assert "is not utf-8 text" in errors


def test_a_rank_that_exits_early_does_not_leave_the_others_waiting():
    script = (
        "from w2v import Word2Vec\n"
        "model = Word2Vec(distributed=True)\n"
        "if model.rank == 0:\n"
        "    model.build_vocab([['a', 'b']])"
    )
    status, _, errors = outcome(launch(2, "-c", script))
    assert status != 0
    assert "rank 1 has exited" in errors


@pytest.mark.parametrize("options", [["--text", "item"], ["--session", "user", "--item", "item"]])
def test_ranks_share_a_table(tmp_path, options):
    rows = [f"{user},{word} {word}" for user, words in enumerate(SENTENCES) for word in words]
    (tmp_path / "log.csv").write_text("\n".join(["user,item", *rows]))
    usual = ["--distributed", "--device", "cpu", "--epochs", 1, "--json", "-o", tmp_path / "m"]
    status, output, errors = outcome(
        launch(2, "-m", "w2v", "train", tmp_path / "log.csv", *options, *usual)
    )
    assert status == 0, errors
    report = json.loads(output)
    assert (report["tokens"], report["files"]) == (12_000 if "--text" in options else 6000, 1)
