"""A model remembers how its data was read, and every entrance goes on in that way."""

import json
import shutil
import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import w2v
from tests.models.planted import SENTENCES, SHAPE, document_purity, saved, word_purity, write_lines
from tests.models.test_saved_versions import folder as version
from tests.vectors.samples import run
from w2v import Corpus, Doc2Vec, Ensemble, FastText, KeyedVectors, Word2Vec
from w2v.errors import CorpusError, SettingError

SMALL = ["--vector-size", 16, "--device", "cpu"]
TINY = {"vector_size": 16, "device": "cpu"}
WALKING = ["--graph", "--directed", "--q", 0.25, "--walk-length", 20, "--walks", 2]
COLUMNS = ["--session", "user", "--item", "item", "--time", "at", "--gap", "30m"]
PROSE = [" ".join(words) + ", New York." * (at % 9 == 0) for at, words in enumerate(SENTENCES)]
ITEMS = ["red mug", "mug", "red", "blue cup", "plate"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    nx.write_edgelist(nx.relaxed_caveman_graph(6, 8, 0.2, seed=0), "edges", data=False)
    users, steps = np.divmod(np.arange(600), 6)
    times = pd.Timestamp("2024-05-01") + pd.to_timedelta(steps + 60 * (steps > 2), "min")
    items = np.random.default_rng(0).choice(ITEMS, 600)
    pd.DataFrame({"user": users, "item": items, "at": times}).to_csv("log.csv", index=False)
    (tmp_path / "prose").write_text("\n".join(PROSE))
    write_lines(tmp_path / "text", SENTENCES)
    return tmp_path


def train(data, output, *options):
    result = run("train", data, "-o", output, "--json", *SMALL, *options)
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


@pytest.mark.parametrize(("data", "options"), [("edges", WALKING), ("log.csv", COLUMNS)])
def test_init_reads_as_the_model_did(folder, data, options):
    train(data, "old", *options)
    train(data, "told", "--init", "old", *options)
    for fewer in [], options[: 1 if data == "edges" else 4]:
        train(data, "new", "--init", "old", *fewer)
        assert (folder / "new").read_bytes() == (folder / "told").read_bytes()
    assert saved(w2v.train(data, init="old", device="cpu")) == (folder / "told").read_bytes()


def test_init_can_be_told_otherwise():
    train("edges", "graph", *WALKING)
    train("edges", "new", "--init", "graph", "--undirected", "--walks", 3)
    reading = w2v.load("new").reading
    assert (reading.directed, reading.walks, reading.q, reading.walk_length) == (False, 3, 0.25, 20)
    assert train("log.csv", "log", *COLUMNS)["sentences"] == 200
    assert train("log.csv", "new", "--init", "log", "--gap", "none")["sentences"] == 100
    unordered = train("log.csv", "new", "--init", "log", "--gap", "none", "--time", "none")
    assert (unordered["sentences"], w2v.load("new").reading.time) == (100, ())
    assert train("text", "new", "--init", "graph", "--tokenize", "whitespace")["kind"] == "text"


def test_a_model_that_is_given_as_init_stays_as_it_is():
    old = w2v.train("edges", graph=True, directed=True, **TINY)
    before, new = saved(old), w2v.train("edges", init=old)
    assert saved(old) == before != saved(new)
    assert new.reading == old.reading


@pytest.mark.parametrize(("kind", "advice"), [("graph", "add --graph"), ("log", "--session")])
def test_a_model_of_version_3_does_not_say_how_and_so_it_is_asked(kind, advice):
    data, options = ("edges", WALKING) if kind == "graph" else ("log.csv", COLUMNS)
    shutil.copy(version(3) / f"{kind}.w2v", "old")
    assert advice in run("train", data, "--init", "old", "-o", "new").stderr
    assert train(data, "new", "--init", "old", *options)["found"] == len(w2v.load("old").wv)


def test_found_counts_the_new_corpuss_known_words():
    train("text", "old")
    result = run("train", "edges", "--graph", "--init", "old", "-o", "new", "--json", *SMALL)
    assert json.loads(result.stdout)["found"] == 0
    assert "old has none of the corpus's words" in result.stderr


@pytest.mark.parametrize("holder", ["vectors", "ensemble"])
def test_vectors_and_ensembles_keep_the_tokenizer_and_phrases(holder):
    corpus = Corpus.from_texts(PROSE).with_phrases()
    if holder == "vectors":
        Word2Vec(corpus, **SHAPE, device="cpu").wv.save("old")
    else:
        Ensemble(corpus, 2, **SHAPE, device="cpu").save("old")
    asked = [run("nearest", "old", *words).stdout for words in (["new_york"], ["New", "York!"])]
    assert asked[0] == asked[1] == run("nearest", "old", stdin="New York\n").stdout[:-1] != ""
    train("prose", "new", "--init", "old")
    assert w2v.load("new").split("NEW YORK!") == ["new_york"]


def test_a_log_brings_its_defaults_to_every_class():
    log = Corpus.from_events("log.csv", "user", "item")
    for kind in FastText, Doc2Vec:
        model = kind(log, **TINY)
        assert (model.sample, model.negative, model.report.kept) == (0, 15, 600 * model.epochs)


@pytest.mark.parametrize("listed", ["red mug\n", "red mug\tgreen mug\n"])
def test_an_item_with_a_blank_is_locked_whole(folder, listed):
    (folder / "lock").write_text(listed)
    train("log.csv", "m", *COLUMNS, "--lock", "lock")
    assert w2v.load("m").locked_words == ["red mug"]


def test_item_names_the_column_of_features_without_a_log(folder):
    (folder / "f.csv").write_text("colour,sku\nred,a1\nred,b1\nblue,unseen\n")
    assert train("text", "m", "--features", "f.csv", "--item", "sku")["with_features"] == 2
    assert "--item needs --session" in run("train", "text", "-o", "m", "--item", "sku").stderr


def test_a_function_splits_files_and_tables(folder):
    def split(text):
        return [word.upper() for word in text.split("/") if word]

    lines = ["/".join([*words, "red mug"]) for words in SENTENCES]
    (folder / "lines").write_text("\n".join(lines))
    pd.DataFrame({"text": lines}).to_csv("rows.csv")
    expected = Word2Vec(Corpus.from_texts(lines, tokenize=split), **SHAPE, device="cpu")
    assert "RED MUG" in expected.wv
    for path in "lines", "rows.csv":
        assert saved(w2v.train(path, tokenize=split, **SHAPE, device="cpu")) == saved(expected)
    model = Word2Vec(corpus_file="lines", tokenize=split, **SHAPE, device="cpu")
    assert saved(model) == saved(expected)
    assert (model.infer_vectors(corpus_file="lines")[3] == model.infer_vector(lines[3])).all()


def test_the_studies_read_as_they_are_told(folder):
    lines = (" ".join([*words, "CAFÉ", "pad"]) for words in SENTENCES)
    (folder / "latin").write_text("\n".join(lines), encoding="latin-1")
    rated = [[f"a{n}", f"{topic}{n + 1}", 9 * (topic == "a")] for n in range(9) for topic in "abcd"]
    told = {"encoding": "latin-1", "tokenize": "words", "padding": "pad", "epochs": 1} | TINY
    for words in [
        Ensemble("latin", 2, **told).wv,
        w2v.tune("latin", 1, write_lines(folder / "pairs", rated), **told).model.wv,
        [change.word for change in w2v.compare("latin", "latin", shuffles=5, **told)],
    ]:
        assert {"café", "pad"} & {*words} == {"café"}
    with pytest.raises(SettingError, match="padding cannot apply to a Corpus"):
        Ensemble(Corpus.from_files("text"), 2, padding="a1")
    with pytest.raises(CorpusError, match="split by the words tokenizer"):
        w2v.train(Corpus.from_files("text", tokenize="words"), init=w2v.train("text", **TINY))


def test_compare_reads_a_pipe_once_even_beside_raw_prose(folder):
    (folder / "raw").write_text(
        "\n".join(", ".join(w * 2 for w in s).title() for s in ["abc"] * 300)
    )
    (folder / "bare").write_text("aa bb cc\n" * 300)
    options = [*SMALL, "--shuffles", 5, "--sample", 0, "--json"]
    piped = run("compare", "-", "raw", *options, stdin=(folder / "bare").read_text()).stdout
    assert piped == run("compare", "bare", "raw", *options).stdout
    assert {change["word"] for change in json.loads(piped)} == {"aa", "bb", "cc"}
    assert "only once" in run("compare", "-", "-", stdin="a b\n").stderr


def test_load_gives_each_file_its_own_class():
    (model := FastText(SENTENCES, bucket=100, **TINY)).save("fasttext")
    w2v.save_facebook_model(model, "facebook")
    model.wv.save("vectors")
    model.wv.export("exported.vec")
    expected = {"fasttext": FastText, "facebook": FastText, "vectors": KeyedVectors}
    expected |= {"exported.vec": KeyedVectors, version(1) / "word2vec.w2v": Word2Vec}
    expected |= {version(3) / "doc2vec.w2v": Doc2Vec, version(3) / "ensemble.w2v": Ensemble}
    assert {path: type(w2v.load(path)) for path in expected} == expected
    assert np.array_equal(w2v.load("exported.vec", mmap="r")["a1"], model.wv["a1"])


@pytest.mark.parametrize("name", ["m.bin", "m.vec.gz"])
def test_a_name_of_another_tools_format_is_remarked_on(name):
    assert "run w2v export" in run("train", "text", "-o", name, *SMALL).stderr
    assert "export" not in run("train", "text", "-o", "m.bin.w2v", *SMALL).stderr


@pytest.mark.parametrize("module", ["devices", "cpu.device", "corpus.graphs.walks", "api.plan"])
def test_any_layer_can_be_imported_first(module):
    code = f"import w2v.{module}; from w2v.devices import choose_device; choose_device('cpu')"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_history_is_joined_as_the_log_was():
    """Alone, milk leads to one of many bowls. After tea, it leads to a spoon."""
    sessions = [["tea", "milk", "spoon"]] * 100
    sessions += [[f"jug{at}", "milk", f"bowl{at % 50}"] for at in range(200)]
    events = [(number, item) for number, items in enumerate(sessions) for item in items]
    log = pd.DataFrame(events, columns=["user", "item"])
    options = {"phrases": {"threshold": 1}, "context": "before", "epochs": 50}
    model = w2v.train(log, session="user", item="item", **options, **TINY)
    rows, _ = model.recommend([["tea", "milk"], ["milk"]], topn=1)
    assert [model.wv.index_to_key[row][:4] for [row] in rows] == ["spoo", "bowl"]


def test_each_session_gets_a_vector_under_its_id(device):
    events = [(f"u{at}", item) for at, items in enumerate(SENTENCES) for item in items]
    pd.DataFrame(events, columns=["user", "item"]).to_csv("topics.csv", index=False)
    model = Doc2Vec(Corpus.from_events("topics.csv", "user", "item"), vector_size=16, device=device)
    assert document_purity(model.dv[[f"u{at}" for at in range(len(SENTENCES))]]) > 0.95
    assert word_purity(model) == 1

    assert (
        train("log.csv", "old", *COLUMNS, "--documents", "rows")["tags"] == 100
    )  # of 200 stretches
    assert train("log.csv", "new", "--init", "old")["tags"] == 100
    assert w2v.load("new").dv.get_vecattr("7", "count") == 12


def test_a_tables_column_of_text_is_remembered():
    lines = list(map(" ".join, SENTENCES))
    pd.DataFrame({"text": "x y z", "body": lines}).to_csv("rows.csv")
    train("rows.csv", "old", "--text", "body")
    for data in "rows.csv", "text":
        assert train(data, "new", "--init", "old")["tokens"] == 6000
    assert np.array_equal(*map(w2v.load("old").embed, (None, lines), ("rows.csv", None)))


def test_vectors_bring_their_phrases_to_a_corpus_and_those_cannot_change():
    vectors = w2v.train(Corpus.from_texts(PROSE), phrases=True, **TINY).wv
    assert "new_york" in w2v.train(Corpus.from_texts(PROSE), init=vectors, **TINY).wv
    for other in False, {"threshold": 1}:
        with pytest.raises(SettingError, match="phrases of init cannot change"):
            w2v.train("prose", init=vectors, phrases=other)


def test_a_fasttext_file_goes_on_with_white_space_even_in_raw_prose(folder):
    w2v.save_facebook_model(FastText(SENTENCES, bucket=100, **TINY), "facebook")
    (folder / "raw").write_text("Peace, at last, friends.\n" * 20)
    assert train("raw", "m", "--init", "facebook")["tokenize"] == "whitespace"


def test_saved_vectors_take_their_function_back():
    Word2Vec(corpus_file="text", tokenize=str.split, **TINY).wv.save("vectors")
    with pytest.raises(SettingError, match=r"wv\.tokenize"):
        (vectors := w2v.load("vectors")).embed("a1 a2")
    vectors.tokenize = lambda text: text.split("/")
    assert np.array_equal(vectors.embed("a1/a2"), vectors.embed([["a1", "a2"]])[0])


def test_new_text_has_whole_items(folder):
    model = w2v.train("log.csv", session="user", item="item", **TINY)
    lines, items = (
        ["red mug", "blue cup\tplate", "plate red"],
        [["red mug"], ["blue cup", "plate"], ["plate", "red"]],
    )
    (folder / "asked").write_text("\n".join(lines))
    assert list(map(model.split, lines)) == items
    for answer in model.embed, model.infer_vectors:
        assert answer(lines) == pytest.approx(answer(items))
        assert answer(corpus_file="asked") == pytest.approx(answer(items), abs=1e-6)
    for line, its_items in zip(lines, items, strict=True):
        assert (model.infer_vector(line) == model.infer_vector(its_items)).all()


def test_a_search_takes_an_item_with_a_blank_whole(folder):
    train("log.csv", "m", *COLUMNS)
    (folder / "baskets").write_text("red\tmug\nred mug\nblue cup\n")
    for line, query in enumerate(["red\tmug", "red mug", "blue cup"], 1):
        found = run("search", "m", "baskets", "-q", query, "--json")
        assert json.loads(found.stdout)[0]["line"] == line


def test_a_sessions_neighbours_are_found_from_an_item_with_a_blank():
    train("log.csv", "m", *COLUMNS, "--documents", "rows")
    model = w2v.load("m", device="cpu")
    ((expected, _),) = model.dv.most_similar([model.infer_vector(["blue cup"])], topn=1)
    assert run("nearest", "m", "--documents", "blue cup").stdout.split()[0] == str(expected)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: w2v.train(SENTENCES, text="x"), "text is for files"),
        (lambda: w2v.compare(SENTENCES, by="x"), "by is for files"),
        (lambda: w2v.train("text", phrases={"treshold": 1}), "phrases must be True, or a dict"),
        (lambda: w2v.blend("text", subwords=False), "has subwords"),
        (lambda: Ensemble("text", ensemble=3), "Write size"),
        (
            lambda: w2v.tune("edges", init=w2v.train("edges", graph=True, **TINY)),
            "has seen the edges",
        ),
    ],
)
def test_no_option_is_ignored(call, message):
    with pytest.raises(SettingError, match=message):
        call()


def test_a_blend_may_be_an_ensemble():
    assert len(w2v.blend("text", ensemble=2, epochs=1, bucket=100, **TINY).runs) == 2


def test_a_run_that_lacks_all_of_a_mean_is_left_out():
    ensemble = Ensemble([*SENTENCES, ["rare", "a1"] * 5], 8, bootstrap=True, epochs=1, **TINY)
    with pytest.warns(UserWarning, match="runs are left out"):
        of_sets = ensemble.interval(lambda wv: wv.n_similarity(["rare"], ["a1"]))
    with pytest.warns(UserWarning, match="runs are left out"):
        assert of_sets == pytest.approx(
            ensemble.interval(lambda wv: wv.similarity("rare", "a1")), abs=1e-5
        )


def test_embed_may_write_into_the_folder_that_it_reads(folder):
    train("text", "m")
    (folder / "texts").mkdir()
    shutil.copy("text", "texts")
    for name in "o.csv", "o.csv", "o.npy", "o.npy":
        assert "Wrote 300 vectors" in run("embed", "m", "texts", "-o", f"texts/{name}").stderr
