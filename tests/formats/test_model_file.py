import contextlib
import gzip
import json
import os
import pickle
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
import safetensors.numpy

from tests.vectors.samples import AWKWARD_KEYS, assert_same, random_vectors
from w2v.errors import FormatError
from w2v.formats import model_file
from w2v.formats.model_file import decode_keys, is_model_file, read_model_file, write_model_file
from w2v.vectors import KeyedVectors, open_vectors

GRID = np.arange(60, dtype=np.float32).reshape(6, 10)
TENSORS = {
    "strided": GRID[::2, :7],
    "transposed": GRID.T,
    "flags": np.array([True, False, True]),
    "counts": np.array([2**40, 1]),
    "none": np.empty((0, 4), np.float32),
    "scalar": np.array(3, np.uint64),
}


@pytest.fixture
def path(tmp_path):
    random_vectors(5, counts=np.arange(5)).save(tmp_path / "m.w2v")
    return tmp_path / "m.w2v"


def edit_header(path, change):
    content = path.read_bytes()
    end = 8 + int.from_bytes(content[:8], "little")
    header = json.loads(content[8:end])
    change(header)
    text = json.dumps(header).encode()
    path.write_bytes(len(text).to_bytes(8, "little") + text + content[end:])


def test_we_and_safetensors_read_back_every_kind_of_array(path):
    write_model_file(path, {"kind": "é", "loss": [0.1]}, TENSORS)
    file = read_model_file(path)
    assert (file.version, file.meta, file.path) == (4, {"kind": "é", "loss": [0.1]}, path)
    for tensors in (file.tensors, safetensors.numpy.load_file(path)):
        assert tensors.keys() == TENSORS.keys()
        for name, expected in TENSORS.items():
            np.testing.assert_array_equal(tensors[name], expected, strict=True)
            assert tensors[name].flags.aligned


def test_the_same_content_gives_the_same_bytes(tmp_path):
    write_model_file(tmp_path / "a", {"x": 1, "y": 2}, TENSORS)
    write_model_file(tmp_path / "b", {"y": 2, "x": 1}, dict(reversed(TENSORS.items())))
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_saving_makes_no_second_copy_of_a_table(path, monkeypatch):
    monkeypatch.setattr(model_file, "_WRITE_BYTES", 1 << 16)
    padded = np.ones((10_000, 112), np.float32)
    tracemalloc.start()
    write_model_file(path, {}, {"whole": padded, "strided": padded[:, :100]})
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < padded.nbytes / 10


def test_a_mapped_model_can_be_edited_and_saved_over_itself(path):
    before = path.read_bytes()
    vectors = KeyedVectors.load(path, mmap="r")
    vectors.vectors[0] = 5
    assert path.read_bytes() == before
    vectors.save(path)
    assert_same(KeyedVectors.load(path), vectors)


def test_loaded_vectors_outlive_an_overwrite_of_their_file(path):
    vectors = KeyedVectors.load(path)
    path.write_bytes(bytes(path.stat().st_size))
    assert_same(vectors, random_vectors(5))


def test_any_key_is_kept_with_its_type_count_and_attributes(path):
    vectors = random_vectors(AWKWARD_KEYS, counts=np.arange(len(AWKWARD_KEYS)))
    vectors.set_vecattr(7, "colour", "red")
    vectors.save(path)
    loaded = KeyedVectors.load(path)
    assert_same(loaded, vectors)
    assert loaded.counts.tolist() == vectors.counts.tolist()
    assert [loaded.get_vecattr(key, "colour") for key in (7, "7")] == ["red", 0]


@pytest.mark.parametrize("seed", range(5))
def test_random_strings_come_back_as_they_were(path, seed):
    rng = np.random.default_rng(seed)
    points = [rng.integers(0, top, rng.integers(6)) for top in (128, 0xE000, 0x110000) * 100]
    keys = list(dict.fromkeys("".join(map(chr, word)) for word in points))
    random_vectors(keys).save(path)
    assert KeyedVectors.load(path).index_to_key == keys


def test_vectors_with_no_keys_can_be_saved(path):
    KeyedVectors(9).save(path)
    assert KeyedVectors.load(path).vectors.shape == (0, 9)


def test_a_file_cut_anywhere_is_refused(path):
    content = path.read_bytes()
    for length in range(10, len(content), 7):
        path.write_bytes(content[:length])
        with pytest.raises(FormatError, match="truncated"):
            KeyedVectors.load(path)


def test_any_damage_to_the_header_or_keys_is_a_format_error_or_harmless(path):
    content = path.read_bytes()
    rng = np.random.default_rng(0)
    for _ in range(400):
        damaged = bytearray(content)
        damaged[rng.integers(len(content))] = rng.choice(list(b'09-e."[]{}, x\xff'))
        path.write_bytes(damaged)
        with contextlib.suppress(FormatError):
            assert KeyedVectors.load(path).vectors.shape == (5, 12)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"shape": [10**12, 12]}, "damaged"),
        ({"shape": [10**12, 12], "data_offsets": [0, 48 * 10**12]}, "truncated"),
        ({"shape": [-5, -12]}, "damaged"),
        ({"shape": [12, 5]}, r"words.vectors is float32 \(12, 5\)"),
        ({"dtype": "I32"}, "words.vectors is int32"),
    ],
)
def test_an_absurd_header_is_refused(path, change, message):
    edit_header(path, lambda header: header["words.vectors"].update(change))
    with pytest.raises(FormatError, match=message):
        KeyedVectors.load(path)


def test_a_missing_tensor_is_named(path):
    with pytest.raises(FormatError, match="no tensor syn1"):
        read_model_file(path).tensor("syn1", np.float32, (4, 12))


def test_a_newer_file_asks_for_an_upgrade(path):
    edit_header(path, lambda header: header["__metadata__"].update(w2v='{"version": 5}'))
    with pytest.raises(FormatError, match=r"format version 5.*Upgrade"):
        read_model_file(path)


@pytest.mark.parametrize("opener", [KeyedVectors.load, open_vectors])
@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        *((pickle.dumps(KeyedVectors, protocol), "pickle.*gensim") for protocol in (2, 3, 4, 5)),
        (b"PK\x03\x04" + bytes(30), "zip archive"),
        ((793712314).to_bytes(4, "little") + bytes(30), "fastText"),
        (safetensors.numpy.save({"x": GRID}), "safetensors file, but not a w2v model"),
        (b"the cat sat on the mat\n", "not a w2v model"),
        (bytes(range(256)), "not a w2v model"),
    ],
)
def test_a_foreign_file_is_called_what_it_is(path, opener, content, message):
    path.write_bytes(content)
    with pytest.raises(FormatError, match=message):
        opener(path)


def test_a_compressed_model_asks_to_be_unpacked(path):
    assert is_model_file(path)
    path.write_bytes(gzip.compress(path.read_bytes()))
    assert not is_model_file(path)
    with pytest.raises(FormatError, match="uncompressed"):
        open_vectors(path)


def test_a_file_larger_than_the_memory_that_is_allowed_is_mapped(tmp_path):
    write_model_file(tmp_path / "m", {}, {"a": np.arange(3)})
    os.truncate(tmp_path / "m", 2**34)  # a hole, which takes no room
    script = (
        "import resource, sys; from w2v.formats.model_file import read_model_file\n"
        "resource.setrlimit(resource.RLIMIT_DATA, (2**32, 2**32))\n"
        "print(read_model_file(sys.argv[1]).tensors['a'])"
    )
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path / "m"]) == b"[0 1 2]\n"


def test_a_huge_integer_of_version_1_is_read():
    assert decode_keys(np.frombuffer(b'[7,{"hex":"-0x100"}]', np.uint8)) == [7, -256]
