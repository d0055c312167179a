"""The subsampling and noise tables, checked by adding up their outcomes rather than by drawing."""

import numpy as np
import pytest

from w2v.model.sampling import keep_thresholds, noise_table

ALWAYS = 2**32 - 1
ZIPF = 100_000 // np.arange(1, 2001)
COUNTS = {
    "zipf": ZIPF,
    "shuffled": np.random.default_rng(0).permutation(ZIPF),
    "equal": np.full(7, 3),
    "nearly equal": 10**9 + np.arange(1000),
    "one giant": np.array([1, 10**13, 1, 1]),
    "some exactly average": np.array([2, 1, 3, 2, 2]),
    "one word": np.array([5]),
}


def chances_of(table):
    own = table[:, 0].astype(np.int64) + 1
    outcomes = own + np.bincount(table[:, 1], 2**32 - own, minlength=len(table))
    return outcomes / (len(table) * 2**32)


@pytest.mark.parametrize("sample", [0, 1e-5, 1e-3, 0.5, 1, 300])
def test_subsampling_is_gensims(sample):
    gensim = pytest.importorskip("gensim.models")
    model = gensim.Word2Vec(min_count=1, sample=sample, vector_size=1)
    model.build_vocab_from_freq({f"w{i}": count for i, count in enumerate(ZIPF.tolist())})
    counts, expected = model.wv.expandos["count"], model.wv.expandos["sample_int"]
    thresholds = keep_thresholds(counts, sample)
    assert thresholds.dtype == np.uint32
    assert np.abs(thresholds.astype(np.int64) - expected).max() <= 1


def test_subsampling_by_hand():
    # t = 100, so the first word is kept with probability (√4 + 1) / 4.
    assert keep_thresholds([400, 100, 0], 0.2).tolist() == [3 * 2**30 - 1, ALWAYS, ALWAYS]
    assert keep_thresholds([400, 100], 0).tolist() == [ALWAYS, ALWAYS]
    assert keep_thresholds([4, 2], 1e-300).tolist() == [3 * 2**30 - 1, ALWAYS]  # t = 1


@pytest.mark.parametrize("exponent", [0.75, 1, 0, -0.5, 3])
@pytest.mark.parametrize("name", COUNTS)
def test_noise_follows_the_power_of_the_counts(name, exponent):
    weights = COUNTS[name].astype(float) ** exponent
    table = noise_table(COUNTS[name], exponent)
    assert (table.dtype, table.shape) == (np.uint32, (len(weights), 2))
    expected = weights / weights.sum()
    np.testing.assert_allclose(chances_of(table), expected, rtol=1e-9, atol=1e-9 / len(table))


@pytest.mark.parametrize(
    ("counts", "exponent", "expected"),
    [
        ([10**6, 5, 1], 1000, [1, 0, 0]),
        ([10**6, 5, 1], -1000, [0, 0, 1]),
        ([4, 0, 4], -1, [0.5, 0, 0.5]),
        ([0, 0], 0.75, [0.5, 0.5]),
    ],
)
def test_extreme_exponents_and_unseen_words(counts, exponent, expected):
    np.testing.assert_allclose(chances_of(noise_table(counts, exponent)), expected, atol=1e-9)
