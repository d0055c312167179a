"""A run that is broken off and resumed ends with the bytes of one that had no checkpoint."""

import contextlib
import itertools
import shutil
import signal
import threading
from pathlib import Path

import numpy as np
import pytest

from tests.kernels.jobs import use_tiles
from tests.models import planted
from tests.models.planted import MODES, SENTENCES, each, saved
from tests.training.breaks import Crash, at_step, crash, signal_self, train_through_crashes
from w2v import CallbackAny2Vec, Word2Vec
from w2v.base.job import OPTIMIZERS
from w2v.errors import FormatError, OutputError, SettingError, TrainingError
from w2v.formats.model_file import read_model_file, write_model_file
from w2v.training import checkpoint, monitor
from w2v.training.trainer import Trainer

pytestmark = pytest.mark.usefixtures("small_chunks")

STEPS = 70  # between crashes; a chunk has up to 63


@pytest.fixture
def path(tmp_path):
    return tmp_path / "progress"


def untrained(device="cpu", **settings):
    return planted.untrained(device, **{"epochs": 2, "workers": 1} | settings)


def left_alone(make_model, **options):
    model = make_model()
    model.train(**options)
    return model


def assert_resumes(make_model, path, steps=STEPS, **options):
    model, crashes = train_through_crashes(make_model, path, steps, **options)
    alone = left_alone(make_model, **options)
    assert crashes >= 2
    assert saved(model) == saved(alone)
    assert (model.report.loss, model.report.kept) == (alone.report.loss, alone.report.kept)


@each(MODES, "skipgram-ns", "cbow-both", "dm", "dbow")
def test_each_mode_resumes(device, path, mode):
    assert_resumes(lambda: untrained(device, **mode | {"sample": 0.01}), path, steps=50)


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_each_optimizer_resumes(device, path, optimizer):
    assert_resumes(lambda: untrained(device, optimizer=optimizer), path)


def test_single_windows_resume(device, path, monkeypatch):
    use_tiles(monkeypatch, False)
    assert_resumes(lambda: untrained(device), path)


@pytest.mark.parametrize("tiled_before", [True, False])
def test_a_run_goes_on_with_rounds_of_another_size(device, path, monkeypatch, tiled_before):
    """Steps of one size mean nothing in another, and no part of the corpus may be skipped."""
    use_tiles(monkeypatch, tiled_before)
    with at_step(20, signal_self(signal.SIGINT)), pytest.raises(KeyboardInterrupt):
        untrained(device).train(checkpoint=path)
    position = read_model_file(path).meta["checkpoint"]["position"]
    assert position["step"] > 0

    use_tiles(monkeypatch, not tiled_before)
    starts, advance = [], Trainer.advance
    monkeypatch.setattr(Trainer, "advance", lambda *args: starts.append(args[1]) or advance(*args))
    resumed = left_alone(lambda: untrained(device), checkpoint=path)
    assert starts[0] == 0
    assert resumed.report.kept == left_alone(lambda: untrained(device)).report.kept
    assert resumed.report.loss[1] < 0.9 * resumed.report.loss[0]


def test_the_number_of_workers_may_change(path):
    workers = itertools.cycle([1, 2])
    assert_resumes(lambda: untrained(workers=next(workers), window=4), path)


def test_further_training_with_new_words_and_locks_resumes(device, path, tmp_path):
    left_alone(lambda: untrained(device, hs=1, optimizer="adagrad")).save(tmp_path / "start")

    def extended():
        model = Word2Vec.load(tmp_path / "start", device=device, workers=1)
        model.lock(["a0", "b1"])
        model.build_vocab(planted.sentences(topics="abxy"), update=True)
        return model

    assert_resumes(extended, path)


class Meddler(CallbackAny2Vec):
    """Changes the model at every event, so that one too many or too few would show."""

    def on_train_begin(self, model):
        self.vectors = model.wv.vectors
        self.vectors *= 0.5

    def on_epoch_begin(self, model):
        self.vectors *= 0.9
        model.lock([model.wv.index_to_key[len(model.locked_words)]])

    def on_epoch_end(self, model):
        model.syn1neg *= 0.9

    def on_train_end(self, model):
        self.vectors += 1


def test_callbacks_that_change_the_model_resume(device, path):
    assert_resumes(lambda: untrained(device), path, callbacks=[Meddler()])
    finished = left_alone(lambda: untrained(device), callbacks=[Meddler()], checkpoint=path)
    assert saved(finished) == saved(left_alone(lambda: untrained(device), callbacks=[Meddler()]))


@pytest.mark.parametrize("event", [name for name in vars(Meddler) if name.startswith("on_")])
def test_ctrl_c_during_a_callback(path, event):
    interrupter = CallbackAny2Vec()
    setattr(interrupter, event, lambda _: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        untrained().train(checkpoint=path, callbacks=[interrupter, Meddler()])
    resumed = left_alone(untrained, checkpoint=path, callbacks=[Meddler()])
    assert saved(resumed) == saved(left_alone(untrained, callbacks=[Meddler()]))


def position_in(path):
    position = read_model_file(path).meta["checkpoint"]["position"]
    return position["epoch"], position["chunk"], position["step"]


def test_ctrl_c_stops_a_run_even_where_a_library_would_swallow_it(device):
    def swallowed():
        with contextlib.suppress(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)

    model = untrained(device)
    before = model.wv.vectors.copy()
    with at_step(3, swallowed), pytest.raises(KeyboardInterrupt):
        model.train()
    assert model.loss_history == []
    assert (model.wv.vectors != before).any()  # it keeps what it has learned
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_ctrl_c_saves_at_the_next_step_even_if_it_comes_twice(device, path):
    def twice():
        signal.raise_signal(signal.SIGINT)
        signal.raise_signal(signal.SIGINT)

    with at_step(3, twice), pytest.raises(KeyboardInterrupt):
        untrained(device).train(checkpoint=path)
    assert position_in(path) == (0, 0, 6)  # the first step is of four rounds
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    resumed = left_alone(lambda: untrained(device), checkpoint=path)
    assert saved(resumed) == saved(left_alone(lambda: untrained(device)))


def test_a_later_ctrl_c_stops_at_once(path, monkeypatch):
    monkeypatch.setattr(monitor, "ECHO_SECONDS", -1)
    interrupt = signal_self(signal.SIGINT)
    with at_step(3, interrupt), at_step(3, interrupt), pytest.raises(KeyboardInterrupt):
        untrained().train(checkpoint=path)
    assert not path.exists()


def test_saves_come_at_the_interval(path, monkeypatch):
    clock, saves = [0.0], []
    monkeypatch.setattr(checkpoint.time, "monotonic", lambda: clock[0])
    monkeypatch.setattr(checkpoint, "save_network", lambda *_, **kept: saves.append(kept))

    def wait():
        clock[0] += 40

    with at_step(1, wait), at_step(2, wait), at_step(3, wait):
        untrained().train(checkpoint=path, checkpoint_every=60)
    positions = [save["checkpoint"]["position"] for save in saves]
    assert [(position["epoch"], position["step"]) for position in positions] == [(0, 5), (2, 0)]


def test_a_thread_can_keep_a_checkpoint(path):
    thread = threading.Thread(target=untrained().train, kwargs={"checkpoint": path})
    thread.start()
    thread.join()
    assert position_in(path) == (2, 0, 0)


def test_repeating_a_finished_run_trains_and_writes_nothing(path):
    first, file = left_alone(untrained, checkpoint=path), path.stat()
    with at_step(0, crash):
        again = left_alone(untrained, checkpoint=path)
    assert saved(again) == saved(first) == saved(Word2Vec.load(path))
    assert (path.stat().st_ino, path.stat().st_mtime_ns) == (file.st_ino, file.st_mtime_ns)


def test_a_loop_resumes_with_a_file_for_each_call(tmp_path):
    def loop(name, interrupted_call=None):
        model = untrained(epochs=1)
        for call, alpha in enumerate([0.05, 0.03, 0.01]):
            with at_step(5 if call == interrupted_call else -1, signal_self(signal.SIGINT)):
                model.train(start_alpha=alpha, checkpoint=name and tmp_path / f"{name}{call}")
        return saved(model)

    with pytest.raises(KeyboardInterrupt):
        loop("call", interrupted_call=1)
    assert [position_in(file)[0] for file in sorted(tmp_path.iterdir())] == [1, 0]
    assert loop("call") == loop(None)


def test_a_second_call_does_not_mistake_the_first_ones_file_for_its_own(path):
    model = left_alone(untrained, checkpoint=path)
    with pytest.raises(TrainingError, match=r"starting weights.* each call of train, needs a file"):
        model.train(checkpoint=path)


def edit(model):
    model.wv.vectors[0, 0] += 1e-3


@pytest.mark.parametrize(
    ("change", "options", "named"),
    [
        (None, {"epochs": 3}, "it had epochs 2, not 3"),
        (lambda model: setattr(model, "seed", 9), {"start_alpha": 0.01}, "alpha .*; it had seed"),
        (None, {"corpus_iterable": SENTENCES[1:]}, "length 6000, not 5980"),
        (None, {"corpus_iterable": [*SENTENCES[:-2], *SENTENCES[:-3:-1]]}, "in its corpus"),
        (None, {"train_words": False}, "train_words True, not False"),
        (edit, {}, "in its starting weights"),
        (lambda model: model.lock(["a1"]), {}, "in its locked rows"),
    ],
)
def test_another_run_is_refused_and_nothing_changes(path, change, options, named):
    with at_step(2, crash), pytest.raises(Crash):
        untrained().train(checkpoint=path, checkpoint_every=0)
    file, model = path.read_bytes(), untrained()
    if change:
        change(model)
    before = saved(model)
    with pytest.raises(TrainingError, match=f"belongs to another run: .*{named}"):
        model.train(checkpoint=path, **options)
    assert (path.read_bytes(), saved(model)) == (file, before)


def test_files_that_are_not_checkpoints_are_left_alone(path):
    model = left_alone(untrained, checkpoint=path)
    whole, file = path.read_bytes(), read_model_file(path, mapped=False)
    write_model_file(path, file.meta | {"checkpoint": {"position": 3}}, dict(file.tensors))
    for content, error, cause in [
        (path.read_bytes(), FormatError, "position cannot be read"),
        (whole[:-9], FormatError, "truncated"),
        (b"notes", FormatError, "not a w2v model"),
        (saved(model), TrainingError, "is a model, not a checkpoint"),
    ]:
        path.write_bytes(content)
        with pytest.raises(error, match=cause):
            untrained().train(checkpoint=path)
        assert path.read_bytes() == content


def test_bad_arguments_are_refused_before_training(path):
    with at_step(0, crash):
        with pytest.raises(OutputError, match="no folder"):
            untrained().train(checkpoint=path / "inside")
        with pytest.raises(SettingError, match="must be the path"):
            untrained().train(checkpoint=True)
        for every in (-1, np.nan, "60"):
            with pytest.raises(SettingError, match="checkpoint_every"):
                untrained().train(checkpoint=path, checkpoint_every=every)


def test_exploded_weights_are_never_saved(path):
    with pytest.raises(TrainingError, match="exploded"):
        untrained(optimizer="rmsprop", alpha=10).train(checkpoint=path, checkpoint_every=0)
    assert np.abs(Word2Vec.load(path).wv.vectors).max() < 256


def test_a_run_from_cbows_earlier_start_resumes_and_resumes_again(tmp_path):
    path = shutil.copy(Path(__file__).parents[1] / "models/version3/cbow-checkpoint.w2v", tmp_path)
    done, first = Word2Vec.load(path).loss_history, untrained("cpu", sg=0, seed=7, epochs=5)
    first.train(checkpoint=path)
    assert 0 < len(done) < first.epochs
    assert first.loss_history[: len(done)] == done
    (again := untrained("cpu", sg=0, seed=7, epochs=5)).train(checkpoint=path)
    assert again.loss_history == first.loss_history


def test_an_earlier_skipgram_run_must_still_have_the_same_start(tmp_path):
    path = shutil.copy(Path(__file__).parents[1] / "models/version3/checkpoint.w2v", tmp_path)
    model = untrained("cpu", sg=1, seed=7, epochs=5)
    model.wv.vectors *= 2
    model.wv.mark_untrained(np.arange(len(model.wv)))
    with pytest.raises(TrainingError, match="differs in its starting weights"):
        model.train(checkpoint=path)
