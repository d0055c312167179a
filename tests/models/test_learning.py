"""Every mode and optimizer finds a planted structure, and reports a true loss."""

import math

import numpy as np
import pytest
from gensim.test.utils import common_texts

from tests.models.planted import (
    LEARNED,
    MODES,
    SENTENCES,
    SHAPE,
    WORD_MODES,
    document_purity,
    each,
    trained,
    untrained,
    word_purity,
)
from w2v import Word2Vec
from w2v.base.job import OPTIMIZERS


def test_untrained_vectors_have_no_structure():
    model = untrained("cpu", dm=1)
    assert word_purity(model) < 0.35
    assert document_purity(model.dv.vectors) < 0.35


@each(MODES)
def test_each_mode_learns_the_topics(device, kernel, mode):
    # At the default rate, a tree has done most of its learning before the first epoch ends.
    model = trained(device, epochs=10, alpha=0.035 if mode.get("hs") else None, **mode)
    assert model.report.kernel == kernel
    assert model.loss_history[-1] < 0.8 * model.loss_history[0]
    if not model.wv.refusal:
        assert word_purity(model) == 1
    if "dm" in mode:
        assert document_purity(model.dv.vectors) > LEARNED


@each(MODES, "skipgram-ns", "cbow-both", "dbow")
@pytest.mark.parametrize("optimizer", [name for name in OPTIMIZERS if name != "sgd"])
def test_each_optimizer_learns_at_its_default_rate(device, optimizer, mode):
    model = trained(device, optimizer=optimizer, epochs=10, **mode)
    assert model.loss_history[-1] < 0.9 * model.loss_history[0]
    assert (document_purity(model.dv.vectors) if "dm" in mode else word_purity(model)) > LEARNED


def test_the_loss_is_that_of_the_weights(device):
    """At a rate of nearly zero, an epoch's loss can be worked out from the tables."""
    model = trained(device, sg=1)
    scores = model.wv.vectors.astype(float) @ model.syn1neg.T
    noise = np.array([model.wv.get_vecattr(word, "count") for word in model.wv]) ** 0.75
    # Row: the input. Column: the target, which is skipped when it is drawn as a negative.
    negatives = np.logaddexp(0, scores) * noise / noise.sum()
    losses = np.logaddexp(0, -scores) + 5 * (negatives.sum(axis=1, keepdims=True) - negatives)
    rows = np.array([model.wv.get_indices(words) for words in SENTENCES])
    pairs = [
        (losses[rows[:, :-gap], rows[:, gap:]] + losses[rows[:, gap:], rows[:, :-gap]]) / 2
        for gap in range(1, 6)
    ]
    weights = [(6 - gap) * part.size for gap, part in enumerate(pairs, 1)]
    expected = np.average([part.mean() for part in pairs], weights=weights)

    model.train(SENTENCES, epochs=4, start_alpha=1e-9, end_alpha=1e-9)
    assert np.mean(model.loss_history[-4:]) == pytest.approx(expected, rel=0.02)
    assert expected < 0.6 * 6 * math.log(2)


def test_the_running_loss_adds_up_the_latest_run(device):
    model = trained(device, epochs=3)
    predictions = np.size(SENTENCES)  # CBOW makes one for each token
    assert model.get_latest_training_loss() == pytest.approx(predictions * sum(model.loss_history))
    assert model.train(SENTENCES, epochs=1) == (predictions, predictions)
    assert model.get_latest_training_loss() == pytest.approx(predictions * model.loss_history[3])


@each(WORD_MODES, "cbow-ns", "skipgram-hs")
def test_the_end_of_a_very_long_sentence_is_trained(device, mode):
    tokens = [word for words in SENTENCES * 2 for word in words]
    late = [word.upper() for word in tokens]
    assert len(tokens) > 10_000
    assert word_purity(Word2Vec([tokens + late], device=device, **SHAPE, **mode)) == 1


@each(WORD_MODES, "cbow-ns", "skipgram-ns")
def test_a_corpus_sorted_by_topic_trains_as_well(device, mode):
    mixed, by_topic = (
        Word2Vec(corpus, device=device, **SHAPE, **mode)
        for corpus in (SENTENCES * 5, sorted(SENTENCES * 5))
    )
    assert word_purity(by_topic) == 1
    assert by_topic.loss_history[-1] < 1.1 * mixed.loss_history[-1]


def test_subsampling_everything_away_is_not_silent(device):
    with pytest.raises(RuntimeError, match="sample=0"):
        Word2Vec([["a", "b"], *[["a"], ["b"]] * 5000], device=device, **SHAPE | {"sample": 1e-12})


@pytest.mark.parametrize(
    "settings", [{}, {"sg": 1}, {"hs": 1, "negative": 0}, {"epochs": 1, "vector_size": 8}]
)
def test_gensims_first_example_trains(device, settings):
    model = Word2Vec(common_texts, min_count=1, device=device, **settings)
    assert all(loss > 0 for loss in model.loss_history)
    assert not len(model.wv.untrained_rows)
    assert len(model.wv.most_similar("computer")) == 10
