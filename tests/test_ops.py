"""Single steps on explicit windows: Deeplearning4j's worked cases, and random ones."""

import json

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


def padded(rows):
    width = max(map(len, rows))
    return np.array([row + [-1] * (width - len(row)) for row in rows], int).reshape(len(rows), -1)


@pytest.mark.parametrize("index", range(13))
def test_deeplearning4j_case(device, shared, index):
    cases = json.loads(shared("conformance/dl4j_steps.json").read_text())["cases"]
    assert len(cases) == 13
    case, steps = cases[index], cases[index]["steps"]
    tables = {
        name: table and np.full((table["rows"], table["dim"]), table["fill"], np.float32)
        for name, table in case["tables"].items()
    }
    if vector := case["inference_vector"]:
        tables["inference"] = np.full_like(tables["input"][:1], vector["fill"])
    noise = case["negative_table"]

    after, _ = run(
        device,
        getattr(ops, case["op"]),
        tables,
        padded([[s["input_row"]] if s["context"] is None else s["context"] for s in steps]),
        targets=[-1 if step["target"] is None else step["target"] for step in steps],
        negative=case["ns_rounds"],
        noise=noise and noise["start"] + noise["step"] * np.arange(noise["length"]),
        random_states=[step["random_state"] for step in steps],
        nodes=padded([step["hs_nodes"] for step in steps]),
        codes=padded([step["hs_codes"] for step in steps]),
        alphas=[step["alpha"] for step in steps],
        label_counts=[step["num_labels"] for step in steps],
        train_words=case["train_words"],
    )

    for expected in case["expected"]:
        rows = after[expected["table"]][expected["rows"]]
        np.testing.assert_allclose(rows, expected["value"], rtol=0, atol=case["upstream_atol"])
    for row in case["computed_rows"]:
        tables[row["table"]][row["row"]] = row["value"]
    # Deeplearning4j's second draw of the same row sees the first one's update.
    tolerance = 2e-6 if case["id"] == "cbow_ns_repeated_negative" else 1e-7
    for name, table in tables.items():
        if table is not None:
            np.testing.assert_allclose(after[name], table, rtol=0, atol=tolerance)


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
