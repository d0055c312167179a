"""Round sizes and shared negatives follow the run, and stay within what the kernels can hold."""

import numpy as np
import pytest

from benchmarks.updates import retail_days
from tests.kernels.jobs import CBOW, SKIPGRAM
from w2v import Corpus, Word2Vec
from w2v.base.job import Window
from w2v.base.token_store import Segments
from w2v.cpu.device import Cpu
from w2v.model.sampling import keep_thresholds
from w2v.training import heuristics
from w2v.training.heuristics import RoundWidths
from w2v.training.schedule import Schedule


def widths(min_alpha, width, widest):
    segments = Segments(np.array([0, 10**6]), np.array([0]))
    schedule = Schedule(segments, 1, 5, 0.025, min_alpha, RoundWidths(32, width, widest))
    return [schedule.rounds(epoch, 0, 10**6).width for epoch in range(5)]


def test_rounds_widen_only_as_the_rate_falls():
    for width, widest in ((1056, 4752), (20, 64)):
        found = widths(1e-4, width, widest)
        assert found == sorted(found)
        assert width == found[0] < found[-1] <= widest
    assert widths(0.025, 20, 64) == widths(0.1, 20, 64) == [20] * 5


@pytest.mark.parametrize("objective", [SKIPGRAM, CBOW._replace(hs=True)])
def test_every_run_gets_enough_rounds(objective):
    for positions in np.geomspace(1e5, 1e12, 50):
        assert positions / 32 / heuristics.round_tiles(objective, 32, positions) > 1500
    assert heuristics.round_tiles(objective, 32, 0) == 1


def test_a_long_run_at_a_low_rate_shares_fewer_negatives():
    def shared(alpha, words):
        return heuristics.shared_negatives(SKIPGRAM, alpha, words)

    assert shared(0.025, 1e9) < shared(0.075, 1e9) == shared(0.025, 1e6)
    assert heuristics.shared_negatives(SKIPGRAM._replace(negative=0, hs=True)) == 0


@pytest.mark.parametrize("objective", [SKIPGRAM, CBOW, CBOW._replace(hs=True)])
def test_a_little_more_text_changes_the_tuning_only_a_little(objective):
    lengths = np.geomspace(1e6, 1e9, 700)
    shared = [heuristics.shared_negatives(objective, 0.025, length) for length in lengths]
    tiles = [heuristics.round_tiles(objective, *each) for each in zip(shared, lengths, strict=True)]
    assert np.abs(np.diff(np.log([shared, tiles]))).max() < 0.06


@pytest.mark.parametrize("wave", [40, 3 * 46, 4 * 132])
def test_wide_rounds_are_whole_waves_of_any_card(wave):
    for fraction in (1, 0.7, 0.1):
        width = RoundWidths(32, 1000, 4752, wave).at(fraction)
        assert width % wave == 0
        assert width == pytest.approx(RoundWidths(32, 1000, 4752).at(fraction), rel=0.2)


def test_skipgram_without_subsampling_gets_more_negatives_and_more_rounds():
    counts = 10**7 // np.arange(1, 10**5)  # Zipf's law
    subsampled = counts * (keep_thresholds(counts, 1e-3) / 2**32)
    assert heuristics.is_crowded(SKIPGRAM, counts)
    assert not heuristics.is_crowded(SKIPGRAM, subsampled)
    assert not heuristics.is_crowded(CBOW, counts)
    assert heuristics.shared_negatives(
        SKIPGRAM, 0.025, 1e9, crowded=True
    ) > heuristics.shared_negatives(SKIPGRAM, 0.025, 1e9)
    assert heuristics.round_tiles(SKIPGRAM, 32, 9e7, True) < heuristics.round_tiles(
        SKIPGRAM, 32, 9e7
    )


def test_skipgram_tiles_with_many_pairs_get_narrower_rounds():
    def width(window, negative):
        objective = SKIPGRAM._replace(window=Window.around(window), negative=negative)
        return heuristics.round_tiles(
            objective, heuristics.shared_negatives(objective, 0.025, 1e8), 7e7
        )

    assert width(5, 5) > width(10, 5) > width(10, 15)


def test_cbow_does_not_swing_in_wide_rounds_on_a_small_catalogue(shared, monkeypatch):
    invoices = retail_days(shared("data/sessions/retail.csv.xz"), "2011-11-01")[0]
    corpus = Corpus.from_tokens(invoices * 15)
    monkeypatch.setattr(Cpu, "widest_round", 400)

    def last_loss(tiles):
        monkeypatch.setattr(heuristics, "round_tiles", lambda *_: tiles)
        return Word2Vec(corpus, vector_size=64, epochs=3, device="cpu").loss_history[-1]

    assert last_loss(400) < 1.05 * last_loss(50)  # 1.11 times, were the outputs not stiffened


def test_pressure_stiffens_only_cbows_outputs_and_only_so_far():
    def ratios(objective, pressure):
        return np.divide(
            *(heuristics.stiffness(objective, "sgd", 0, each) for each in (pressure, 0))
        )

    assert (ratios(SKIPGRAM, 9) == 1).all()
    assert (ratios(CBOW, heuristics.pressure(0.05, 1000, 75_000)) == 1).all()
    assert (ratios(CBOW, 1) > 1).tolist() == [False, False, True, False]
    assert (ratios(CBOW, 9) == ratios(CBOW, 1)).all()
