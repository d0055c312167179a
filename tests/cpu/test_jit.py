"""Compiled code on disk must follow the source of what it calls, and only that."""

import shutil
import subprocess
import sys

import pytest

import w2v.base.jit

CALLER = (
    "from w2v.base.jit import jit\nfrom w2v.middle import inside\n@jit\ndef f(): return inside()"
)
MIDDLE = "from w2v.base.jit import inner\nfrom w2v.far import X\n@inner\ndef inside(): return X"
RUN = "from w2v.caller import f; print(f(), len(f.stats.cache_hits))"


@pytest.fixture
def value_and_hits(tmp_path):
    """Of a run in a new process, after the `sources` have been written."""
    package = tmp_path / "w2v"
    (package / "base").mkdir(parents=True)
    shutil.copy(w2v.base.jit.__file__, package / "base")

    def run(before="", **sources):
        for name, source in sources.items():
            (package / f"{name}.py").write_text(source)
        command = [sys.executable, "-Bc", before + RUN]
        return subprocess.check_output(command, cwd=tmp_path, text=True).split()

    assert run(__init__="", caller=CALLER, middle=MIDDLE, far="X = 1") == ["1", "0"]
    return run


def test_the_cache_notices_an_edit_two_imports_away(value_and_hits):
    assert value_and_hits(unrelated="X = 3") == ["1", "1"]
    assert value_and_hits(far="X = 2") == ["2", "0"]


def test_a_fault_in_the_cache_is_a_miss(value_and_hits, tmp_path):
    full_disk = "import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (3000, 3000)); "
    assert value_and_hits(full_disk, far="X = 2") == ["2", "0"]
    assert value_and_hits() == ["2", "0"]
    for entry in tmp_path.glob("w2v/__pycache__/*"):
        entry.write_bytes(b"")
    assert value_and_hits() == ["2", "0"]


def test_reading_text_and_edges_needs_none_of_numbas_runtime(tmp_path):
    (tmp_path / "pairs").write_text("a b\nb c\n")
    script = (
        "from numba.core.runtime import rtsys; from w2v import Corpus; import sys\n"
        "print(Corpus.from_files(sys.argv[1]).token_count, len(Corpus.from_graph(sys.argv[1])))\n"
        "print(rtsys._init)"
    )
    command = [sys.executable, "-c", script, tmp_path / "pairs"]
    subprocess.run(command, check=True)  # which may have to compile
    assert subprocess.check_output(command, text=True).split() == ["4", "30", "False"]
