"""`compare` finds a change of use, and little else."""

import collections
import json

import numpy as np
import pandas as pd
import pytest

from tests.models.planted import SHAPE, sentences, write_lines
from tests.vectors.samples import run
from w2v import Corpus, Ensemble, Word2Vec, compare
from w2v.corpus.reading import LogReading
from w2v.corpus.resampling import document_bounds, sides_of
from w2v.errors import CorpusError
from w2v.model.settings import resolve_settings
from w2v.studies.comparison import Split, judge

SETTINGS = SHAPE | {"epochs": 2}


def moved(texts):
    """a1 is used where b1 was, and no longer among its own topic."""
    return [[{"b1": "a1", "a1": "a2"}.get(word, word) for word in words] for words in texts]


def test_a_planted_change_is_found(device):
    changes = compare(sentences(600), moved(sentences(600, seed=1)), device=device, **SETTINGS)
    first = changes[0]
    assert (first.word, first.q < 0.05) == ("a1", True)
    assert first.shift > 3 * max(change.shift for change in changes[1:])
    assert [{word[0] for word in side} for side in first[3:]] == [{"a"}, {"b"}]
    assert len(changes) == 59
    assert all(change.word[0] in "ab" for change in changes if change.q < 0.05)
    assert [change.q for change in changes] == sorted(change.q for change in changes)


def test_one_authors_habit_is_no_change(tmp_path, monkeypatch):
    """One file in twelve has a1's other use. With lines as the unit, that would look certain."""
    monkeypatch.chdir(tmp_path)
    for side in "ab":
        (tmp_path / side).mkdir()
        for number in range(12):
            texts = sentences(48, seed=number + 12 * (side == "b"))
            habit = [["a1", "b2", "b3", "b4"] * 5] * 20 * ((side, number) == ("b", 0))
            write_lines(tmp_path / side / str(number), texts + habit)
    options = ["--vector-size", 16, "--sample", 0, "--epochs", 2, "--device", "cpu"]
    result = run("compare", "a", "b", *options, "--json")
    assert "Shuffling 12 files with 12 files" in result.stderr
    [change] = [each for each in json.loads(result.stdout) if each["word"] == "a1"]
    assert change["q"] > 0.2
    by_lines = json.loads(run("compare", "a", "b", *options, "--json", "--by-lines").stdout)
    assert [each["q"] < 0.05 for each in by_lines if each["word"] == "a1"] == [True]
    listed = run("compare", "a", "b", *options, "--fdr", 1).stdout.splitlines()
    assert [line.split("\t")[0] for line in listed[1:]] == [
        each["word"] for each in sorted(json.loads(result.stdout), key=lambda each: -each["shift"])
    ]


def test_with_no_change_few_lists_have_a_word():
    """Distances as they really come: skewed, larger for rare words, and with a level for each."""
    rng = np.random.default_rng(0)
    sizes, levels = np.geomspace(15, 5000, 800), rng.normal(0, 0.3, 800)

    def split():
        counts = rng.poisson(sizes, (2, 800))
        noise = levels + 0.1 * rng.standard_t(4, 800)
        return Split((1 / counts.clip(1)).sum(axis=0) ** 0.4 * np.exp(noise), counts)

    lists = [judge(split(), [split() for _ in range(24)], 20)[2] <= 0.05 for _ in range(100)]
    assert sum(map(any, lists)) <= 9
    real = split()
    real.distances[400:420] *= 4
    rows, shifts, rates = judge(real, [split() for _ in range(24)], 20)
    assert len({*rows[rates <= 0.05]} ^ {*range(400, 420)}) <= 4
    planted = (rows >= 400) & (rows < 420)  # three quarters of their squared distance is the change
    assert shifts[planted] ** 2 == pytest.approx(0.75 * real.distances[rows[planted]], rel=0.2)


def test_lines_stay_together_in_runs():
    assert set(np.diff(document_bounds(Corpus.from_tokens([["a"]] * 5000)))) == {5}


def test_files_against_one_long_file_is_no_change(tmp_path):
    texts = sentences(1200)
    np.random.default_rng(0).shuffle(texts)
    files = [write_lines(tmp_path / str(n), texts[50 * n : 50 * n + 50]) for n in range(12)]
    changes = compare(
        Corpus.from_files(files),
        Corpus.from_files(write_lines(tmp_path / "b", texts[600:])),
        **SETTINGS,
    )
    assert changes[0].q > 0.05


def test_both_sides_must_be_split_alike():
    with pytest.raises(CorpusError, match="same tokenizer"):
        compare(Corpus.from_texts(["A b"]), Corpus.from_texts(["A b"], tokenize="whitespace"))


def test_the_help_shows_the_defaults_that_are_used():
    shown, used = (
        " ".join(run("compare", "--help").stdout.split()),
        resolve_settings({}, {"compare"}),
    )
    assert f"either side. [default: {used.window}]" in shown
    assert f"[default: {used.negative}, or 0" in shown
    assert ("predicts its neighbours. [default]" in shown) == used.sg


@pytest.fixture
def speeches(tmp_path):
    """Twelve speakers a side, whose rows take turns. One of them has a1's other use."""
    texts = sentences(24 * 48)
    rows = [
        (f"s{at % 24}", words)
        for at, words in enumerate(np.random.default_rng(0).permutation(texts))
    ]
    rows[::50] = [("s0", ["a1", "b2", "b3", "b4"] * 5)] * len(rows[::50])
    table = pd.DataFrame(
        {"who": who, "side": "ba"[int(who[1:]) % 2], "text": " ".join(words)} for who, words in rows
    )
    table.to_csv(tmp_path / "speeches.csv", index=False)
    return table, tmp_path / "speeches.csv"


def test_by_takes_both_sides_from_one_table_and_unit_keeps_speakers_whole(speeches, tmp_path):
    _, path = speeches
    settings = SETTINGS | {"device": "cpu"}
    by_speakers, by_rows = (
        compare(path, by="side", **settings, **how) for how in ({"unit": "who"}, {})
    )
    [q], [q_by_rows] = ([it.q for it in each if it.word == "a1"] for each in (by_speakers, by_rows))
    assert q_by_rows < 0.05 < 0.2 < q

    options = [
        "--vector-size",
        16,
        "--min-count",
        1,
        "--sample",
        0,
        "--epochs",
        2,
        "--device",
        "cpu",
    ]
    result = run(
        "compare", path, "--by", "side", "--unit", "who", "--json", "--window", 5, *options
    )
    assert "A is a, and B is b\nShuffling 12 units with 12 units" in result.stderr
    assert json.loads(result.stdout) == [change._asdict() for change in by_speakers]


@pytest.mark.parametrize("kind", ["text", "log"])
def test_a_bootstrap_draws_whole_units(speeches, kind, monkeypatch):
    table, path = speeches
    table["text"] += " " + table["who"]
    table.to_csv(path)
    events = table.assign(item=table["text"].str.split()).explode("item").reset_index()
    log = Corpus.from_events(events, "index", "item", unit="who")
    samples, train = [], Word2Vec.train

    def spy(model, corpus, **keywords):
        samples.append(collections.Counter(words[-1] for words in corpus))
        return train(model, corpus, **keywords)

    monkeypatch.setattr(Word2Vec, "train", spy)
    Ensemble(
        log if kind == "log" else Corpus.from_files(path, unit="who"),
        2,
        True,
        epochs=1,
        vector_size=16,
        device="cpu",
    )
    sizes = table["who"].value_counts()
    for sample in samples:
        draws = [count / sizes[who] for who, count in sample.items()]
        assert (sum(draws), all(each % 1 == 0 for each in draws), max(draws) > 1) == (
            24,
            True,
            True,
        )


def test_a_session_that_spans_both_sides_is_divided():
    events = pd.DataFrame({"user": [1] * 4 + [2] * 2, "item": [*"abcdef"], "arm": [*"xxyyyy"]})
    log = Corpus.read(events, LogReading(session="user", item="item", by="arm"))
    assert list(map(list, sides_of(log))) == [[["a", "b"]], [["c", "d"], ["e", "f"]]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("compare {} --by who", "has 24"),
        ("compare {}", "two corpora, or one table and --by"),
        ("compare {} --by side --unit side", "several units"),
        ("compare {} --by side --unit who --by-lines", "cannot be used together"),
        ("train {} --unit who -o {}.w2v", "--unit needs --bootstrap"),
    ],
)
def test_what_units_and_sides_need(speeches, options, message):
    assert message in run(*options.replace("{}", str(speeches[1])).split()).stderr


def test_a_row_with_no_unit_is_an_error(tmp_path):
    (tmp_path / "t.csv").write_text("who,text\nx,a b\n,c d\n,\n")
    with pytest.raises(CorpusError, match="1 rows have text, but not one value in 'who'"):
        Corpus.from_files(tmp_path / "t.csv", unit="who")
