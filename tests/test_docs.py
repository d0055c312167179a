"""The manual's examples run as they are written, and its tables match the code."""

import importlib.util
import lzma
import os
import re
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest

import w2v
from w2v.cli import cli
from w2v.model.settings import Runtime, Settings

ROOT = Path(__file__).parents[1]
PAGES = [
    "blend",
    "subwords",
    "sessions",
    "graphs",
    "tuning",
    "trust",
    "walkthrough",
    "formats",
    "queries",
    "texts",
    "commands",
    "library",
    "documents",
    "extending",
    "ops",
    "gensim",
    "input",
    "checkpoints",
]


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def thinned_corpus():
    lines = lzma.decompress((ROOT / "data" / "wordnet.txt.xz").read_bytes()).splitlines(True)
    return lzma.compress(b"".join(lines[::40]), preset=0)


@pytest.mark.parametrize("name", PAGES)
def test_the_examples_run(name, thinned_corpus, tmp_path, monkeypatch, request):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "wordnet.txt.xz").write_bytes(thinned_corpus)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    replace = w2v.replace_gensim
    monkeypatch.setattr(w2v, "replace_gensim", lambda: request.addfinalizer(replace().close))

    examples = re.findall(r"^```(python|sh)\n(.*?)^```$", page(name), re.MULTILINE | re.DOTALL)
    examples = [each for each in examples if "books/" not in each[1]]  # of files that are not here
    absent = [package for package in ("torch", "spacy") if not importlib.util.find_spec(package)]
    examples = [each for each in examples if not any(f"import {p}" in each[1] for p in absent)]
    assert examples
    variables = {}
    for language, code in examples:
        if language == "python":
            exec(code, variables)
        else:
            subprocess.run(["bash", "-euo", "pipefail", "-c", code], check=True)


def test_every_option_of_train_is_described():
    options = {
        name for it in cli.commands["train"].params for name in (it.opts[0], *it.secondary_opts)
    }
    assert set(re.findall(r"`(--[\w-]+)", page("commands"))) == options - {"data", "--output"}


def test_every_setting_is_listed_with_its_default():
    listed = dict(re.findall(r"^\| `(\w+)` \| (.+?) \|", page("library"), re.MULTILINE))
    elsewhere = {
        "documents",
        "dbow_words",
        "tagged_lines",
        "workers",
        "progress",
        "distributed",
        "padding",
        *("min_n", "max_n", "bucket"),
    }
    assert listed["tokenize"].strip('`"') == w2v.Word2Vec().tokenize
    for field in (*fields(Settings), *fields(Runtime)):
        if field.name not in elsewhere:
            assert listed[field.name].strip('`"') == str(field.default), field.name
