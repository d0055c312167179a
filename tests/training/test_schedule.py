import numpy as np
import pytest

from w2v.base.token_store import Segments
from w2v.training.heuristics import RoundWidths
from w2v.training.schedule import CHUNK_SEGMENTS, Schedule

LENGTH = 2**16


def schedule_of(count, key=1, epochs=3, **others):
    segments = Segments(LENGTH * np.arange(count + 1), 7 * np.arange(count))
    return Schedule(segments, key, epochs, 0.05, 0.001, widths=RoundWidths(32, 8, 8), **others)


@pytest.mark.parametrize("count", [1, CHUNK_SEGMENTS, CHUNK_SEGMENTS + 1, 70_000])
def test_an_epoch_has_each_segment_once_in_chunks_of_equal_size(count):
    chunks = schedule_of(count).chunks(0)
    sizes = [len(chunk.starts) for chunk in chunks]
    assert max(sizes) <= min(min(sizes) + 1, CHUNK_SEGMENTS)
    starts = np.concatenate([chunk.starts for chunk in chunks])
    assert np.array_equal(np.sort(starts), LENGTH * np.arange(count))  # past 2**32 for the last
    assert all((chunk.stops - chunk.starts == LENGTH).all() for chunk in chunks)


def test_each_chunk_draws_on_the_whole_corpus():
    for chunk in schedule_of(8 * CHUNK_SEGMENTS).chunks(0):
        in_each_eighth = np.bincount(chunk.starts // (LENGTH * CHUNK_SEGMENTS))
        assert np.allclose(in_each_eighth, CHUNK_SEGMENTS / 8, rtol=0.5)


def test_the_order_follows_from_the_key_and_the_epoch():
    def first_chunk(key, epoch):
        return tuple(schedule_of(2000, key).chunks(epoch)[0].starts)

    assert first_chunk(1, 0) == first_chunk(1, 0)
    assert len({first_chunk(key, epoch) for key in (10, 20) for epoch in (0, 1)}) == 4


def test_sentence_numbers_differ_across_a_gap_within_one_long_sentence():
    segments = Segments(LENGTH * np.arange(2001), np.zeros(2000, np.int64))
    for chunk in Schedule(segments, 1, 1, 0.05, 0.001, 32, 8).chunks(0):
        adjacent = chunk.starts[1:] == chunk.stops[:-1]
        assert np.array_equal(chunk.sentences[1:] == chunk.sentences[:-1], adjacent)


@pytest.mark.parametrize("count", [0, 2])
def test_a_small_share_has_as_many_chunks_as_the_largest(count):
    chunks = schedule_of(count, most_segments=3 * CHUNK_SEGMENTS).chunks(0)
    assert [len(chunk.starts) for chunk in chunks] == [count // 2, count // 2, 0]


def test_alpha_falls_in_one_line_through_all_chunks_and_epochs():
    schedule = schedule_of(2 * CHUNK_SEGMENTS)
    dealt = [schedule.rounds(epoch, chunk, 2560) for epoch in range(3) for chunk in range(2)]
    alphas = [
        rounds.alpha + i * rounds.alpha_step for rounds in dealt for i in range(rounds.length)
    ]
    assert np.allclose(alphas, np.linspace(0.05, 0.001, 60, endpoint=False))
    assert len({rounds.key for rounds in dealt}) == 6


@pytest.mark.parametrize(("kept", "length"), [(0, 0), (1, 1), (256, 1), (257, 2)])
def test_the_rounds_just_cover_what_was_kept(kept, length):
    assert schedule_of(1).rounds(0, 0, kept).length == length
