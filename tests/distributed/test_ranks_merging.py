"""The merge rule, the timetable and the links, each by itself."""

import numpy as np
import pytest

from tests.distributed.team import Team
from w2v.devices import choose_device
from w2v.devices.ranks import join
from w2v.training.distributed import merging
from w2v.training.distributed.links import open_link
from w2v.training.distributed.merger import AdagradMerger, Merger
from w2v.training.distributed.merging import Curvature, measure_curvature, merged_change
from w2v.training.distributed.timetable import Batch, choose_pace

STRIDE = 32
STIFFNESS = np.array([*np.geomspace(10, 0.1, 16), 0.01], np.float32)
CURVATURE = Curvature(np.eye(STRIDE, 16, dtype=np.float32), STIFFNESS)


def merge(changes, total_rate, spread):
    columns = (np.full((1, 1), value, np.float32) for value in (total_rate, spread))
    return merged_change(np, np.float32(changes)[:, None], *columns, CURVATURE)[0]


@pytest.mark.parametrize("total_rate", [1e-4, 1, 30, 1e4])
def test_in_a_quadratic_bowl_the_ranks_end_where_one_process_would(total_rate):
    curvatures = np.append(STIFFNESS, [STIFFNESS[-1]] * 15)

    def descent(total_rate):
        return 0.1 * -np.expm1(-total_rate * curvatures)

    assert np.allclose(
        merge([descent(total_rate / 8)] * 8, total_rate, 8), descent(total_rate), rtol=1e-4, atol=0
    )


def test_a_row_that_one_rank_trained_keeps_its_whole_change():
    change = np.linspace(-3, 3, STRIDE)
    assert np.allclose(merge([change, 0 * change], total_rate=1e4, spread=1), change)


def test_long_changes_are_summed_only_if_they_differ():
    apart = 2 * np.eye(8, STRIDE)
    assert np.allclose(merge(apart, 1e-6, 8), apart.sum(axis=0), atol=1e-4)
    assert np.allclose(merge([apart[0]] * 8, 1e-6, 8), merging.OVERSHOOT * apart[0])


def test_the_stiffest_direction_is_found():
    rng = np.random.default_rng(0)
    common = rng.normal(size=STRIDE)
    partners = np.float32(common + 0.1 * rng.normal(size=(merging.SAMPLE_ROWS, STRIDE)))
    directions, stiffness = measure_curvature(partners)
    assert abs(directions[:, -1] @ common) == pytest.approx(np.linalg.norm(common), rel=1e-3)
    assert stiffness[-2] == pytest.approx(merging.SLOPE * common @ common, rel=0.02)
    assert np.delete(stiffness, -2).max() < merging.SLOPE * 0.02


@pytest.mark.parametrize("chunks", [1, 5, 7, 10**6])
@pytest.mark.parametrize("rounds", [0, 3.5, 10**5])
def test_a_chunk_is_a_whole_number_of_cycles(chunks, rounds):
    ticks, cycle = choose_pace(chunks, rounds)
    assert ticks % cycle == 0
    assert 1 <= cycle <= ticks <= max(1, 2 * rounds)


def exchanged(device):
    """Rows 0 to 6 have period 1 and rows 7 and 8 period 2. Each rank adds its number + 1 to all."""
    chosen = choose_device(device)
    with chosen.in_use():
        link = open_link(ranks := join(), chosen.gpu)
        planes, xp = link.xp.ones((2, 10, STRIDE), np.float32), link.xp
        batches = [
            Batch(rows, True, period, np.full(len(rows), 1e9), np.full(len(rows), ranks.count))
            for period, rows in [(1, np.arange(7)), (2, np.array([8, 7]))]
        ]
        merger = Merger(planes, batches, link)
        planes += ranks.rank + 1
        merger.merge_weights(1, 0.1, 0, {True: Curvature(*map(xp.asarray, CURVATURE))})
        merger.merge_state()
        return link.name, link.to_host(planes), merger.bytes_sent


def test_only_the_rows_that_are_due_travel(team, device):
    for rank, (_, (weights, state), sent) in enumerate(team(exchanged, device)):
        assert np.allclose(weights.T, [1 + 2] * 7 + [2 + rank] * 3)  # the mean of 1, 2 and 3
        assert np.allclose(state.T, [1 + 2] * 9 + [2 + rank])
        assert sent == 2 * 2 * (3 + 3 + 1) * 4 * STRIDE


def adagrad_steps_merged():
    """Each rank takes 100 steps of Adagrad at alpha 0.001, all with a gradient of 1."""
    ranks, planes = join(), np.zeros((2, 1, STRIDE), np.float32)
    batch = Batch(np.arange(1), True, 1, np.full(1, 1e-3), np.full(1, ranks.count))
    merger = AdagradMerger(planes, [batch], open_link(ranks, None), STRIDE)
    planes[0], planes[1] = 0.001 * np.sum(np.arange(1, 101) ** -0.5), 100
    merger.merge_weights(1, 0.001, 0, {True: CURVATURE})
    return planes


def test_adagrads_steps_shrink_as_if_one_process_had_taken_them_all(team):
    for weights, squares in team(adagrad_steps_merged):
        assert np.allclose(weights, 0.001 * np.sum(np.arange(1, 301) ** -0.5), rtol=0.04)
        assert np.allclose(squares, 300)


@pytest.mark.gpu
def test_nccl_carries_rows_for_a_rank_with_its_own_gpu(tmp_path):
    if not pytest.importorskip("cupy.cuda.nccl").available:
        pytest.skip("NCCL is not installed")
    team = Team(1, tmp_path)
    ((name, planes, _),) = team(exchanged, "cuda")
    team.close()
    assert name == "NCCL"
    assert np.allclose(planes, 2)
