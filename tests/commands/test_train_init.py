"""`w2v train` with --init, --lock and --lock-init."""

import json

import pytest

from tests.models.planted import (
    SENTENCES,
    documents,
    saved,
    sentences,
    trained,
    word_purity,
    write_lines,
)
from tests.vectors.samples import run
from w2v import Doc2Vec, Word2Vec

MORE = sentences(300, topics="axy", seed=1)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_lines(tmp_path / "more", MORE)
    return tmp_path


def train_on(device, *options):
    arguments = "more", "-o", "new", "--device", device, "--json", "--sample", 0
    return run("train", *arguments, *options)


def unmoved(old, new):
    return [key for key in new if key in old and new[key].tobytes() == old[key].tobytes()]


def test_a_model_goes_on_with_its_own_settings(device, folder):
    model = trained(device, sg=1, hs=1, negative=0, optimizer="adagrad", seed=5, epochs=3)
    model.save("old")
    report = json.loads(train_on(device, "--init", "old").stdout)
    assert (report["vocabulary"], report["found"], report["locked"]) == (80, 10, 0)
    model.build_vocab(MORE, update=True)
    model.train(MORE)
    assert (folder / "new").read_bytes() == saved(model)


def test_lock_init_holds_a_whole_model_while_new_words_learn(device):
    old = trained(device, sg=1)
    old.save("old")
    report = json.loads(train_on(device, "--init", "old", "--lock-init").stdout)
    new = Word2Vec.load("new")
    assert report["locked"] == 60
    assert unmoved(old.wv, new.wv) == new.locked_words == list(old.wv)
    assert word_purity(new) == 1


def test_lock_init_holds_a_models_tags_too(device, folder):
    old = Doc2Vec(documents(SENTENCES), vector_size=16, sample=0, device=device)
    old.save("old")
    assert "--documents" in train_on(device, "--init", "old").stderr
    train_on(device, "--init", "old", "--lock-init", "--documents", "lines")
    new = Doc2Vec.load("new")
    assert len(new.dv) == 600
    assert unmoved(old.dv, new.dv) == new.locked_tags == list(range(300))


@pytest.mark.parametrize("name", ["old.txt", "old.bin.gz", "old.w2v"])
def test_bare_vectors_start_the_words_that_the_corpus_has(device, name):
    old = trained(device).wv
    old.save(name) if name.endswith("w2v") else old.save_word2vec_format(name, binary="bin" in name)
    report = json.loads(train_on(device, "--init", name, "--lock-init").stdout)
    assert (report["vocabulary"], report["found"], report["locked"]) == (30, 10, 10)
    assert sorted(unmoved(old, Word2Vec.load("new").wv)) == [f"a{i}" for i in range(10)]


@pytest.mark.parametrize("listed", [b"a1\na2\nq7\n", b"\xef\xbb\xbfa1\r\n\r\n a2 \tq7\r\na1"])
def test_a_list_locks_its_words_and_says_how_many_it_missed(device, folder, listed):
    old = trained(device).wv
    old.save("old")
    (folder / "list").write_bytes(listed)
    result = train_on(device, "--init", "old", "--lock", "list")
    assert json.loads(result.stdout)["locked"] == 2
    assert "not in the vocabulary" in result.stderr
    assert sorted(unmoved(old, Word2Vec.load("new").wv)) == ["a1", "a2"]


def test_digits_in_a_list_lock_integer_keys(folder):
    walks = [[int(word, 16) for word in words] for words in SENTENCES]
    old = Word2Vec(walks, vector_size=16, epochs=1, device="cpu")
    old.save("old")
    write_lines(folder / "more", walks)
    (folder / "list").write_text("161\n162\n")
    train_on("cpu", "--init", "old", "--lock", "list", "--epochs", 1)
    assert sorted(unmoved(old.wv, Word2Vec.load("new").wv)) == [161, 162]


@pytest.mark.parametrize(
    ("option", "alpha"), [("--skipgram", 0.07), ("--cbow", Word2Vec(hs=1).alpha)]
)
def test_another_mode_brings_its_own_rate(option, alpha):
    trained("cpu", sg=1, hs=1, alpha=0.07, epochs=1).save("old")
    train_on("cpu", "--init", "old", option)
    assert Word2Vec.load("new").alpha == alpha


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--init old --vector-size 8", "--vector-size must be 16"),
        ("--init old --lock list", "none can be locked"),
        ("--init old -o old", "it is also an input"),
        ("--init more", "more"),
    ],
)
def test_what_cannot_work_is_refused(folder, options, message):
    trained("cpu", epochs=1).save("old")
    (folder / "list").write_text("q7\n")
    result = train_on("cpu", *options.split())
    assert result.exit_code == 1
    assert message in result.stderr.splitlines()[-1]
    assert not (folder / "new").exists()
