"""Unedited scripts, in an environment that has gensim and in one that has not."""

import importlib.metadata
import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

import w2v
from tests.optional import require
from w2v.errors import W2VError
from w2v.gensim.supplying import MODULES

SCRIPTS = Path(__file__).parent / "scripts"


@pytest.fixture(scope="module")
def bare_python(tmp_path_factory):
    """It has every package of this environment but gensim."""
    venv.create(folder := tmp_path_factory.mktemp("venv"), symlinks=True)
    [packages] = folder.glob("lib/*/site-packages")
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        if not entry.name.startswith("gensim"):
            (packages / entry.name).symlink_to(entry)
    python = folder / "bin" / "python"
    assert subprocess.run([python, "-c", "import gensim"], capture_output=True).returncode
    return python


@pytest.fixture(params=["without gensim", "with gensim"])
def python(request):
    if request.param == "without gensim":
        return request.getfixturevalue("bare_python")
    require("gensim")
    return sys.executable


def run(python, folder, *arguments):
    environment = os.environ | {"PYTHONPATH": str(Path(w2v.__file__).parents[1])}
    command = [python, "-m", "w2v.gensim", *arguments]
    return subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, timeout=600
    )


def test_a_script_gets_its_arguments_and_gives_its_status(python, tmp_path):
    done = run(python, tmp_path, SCRIPTS / "tutorial.py", "--help", "a b")
    assert done.stdout == "w2v.api.word2vec ['--help', 'a b'] True\n", done.stderr
    assert done.returncode == 3


def test_workers_have_gensim_replaced_too(python, tmp_path):
    done = run(python, tmp_path, SCRIPTS / "workers.py")
    assert done.stdout.split() == ["w2v.api.word2vec", "5", "w2v.api.word2vec"], done.stderr


def test_node2vec_and_karateclub_run_without_gensim(bare_python, tmp_path):
    require("node2vec"), require("karateclub")
    done = run(bare_python, tmp_path, SCRIPTS / "graphs.py")
    assert [float(purity) > 0.9 for purity in done.stdout.split()] == [True] * 3, done.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [([], 2, "Usage"), (["absent.py"], 2, "absent.py: No such"), (["bad.py"], 1, "ZeroDivision")],
)
def test_failures_end_as_in_python(bare_python, tmp_path, arguments, status, message):
    (tmp_path / "bad.py").write_text("1 / 0")
    done = run(bare_python, tmp_path, *arguments)
    assert (done.returncode, message in done.stderr) == (status, True)


@pytest.fixture
def hidden(monkeypatch):
    """As if gensim were not installed, in this process."""
    for name in [name for name in sys.modules if name.partition(".")[0] == "gensim"]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "gensim", None)
    yield
    sys.modules["gensim"] = None  # for monkeypatch to take away


def test_every_supplied_name_is_one_of_gensims_and_goes_with_the_block(request):
    require("gensim")
    for module, names in MODULES.items():
        assert all(hasattr(importlib.import_module(module), name) for name in names.split())
    request.getfixturevalue("hidden")
    before = [*sys.path], [*sys.meta_path]
    with w2v.replace_gensim():
        w2v.replace_gensim().close()
        for module, names in MODULES.items():
            for name in names.split():
                found = getattr(importlib.import_module(module), name)
                assert getattr(found, "__module__", "w2v").startswith("w2v")
        assert importlib.metadata.version("gensim") == sys.modules["gensim"].__version__
        assert not hasattr(sys.modules["gensim.models"], "anything")
        with pytest.raises(W2VError, match="needs gensim itself"):
            w2v.KeyedVectors(2).to_gensim()
    assert (sys.path, sys.meta_path) == before
    assert not sys.modules.keys() & MODULES.keys()


@pytest.mark.parametrize(
    "code",
    [
        "from gensim.models import LdaModel",
        "from gensim.models.ldamodel import LdaModel",
        "from gensim import corpora",
        "from gensim.utils import SaveLoad",
        "import gensim.downloader",
        "import gensim; gensim.models.LdaMulticore",
        "import gensim; gensim.corpora.Dictionary",
    ],
)
def test_another_part_of_gensim_is_an_import_error_that_says_so(hidden, code):
    with w2v.replace_gensim(), pytest.raises(ImportError, match="w2v does not cover gensim"):
        exec(code, {})


def test_a_gensim_that_cannot_be_imported_is_stood_in_for(hidden, tmp_path, monkeypatch):
    (tmp_path / "gensim.py").write_text("from scipy.linalg import triu")
    monkeypatch.syspath_prepend(tmp_path)
    del sys.modules["gensim"]
    with pytest.warns(UserWarning, match="triu"), w2v.replace_gensim():
        assert importlib.import_module("gensim.models").Word2Vec is w2v.Word2Vec
