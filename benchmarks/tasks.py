"""The tasks on which sessions and graphs are scored. docs/sessions.md and graphs.md state them."""

import functools
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.multiclass import OneVsRestClassifier

from w2v import Corpus

LOGS = {
    "Retail": ("retail.csv.xz", "InvoiceNo", "StockCode", "InvoiceDate"),
    "Wikispeedia": ("wikispeedia.csv.xz", "game", "article", "step"),
}
GRAPHS = {
    "LastFM": ("lastfm-edges.csv", "lastfm-labels.csv", {}),
    "Cora": ("cora.edges", "cora.labels", {"sep": " ", "header": None}),
}


class NextItem(NamedTuple):
    log: pd.DataFrame  # to train on: session and item, in order
    histories: list[list[str]]
    targets: list[str]

    def corpus(self) -> Corpus:
        return Corpus.from_events(self.log, "session", "item")

    def hit_rate(self, model: Any) -> float:
        rows, _ = model.recommend(self.histories)
        targets = model.wv.find_rows(self.targets)
        return 100 * float(np.mean((rows == targets[:, None]).any(axis=1) & (targets >= 0)))


@functools.cache
def events(folder: Path, name: str) -> pd.DataFrame:
    """In order, without consecutive repeats."""
    file, session, item, time = LOGS[name]
    log = pd.read_csv(folder / "sessions" / file, dtype={item: str}, keep_default_na=False)
    log = log.rename(columns={session: "session", item: "item", time: "time"})
    log = log.sort_values(["session", "time"], kind="stable")
    return log[(log.session != log.session.shift()) | (log.item != log.item.shift())]


@functools.cache
def next_item(folder: Path, name: str) -> NextItem:
    log = events(folder, name)
    is_long = log.groupby("session").item.transform("size") >= 3
    is_target = is_long & (log.session != log.session.shift(-1))
    histories = log[is_long & ~is_target].groupby("session").item.agg(list)
    return NextItem(log[~is_target], histories.tolist(), log.item[is_target].tolist())


class GraphTask(NamedTuple):
    edges: np.ndarray
    labels: np.ndarray
    is_hidden: np.ndarray  # a tenth of the edges
    strangers: np.ndarray  # as many pairs that are not edges

    def classes(self, vectors: Any) -> float:
        """Micro-F1 on half of the nodes."""
        unit = _unit(vectors, np.arange(len(self.labels)))
        known = np.random.default_rng(0).permutation(len(unit)) < len(unit) // 2
        classifier = OneVsRestClassifier(LogisticRegression(C=10, max_iter=500))
        return classifier.fit(unit[known], self.labels[known]).score(
            unit[~known], self.labels[~known]
        )

    def links(self, vectors: Any) -> float:
        """The AUC of cosines, for vectors trained without the hidden edges. A pair is left out
        if that leaves one of its nodes with no edge."""
        pairs = np.vstack([self.edges[self.is_hidden], self.strangers])
        is_known = np.isin(pairs, self.edges[~self.is_hidden]).all(axis=1)
        cosines = np.vecdot(*(_unit(vectors, nodes) for nodes in pairs[is_known].T))
        return roc_auc_score((np.arange(len(pairs)) < self.is_hidden.sum())[is_known], cosines)


def _unit(vectors: Any, nodes: np.ndarray) -> np.ndarray:
    return vectors.get_normed_vectors()[[vectors.get_index(str(node)) for node in nodes]]


@functools.cache
def graph_task(folder: Path, name: str) -> GraphTask:
    *files, dialect = GRAPHS[name]
    edges, labels = (pd.read_csv(folder / "graphs" / file, **dialect).to_numpy() for file in files)
    rng, taken = np.random.default_rng(0), {frozenset(edge) for edge in edges.tolist()}
    is_hidden = rng.permutation(len(edges)) < len(edges) // 10
    pairs = rng.integers(0, len(labels), (len(edges), 2)).tolist()
    strangers = [pair for pair in pairs if pair[0] != pair[1] and frozenset(pair) not in taken]
    return GraphTask(edges, labels[:, 1], is_hidden, np.array(strangers[: is_hidden.sum()]))
