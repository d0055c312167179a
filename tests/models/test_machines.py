"""What matters on the machines that people own: wide windows, short launches and free memory."""

import itertools

import numpy as np
import pytest

from tests.models.planted import SENTENCES, SHAPE, WORD_MODES, each, trained, word_purity
from tests.optional import require
from w2v import Word2Vec
from w2v.errors import SettingError


@each(WORD_MODES, "cbow-ns", "skipgram-ns")
def test_a_window_wider_than_any_sentence_takes_each_whole_in_tiles(device, mode):
    model = trained(device, window=999_999, **mode)
    predictions = model.get_latest_training_loss() / sum(model.loss_history)
    assert predictions == pytest.approx(6000 * (19 if model.sg else 1), rel=1e-3)
    assert (model.report.kernel, word_purity(model)) == ("tiles", 1)


def test_such_a_window_is_refused_for_a_sentence_that_it_would_take_for_ever_on():
    with pytest.raises(SettingError, match="only if no sentence"):
        Word2Vec([["a", "b"] * 6000], window=999_999, device="cpu")


def test_a_run_of_single_windows_says_what_would_give_it_tiles(device, caplog):
    sentences = [list(itertools.chain(*SENTENCES[:60]))]
    Word2Vec(sentences, device=device, epochs=1, **SHAPE | {"window": 1100})
    [message] = [record.getMessage() for record in caplog.records if record.levelname == "WARNING"]
    window = int(message.partition("a window of ")[2].split()[0])
    for radius, kernel in ((window, "tiles"), (window + 1, "windows")):
        assert (
            Word2Vec(sentences, device=device, epochs=1, **SHAPE | {"window": radius}).report.kernel
            == kernel
        )


def test_launches_of_inference_are_bounded_and_leave_nothing_out():
    require("cupy")
    from w2v.cuda.document_vectors import slices

    steps = np.sort(np.random.default_rng(0).zipf(1.5, 500).clip(max=5000) - 1)[::-1]
    done = np.zeros_like(steps)
    for first, stop, begin, end in slices(steps, 100, 1000):
        work = (steps[first:stop].clip(max=end) - begin).clip(min=0)
        assert work.max() <= 100
        assert work.sum() <= 1000
        done[first:stop] += work
    assert (done == steps).all()


@pytest.mark.gpu
@each(WORD_MODES, "cbow-both", "skipgram-ns")
def test_inference_in_slices_gives_the_same_bytes(mode, monkeypatch):
    model, texts = trained("cuda", sample=0.01, **mode), [SENTENCES[0] * 5, *SENTENCES[:9]]
    whole = model.infer_vectors(texts)
    monkeypatch.setattr("w2v.cuda.document_vectors.DOCUMENT_ROWS", 300)
    monkeypatch.setattr("w2v.cuda.document_vectors.MULTIPROCESSOR_ROWS", 7)
    assert (model.infer_vectors(texts) == whole).all()


@pytest.mark.gpu
def test_the_cards_memory_goes_back_when_training_ends():
    pool = require("cupy").get_default_memory_pool()
    pool.free_all_blocks()
    before = pool.total_bytes()
    model = trained("cuda")
    assert pool.total_bytes() <= before
    assert word_purity(model) == 1
