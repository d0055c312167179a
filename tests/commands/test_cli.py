"""What every command shares: exit statuses, and one line in place of a traceback."""

import errno
import os
import signal
import subprocess
import sys
from importlib.metadata import version

import pytest

from tests.vectors.samples import royals, run, write_model
from w2v.errors import FormatError

PROGRAM = [sys.executable, "-m", "w2v"]


def test_version():
    assert run("--version").stdout == f"w2v {version('w2v')}\n"


def test_help_lists_the_commands_without_importing_numpy():
    command = [sys.executable, "-X", "importtime", "-m", "w2v", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    for name in ("train", "nearest", "infer", "evaluate", "export", "plot", "info"):
        assert f"\n  {name}" in result.stdout
    assert "numpy" not in result.stderr


@pytest.mark.parametrize("arguments", [["fly"], ["info"], ["nearest", "m", "--topn", "0"]])
def test_wrong_usage_exits_with_2(arguments):
    assert run(*arguments).exit_code == 2


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [
        (FormatError("m is odd"), 1, "Error: m is odd"),
        (OSError(errno.EACCES, "Permission denied", "m"), 1, "Error: m: Permission denied"),
        (MemoryError("Unable to allocate"), 1, "Error: out of memory. Unable to allocate"),
        (KeyboardInterrupt(), 130, "Interrupted"),
    ],
)
def test_a_failure_is_one_line(monkeypatch, error, status, message):
    def fail(_):
        raise error

    monkeypatch.setattr("w2v.commands.info._describe", fail)
    result = run("info", "m")
    assert (result.exit_code, result.stdout, result.stderr) == (status, "", f"{message}\n")


def test_a_missing_file_or_a_folder_is_named(tmp_path):
    assert run("info", tmp_path / "m").stderr == f"Error: {tmp_path}/m: No such file or directory\n"
    assert run("info", tmp_path).stderr == f"Error: {tmp_path}: Is a directory\n"


def test_a_warning_is_one_plain_line(tmp_path):
    (tmp_path / "v").write_text("a 1.5\na 2.5\n")
    result = run("info", tmp_path / "v")
    [line] = result.stderr.splitlines()
    assert result.exit_code == 0
    assert line.startswith(f"Warning: {tmp_path}/v: ")


def test_sigterm_unwinds_and_exits_with_143(tmp_path):
    command = [*PROGRAM, "nearest", write_model(tmp_path / "m", royals()), "--json"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as process:
        print("king", file=process.stdin, flush=True)
        assert "prince" in process.stdout.readline()  # each answer comes before the next query
        process.send_signal(signal.SIGTERM)
        assert (process.wait(), process.stderr.read()) == (143, "Terminated\n")


@pytest.mark.parametrize(
    "arguments", ["info m", "nearest m king", "nearest m", "export m out.txt", "info --help"]
)
def test_a_closed_pipe_ends_a_command_quietly(tmp_path, monkeypatch, arguments):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    write_model(tmp_path / "m", royals())
    (tmp_path / "out.txt").symlink_to("/dev/stdout")
    reader, writer = os.pipe()
    os.close(reader)
    pipes = {"input": b"king\n", "stdout": writer, "stderr": subprocess.PIPE}
    result = subprocess.run([*PROGRAM, *arguments.split()], cwd=tmp_path, **pipes)
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, b"")


def test_a_warning_into_a_closed_pipe_stops_nothing(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    (tmp_path / "v").write_text("a 1.5\na 2.5\n")
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run(
        [*PROGRAM, "info", tmp_path / "v"], stdout=subprocess.PIPE, stderr=writer
    )
    os.close(writer)
    assert (result.returncode, result.stdout.decode()) == (0, run("info", tmp_path / "v").stdout)
