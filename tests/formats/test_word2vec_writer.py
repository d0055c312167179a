import re

import numpy as np
import pytest
from gensim.models import KeyedVectors as GensimVectors

from tests.vectors.samples import assert_same, random_vectors
from w2v.errors import FormatError, SettingError
from w2v.formats.word2vec_writer import format_rows
from w2v.vectors import KeyedVectors

WORDS = ["the", "café", "東京", "10\xa0km", "42", "nan", "#", '"']


@pytest.mark.parametrize("seed", range(3))
def test_numbers_are_printed_as_briefly_as_numpy_does_and_read_back_exactly(seed):
    rng = np.random.default_rng(seed)
    any_bits = rng.integers(0, 2**32, 3000, np.uint32).view(np.float32)
    usual = rng.normal(size=20_000) * 10.0 ** rng.integers(-5, 5, 20_000)
    edges = np.float32([*10.0 ** np.arange(-6, 7), *2.0 ** np.arange(-16, 16), 0, 0.1, 1200.5])
    near_edges = [edges, -edges, np.nextafter(edges, 0), np.nextafter(edges, np.inf)]
    values = np.concatenate([any_bits[~np.isnan(any_bits)], usual, *near_edges], dtype=np.float32)
    [line] = format_rows(values[None], b" ")
    printed = line.decode().split()
    assert np.array([float(text) for text in printed], np.float32).tobytes() == values.tobytes()
    assert len(line) < sum(len(f"{value!s} ") for value in values) * 1.02


def test_rows_become_lines():
    rows = np.float32([[0.1, -0.0, 12], [1e-7, np.nan, -np.inf]])
    assert format_rows(rows, b"\t") == [b"0.1\t-0\t12\n", b"1e-7\tnan\t-inf\n"]


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("suffix", ["", ".gz", ".bz2", ".xz", ".zst"])
def test_we_and_gensim_read_what_we_write(tmp_path, binary, suffix):
    vectors, path = random_vectors(WORDS), tmp_path / f"vectors{suffix}"
    vectors.save_word2vec_format(path, binary=binary)
    assert path.read_bytes().startswith(b"8 12\n") == (not suffix)
    assert_same(KeyedVectors.load_word2vec_format(path), vectors)
    if suffix in ("", ".gz", ".bz2"):  # the others depend on what is installed beside gensim
        assert_same(GensimVectors.load_word2vec_format(str(path), binary=binary), vectors)


@pytest.mark.parametrize("binary", [False, True])
def test_any_small_shape_is_recognised_and_read_back(tmp_path, binary):
    for seed in range(60):
        vectors = random_vectors(3 + seed % 4, dim=1 + seed % 5, seed=seed)
        vectors.save_word2vec_format(tmp_path / "v", binary=binary)
        assert_same(KeyedVectors.load_word2vec_format(tmp_path / "v"), vectors)


def test_text_and_counts_are_gensims_to_the_byte(tmp_path):
    vectors = random_vectors(400, dim=50, counts=np.random.default_rng(0).integers(1, 30, 400))
    for name, side in (("ours", vectors), ("theirs", vectors.to_gensim())):
        side.save_word2vec_format(f"{tmp_path}/{name}", f"{tmp_path}/{name}.counts", prefix="*")
    for suffix in ("", ".counts"):
        ours, theirs = (tmp_path / f"{name}{suffix}" for name in ("ours", "theirs"))
        assert ours.read_bytes() == theirs.read_bytes()


@pytest.mark.parametrize("name", ["both.txt", "both.txt.gz"])
def test_a_second_set_can_be_appended(tmp_path, name):
    path = tmp_path / name
    random_vectors(["a", "b"]).save_word2vec_format(path, total_vec=4)
    random_vectors([0, 1]).save_word2vec_format(path, write_header=False, prefix="*", append=True)
    assert KeyedVectors.load_word2vec_format(path).index_to_key == ["a", "b", "*0", "*1"]


def test_bytes_that_were_not_utf8_are_written_back(tmp_path):
    random_vectors(["caf\udce9"]).save_word2vec_format(tmp_path / "v", write_header=False)
    assert (tmp_path / "v").read_bytes().startswith(b"caf\xe9 ")


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("word", ["new york", "a\nb", "a\tb", "a\r", "", "\ud800", "7"])
def test_a_word_that_the_format_cannot_hold_is_named_and_nothing_is_lost(tmp_path, word, binary):
    path = tmp_path / "v"
    path.write_text("old")
    with pytest.raises(FormatError, match=re.escape(repr(word))):
        random_vectors([7, word]).save_word2vec_format(path, binary=binary)
    assert path.read_text() == "old"


def test_counts_are_not_made_up(tmp_path):
    with pytest.raises(SettingError, match="no counts"):
        random_vectors(3).save_word2vec_format(tmp_path / "v", tmp_path / "counts")
