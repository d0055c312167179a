"""Every two features work together, alike from Python and the command, or are refused by both."""

import itertools
import json
import re
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import w2v
from tests.models.planted import saved, sentences, write_lines
from tests.vectors.samples import run
from w2v.base.combinations import REFUSED
from w2v.devices.ranks import ALONE
from w2v.errors import CombinationError

KINDS = {
    "text": {},
    "sessions": {"session": "user", "item": "item"},
    "graph": {"graph": True, "walks": 2, "walk_length": 20},
}
FEATURES = {
    "phrases": {"phrases": True},
    "documents": {"documents": "rows"},
    "PV-DBOW": {"documents": "rows", "window": 0},
    "subwords": {"subwords": True, "bucket": 500},
    "features": {"features": "features.csv"},
    "optimizer": {"optimizer": "adagrad"},
    "init": {"init": "vectors"},
    "lock": {"lock": "lock"},
    "checkpoint": {"checkpoint": "checkpoint"},
    "distributed": {"distributed": True},
    "blend": {"blend": True},
    "ensemble": {"ensemble": 2},
    "bootstrap": {"ensemble": 2, "bootstrap": True},
    "tune": {"trials": 2, "pairs": "pairs"},
    "compare": {"shuffles": 5, "min_uses": 2},
}
IMPLIES = {"PV-DBOW": "documents", "bootstrap": "ensemble"}
SHAPE = {"vector_size": 16, "min_count": 1, "sample": 0, "epochs": 1, "negative": 5, "workers": 1}
CELLS = [
    *itertools.product(KINDS, FEATURES),
    *(pair for pair in itertools.combinations(FEATURES, 2) if pair != ("tune", "compare")),
]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("combinations")
    rare = [[f"r{at}", f"r{at + 1}"] for at in range(600)]  # beside which a pair is a phrase
    texts = [
        [*words, "new", "york"] if at < 12 else words for at, words in enumerate(sentences(96))
    ]
    write_lines(folder / "text", texts + rare)
    events = [(user, item) for user, items in enumerate(texts + rare) for item in items]
    pd.DataFrame(events, columns=["user", "item"]).to_csv(folder / "sessions", index=False)
    edges = {pair for words in texts for pair in itertools.pairwise(words)}
    nx.write_edgelist(nx.Graph(sorted(edges)), folder / "graph", data=False)
    rated = [[f"a{n}", f"{topic}{n + 1}", 9 * (topic == "a")] for n in range(9) for topic in "abcd"]
    write_lines(folder / "pairs", rated)
    (folder / "features.csv").write_text("item,colour\na1,red\nb1,red\nunseen,red\n")
    (folder / "lock").write_text("a1\n")
    w2v.Word2Vec(texts, **SHAPE | {"seed": 5}, device="cpu").wv.save(folder / "vectors")
    return folder


def implied(cell):
    has_subwords = "blend" in cell and "graph" not in cell
    return {*cell, *map(IMPLIES.get, cell), *["subwords"] * has_subwords}


def is_refused(cell):
    uses = implied(cell)
    return any(first in uses and uses & {*others} for first, others, _ in REFUSED)


def options_of(keywords):
    typed = {"--" + name.replace("_", "-"): value for name, value in keywords.items()}
    return [name if value is True else f"{name}={value}" for name, value in typed.items()]


def in_python(cell, kind, keywords):
    if "compare" in cell:
        return w2v.compare(kind, kind, **keywords)
    return w2v.tune(kind, **keywords).model if "tune" in cell else w2v.train(kind, **keywords)


@pytest.mark.parametrize("cell", CELLS, ids="+".join)
def test_each_cell(cell, device, files, tmp_path, monkeypatch):
    monkeypatch.chdir(files)
    for module in "devices.ranks", "model.settings":  # several ranks have tests of their own
        monkeypatch.setattr(f"w2v.{module}.join", lambda: ALONE)
    kind = cell[0] if cell[0] in KINDS else "text"
    keywords = SHAPE | KINDS[kind] | FEATURES.get(cell[0], {}) | FEATURES[cell[1]]
    keywords["device"] = device
    command = next((name for name in cell if name in ("tune", "compare")), "train")
    ending = [kind, "--json"] if command == "compare" else ["-o", tmp_path / "m"]
    Path("checkpoint").unlink(missing_ok=True)
    printed = run(command, kind, *ending, *options_of(keywords))
    Path("checkpoint").unlink(missing_ok=True)
    if is_refused(cell):
        assert printed.exit_code == 2
        with pytest.raises(CombinationError, match="cannot be used together"):
            in_python(cell, kind, keywords)
        return

    assert printed.exit_code == 0, printed.stderr
    result = in_python(cell, kind, keywords)
    if command == "compare":
        assert json.loads(printed.stdout) == [change._asdict() for change in result]
        assert ("new_york" in [change.word for change in result]) == ("phrases" in cell)
        return
    assert (tmp_path / "m").read_bytes() == saved(result)
    check_each_took_effect(cell, w2v.load(tmp_path / "m", device=device))


def check_each_took_effect(cell, model):
    words, is_ensemble = model.wv, bool({"ensemble", "bootstrap"} & {*cell})
    assert isinstance(model, w2v.Ensemble) == is_ensemble
    assert words.reading.kind == (cell[0] if cell[0] in KINDS else "text")
    assert words.has_index_for("new_york") == ("phrases" in cell)
    assert hasattr(model, "dv") == bool({"documents", "PV-DBOW"} & {*cell})
    assert words.has_learned("a1x") == ("subwords" in implied(cell))
    assert bool(words.subwords and words.subwords.has_features("unseen")) == ("features" in cell)
    assert Path("checkpoint").exists() == ("checkpoint" in cell)
    if not is_ensemble:
        assert model.locked_words == ["a1"] * ("lock" in cell)
        assert model.optimizer == ("adagrad" if "optimizer" in cell else "sgd")
    if cell == ("init", "lock"):
        assert np.array_equal(words["a1"], w2v.load("vectors")["a1"])


def test_the_manual_shows_what_is_refused():
    page = (Path(__file__).parents[1] / "docs" / "commands.md").read_text(encoding="utf-8")
    rows = re.findall(
        r"^\| (.*) \| (.*) \| (.*) \|$", page.split("## What combines")[1], re.MULTILINE
    )
    shown = [[cell.replace("`", "").lower() for cell in row] for row in rows[1 : 1 + len(REFUSED)]]
    assert shown == [[it.lower() for it in (a, ", ".join(b), why)] for a, b, why in REFUSED]
    assert {name for a, b, _ in REFUSED for name in (a, *b)} <= {*KINDS, *FEATURES}
