"""Callbacks see the model as it is, and what they do to it counts."""

from types import SimpleNamespace

import pytest

from tests.models.planted import MODES, SENTENCES, SHAPE, each, saved, trained, untrained
from w2v import CallbackAny2Vec, Word2Vec
from w2v.errors import SettingError, TrainingError


class Recorder(CallbackAny2Vec):
    def __init__(self):
        self.events = []

    def on_train_begin(self, model):
        self.events.append(f"begin {model.epochs}")

    def on_epoch_begin(self, model):
        self.events.append(f"({len(model.loss_history)}")

    def on_epoch_end(self, model):
        self.events.append(f"{len(model.loss_history)})")

    def on_train_end(self, model):
        self.events.append("end")


def after_each_epoch(hook):
    return [SimpleNamespace(on_epoch_end=hook)]


def test_hooks_run_in_order_and_only_in_the_call_that_was_given_them(device):
    recorder = Recorder()
    model = Word2Vec(SENTENCES, epochs=2, callbacks=[recorder], device=device, **SHAPE)
    model.train(SENTENCES)
    model.train(SENTENCES, epochs=1, callbacks=[recorder])
    assert " ".join(recorder.events) == "begin 2 (0 1) (1 2) end begin 1 (4 5) end"


@each(MODES, "cbow-both", "skipgram-ns", "dbow")
@pytest.mark.parametrize("optimizer", ["sgd", "adagrad"])
def test_looking_changes_nothing(device, mode, optimizer):
    def look(model):
        seen.append((model.syn1neg.tobytes(), model.infer_vector(SENTENCES[0]).tobytes()))

    seen, model = [], untrained(device, optimizer=optimizer, epochs=3, **mode)
    model.train(callbacks=after_each_epoch(look))
    assert saved(model) == saved(trained(device, optimizer=optimizer, epochs=3, **mode))
    assert len({outputs for outputs, _ in seen}) == len({vector for _, vector in seen}) == 3
    assert seen[-1][0] == model.syn1neg.tobytes()


def test_edits_and_locks_take_effect_in_the_next_epoch(device):
    def pin(model):
        if len(model.loss_history) == 1:
            model.wv["a1"] = [0.1] * 16
            model.lock(["a1"])

    model = untrained(device)
    model.train(callbacks=after_each_epoch(pin))
    assert model.wv["a1"] == pytest.approx([0.1] * 16)


def test_resetting_the_running_loss_gives_each_epochs_own(device):
    def take_loss(model):
        losses.append(model.get_latest_training_loss())
        model.running_training_loss = 0.0

    losses, model = [], untrained(device)
    model.train(callbacks=after_each_epoch(take_loss), compute_loss=True)
    assert losses == pytest.approx([6000 * mean for mean in model.loss_history])


def test_raising_stops_training_and_keeps_the_finished_epochs(device):
    def stop(model):
        weights.append(model.wv.vectors.copy())
        if len(weights) == 2:
            raise StopIteration

    weights, model = [], untrained(device)
    with pytest.raises(StopIteration):
        model.train(callbacks=after_each_epoch(stop))
    assert len(model.loss_history) == 2
    assert (model.wv.vectors == weights[1]).all()


def test_a_setting_that_a_callback_changes_is_not_ignored():
    with pytest.raises(TrainingError, match=r"on_epoch_end changed a setting.*start_alpha"):
        untrained("cpu").train(callbacks=after_each_epoch(lambda m: setattr(m, "alpha", 0.001)))


@pytest.mark.parametrize(
    ("callbacks", "fix"),
    [(Recorder(), r"\[callback\]"), ([Recorder], r"Recorder\(\)"), ([print], "on_epoch_end")],
)
def test_a_callback_that_would_never_run_is_refused_before_the_reading(callbacks, fix):
    with pytest.raises(SettingError, match=fix):
        Word2Vec(corpus_file="missing.txt", callbacks=callbacks)


def test_callbacks_without_a_corpus_are_not_dropped_in_silence():
    with pytest.warns(UserWarning, match="give them to train"):
        Word2Vec(callbacks=[Recorder()])
