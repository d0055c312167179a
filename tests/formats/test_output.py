import errno
import os
import signal
import stat
import subprocess
import sys

import pytest

from w2v.errors import OutputError
from w2v.formats import output
from w2v.formats.output import atomic_output, check_writable


@pytest.fixture(params=["unnamed draft", "named draft"])
def old(request, tmp_path, monkeypatch):
    """An existing file, on a system with O_TMPFILE and on one without."""
    if request.param == "named draft":
        monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    path = tmp_path / "model"
    path.write_bytes(b"old")
    return path


def write(path, content=b"new", then=None):
    with atomic_output(path) as file:
        file.write(content)
        if then:
            raise then


def assert_alone(path, content):
    assert list(path.parent.iterdir()) == [path]
    assert path.read_bytes() == content


def test_the_old_content_stays_until_the_block_ends(old):
    with atomic_output(old) as file:
        file.write(b"new")
        file.flush()
        assert old.read_bytes() == b"old"
    assert_alone(old, b"new")


def test_ctrl_c_leaves_the_old_file_and_nothing_else(old):
    with pytest.raises(KeyboardInterrupt):
        write(old, then=KeyboardInterrupt)
    assert_alone(old, b"old")


def test_a_full_disk_is_named_and_loses_nothing(old, monkeypatch):
    def no_space(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", no_space)
    with pytest.raises(OutputError, match=r"cannot write .*model: No space left"):
        write(old)
    assert_alone(old, b"old")


@pytest.mark.parametrize("pieces", [1, 50])
def test_a_fault_that_only_an_early_sync_hears_of_loses_nothing(old, monkeypatch, pieces):
    faults = [OSError(errno.EIO, os.strerror(errno.EIO))]

    def fail_once(_):
        if faults:
            raise faults.pop()

    monkeypatch.setattr(os, "fsync", fail_once)
    monkeypatch.setattr(output, "_SYNC_BYTES", 1)
    with pytest.raises(OutputError, match="Input/output error"), atomic_output(old) as file:
        file.writelines([bytes(10**6)] * pieces)
    assert_alone(old, b"old")


def test_kill_9_during_a_save_leaves_the_old_file(tmp_path):
    path = tmp_path / "model"
    path.write_bytes(b"old")
    script = (
        "import os, sys\nfrom w2v.formats.output import atomic_output\n"
        "with atomic_output(sys.argv[1]) as file:\n"
        "    file.write(bytes(10**6)); os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-c", script, path]).returncode == -signal.SIGKILL
    assert path.read_bytes() == b"old"
    try:
        os.close(os.open(tmp_path, os.O_TMPFILE | os.O_WRONLY))
    except (AttributeError, OSError):
        return  # this file system has no unnamed files, so a draft may remain
    assert_alone(path, b"old")


def test_a_new_file_follows_the_umask_and_an_old_one_keeps_its_mode(old):
    old.chmod(0o604)
    before = os.umask(0o027)
    try:
        write(old)
        write(old.with_name("new"))
    finally:
        os.umask(before)
    assert stat.S_IMODE(old.stat().st_mode) == 0o604
    assert stat.S_IMODE(old.with_name("new").stat().st_mode) == 0o640


def test_a_symlink_is_followed(old):
    link = old.with_name("latest")
    link.symlink_to(old.name)
    write(link)
    assert link.is_symlink()
    assert old.read_bytes() == b"new"


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write(pipe)
        assert reader.read() == b"new"
    assert pipe.is_fifo()


def test_the_longest_name_can_be_written(tmp_path):
    write(tmp_path / ("n" * 255))
    assert_alone(tmp_path / ("n" * 255), b"new")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("missing/model", "there is no folder .*missing"),
        (".", "it is a folder"),
        ("new/", "it is a folder"),
        ("n" * 300, "name too long"),
    ],
)
def test_a_path_that_cannot_be_written_is_refused_early(tmp_path, name, message):
    with pytest.raises(OutputError, match=message):
        check_writable(f"{tmp_path}/{name}")


def test_a_read_only_folder_is_refused_early(tmp_path, monkeypatch):
    def read_only(*_):
        raise OSError(errno.EROFS, os.strerror(errno.EROFS))

    with monkeypatch.context() as patch:
        patch.setattr(os, "open", read_only)
        with pytest.raises(OutputError, match="Read-only file system"):
            check_writable(tmp_path / "model")


def test_a_read_only_file_is_not_replaced(old, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)
    with pytest.raises(OutputError, match="read-only"):
        write(old)
    assert_alone(old, b"old")


def test_an_input_is_refused_under_any_name(old):
    check_writable(old, inputs=[old.with_name("other"), "-"])
    assert_alone(old, b"old")
    old.with_name("link").symlink_to(old)
    with pytest.raises(OutputError, match="also an input"):
        check_writable(old.with_name("link"), inputs=[old])
