"""What the settings promise, seen from outside: the reach of a window, and fresh draws."""

import numpy as np
import pytest

from tests.models.planted import SENTENCES, SHAPE, WORD_MODES, each, trained, untrained
from w2v import CallbackAny2Vec, Word2Vec

STILL = {"start_alpha": 1e-12, "end_alpha": 1e-12}
RING = 40


def laps(count=400, length=12):
    """Runs of consecutive places on a ring. As bags of words they would all look much alike."""
    return (np.random.default_rng(0).integers(RING, size=(count, 1)) + np.arange(length)) % RING


@each(WORD_MODES, "cbow-ns", "skipgram-ns")
@pytest.mark.parametrize("window", [1, 3])
def test_a_word_predicts_just_those_within_its_window(device, kernel, mode, window):
    settings = SHAPE | mode | {"window": window, "shrink_windows": 0, "vector_size": 32}
    model = Word2Vec(laps(), device=device, epochs=10, **settings)
    by_place = model.wv[range(RING)] @ model.syn1neg[model.wv.get_indices(range(RING))].T
    by_offset = [np.roll(by_place, -offset, axis=1).diagonal().mean() for offset in range(1, 7)]
    assert np.diff(by_offset).argmin() == window - 1


@pytest.mark.parametrize(("window", "pairs"), [(1, 22), (2, 42), (5, 90), (11, 132), (30, 132)])
def test_skipgram_makes_a_prediction_for_each_pair_in_a_window(device, kernel, window, pairs):
    settings = SHAPE | {"sg": 1, "window": window, "shrink_windows": 0, "epochs": 1}
    model = Word2Vec(laps(50), device=device, **settings)
    assert model.get_latest_training_loss() / model.loss_history[0] == pytest.approx(50 * pairs)


def test_a_second_run_makes_other_draws(device):
    model = trained(device)
    for _ in range(2):
        model.train(SENTENCES, epochs=1, **STILL)
    assert model.loss_history[-1] != pytest.approx(model.loss_history[-2], rel=1e-4)
    assert model.loss_history[-1] == pytest.approx(model.loss_history[-2], rel=0.1)


def test_each_epoch_subsamples_afresh(device):
    class CountWindows(CallbackAny2Vec):
        def on_epoch_end(self, model):
            windows.append(round(model.get_latest_training_loss() / model.loss_history[-1]))
            model.running_training_loss = 0.0

    windows = []
    untrained(device, sample=1e-3).train(callbacks=[CountWindows()])
    assert len(set(windows)) >= 4


def test_the_rate_of_inference_falls(device):
    model = trained(device)
    once = model.infer_vector(SENTENCES[0], alpha=0.05, epochs=1)
    assert (model.infer_vector(SENTENCES[0], alpha=0.05, min_alpha=0, epochs=2) == once).all()
