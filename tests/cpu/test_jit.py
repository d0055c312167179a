"""Compiled code on disk must follow the source of what it calls, and only that."""

import shutil
import subprocess
import sys

import w2v.jit

CALLER = "from w2v.jit import jit\nfrom w2v.middle import inside\n@jit\ndef f(): return inside()"
MIDDLE = "from w2v.jit import inner\nfrom w2v.far import X\n@inner\ndef inside(): return X"
RUN = "from w2v.caller import f; print(f(), len(f.stats.cache_hits))"


def test_the_cache_notices_an_edit_two_imports_away(tmp_path):
    package = tmp_path / "w2v"
    package.mkdir()
    shutil.copy(w2v.jit.__file__, package)

    def value_and_hits(**sources):
        for name, source in sources.items():
            (package / f"{name}.py").write_text(source)
        output = subprocess.check_output([sys.executable, "-Bc", RUN], cwd=tmp_path, text=True)
        return output.split()

    assert value_and_hits(__init__="", caller=CALLER, middle=MIDDLE, far="X = 1") == ["1", "0"]
    assert value_and_hits(unrelated="X = 3") == ["1", "1"]
    assert value_and_hits(far="X = 2") == ["2", "0"]
