"""One update from an explicit batch of windows, through the window kernel of either device.

All windows read the same weights, and their steps are summed, with no damping and no rounding.
The tables are float32 NumPy or CuPy arrays, and change in place. docs/ops.md has examples.

Both functions take these, each with one entry or row for every window unless it says otherwise:

    syn0, syn1, syn1neg     the input, tree node and output tables; None where unused
    targets, negative       negative sampling: the word to predict (-1 for none), and how many
    noise, random_states      rows to draw for it from the 1-D table `noise`, by the LCG
    nodes, codes            hierarchical softmax: each window's path, padded with node -1, and its
                              bits. A node's label is 1 - code
    alphas                  the rates, or one for all
    locked                  a flag for each row of syn0
    label_counts            how many of a window's last contexts are labels
    train_words             if False, only those labels are written in syn0
    inference_vectors       a new input for each window. Then nothing else is written
"""

import sys
from dataclasses import dataclass
from typing import Any

import numpy as np

from w2v.base.job import Objective, Window, Windows
from w2v.base.random_streams import LCG_INCREMENT, LCG_MULTIPLIER
from w2v.devices import choose_device
from w2v.errors import SettingError
from w2v.model.settings import checked

__all__ = ["cbow", "skipgram"]


def skipgram(syn0: Any, syn1: Any, syn1neg: Any, contexts: Any, **batch: Any) -> Any:
    """Each input row in `contexts` (padded with -1) predicts its window's target on its own.

    An inference vector stands in for them all. Returns the LCG states after their draws.
    """
    return _step(syn0, syn1, syn1neg, contexts, _Batch(**batch), cbow=False, mean=True)


def cbow(
    syn0: Any, syn1: Any, syn1neg: Any, contexts: Any, *, cbow_mean: bool = True, **batch: Any
) -> Any:
    """The mean (or sum) of each window's `contexts` (padded with -1) predicts its target.

    An inference vector joins the mean. Returns the LCG states after their draws.
    """
    return _step(syn0, syn1, syn1neg, contexts, _Batch(**batch), cbow=True, mean=bool(cbow_mean))


@dataclass
class _Batch:
    alphas: Any
    targets: Any = None
    negative: int = 0
    noise: Any = None
    random_states: Any = None
    nodes: Any = None
    codes: Any = None
    locked: Any = None
    label_counts: Any = 0  # how many of each window's last contexts are labels
    train_words: bool = True  # if not, only those are written in syn0
    inference_vectors: Any = None


def _step(
    syn0: Any, syn1: Any, syn1neg: Any, contexts: Any, batch: _Batch, cbow: bool, mean: bool
) -> Any:
    """Gathers the touched rows into one small matrix, steps that, and writes its rows back."""
    tables = {"syn0": syn0, "inference_vectors": batch.inference_vectors}
    tables |= {"syn1neg": syn1neg, "syn1": syn1}
    xp, dim = _check_tables(tables)
    contexts = _indices("contexts", contexts, None, "syn0", syn0, matrix=True)
    count, inferring = len(contexts), batch.inference_vectors is not None
    rates = _per_window("alphas", batch.alphas, count, "fiu").astype(np.float32)
    if not np.isfinite(rates).all():
        raise SettingError("alphas must be finite")
    words, word_labels, states = _sampled_outputs(batch, count, syn1neg)
    nodes, node_labels = _path_outputs(batch, count, syn1)
    if inferring and len(batch.inference_vectors) != count:
        raise SettingError(f"inference_vectors must have a row for each of the {count} windows")

    # A row that is written in one window and only read in another gets a place for each use.
    writable = _writable_contexts(contexts, batch, len(syn0)) & (not inferring)
    if inferring and not cbow:
        contexts = np.full_like(contexts, -1)
    uses = [
        (syn0, np.where(writable, contexts, -1), True),
        (syn0, np.where(writable, -1, contexts), False),
        (batch.inference_vectors, np.arange(count)[:, None][:, : int(inferring)], True),
        (syn1neg, words, not inferring),
        (syn1, nodes, not inferring),
    ]
    firsts, places, parts = [0], [], []
    for table, rows, written in uses:
        distinct, first = np.unique(rows[rows >= 0]), firsts[-1]
        firsts.append(first + len(distinct))
        places.append(np.where(rows >= 0, first + np.searchsorted(distinct, rows), -1))
        if len(distinct):
            parts.append((table, distinct, slice(first, firsts[-1]), written))
    outputs = 2 * np.hstack(places[3:]) + np.hstack([word_labels, node_labels])
    listed = np.hstack(places[:3]).astype(np.int32), outputs.clip(min=-1).astype(np.int32), rates
    locked = np.repeat([not written for _, _, written in uses], np.diff(firsts))

    objective = Objective(dim, cbow, mean, window=Window.around(0), negative=0, hs=False, tags=0)
    device = choose_device("cpu" if xp is np else f"cuda:{syn0.device.id}")
    with device.in_use():
        weights = xp.zeros((len(locked), objective.stride), np.float32)
        for table, rows, place, _ in parts:
            weights[place, :dim] = table[xp.asarray(rows)]
        if parts:
            windows = Windows(*map(xp.asarray, listed))
            device.step_windows(objective, firsts[4], weights, xp.asarray(locked), windows)
        for table, rows, place, written in parts:
            if written:
                table[xp.asarray(rows)] = weights[place, :dim]
    return states


def _writable_contexts(contexts: np.ndarray, batch: _Batch, rows: int) -> np.ndarray:
    present = contexts >= 0
    writable = present.copy()
    if batch.locked is not None:
        locked = _on_host(batch.locked)
        if locked.shape != (rows,):
            raise SettingError(f"locked must have a flag for each of the {rows} rows of syn0")
        writable[present] = locked[contexts[present]] == 0
    labels = _per_window("label_counts", batch.label_counts, len(contexts), "iu")
    if ((labels < 0) | (labels > present.sum(axis=1))).any():
        raise SettingError("label_counts must lie between 0 and the number of contexts")
    if not batch.train_words:
        writable &= present[:, ::-1].cumsum(axis=1)[:, ::-1] <= labels[:, None]
    return writable


def _sampled_outputs(batch: _Batch, count: int, syn1neg: Any) -> tuple[Any, Any, Any]:
    """Each window's target and negatives, their labels, and its LCG state after the draws."""
    negative = checked("negative", batch.negative)
    if not negative:
        return np.empty((count, 0), int), np.empty((count, 0), int), batch.random_states
    targets = _indices("targets", batch.targets, count, "syn1neg", syn1neg)
    noise = _indices("noise", batch.noise, None, "syn1neg", syn1neg)
    if not len(noise) or (noise < 0).any():
        raise SettingError("noise must hold at least one row of syn1neg, and no padding")
    given = batch.random_states
    if isinstance(given, list | tuple) and all(isinstance(state, int) for state in given):
        given = np.array([state % 2**64 for state in given], np.uint64)  # NumPy would make floats
    states = _per_window("random_states", given, count, "iu").astype(np.uint64)
    rows = [targets]
    for _ in range(negative):
        states = states * np.uint64(LCG_MULTIPLIER) + np.uint64(LCG_INCREMENT)
        drawn = noise[(states >> 16) % len(noise)]
        rows.append(np.where((drawn == targets) | (targets < 0), -1, drawn))
    return np.stack(rows, axis=1), np.tile(np.arange(1 + negative) == 0, (count, 1)), states


def _path_outputs(batch: _Batch, count: int, syn1: Any) -> tuple[np.ndarray, np.ndarray]:
    if batch.nodes is None:
        return np.empty((count, 0), int), np.empty((count, 0), int)
    nodes = _indices("nodes", batch.nodes, count, "syn1", syn1, matrix=True)
    codes = _on_host(batch.codes)
    if codes.shape != nodes.shape or not np.isin(codes[nodes >= 0], (0, 1)).all():
        raise SettingError("codes must hold a 0 or a 1 for each of nodes")
    return nodes, codes == 0


def _check_tables(tables: dict[str, Any]) -> tuple[Any, int]:
    """The array module, and the dimension."""
    syn0, cupy = tables["syn0"], sys.modules.get("cupy")
    xp = cupy if cupy and isinstance(syn0, cupy.ndarray) else np
    for name, table in tables.items():
        if table is None and name != "syn0":
            continue
        if not isinstance(table, xp.ndarray) or table.dtype != np.float32 or table.ndim != 2:
            raise SettingError(f"{name} must be a 2-D float32 {xp.__name__} array")
        if table.shape[1] != syn0.shape[1] or table.device != syn0.device:
            raise SettingError(f"{name} must have as many columns as syn0, on the same device")
        written = tables["inference_vectors"] is None or name == "inference_vectors"
        if written and xp is np and not table.flags.writeable:
            raise SettingError(f"{name} is read-only")
    return xp, checked("vector_size", syn0.shape[1])


def _on_host(values: Any) -> np.ndarray:
    try:
        return np.asarray(values.get() if hasattr(values, "__cuda_array_interface__") else values)
    except ValueError as error:
        raise SettingError("rows of different lengths must be padded with -1") from error


def _per_window(name: str, values: Any, count: int, kinds: str) -> np.ndarray:
    array = _on_host(values)
    if (array.size and array.dtype.kind not in kinds) or array.shape not in ((), (count,)):
        raise SettingError(f"{name} must be one number, or one for each of the {count} windows")
    return np.broadcast_to(array, count)


def _indices(
    name: str, values: Any, count: int | None, table_name: str, table: Any, matrix: bool = False
) -> np.ndarray:
    """Rows of `table`, or -1. A matrix may be given flat if it has one column."""
    array = _on_host(values)
    if matrix and array.ndim == 1:
        array = array[:, None]
    if array.ndim != 1 + matrix or (array.size and array.dtype.kind not in "iu"):
        raise SettingError(f"{name} must be a {1 + matrix}-D array of integers")
    if count is not None and len(array) != count:
        raise SettingError(f"{name} has {len(array)} entries, and there are {count} windows")
    rows = 0 if table is None else len(table)
    if (wrong := array[(array < -1) | (array >= rows)]).size:
        raise SettingError(f"{name} holds {wrong[0]}, and {table_name} has {rows} rows")
    return array.astype(np.int64)
