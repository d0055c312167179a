"""TextVectorizer, as scikit-learn uses it."""

import pickle

import numpy as np
import pytest

import w2v
from tests.optional import require

pd, checks = require("pandas"), require("sklearn.utils.estimator_checks")

from sklearn.base import clone  # noqa: E402
from sklearn.compose import make_column_transformer  # noqa: E402
from sklearn.exceptions import NotFittedError  # noqa: E402
from sklearn.linear_model import LogisticRegression  # noqa: E402
from sklearn.model_selection import GridSearchCV  # noqa: E402
from sklearn.pipeline import make_pipeline  # noqa: E402

TextVectorizer = w2v.sklearn.TextVectorizer
QUICK = {"vector_size": 8, "sample": 0, "epochs": 10, "device": "cpu", "workers": 1}
LABELS = ["a", "b"] * 60
_draws = np.random.default_rng(0).integers(10, size=(len(LABELS), 12))
TEXTS = [
    ", ".join(f"{label.upper()}{draw}" for draw in draws)
    for label, draws in zip(LABELS, _draws, strict=True)
]

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(params=["mean", "weighted", "doc2vec"])
def vectorizer(request):
    return TextVectorizer(request.param, **QUICK)


def test_scikit_learns_checks_pass(vectorizer):
    """Of an estimator that takes strings, check_estimator tries little. The rest need no data."""
    with pytest.warns(UserWarning, match="Can't test estimator"):
        assert {result["status"] for result in checks.check_estimator(vectorizer)} == {"passed"}
    for check in (
        checks.check_do_not_raise_errors_in_init_or_set_params,
        checks.check_estimator_repr,
        checks.check_get_params_invariance,
        checks.check_mixin_order,
        checks.check_set_params,
        checks.check_transformers_unfitted,
        checks.check_valid_tag_types,
    ):
        check("TextVectorizer", vectorizer)
    for check in (
        checks.check_no_attributes_set_in_init,
        checks.check_parameters_default_constructible,
    ):
        check("TextVectorizer", TextVectorizer(vectorizer.method))


def test_a_text_has_one_vector_however_it_comes(vectorizer):
    expected = clone(vectorizer).fit_transform(iter(TEXTS))
    assert (expected.shape, expected.dtype) == ((120, 8), np.float32)
    loaded = pickle.loads(pickle.dumps(vectorizer.fit(TEXTS)))
    for container in (list, tuple, iter, np.array, pd.Series):
        np.testing.assert_array_equal(loaded.transform(container(TEXTS)), expected)
    np.testing.assert_array_equal(loaded.transform(TEXTS[7:2:-1]), expected[7:2:-1])


def test_the_mean_is_of_the_known_and_trained_words():
    vectorizer = TextVectorizer(**QUICK).fit([*TEXTS, *["alone"] * 5])
    words = vectorizer.model_.wv
    assert "alone" in words
    np.testing.assert_allclose(
        vectorizer.transform(["A1, b2 and a1 alone!", "alone"]),
        [words[["a1", "b2", "a1"]].mean(axis=0), np.zeros(8)],
        atol=1e-6,
    )


def test_a_text_with_no_known_word_gets_zeros(vectorizer):
    texts = ["", "a1 a2", None, "unheard of", np.nan, "?"]
    vectors = vectorizer.fit([*TEXTS, *texts]).transform(texts)
    assert vectors.any(axis=1).tolist() == [False, True, False, False, False, False]
    assert vectorizer.transform([""]).tolist() == [[0] * 8]
    assert vectorizer.transform([]).shape == (0, 8)


def test_a_function_may_split_the_texts(vectorizer):
    vectorizer.set_params(tokenize=str.split).fit(TEXTS)
    assert vectorizer.transform(["A1,", "a1"]).any(axis=1).tolist() == [True, False]


def test_a_search_reaches_the_method_and_settings_that_were_not_given():
    pipeline = make_pipeline(TextVectorizer(**QUICK), LogisticRegression())
    grid = {"textvectorizer__method": ["mean", "doc2vec"], "textvectorizer__negative": [3]}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(TEXTS, LABELS)
    assert search.cv_results_["mean_test_score"].min() > 0.95
    assert search.best_estimator_[0].model_.negative == 3


def test_a_column_of_a_frame_becomes_named_columns(vectorizer):
    frame = pd.DataFrame({"text": TEXTS, "label": LABELS}, index=range(500, 620))
    columns = make_column_transformer((vectorizer, "text"), remainder="passthrough")
    result = columns.set_output(transform="pandas").fit_transform(frame)
    names = [f"textvectorizer__textvectorizer{column}" for column in range(8)]
    assert list(result) == list(columns.get_feature_names_out()) == [*names, "remainder__label"]
    assert result.index.equals(frame.index)


def test_mistakes_are_named(vectorizer):
    for unfitted in (vectorizer.transform, vectorizer.get_feature_names_out):
        with pytest.raises(NotFittedError):
            unfitted(TEXTS)
    for call in (vectorizer.fit, vectorizer.fit(TEXTS).transform):
        with pytest.raises(ValueError, match="a list of texts"):
            call("one text")
        with pytest.raises(ValueError, match="one column"):
            call(pd.DataFrame({"text": TEXTS}))
    with pytest.raises(ValueError, match="widow is not a keyword"):
        vectorizer.set_params(widow=3).fit(TEXTS)
    with pytest.raises(ValueError, match="mean, weighted or doc2vec"):
        TextVectorizer("sum").fit(TEXTS)


@pytest.mark.parametrize("method", ["mean", "doc2vec"])
def test_text_without_spaces_gets_zeros_but_is_not_trained_on(method):
    japanese = ["今日はとても良い天気ですね。"]
    vectorizer = TextVectorizer(method, vector_size=16, min_count=1, sample=0, device="cpu")
    assert vectorizer.fit(["a b c"] * 9).transform(japanese).tolist() == [[0] * 16]
    with pytest.raises(ValueError, match="without spaces"):
        vectorizer.fit(japanese)


def test_lists_of_tokens_give_what_their_texts_give(vectorizer):
    tokens = [text.lower().split(", ") for text in TEXTS]
    expected = clone(vectorizer).fit_transform(TEXTS)
    np.testing.assert_array_equal(vectorizer.fit_transform(pd.Series(tokens)), expected)
    np.testing.assert_array_equal(vectorizer.transform(tokens[:3]), expected[:3])


def test_a_trained_model_is_used_as_it_is(vectorizer, tmp_path):
    expected = vectorizer.fit_transform(TEXTS)
    vectorizer.model_.save(tmp_path / "m")
    for model in vectorizer.model_, tmp_path / "m":
        given = TextVectorizer(vectorizer.method, model=model, device="cpu")
        np.testing.assert_array_equal(given.transform(TEXTS), expected)
        np.testing.assert_array_equal(clone(given).fit(["other words"]).transform(TEXTS), expected)
    with pytest.raises(ValueError, match="window is for training"):
        given.set_params(window=3).fit(TEXTS)


def test_vectors_alone_serve_for_sums_but_not_for_inference():
    vectors = TextVectorizer(**QUICK).fit(TEXTS).model_.wv
    weighted = TextVectorizer("weighted", model=vectors).fit_transform(TEXTS)
    np.testing.assert_array_equal(weighted, vectors.embed(TEXTS))
    with pytest.raises(ValueError, match="needs a whole model"):
        TextVectorizer("doc2vec", model=vectors).fit(TEXTS)
    with pytest.raises(ValueError, match="model must be"):
        TextVectorizer(model=3).fit(TEXTS)


def test_phrases_and_subwords_reach_the_mean():
    texts = [f"{text} New York" for text in TEXTS]
    vectorizer = TextVectorizer(phrases={"threshold": 1}, subwords=True, **QUICK).fit(texts)
    words = vectorizer.model_.wv
    assert (words.has_index_for("new_york"), words.has_index_for("a12")) == (True, False)
    expected = words[["new_york", "a12"]].mean(axis=0)
    np.testing.assert_allclose(vectorizer.transform(["New York, A12"])[0], expected, atol=1e-6)
