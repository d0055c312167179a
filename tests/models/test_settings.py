"""Settings are checked by name, in a constructor and as attributes, and none is ignored."""

import numpy as np
import pytest

from tests.models.planted import SENTENCES, SHAPE, saved, trained, untrained, word_purity
from w2v import Doc2Vec, Word2Vec
from w2v.errors import CorpusError, SettingError, TrainingError

WRONG = {
    "vector_size": [0, 4097, 2.5, "100", None],
    "window": [-1, 0, 10**9 + 1],
    "negative": [-1, 0, 1001],
    "epochs": [0, float("inf")],
    "min_count": [-1, float("nan")],
    "max_final_vocab": [1],
    "seed": [-1, 10**400],
    "workers": [0, -1],
    "alpha": [0, -0.1, 50, float("nan")],
    "min_alpha": [-1e-9],
    "sample": [-1, float("inf")],
    "ns_exponent": [float("nan"), 11],
    "sg": [2, "yes", np.array([0, 1])],
    "hs": [2, np.array([0, 1])],
    "optimizer": ["adam", None],
    "device": ["gpu", "cuda:", None],
    "tokenize": ["bpe"],
    "encoding": ["klingon"],
}


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_value_is_refused_by_name(name):
    model = Word2Vec()
    for value in WRONG[name]:
        with pytest.raises(SettingError, match=name):
            Word2Vec(corpus_file="missing.txt", **{name: value})
        with pytest.raises(SettingError, match=name):
            setattr(model, name, value)
    assert saved(model) == saved(Word2Vec())


@pytest.mark.parametrize(
    ("kind", "keywords", "message"),
    [
        (Word2Vec, {"size": 8}, "Write vector_size"),
        (Word2Vec, {"iter": 8}, "Write epochs"),
        (Word2Vec, {"windows": 8}, "windows is not a keyword"),
        (Word2Vec, {"max_vocab_size": 8}, "use max_final_vocab"),
        (Word2Vec, {"trim_rule": print}, "trim_rule"),
        (Word2Vec, {"sorted_vocab": 0}, "sorted_vocab"),
        (Word2Vec, {"dbow_words": 1}, "dbow_words is a keyword of Doc2Vec"),
        (Word2Vec, {"tagged_lines": 1}, "tagged_lines is a keyword of Doc2Vec"),
        (Word2Vec, {"rho": 0.5}, "rho needs optimizer rmsprop or adadelta"),
        (Word2Vec, {"momentum": 0.9, "optimizer": "adagrad"}, "momentum needs"),
        (Word2Vec, {"sentences": SENTENCES, "corpus_file": "text"}, "not both"),
        (Doc2Vec, {"dm_concat": 1}, "dm_concat"),
        (Doc2Vec, {"sg": 1}, "dm=0"),
    ],
)
def test_what_would_be_ignored_is_refused(kind, keywords, message):
    with pytest.raises(SettingError, match=message):
        kind(**keywords)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"epochs": 0}, "epochs"),
        ({"start_alpha": 50}, "alpha"),
        ({"window": 3}, "window is not a keyword"),
        ({"checkpoint_every": 5}, "needs checkpoint"),
        ({"train_outputs": False}, "has been trained before"),
    ],
)
def test_train_checks_its_arguments_too(keywords, message):
    with pytest.raises(SettingError, match=message):
        untrained("cpu").train(**keywords)


def test_harmless_gensim_keywords_and_numpy_numbers_are_accepted(device):
    harmless = {"batch_words": 9, "compute_loss": True, "max_vocab_size": None, "sorted_vocab": 1}
    numbers = {"epochs": np.int64(5), "sg": np.False_, "negative": 5.0, "sample": None}
    assert saved(trained(device, **harmless, **numbers)) == saved(trained(device))


@pytest.mark.parametrize(
    "change",
    [
        {"alpha": 0.011},
        {"min_alpha": 0.011},
        {"sample": 0.001},
        {"ns_exponent": -0.5},
        {"shrink_windows": False},
        {"cbow_mean": 0},
        {"max_final_vocab": 50},
        {"min_count": 100},
        {"optimizer": "adagrad"},
    ],
    ids=str,
)
def test_a_setting_counts_alike_as_a_keyword_and_as_an_attribute(device, change):
    model = Word2Vec(device=device, min_count=1, sample=0)
    for name, value in (SHAPE | change).items():
        setattr(model, name, value)
    model.build_vocab(SENTENCES)
    model.train(SENTENCES)
    assert saved(model) == saved(trained(device, **change))
    assert model.loss_history != trained(device).loss_history


@pytest.mark.parametrize(("optimizer", "name"), [("rmsprop", "rho"), ("nesterov", "momentum")])
def test_an_optimizers_memory_counts(device, optimizer, name):
    first, second = (trained(device, sg=1, optimizer=optimizer, **{name: x}) for x in (0.6, 0.7))
    assert first.loss_history != second.loss_history


def test_the_tutorials_loop_of_single_epochs_works(device):
    model = untrained(device, alpha=0.025, min_alpha=0.025)
    for _ in range(10):
        model.train(SENTENCES, total_examples=model.corpus_count, epochs=1)
        model.alpha -= 0.002
        model.min_alpha = model.alpha
    assert word_purity(model) == 1
    model.train(SENTENCES, start_alpha=0.02, end_alpha=0.01)
    assert model.alpha == model.min_alpha == pytest.approx(0.005)


def test_tables_can_be_assigned_but_not_reshaped(device):
    source, model = trained(device, hs=1), untrained(device, hs=1)
    model.wv.vectors, model.syn1, model.syn1neg = source.wv.vectors, source.syn1, source.syn1neg
    assert (model.infer_vector(SENTENCES[0]) == source.infer_vector(SENTENCES[0])).all()
    for name, value in [("syn1", source.syn1neg), ("vector_size", 8), ("wv", source.wv)]:
        with pytest.raises(SettingError, match=name):
            setattr(model, name, value)
    model.wv.vectors = source.wv.vectors[:10]
    with pytest.raises(SettingError, match="60 words"):
        model.train()


def test_what_the_model_lacks_is_absent_and_says_why():
    model = untrained("cpu", dm=1)
    for name, advice in [("syn1", "hs=1"), ("random", "seed alone")]:
        with pytest.raises(AttributeError, match=advice):
            getattr(model, name)


@pytest.mark.parametrize(
    ("corpus", "message"),
    [
        ([], "empty"),
        ([[], []], "empty"),
        ([["a", "b"]], "no word reaches min_count"),
        ([["a"] * 9], "only one distinct word"),
        ([["a"], ["b"]] * 9, "no sentence has two words"),
        (["a b"] * 9, r"line\.split\(\)"),
        ("text.txt", "corpus_file='text.txt'"),
    ],
)
def test_a_corpus_with_nothing_to_train_on_says_why(corpus, message):
    with pytest.raises(CorpusError, match=message):
        Word2Vec(corpus, device="cpu")


def test_calls_out_of_order_say_what_comes_first():
    with pytest.raises(TrainingError, match="build_vocab first"):
        Word2Vec().train(SENTENCES)
    with pytest.raises(SettingError, match="there is no corpus"):
        Word2Vec(SENTENCES, device="cpu", **SHAPE).train()


def test_arguments_that_gensim_has_in_another_order_must_be_named():
    with pytest.raises(TypeError):
        Word2Vec(None, None, 100, 0.025, 5, 5, 50_000)  # gensim's max_vocab_size
    with pytest.raises(TypeError):
        Doc2Vec(None, None, 1)  # gensim's vector_size


def test_another_mode_brings_its_default_rate():
    model = Word2Vec(alpha=0.01)
    model.window, model.sg = 3, 0
    assert model.alpha == 0.01
    model.sg = 1
    assert model.alpha == Word2Vec(sg=1).alpha
