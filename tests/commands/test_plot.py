import sys
from xml.etree import ElementTree

import pytest

from tests.vectors.samples import random_vectors, royals, run, write_model


@pytest.fixture(autouse=True)
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_model("m", royals())


@pytest.mark.parametrize(("name", "start"), [("p.png", b"\x89PNG"), ("p.pdf", b"%PDF")])
def test_the_name_chooses_the_format(tmp_path, name, start):
    result = run("plot", "m", "king", "apple", "--topn", 1, "-o", name)
    assert result.stderr == f"Drew 3 words in {name}\n"
    assert (tmp_path / name).read_bytes().startswith(start)


def test_labels_are_drawn_as_they_are_spelled():
    words = ["$x$", r"$\frac$", "<b>&", "_under", r"a\$b", "é"]
    write_model("m", random_vectors([*words, "a\0\n", 7]))
    assert run("plot", "m", "7", "-o", "p.svg").exit_code == 0
    labels = {element.text for element in ElementTree.parse("p.svg").findall(".//{*}text")}
    assert labels == {*words, r"a\x00\n", "7"}


@pytest.mark.parametrize(
    ("word", "out", "status", "message"),
    [
        ("qeuen", "p.png", 1, "'queen'"),
        ("king", "p.txt", 2, "must end in"),
        ("king", "missing/p.png", 1, "no folder"),
    ],
)
def test_a_refused_plot_writes_nothing(tmp_path, word, out, status, message):
    result = run("plot", "m", word, "-o", out)
    assert result.exit_code == status
    assert message in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["m"]


def test_without_matplotlib_it_says_what_to_install(monkeypatch):
    monkeypatch.delitem(sys.modules, "w2v.vectors.picture", raising=False)
    monkeypatch.setitem(sys.modules, "matplotlib.style", None)
    assert "pip install matplotlib" in run("plot", "m", "king", "-o", "p.png").stderr
