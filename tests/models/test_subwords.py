"""Subwords and features: what they learn, and that the rest of a model's life works with them."""

import json
import signal

import gensim
import numpy as np
import pytest

from tests.models.planted import (
    FEATURES,
    SENTENCES,
    SHAPE,
    STEMS,
    TEXT,
    UNSEEN,
    WORD_MODES,
    each,
    prose,
    purity,
    saved,
    write_lines,
)
from tests.training.breaks import at_step, signal_self
from tests.vectors.samples import run
from w2v import CallbackAny2Vec, FastText, KeyedVectors, Word2Vec
from w2v.corpus.files.unpacking import Encoding
from w2v.corpus.tables.features import read_features
from w2v.errors import SettingError, UnknownKeyError, UnsupportedError
from w2v.training import heuristics, trainer


def untrained(device, **settings):
    model = FastText(device=device, **SHAPE | settings)
    model.build_vocab(TEXT)
    return model


def trained(device="cpu", **settings):
    (model := untrained(device, **settings)).train()
    return model


@each(WORD_MODES)
def test_an_unknown_word_is_like_those_with_its_stem(device, mode):
    wv = trained(device, **{"sg": 0} | mode).wv
    assert purity(wv[wv.index_to_key], [word[:4] for word in wv]) == 1
    for word in UNSEEN:
        assert {key[:4] for key, _ in wv.most_similar(word, topn=5)} == {word[:4]}


def test_a_vector_is_the_mean_of_its_rows_and_only_used_buckets_have_one(device):
    model = trained(device, bucket=10_000)
    wv, used = model.wv, set()
    for row, word in enumerate([*wv, *UNSEEN]):
        buckets = gensim.models.fasttext.ft_ngram_hashes(word, 3, 6, 10_000)
        rows = [*wv.vectors_ngrams[buckets], *model.network.own_rows[row : row + 1]]
        assert wv[word] == pytest.approx(np.mean(rows, axis=0), abs=2e-5)
        used |= set(buckets * wv.has_index_for(word))
    assert wv.subwords.ids.tolist() == sorted(used)


def test_every_query_takes_unknown_words(device, tmp_path):
    trained(device).save(tmp_path / "m")
    wv = KeyedVectors.load(tmp_path / "m", mmap="r")
    vector = wv["walking"]
    assert "walking" in wv
    assert not wv.has_index_for("walking")
    assert (wv[["walk1", "walking"]] == [wv["walk1"], vector]).all()
    assert wv.most_similar("walking")[0][0] == wv.similar_by_vector(vector)[0][0]
    rows, _ = wv.nearest(["walking", "walk1", vector], device=device)
    assert rows[0].tolist() == rows[2].tolist()
    assert wv.get_mean_vector(["walking"], pre_normalize=False) == pytest.approx(vector)
    assert wv.doesnt_match(["walk22", "walk33", "walk1", "sing22"]) == "sing22"
    assert wv.most_similar_to_given("walk22", ["sing22", "walked"]) == "walked"
    assert wv.rank("walk22", "sing22") > 10
    assert list(wv.vectors_for_all(["walking", "walk1"], allow_inference=False)) == ["walk1"]
    (tmp_path / "pairs").write_text("Walk22 walk1 9\nwalk22 sing22 1\nzzz walk1 2\n")
    _, spearman, unknown = wv.evaluate_word_pairs(tmp_path / "pairs")
    assert (spearman.statistic > 0, unknown) == (True, 0)
    assert not wv["zzz"].any()
    with pytest.raises(UnknownKeyError, match="none of its n-grams"):
        wv.most_similar("zzz")
    wv.add_vector("walking", -vector)
    assert (wv["walking"] == -vector).all()


@pytest.mark.parametrize("sg", [0, 1])
def test_the_same_bytes_with_any_threads_callbacks_or_breaks(device, tmp_path, monkeypatch, sg):
    monkeypatch.setattr(heuristics, "EXCHANGES", 100)  # several rounds to a period
    monkeypatch.setattr("w2v.cpu.exchange.WORDS_FOR_A_THREAD", 3)
    expected = saved(trained(device, sg=sg, workers=1))
    assert saved(trained(device, sg=sg, workers=3)) == expected
    (model := untrained(device, sg=sg)).train(callbacks=[CallbackAny2Vec()])
    assert saved(model) == expected
    monkeypatch.setattr(trainer, "POLL_SECONDS", 0)
    with at_step(30, signal_self(signal.SIGINT)), pytest.raises(KeyboardInterrupt):
        untrained(device, sg=sg).train(checkpoint=tmp_path / "saved")
    assert 0 < len(FastText.load(tmp_path / "saved").loss_history) < 5
    (model := untrained(device, sg=sg)).train(checkpoint=tmp_path / "saved")
    assert saved(model) == expected


def test_locks_edits_and_new_words(device, tmp_path):
    trained(device).save(tmp_path / "m")
    model = FastText.load(tmp_path / "m", device=device)
    model.lock(["walk1"])
    model.wv["sing1"] = model.wv["bake1"]
    locked, more = model.wv["walk1"].copy(), [["walk1", "walk2", "walking", "sing1"]] * 3
    model.build_vocab(more, update=True)
    model.train(more)
    assert (model.wv["walk1"] == locked).all()
    assert model.wv.similarity("sing1", "bake1") > 0.95
    assert model.wv.most_similar("walking")[0][0].startswith("walk")


HARD = {
    "bursts": lambda: [*prose(600), ["nation"] * 20_000, *[["nations", "national"] * 200] * 9],
    "long prefixes": lambda: [[f"https://shop.example/item/{w}" for w in s] for s in prose(600)],
    "100 lines": lambda: prose(100),
}


@pytest.mark.parametrize("sg", [0, 1])
@pytest.mark.parametrize("name", HARD)
def test_it_does_not_diverge(device, name, sg):
    text = HARD[name]()
    features = {word: ["everything"] for words in text for word in words}
    model = FastText(text, sg=sg, alpha=0.1, features=features, device=device, **SHAPE)
    assert model.loss_history[-1] < model.loss_history[0] < (1 + model.negative) * np.log(2)
    assert np.abs(model.wv.vectors).max() < 20  # fastText reaches 9 on these


def test_a_new_item_gets_a_vector_from_its_features(device, tmp_path):
    Word2Vec(SENTENCES, sg=1, features=FEATURES, device=device, **SHAPE).save(tmp_path / "m")
    wv = KeyedVectors.load(tmp_path / "m")
    for topic in STEMS:
        vector = wv.vector_from_features([f"kind {topic}", "all", "unheard of"])
        assert {key[0] for key, _ in wv.similar_by_vector(vector, topn=5)} == {topic}
        assert wv[f"{topic}10"] == pytest.approx(vector, abs=1e-6)
    assert "g1" not in wv
    with pytest.raises(UnknownKeyError, match="none of the features"):
        wv.vector_from_features(["size10"])


FILES = {
    "lines.txt": "".join(f"{key} {key[0]} size{key[1:]}\n" for key in FEATURES),
    "tabs.txt": "".join(f"{key}\t{key[0]}\tsize{key[1:]}\r\n" for key in FEATURES),
    "one.csv": "sku;words\n" + "".join(f"{key};{key[0]} size{key[1:]}\n" for key in FEATURES),
    "index.csv": ",sku,x\n"
    + "".join(f"{n},{k},{k[0]} size{k[1:]}\n" for n, k in enumerate(FEATURES)),
    "long.csv": "sku,x\n" + "".join(f"{key},{key[0]}\n{key},size{key[1:]}\n" for key in FEATURES),
    "lists.jsonl": "".join(
        json.dumps({"sku": k, "x": [k[0], f"size{k[1:]}"]}) + "\n" for k in FEATURES
    ),
    "two.csv": "sku,kind,size\n" + "".join(f"{key},{key[0]},{key[1:]}\n" for key in FEATURES),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_of_features(tmp_path, name):
    (tmp_path / name).write_text(FILES[name])
    text, options = write_lines(tmp_path / "text", SENTENCES), ["--device", "cpu", "--json"]
    result = run("train", text, "--features", tmp_path / name, "-o", tmp_path / "m", *options)
    assert json.loads(result.stdout)["with_features"] == 60
    features = {key: [key[0], f"size{key[1:]}"] for key in FEATURES}
    expected, wv = (
        Word2Vec(SENTENCES, features=features, device="cpu").wv,
        KeyedVectors.load(tmp_path / "m"),
    )
    assert (wv.vectors == expected.vectors).all()
    query = {"kind": "a", "size": 1} if name == "two.csv" else ["a", "size1"]
    assert (wv.vector_from_features(query) == expected.vector_from_features(["a", "size1"])).all()


@pytest.mark.parametrize(
    "text",
    [
        "sku,colour,\nmug,red,\n",
        "Catalogue,\n,\nsku,colour\nmug,red\n",
        "sep=;\nsku;colour\nmug;red\n",
        "colour,Item\nred,mug\n",
    ],
)
def test_a_table_of_features_as_a_spreadsheet_saves_it(tmp_path, text):
    (tmp_path / "f.csv").write_text(text)
    assert read_features(tmp_path / "f.csv", Encoding(), None) == {"mug": ["red"]}


def test_a_table_of_features_may_have_no_header(tmp_path):
    (tmp_path / "f.csv").write_text("odd,red\na2,blue\n")
    text = write_lines(tmp_path / "text", SENTENCES)
    command = "train", text, "--features", tmp_path / "f.csv", "-o", tmp_path / "m", "--json"
    assert "--no-header" in run(*command).stderr
    assert json.loads(run(*command, "--no-header", "--device", "cpu").stdout)["with_features"] == 1


def test_the_command_trains_the_librarys_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_lines(tmp_path / "text", TEXT)
    run("train", "text", "--subwords", "--min-n", 2, "-o", "m", "--device", "cpu")
    model = FastText(corpus_file="text", min_n=2, device="cpu")
    assert (tmp_path / "m").read_bytes() == saved(model)
    assert (
        run("nearest", "m", "walking").stdout.split()[0] == model.wv.most_similar("walking")[0][0]
    )
    assert run("plot", "m", "walking", "-o", "a.svg").exit_code == 0
    result = run("train", "text", "--init", "m", "--subwords", "--max-n", 4, "-o", "n")
    assert "cannot change" in result.stderr


def test_gensims_model_carries_over():
    theirs = gensim.models.FastText(TEXT, vector_size=8, bucket=500, epochs=1, workers=1)
    words = [*theirs.wv.index_to_key, *UNSEEN]
    assert FastText.from_gensim(theirs).wv[words] == pytest.approx(theirs.wv[words], abs=1e-6)


def test_what_is_refused():
    with pytest.raises(UnsupportedError, match="by sgd alone"):
        FastText(TEXT, optimizer="adagrad")
    with pytest.raises(UnsupportedError, match="min_n is a keyword of FastText"):
        Word2Vec(min_n=3)
    with pytest.raises(SettingError, match="max_n must be at least min_n"):
        FastText(max_n=2)
    with pytest.raises(SettingError, match="bucket cannot change"):
        untrained("cpu").bucket = 5
    with pytest.raises(SettingError, match="no key that has features"):
        Word2Vec(SENTENCES, features={"other": ["x"]}, device="cpu")
