"""An archive is read whole, or not at all."""

import numpy as np
import pytest

from w2v import KeyedVectors, Word2Vec
from w2v.errors import W2VError
from w2v.formats.streams import COMPRESSION_SUFFIXES, open_output

TEXT = "".join(f"w{n} {n} {n}.5\n" for n in np.random.default_rng(0).permutation(4000)).encode()


def two_streams(path):
    with open_output(path) as file:
        file.write(TEXT[: TEXT.index(b"\n", 9000) + 1])
    first = path.stat().st_size
    with open_output(path, append=True) as file:
        file.write(TEXT[TEXT.index(b"\n", 9000) + 1 :])
    return path.read_bytes(), first


def lines_as_corpus(path):
    model = Word2Vec(min_count=1, workers=1)
    model.build_vocab(corpus_file=path)
    return model.corpus_count


def lines_as_vectors(path):
    return len(KeyedVectors.load_word2vec_format(path))


@pytest.mark.parametrize("suffix", COMPRESSION_SUFFIXES)
@pytest.mark.parametrize("count_lines", [lines_as_corpus, lines_as_vectors])
def test_damage_to_a_later_stream_is_an_error(tmp_path, suffix, count_lines):
    path = tmp_path / f"text{suffix}"
    packed, second = two_streams(path)
    assert count_lines(path) == 4000
    flipped = [
        packed[:at] + bytes([packed[at] ^ 1]) + packed[at + 1 :] for at in range(second, second + 3)
    ]
    for damaged in [
        *flipped,
        packed[: second + 1],
        packed[: (second + len(packed)) // 2],
        packed[: second // 2],
    ]:
        path.write_bytes(damaged)
        with pytest.raises(W2VError, match=r"damaged|truncated"):
            count_lines(path)


def test_xz_streams_may_be_padded(tmp_path):
    packed, second = two_streams(tmp_path / "text.xz")
    (tmp_path / "text.xz").write_bytes(packed[:second] + bytes(8) + packed[second:] + bytes(4))
    assert lines_as_corpus(tmp_path / "text.xz") == 4000
