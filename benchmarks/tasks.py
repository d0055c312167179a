"""The tasks on which sessions, graphs and searches are scored. Their pages in docs/ state them."""

import functools
import re
import tarfile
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
    "Retail by customer": ("retail.csv.xz", "CustomerID", "StockCode", "InvoiceDate"),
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

    def hits(self, model: Any, repeats: bool = False) -> np.ndarray:
        rows, _ = model.recommend(self.histories, repeats=repeats)
        targets = model.wv.find_rows(self.targets)
        return (rows == targets[:, None]).any(axis=1) & (targets >= 0)

    def hit_rate(self, model: Any, repeats: bool = False) -> float:
        return 100 * float(self.hits(model, repeats).mean())

    @classmethod
    def later(cls, log: pd.DataFrame, later: pd.DataFrame) -> "NextItem":
        """Every event of other sessions, from those before it."""
        sessions = later.groupby("session").item.agg(list)
        steps = [(items, at) for items in sessions for at in range(1, len(items))]
        return cls(log, [items[:at] for items, at in steps], [items[at] for items, at in steps])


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


@functools.cache
def made_up_clicks(sessions: int = 60_000, items: int = 15_000, topics: int = 300) -> NextItem:
    """Short visits to a sparse catalogue. A click goes back to a recent item, or on to one like
    it in its topic, or anywhere. The last tenth of the visits are the tests."""
    rng = np.random.default_rng(0)
    appeal, traits = rng.pareto(1.2, items).clip(0, 60) + 0.3, rng.normal(size=(items, 4))
    anywhere = np.cumsum(appeal)

    def draw(totals: np.ndarray) -> int:
        return int(np.searchsorted(totals, rng.random() * totals[-1]))

    def after(visit: list[int]) -> int:
        recent, choice = visit[-min(len(visit), rng.geometric(0.5))], rng.random()
        if choice < 0.35:
            return recent if choice < 0.2 else draw(anywhere)
        topic = slice(recent % topics, None, topics)
        likeness = np.exp(-0.6 * ((traits[topic] - traits[recent]) ** 2).sum(axis=1))
        return recent % topics + topics * draw(np.cumsum(appeal[topic] * likeness))

    clicks = []
    for session in range(sessions):
        visit = [draw(anywhere)]
        for _ in range(rng.geometric(0.25)):
            visit.append(after(visit))
        clicks += [(session, str(item)) for item in visit]
    log = pd.DataFrame(clicks, columns=["session", "item"])
    return NextItem.later(log[log.session < 0.9 * sessions], log[log.session >= 0.9 * sessions])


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


class Search(NamedTuple):
    documents: list[str]
    queries: list[str]
    answers: np.ndarray  # the document from which each query was taken

    def recall(self, scores: np.ndarray) -> float:
        """At 10, from a score for each query and document. Ties count against."""
        scores = np.nan_to_num(scores, nan=-2)
        own = scores[np.arange(len(scores)), self.answers, None]
        return float(np.mean(np.count_nonzero(scores >= own, axis=1) <= 10))


@functools.cache
def speeches(folder: Path) -> Search:
    """A paragraph of three sentences or more loses its second, if that has eight words."""
    with tarfile.open(folder / "state-of-the-union.tar.xz") as archive:
        files = {it.name: archive.extractfile(it).read() for it in archive if ".txt" in it.name}
    text = b"\n".join(files[name] for name in sorted(files))
    lines = (line.decode(errors="replace").strip() for line in text.splitlines())
    documents, queries, answers = [], [], []
    for line in (line for line in lines if len(line) > 20):
        sentences = re.split(r"(?<=[.?!]) +", line)
        if len(sentences) >= 3 and len(sentences[1].split()) >= 8:
            queries.append(sentences.pop(1))
            answers.append(len(documents))
        documents.append(" ".join(sentences))
    return Search(documents, queries, np.array(answers))


def review_paragraphs(reviews: list[list[str]]) -> Search:
    """These have no punctuation. Each 80 words lose 20, and every other such gap is a query."""
    parts = [words[at : at + 80] for words in reviews for at in range(0, len(words) - 79, 80)]
    queries = [" ".join(words[20:40]) for words in parts[::2]]
    documents = [" ".join(words[:20] + words[40:]) for words in parts]
    return Search(documents, queries, np.arange(0, len(parts), 2))
