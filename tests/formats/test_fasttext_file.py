"""fastText's .bin files, both ways, against gensim and against files that fastText wrote."""

import gzip
import struct
import tracemalloc

import numpy as np
import pytest
from gensim.models import fasttext as gensim_fasttext
from gensim.test.utils import datapath

from tests.models.planted import SENTENCES, SHAPE
from tests.vectors.samples import run
from w2v import (
    FastText,
    KeyedVectors,
    Word2Vec,
    load_facebook_model,
    load_facebook_vectors,
    save_facebook_model,
)
from w2v.base.ngrams import NGrams
from w2v.errors import FormatError
from w2v.formats.fasttext_file import read_fasttext
from w2v.model.fasttext_network import network_from_fasttext

UNKNOWN = ["unknowable", "přízeň", "你好吗", "x", "😀a", "a1a2"]


def test_the_hash_is_fasttexts():
    buckets = 2**31 - 1
    cases = [
        ("a", 1, 3826002220),
        ("wh", 3, 1048167652),
        ("ž", 1, 2450023962),
        ("př", 3, 1927796095),
    ]
    for word, n, expected in [*cases, ("你", 1, 3745517534)]:
        assert NGrams(n, n, buckets).of([word])[1][0] == expected % buckets


@pytest.mark.parametrize(("min_n", "max_n"), [(3, 6), (1, 2), (2, 30)])
def test_the_ngrams_are_gensims(min_n, max_n):
    owners, buckets = NGrams(min_n, max_n, 1000).of([*UNKNOWN, "", "aaaaaa", "</s>"])
    for place, word in enumerate([*UNKNOWN, "", "aaaaaa"]):
        expected = gensim_fasttext.ft_ngram_hashes(word, min_n, max_n, 1000)
        assert sorted(buckets[owners == place]) == sorted(expected)
    assert owners.max() <= place


@pytest.mark.parametrize(
    "name", ["crime-and-punishment", "toy-model", "lee_fasttext_new", "lee_fasttext"]
)
def test_fasttexts_files_give_its_vectors(name):
    ours = load_facebook_vectors(datapath(f"{name}.bin"))
    theirs = gensim_fasttext.load_facebook_vectors(datapath(f"{name}.bin"))
    words = [word for word in theirs.index_to_key if word != "</s>"] + UNKNOWN
    assert ours.index_to_key == theirs.index_to_key
    assert ours[words] == pytest.approx(theirs[words], abs=1e-6)
    if name != "lee_fasttext_new":
        written = KeyedVectors.load_word2vec_format(datapath(f"{name}.vec"))
        words = [word for word in written if (word, name) != ("</s>", "lee_fasttext")]  # old rule
        assert ours[words] == pytest.approx(written[words], abs=1e-4)


@pytest.mark.parametrize("mode", [{}, {"hs": 1, "negative": 0, "sg": 0}, {"max_n": 0}])
def test_gensim_and_w2v_read_what_we_write(tmp_path, mode):
    text = [[*words, "přízeň"] for words in SENTENCES]
    model = FastText(text, device="cpu", bucket=5000, **SHAPE | mode)
    save_facebook_model(model, path := tmp_path / "m.bin")
    words = model.wv.index_to_key + UNKNOWN * bool(model.max_n)
    for other in gensim_fasttext.load_facebook_model(str(path)), load_facebook_model(path):
        assert other.wv[words] == pytest.approx(model.wv[words], abs=1e-5)
        assert (other.sg, other.hs, other.window) == (model.sg, model.hs, model.window)


@pytest.mark.parametrize(("sample", "share"), [(0, 1), (0.01, 0.01), (10, 26.18 / 6000), (9999, 1)])
def test_subsampling_is_written_as_the_share_that_fasttext_expects(tmp_path, sample, share):
    model = FastText(SENTENCES, device="cpu", bucket=99, **SHAPE | {"sample": sample})
    save_facebook_model(model, path := tmp_path / "m.bin")
    written = gensim_fasttext.load_facebook_model(str(path)).sample
    assert written == pytest.approx(share, rel=1e-4)
    assert written < 1  # or gensim would take it for a count
    assert load_facebook_model(path).sample == (0 if share == 1 else written)


@pytest.mark.parametrize("t", [1, 5])
def test_a_threshold_of_one_or_more_keeps_every_word(tmp_path, t):
    model = FastText(SENTENCES, device="cpu", bucket=99, **SHAPE | {"sample": 0.01})
    save_facebook_model(model, path := tmp_path / "m.bin")
    path.write_bytes(path.read_bytes().replace(struct.pack("<d", 0.01), struct.pack("<d", t), 1))
    assert load_facebook_model(path, device="cpu").train(SENTENCES, epochs=1) == (6000, 6000)


def test_the_commands_take_and_write_bin_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for kind in FastText, Word2Vec:
        (
            model := kind(
                SENTENCES, device="cpu", **SHAPE, **{"bucket": 999} if kind is FastText else {}
            )
        ).save("m")
        assert run("export", "m", "m.bin", "--format", "fasttext").exit_code == 0
        query = "a1a" if kind is FastText else "a1"
        assert run("nearest", "m.bin", query).stdout.split()[::2] == [
            w for w, _ in model.wv.most_similar(query)
        ]
    assert "--force" in run("export", "m", "m.bin").stderr


def test_a_loaded_model_trains_on(device, tmp_path):
    model = load_facebook_model(datapath("lee_fasttext_new.bin"), device=device)
    before = model.wv.vectors.copy()
    text = [["the", "government", "said", "zzyzxgovernment"]] * 50
    model.build_vocab(text, update=True)
    model.train(text)
    rows = model.wv.get_indices(text[0][:3])
    changed = (model.wv.vectors[: len(before)] != before).any(axis=1)
    assert np.flatnonzero(changed).tolist() == sorted(rows)
    assert all(model.wv.similarity(model.wv.index_to_key[row], before[row]) > 0.9 for row in rows)
    assert model.wv.has_index_for("zzyzxgovernment")


def test_a_written_softmax_is_as_good_when_it_is_read_again(tmp_path):
    model = FastText(SENTENCES, hs=1, negative=0, bucket=999, device="cpu", **SHAPE)
    save_facebook_model(model, tmp_path / "m.bin")
    (loaded := load_facebook_model(tmp_path / "m.bin", device="cpu")).train(
        SENTENCES, epochs=1, start_alpha=1e-4
    )
    assert loaded.loss_history[0] == pytest.approx(model.loss_history[-1], rel=0.05)


def test_words_in_another_encoding_keep_their_vectors():
    named, raw = (
        load_facebook_vectors(datapath("cp852_fasttext.bin"), each) for each in ("cp852", "utf-8")
    )
    assert "který" in named.index_to_key
    assert (named.vectors == raw.vectors).all()


def test_the_tree_is_fasttexts():
    """By its rule: of equals it takes a node before a word, and later words first."""
    file = read_fasttext(datapath("toy-model.bin"))
    header, counts = file.header._replace(loss=1, bucket=0), np.array([2, 2, 1, 1])
    four = file._replace(header=header, words=list("abcd"), spellings=list("abcd"), counts=counts)
    network, _ = network_from_fasttext(
        four._replace(inputs=file.inputs[:4], outputs=file.outputs[:4])
    )
    assert network.tree.leaf_steps.tolist() == [5, 2, 0, 1]
    assert network.tree.node_steps.tolist() == [3, 4, -1]


def toy(**changes):
    with open(datapath("toy-model.bin"), "rb") as file:
        data = bytearray(file.read())
    places = {"version": 4, "dim": 8, "bucket": 40, "size": 64, "words": 68, "pruned": 84}
    for name, value in changes.items():
        struct.pack_into("<q" if name == "pruned" else "<i", data, places[name], value)
    return bytes(data)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (toy(version=13), "too new"),
        (toy(pruned=0), "quantised"),
        (toy(bucket=2**31 - 1), "truncated"),
        (toy(size=2**30, words=2**30), "truncated"),
        (toy(bucket=-1), "damaged"),
        (gzip.compress(toy(bucket=2**31 - 1)), "damaged"),
        (gzip.compress(toy(size=2**30, words=2**30)), "truncated"),
        (toy()[:-1], "truncated"),
        (toy()[:50], "truncated"),
        (b"2 3\n" + b"word 0.1 0.2 0.3\n" * 9, "not a fastText model"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_without_allocating_what_it_claims(tmp_path, data, cause):
    (tmp_path / "m.bin").write_bytes(data)
    tracemalloc.start()
    try:
        with pytest.raises(FormatError, match=cause):
            load_facebook_vectors(tmp_path / "m.bin")
        assert tracemalloc.get_traced_memory()[1] < 2**25
    finally:
        tracemalloc.stop()


def test_a_classifier_is_refused():
    with pytest.raises(FormatError, match="a fastText classifier"):
        load_facebook_model(datapath("pang_lee_polarity_fasttext.bin"))
