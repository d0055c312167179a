"""2-D arrays of ids, on the host and on the card."""

import numpy as np
import pytest

from tests.corpus.checks import assert_holds, keys_of, tokens_of
from w2v import Corpus
from w2v.corpus.tokens.arrays import number_ids
from w2v.errors import CorpusError


@pytest.fixture
def xp(device):
    return pytest.importorskip("cupy") if device == "cuda" else np


def walks(shape, dtype=np.int64):
    """Ids from all over the type's range, with both its ends and a newline's byte among them."""
    rng, limits = np.random.default_rng(0), np.iinfo(dtype)
    ids = rng.integers(limits.min, limits.max, 50, dtype, endpoint=True)
    ids[:4] = limits.min, limits.max, 0, 10
    return rng.choice(ids, shape)


@pytest.mark.parametrize("dtype", [np.int64, np.uint64, np.int32, np.uint8])
def test_ids_are_keys_whatever_their_size(xp, any_block_size, dtype):
    array = walks((40, 9), dtype)
    given = xp.array(array)
    corpus = Corpus.from_tokens(given, workers=3)
    assert_holds(corpus, array.tolist())
    assert corpus.fingerprint() == Corpus.from_tokens(array.tolist(), workers=1).fingerprint()
    assert given.tolist() == array.tolist()


@pytest.mark.parametrize("shape", [(1, 500), (3, 74), (200, 1), (0, 5), (4, 0)])
def test_any_shape(xp, any_block_size, shape):
    corpus = Corpus.from_tokens(xp.array(walks(shape)), workers=2)
    assert_holds(corpus, walks(shape).tolist())
    assert len(corpus.empty_sentences) == (0 if shape[1] else shape[0])


def test_any_layout(xp, any_block_size):
    array = xp.array(walks((30, 20)))
    for view in (array.T, array[::2, ::-3]):
        assert_holds(Corpus.from_tokens(view, workers=2), view.tolist())


def test_big_endian_ids():
    array = walks((5, 5)).astype(">i8")
    assert_holds(Corpus.from_tokens(array, workers=1), array.tolist())


def test_the_cards_method_agrees_when_numpy_runs_it(any_block_size):
    array = walks((40, 9))
    corpus = Corpus.from_tokens(array, workers=1)
    found = [part.tolist() for part in number_ids(array.ravel(), np.arange(0, 360, 9), np)]
    assert found == [tokens_of(corpus), keys_of(corpus), corpus.counts.tolist()]


@pytest.mark.gpu
def test_a_large_array_stays_on_the_card():
    import cupy

    array = np.random.default_rng(0).zipf(1.3, (250_000, 80))
    on_card, on_host = (
        Corpus.from_tokens(cupy.array(array), workers=1),
        Corpus.from_tokens(array, workers=8),
    )
    assert isinstance(on_card.tokens.device_array, cupy.ndarray)
    assert on_card.fingerprint() == on_host.fingerprint()
    assert np.array_equal(on_card.counts, on_host.counts)
    assert np.array_equal(on_card.segments.starts, on_host.segments.starts)


def test_arrays_that_are_not_ids(xp):
    with pytest.raises(CorpusError, match="must hold integers, not float64"):
        Corpus.from_tokens(xp.zeros((2, 2)), workers=1)
    with pytest.raises(CorpusError, match=r"must be 2-D.*shape \(4,\)"):
        Corpus.from_tokens(xp.zeros(4, int), workers=1)
    with pytest.raises(CorpusError, match="has no tags"):
        Corpus.from_tokens(xp.zeros((2, 2), int), tagged=True, workers=1)


def test_a_mask_is_not_ignored():
    with pytest.raises(CorpusError, match="compressed"):
        Corpus.from_tokens(np.ma.masked_equal([[1, -1]], -1), workers=1)
