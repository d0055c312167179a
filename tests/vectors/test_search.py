"""Batch search against a plain sort of every score, on both devices."""

import tracemalloc

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from tests.vectors.samples import random_vectors, royals, vectors_of
from w2v.base.matrix import Matrix, unit
from w2v.cpu import search
from w2v.errors import DeviceError, SettingError, UnknownKeyError
from w2v.vectors.ranking import MAX_GPU_TOPN, best_of, top_rows
from w2v.vectors.terms import rows_among


@pytest.fixture(params=["one block", "many blocks"])
def blocks(request, device, monkeypatch):
    if request.param == "many blocks":
        module = search if device == "cpu" else pytest.importorskip("w2v.cuda.search")
        monkeypatch.setattr(module, "_BLOCK_QUERIES", 5)
        monkeypatch.setattr(module, "_BLOCK_WEIGHTS", 4000)


STOCK = {"prince": False, "apple": False, "woman": False, "man": True, "queen": True, "king": True}


def sorted_rows(scores, topn, among, exclude):
    allowed = np.zeros(scores.shape, bool)
    allowed[:, slice(None) if among is None else among] = True
    topn = min(topn, allowed[0].sum())
    for query, rows in enumerate(exclude):
        allowed[query, rows[rows >= 0]] = False
    scores = np.where(allowed, scores, np.nan)
    order = np.argsort(-scores, axis=1, kind="stable")[:, :topn]
    best = np.take_along_axis(scores, order, axis=1)
    return np.where(np.isnan(best), -1, order), best


@pytest.mark.usefixtures("blocks")
@pytest.mark.parametrize("topn", [1, 10, 33, 150])
@pytest.mark.parametrize("candidates", [None, 900, 12])
def test_dot_products_with_many_ties_match_a_stable_sort(device, topn, candidates):
    rng = np.random.default_rng(topn)
    matrix = rng.integers(-3, 4, (1501, 6)).astype(np.float32)  # every product is exact
    queries = rng.integers(-3, 4, (13, 6)).astype(np.float32)
    matrix[17] = queries[3] = np.nan
    queries[5] = 0
    among = candidates and rng.integers(0, len(matrix), candidates)
    exclude, _ = sorted_rows(queries @ matrix.T, 3, among, [])
    exclude[::2, 1] = -1

    found = top_rows(
        Matrix(matrix),
        queries,
        topn,
        cosine=False,
        among=among,
        exclude=(exclude.ravel(), np.full(len(exclude), exclude.shape[1])),
        device=device,
    )
    expected = sorted_rows(queries @ matrix.T, topn, among, exclude)
    np.testing.assert_array_equal(found[0], expected[0], strict=True)
    np.testing.assert_array_equal(found[1], expected[1], strict=True)


def assert_ranked_exactly(matrix, queries, device, topn=10):
    """For numbers whose products and sums are exact in any order."""
    matrix, queries = np.float32(matrix), np.float32(queries)
    with np.errstate(all="ignore"):
        found = top_rows(Matrix(matrix), queries, topn, cosine=False, device=device)
        scores = (queries.astype(float) @ matrix.T.astype(float)).astype(np.float32)
    expected = sorted_rows(np.where(scores == -np.inf, np.nan, scores), topn, None, [])
    np.testing.assert_array_equal(found[0], expected[0])
    np.testing.assert_array_equal(found[1], expected[1])


@pytest.mark.parametrize("dim", [6, 101, 128, 300])
def test_every_row_and_column_counts_for_every_query(device, dim):
    rng = np.random.default_rng(dim)
    matrix, queries = (rng.integers(-99, 100, (count, dim)) for count in (9001, 333))
    assert_ranked_exactly(matrix, queries, device)


@pytest.mark.parametrize("dim", [6, 101, 300])
def test_rows_that_half_precision_cannot_tell_apart_are_ranked_exactly(device, dim):
    rng = np.random.default_rng(dim)
    centres = rng.integers(-8000, 8000, (30, dim))
    matrix = centres[rng.integers(30, size=3000)] + rng.integers(-1, 2, (3000, dim))
    assert_ranked_exactly(matrix, rng.integers(-5, 6, (70, dim)), device)


def test_the_best_are_found_where_half_precision_rounds_everything_down(device):
    """At length 1, 62 equal values lose three quarters of the most that rounding can take."""
    matrix, query = np.zeros((2000, 101)), np.zeros((1, 101))
    matrix[:, :62], query[:, :62] = 2**17, 1
    matrix[:, 0] += np.random.default_rng(0).integers(0, 8, 2000)
    assert_ranked_exactly(matrix, query, device)


@pytest.mark.parametrize("powers", [(40, 40), (-50, -50), (-100, 90), (100, -110), (-69, 30)])
def test_values_far_outside_half_precision_are_ranked_exactly(device, powers):
    rng = np.random.default_rng(0)
    matrix, queries = (rng.integers(-99, 100, (count, 6)) for count in (2000, 20))
    assert_ranked_exactly(matrix * 2.0 ** powers[0], queries * 2.0 ** powers[1], device)


@pytest.mark.parametrize("odd", [0, 2.0**25, 2.0**100, np.inf, np.nan])
def test_a_few_odd_rows_and_queries_do_not_disturb_the_rest(device, odd):
    rng = np.random.default_rng(0)
    matrix, queries = (rng.integers(-99, 100, (count, 6)).astype(float) for count in (2000, 20))
    matrix[rng.integers(2000, size=6)] = queries[:6] = np.diag([odd, -odd] * 3)
    assert_ranked_exactly(matrix, queries, device)


@pytest.mark.parametrize("value", [0, 1, np.nan])
def test_of_rows_that_are_all_the_same_the_first_are_returned(device, value):
    assert_ranked_exactly(np.full((700, 6), value), [[1] * 6, [-1] * 6, [0] * 6], device)


@pytest.mark.parametrize("spread", [1, 0.01])
def test_cosines_are_as_good_as_float32_allows(device, spread):
    rng = np.random.default_rng(0)
    matrix = (1 + spread * rng.normal(size=(3000, 128))) * rng.uniform(0.01, 99, (3000, 1))
    matrix = matrix.astype(np.float32)
    matrix[1000:1020], matrix[7] = matrix[0], 0
    rows, scores = top_rows(Matrix(matrix), matrix[:99], 30, cosine=True, device=device)
    exact = unit(matrix[:99].astype(float)) @ unit(matrix.astype(float)).T
    np.testing.assert_allclose(scores, np.take_along_axis(exact, rows, 1), rtol=0, atol=1e-6)
    np.testing.assert_allclose(scores, -np.sort(-exact)[:, :30], rtol=0, atol=1e-6)
    assert sorted(rows[0, :21]) == [0, *range(1000, 1020)]
    assert rows[7].tolist() == list(range(30))


@pytest.mark.usefixtures("blocks")
@pytest.mark.parametrize("topn", [3, MAX_GPU_TOPN])
def test_scores_that_only_rise_still_give_the_best(device, topn):
    table = Matrix(np.arange(1100, dtype=np.float32)[:, None])
    rows, _ = top_rows(table, [[1], [-1]], topn, cosine=False, device=device)
    assert rows.tolist() == [list(range(1099, 1099 - topn, -1)), list(range(topn))]


@pytest.mark.parametrize("size", [1, 40, 3000])
@pytest.mark.parametrize("topn", [1, 10, 100, 4000])
def test_the_best_of_one_querys_scores_match_a_stable_sort(size, topn):
    rng = np.random.default_rng(size)
    for missing in (0, 0.1, 0.99):
        scores = rng.integers(0, 500, size).astype(np.float32)
        scores[rng.random(size) < missing], scores[0], scores[-1] = np.nan, -np.inf, np.inf
        order = np.argsort(-scores, kind="stable")[: min(topn, np.sum(~np.isnan(scores)))]
        assert best_of(scores, topn).tolist() == order.tolist()


@pytest.mark.usefixtures("blocks")
@pytest.mark.parametrize("queries", [1, 40])
def test_nearest_is_most_similar_for_each_key_or_vector(device, queries):
    vectors = random_vectors(700)
    keys = vectors.index_to_key[:queries]
    for batch in (keys, vectors[keys], [*keys[1:], vectors["w0"]]):
        rows, scores = vectors.nearest(batch, 7, device=device)
        for query, found, cosines in zip(batch, rows, scores, strict=True):
            expected = dict(vectors.most_similar(query, topn=7))
            assert [vectors.index_to_key[row] for row in found] == list(expected)
            np.testing.assert_allclose(cosines, list(expected.values()), atol=1e-6)


@pytest.mark.parametrize(
    "among",
    [
        ["man", "king", "queen"],
        np.arange(6) < 3,
        {"man", "king", "queen"},
        STOCK,
        STOCK | {"prince": None},
        pd.Series(STOCK),
        pd.Series(STOCK).iloc[2:],
        pd.Series(STOCK | {"prince": None}),
        pd.Series(STOCK | {"prince": None}, dtype="boolean"),
        pd.Series(["man", "king", "queen"]),
        pa.array([True, True, True, None, False, False]),
        pa.array(["man", "king", "queen"]),
    ],
)
def test_among_takes_keys_or_a_mask(device, among):
    rows, scores = royals().nearest(["king", "prince"], among=among, device=device)
    assert rows.tolist() == [[2, 1, -1], [0, 2, 1]]
    np.testing.assert_allclose(scores, [[0.6, 0.28, np.nan], [0.96, 0.8, 0]], atol=1e-6)


def test_integer_arrays_hold_keys_and_float_arrays_hold_vectors(device):
    vectors = vectors_of({30: [1, 0], 20: [1, 1], 10: [0, 1], 0: [0, 0]})
    rows, _ = vectors.nearest(np.array([10, 30]), 1, among=np.array([20, 10]), device=device)
    assert rows.tolist() == [[1], [1]]
    for query in (np.array([0.0, 2.0]), [[0, 2]], [0.0, 2.0]):
        rows, scores = vectors.nearest(query, device=device)
        assert rows.tolist() == [[2, 1, 0, 3]]
        np.testing.assert_allclose(scores, [[1, 0.5**0.5, 0, 0]], atol=1e-6)


def test_the_shape_follows_the_queries_and_the_candidates(device):
    assert royals().nearest("king", 99, device=device)[0].shape == (1, 5)
    assert royals().nearest([], 3, device=device)[0].shape == (0, 3)
    assert royals().nearest(["king"], among=[], device=device)[0].shape == (1, 0)


def test_an_edit_reaches_the_next_search(device):
    vectors = royals()
    assert vectors.nearest(["king"], 1, device=device)[0] == 4
    matrix = vectors.vectors
    assert vectors.nearest(["king"], 1, device=device)[0] == 4
    matrix[5] = [40, 30, 0]
    assert vectors.nearest(["king"], 1, device=device)[0] == 5


def test_memory_on_the_cpu_is_bounded_by_the_block():
    vectors = random_vectors(8000, dim=4)
    tracemalloc.start()
    vectors.nearest(vectors.index_to_key, device="cpu")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 8000 * 8000 * 4 / 5


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"queries": ["w1", "w01"]}, UnknownKeyError, "'w01'"),
        ({"queries": np.ones((2, 5))}, SettingError, r"shape \(n, 12\)"),
        ({"among": [True, False]}, SettingError, "mask"),
        ({"among": pd.Series(np.arange(6) < 3)}, SettingError, "keys or places"),
        ({"among": {"king": 3, "man": 0}}, SettingError, "True or False"),
        ({"among": pd.DataFrame({"key": ["king"]})}, SettingError, "one column"),
        ({"topn": 0}, SettingError, "topn"),
        ({"device": "tpu"}, SettingError, "device"),
        ({"topn": 1025, "device": "cuda"}, SettingError, "at most 1,024 on a GPU"),
    ],
)
def test_a_bad_argument_is_explained(options, error, message):
    with pytest.raises(error, match=message):
        random_vectors(1100).nearest(**{"queries": ["w1"], **options})


@pytest.mark.gpu
def test_the_matrix_stays_on_the_card_and_queries_may_be_there_too(monkeypatch):
    import cupy

    from w2v.cuda import search as launcher

    uploads, upload = [], launcher._upload
    monkeypatch.setattr(launcher, "_upload", lambda *a: uploads.append(len(a[0])) or upload(*a))
    vectors = random_vectors(50)
    for _ in range(2):
        rows, _ = vectors.nearest(cupy.asarray(vectors[["w4", "w9"]]), 1, device="cuda")
        assert rows.tolist() == [[4], [9]]
    assert uploads == [50, 2, 2]


@pytest.mark.gpu
def test_a_card_that_is_too_small_is_an_error_or_with_auto_a_warning(monkeypatch):
    import cupy

    def no_room(*_):
        raise cupy.cuda.memory.OutOfMemoryError(1, 1)

    monkeypatch.setattr("w2v.cuda.search._upload", no_room)
    monkeypatch.setattr("w2v.vectors.ranking._GPU_WORTH_PRODUCTS", 0)
    with pytest.raises(DeviceError, match="GB for the vectors"):
        royals().nearest(["king"], device="cuda")
    with pytest.warns(UserWarning, match="using the CPU"):
        assert royals().nearest(["king"], 1)[0] == 4


@pytest.mark.parametrize(("capability", "dim"), [(75, 128), (80, 101), (86, 300), (90, 128)])
def test_the_kernels_compile_without_spills(capability, dim):
    pytest.importorskip("w2v.cuda.compiler", exc_type=ImportError)
    from tests.kernels.cubin import compile_cubin
    from w2v.cuda.search import SHAPE

    _, report = compile_cubin("search.cu", capability, DIM=dim, **SHAPE)
    assert report.count(" 0 bytes spill stores") == 4


def test_the_numbers_of_a_series_are_keys_where_nothing_else_can_be_meant():
    flags = pd.Series([True, False, False, True])
    assert rows_among(random_vectors([0, 1, 2, 3]), flags).tolist() == [0, 3]
    shuffled = random_vectors(["2", "3", "0", "1"])
    assert rows_among(shuffled, flags.rename_axis("sku")).tolist() == [1, 2]
    with pytest.raises(SettingError, match="keys or places"):
        rows_among(shuffled, flags)
