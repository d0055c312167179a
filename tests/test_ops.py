"""Single steps on explicit windows: Deeplearning4j's worked cases, and random ones."""

import numpy as np
import pytest

from tests import reference
from tests.kernels.jobs import CBOW, SKIPGRAM
from w2v import ops
from w2v.errors import SettingError

ROWS, DIM, WINDOWS = 30, 21, 25


def run(device, op, tables, contexts, **batch):
    """The tables after the step, and the LCG states."""
    xp = np if device == "cpu" else pytest.importorskip("cupy")
    moved = {name: None if t is None else xp.array(t) for name, t in tables.items()}
    if "inference" in moved:
        batch["inference_vectors"] = moved["inference"]
    states = op(moved["input"], moved["hs"], moved["ns"], xp.asarray(contexts), **batch)
    return {n: t if t is None or xp is np else t.get() for n, t in moved.items()}, states


# From Deeplearning4j's own tests (Apache-2.0): NlpTests.cpp, HierarchicSoftmaxTests.java and
# AggregatesTests.java. The tables start at 0.01, 0.02 and 0.03, and an inference vector at 0.04.
# Each case is (op, contexts, the batch, its figures as {(table, rows): value}).
TWO_WAYS, BOTH_ONES = {"nodes": [[1, 2]], "codes": [[0, 1]]}, {"nodes": [[4, 5]], "codes": [[1, 1]]}
UP_AND_DOWN = {("input", 0): 0.01, ("hs", 1): 0.020005, ("hs", 2): 0.019995}
CBOW_DOWN = {("input", (0, 1, 2)): 0.0095, ("hs", (4, 5)): 0.019875, ("hs", 6): 0.02}
SLOW, QUICK, ROW_0 = {"alphas": 0.001}, {"alphas": 0.025}, {"noise": [0], "random_states": 2}
DEEPLEARNING4J = {
    "one node": (
        "skipgram",
        [[0]],
        SLOW | {"nodes": [[1]], "codes": [[0]]},
        {("input", 0): 0.01001, ("hs", 1): 0.020005},
    ),
    "opposite codes": ("skipgram", [[0]], SLOW | TWO_WAYS, UP_AND_DOWN),
    "one negative": (
        "skipgram",
        [[1]],
        SLOW | ROW_0 | {"targets": [3], "negative": 1},
        {("input", 1): 0.01},
    ),
    "a batch": (
        "skipgram",
        [[0], [5]],
        {"alphas": [0.001, 0.024], "nodes": [[1, 2], [3, 4]], "codes": [[0, 1], [1, 1]]},
        UP_AND_DOWN,
    ),
    "a disjoint batch": (
        "skipgram",
        [[0], [3]],
        SLOW | {"nodes": [[1, 2], [4, 5]], "codes": [[0, 1]] * 2},
        UP_AND_DOWN | {("input", 3): 0.01, ("hs", 4): 0.020005, ("hs", 5): 0.019995},
    ),
    "no outputs": ("skipgram", [[0]], SLOW, {("input", 0): 0.01}),
    "inference": ("skipgram", [[0]], QUICK | BOTH_ONES, {("inference", 0): 0.0395}),
    "cbow": ("cbow", [[0, 1, 2]], QUICK | BOTH_ONES, CBOW_DOWN),
    "a cbow batch": (
        "cbow",
        [[0, 1, 2], [7, 8, 9]],
        QUICK | {"nodes": [[4, 5], [7, 8]], "codes": [[1, 1]] * 2},
        CBOW_DOWN,
    ),
    "a repeated negative": (
        "cbow",
        [[0, 1, 2]],
        QUICK | ROW_0 | {"targets": [6], "negative": 2},
        {("input", (0, 1, 2)): 0.0096265625, ("ns", 6): 0.030125, ("input", 3): 0.01},
    ),
    "no inputs": ("cbow", [[-1]], QUICK | BOTH_ONES, {("hs", 4): 0.02}),
    "cbow inference": ("cbow", [[0, 1]], QUICK | BOTH_ONES, {("inference", 0): 0.0395}),
}


@pytest.mark.parametrize("name", DEEPLEARNING4J)
def test_deeplearning4j_case(device, name):
    op, contexts, batch, figures = DEEPLEARNING4J[name]
    fills = {"input": 0.01, "hs": 0.02, "ns": 0.03}
    tables = {name: np.full((10, 10), fill, np.float32) for name, fill in fills.items()}
    if "inference" in name:
        tables["inference"] = np.full((1, 10), 0.04, np.float32)
    after, _ = run(device, getattr(ops, op), tables, contexts, **batch)
    for (table, rows), value in figures.items():
        # Its own tolerance of 1e-5 is larger than some of the steps.
        step = abs(value - float(tables[table][0, 0]))
        assert after[table][rows, :] == pytest.approx(value, abs=max(step / 100, 1e-7))


@pytest.fixture
def problem():
    """Rows that differ, scores beyond ±6, padding anywhere, and rows shared between windows."""
    rng = np.random.default_rng(4)
    tables = {
        name: (rng.normal(size=(ROWS, DIM)) * rng.uniform(0.2, 1.6, (ROWS, 1))).astype(np.float32)
        for name in ("input", "ns", "hs")
    }
    contexts = rng.integers(0, ROWS, (WINDOWS, 6))
    contexts[rng.random(contexts.shape) < 0.3] = -1
    contexts[3] = -1
    batch = {
        "targets": rng.integers(0, 8, WINDOWS),
        "negative": 4,
        "noise": rng.integers(0, 8, 1000),
        "random_states": rng.integers(0, 2**64, WINDOWS, np.uint64),
        "nodes": rng.integers(-1, ROWS, (WINDOWS, 5)),
        "codes": rng.integers(0, 2, (WINDOWS, 5)),
        "alphas": rng.uniform(0.01, 0.1, WINDOWS).astype(np.float32),
    }
    return tables, contexts, batch


def expected_step(objective, tables, contexts, batch, written):
    """`written(window, column)` says whether that context takes its step."""
    weights = np.vstack([tables["input"], tables["ns"], tables["hs"]]).astype(np.float64)
    after, states = weights.copy(), []
    for window, rows in enumerate(contexts):
        target, state = batch["targets"][window], int(batch["random_states"][window])
        outputs = [2 * (ROWS + target) + 1]
        for _ in range(batch["negative"]):
            state = (state * 25214903917 + 11) % 2**64
            if (word := batch["noise"][(state >> 16) % 1000]) != target:
                outputs.append(2 * (ROWS + word))
        states.append(state)
        path = zip(batch["nodes"][window], batch["codes"][window], strict=True)
        outputs += [2 * (2 * ROWS + node) + 1 - code for node, code in path if node >= 0]
        # Each context gets a private copy of its row, so that its own step can be told apart.
        private = np.vstack([weights[rows], weights])
        inputs = np.where(rows >= 0, np.arange(len(rows)), -1)
        one = [inputs], [np.array(outputs) + 2 * len(rows)], [batch["alphas"][window]]
        free = np.zeros(len(private), bool)
        change = (
            reference.step_windows(objective, 2 * ROWS + len(rows), private, free, one) - private
        )
        after += change[len(rows) :]
        for column in np.flatnonzero(rows >= 0):
            after[rows[column]] += change[column] * written(window, column)
    return dict(zip(("input", "ns", "hs"), np.split(after, 3), strict=True)), states


MODES = {
    "skipgram": (SKIPGRAM, ops.skipgram, {}),
    "cbow": (CBOW, ops.cbow, {}),
    "cbow-sum": (CBOW._replace(mean=False), ops.cbow, {"cbow_mean": False}),
}


@pytest.mark.parametrize("hold", ["nothing", "locked", "words"])
@pytest.mark.parametrize("mode", MODES)
def test_random_batch(device, problem, mode, hold):
    objective, op, extra = MODES[mode]
    tables, contexts, batch = problem
    locked = (np.arange(ROWS) % 3 == 0) & (hold == "locked")
    labels = np.minimum(np.arange(WINDOWS) % 3, (contexts >= 0).sum(axis=1))

    def written(window, column):
        is_label = np.count_nonzero(contexts[window, column:] >= 0) <= labels[window]
        return not locked[contexts[window, column]] and (hold != "words" or is_label)

    holding = {"locked": locked, "label_counts": labels, "train_words": hold != "words"}
    after, states = run(device, op, tables, contexts, **batch, **holding, **extra)

    expected, expected_states = expected_step(objective, tables, contexts, batch, written)
    assert states.tolist() == expected_states
    assert after["input"][locked].tobytes() == tables["input"][locked].tobytes()
    for name in tables:
        assert np.abs(expected[name] - tables[name]).max() > 0.05
        np.testing.assert_allclose(after[name], expected[name], atol=1e-5, rtol=0)


@pytest.mark.parametrize("mode", MODES)
def test_inference_vectors_are_all_that_moves(device, problem, mode):
    objective, op, extra = MODES[mode]
    tables, contexts, batch = problem
    vectors = tables["input"][:WINDOWS].copy()

    after, _ = run(device, op, tables | {"inference": vectors}, contexts, **batch, **extra)

    # The same step, with each window's vector as one more input row.
    joined = np.column_stack([contexts if objective.cbow else contexts * 0 - 1, range(WINDOWS)])
    expected, _ = expected_step(objective, tables, joined, batch, lambda _, column: column == 6)
    np.testing.assert_allclose(after["inference"], expected["input"][:WINDOWS], atol=1e-5, rtol=0)
    assert np.abs(after["inference"] - vectors).max() > 0.01
    assert all(after[name].tobytes() == tables[name].tobytes() for name in tables)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("contexts", [[ROWS]] * WINDOWS),
        ("contexts", [[-2]] * WINDOWS),
        ("contexts", [[0.5]] * WINDOWS),
        ("targets", [ROWS] * WINDOWS),
        ("targets", [0]),
        ("targets", None),
        ("noise", [0, ROWS]),
        ("noise", []),
        ("nodes", [[2**32]] * WINDOWS),
        ("codes", [[2] * 5] * WINDOWS),
        ("alphas", np.nan),
        ("random_states", None),
        ("locked", [True]),
        ("label_counts", 7),
        ("inference_vectors", np.zeros((2, DIM), np.float32)),
        ("syn1", np.zeros((ROWS, DIM))),
        ("syn1neg", np.zeros((ROWS, DIM + 1), np.float32)),
    ],
)
def test_bad_arguments_are_named_before_anything_is_written(problem, name, value):
    tables, contexts, batch = problem
    before = {key: table.copy() for key, table in tables.items()}
    arguments = {"syn0": tables["input"], "syn1": tables["hs"], "syn1neg": tables["ns"]}
    with pytest.raises(SettingError, match=name):
        ops.cbow(**arguments | {"contexts": contexts} | batch | {name: value})
    assert all((tables[key] == before[key]).all() for key in tables)
