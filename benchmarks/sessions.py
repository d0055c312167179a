"""Sessions: how often the next item is in the top ten, for old items and for new; and large logs.

python -m benchmarks.sessions --data DIR scores nightly cold query lists speed
"""

import contextlib
import statistics
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import numpy as np
import pyarrow as pa
from pyarrow import parquet

import w2v
from benchmarks.datasets import Datasets
from benchmarks.harness import command_of, heading, row, seconds
from benchmarks.process import HEADINGS, report_command
from benchmarks.tasks import NextItem, events, made_up_clicks, next_item
from w2v import Corpus, Word2Vec
from w2v.model.recommending import learning
from w2v.model.recommending.ranking import Ranker

SEEDS = 1, 2, 3
FIRST_NEW_DAY, NIGHTS, TESTED_DAYS = "2011-09-01", 38, 10
COLUMNS = ["--session", "user", "--item", "item", "--time", "time"]


@contextlib.contextmanager
def without_vectors() -> Iterator[None]:
    """The weights are fitted, and candidates found, as if the model had only its counts."""
    fit = learning.fit_weights

    def fit_the_rest(features: np.ndarray, *others: np.ndarray) -> np.ndarray:
        is_counted = np.arange(features.shape[-1]) >= 2
        return fit(features * is_counted, *others) * is_counted

    with (
        mock.patch.object(learning, "fit_weights", fit_the_rest),
        mock.patch.object(Ranker, "uses_vectors", False),
    ):
        yield


def scores(data: Datasets, device: str) -> None:
    heading(["HR@10, %", "The defaults", "The counts alone", "The vectors alone"])
    for name, task, repeats in [
        ("Retail", next_item(data.folder, "Retail"), False),
        ("Wikispeedia", next_item(data.folder, "Wikispeedia"), False),
        ("Retail by customer, with repeats", next_item(data.folder, "Retail by customer"), True),
        ("Made-up clicks, with repeats", made_up_clicks(), True),
    ]:
        corpus, both, vectors = task.corpus(), [], []
        for seed in SEEDS:
            both.append(task.hit_rate(model := Word2Vec(corpus, seed=seed, device=device), repeats))
            model.network.recommender = None
            vectors.append(task.hit_rate(model, repeats))
        with without_vectors():
            counts = task.hit_rate(Word2Vec(corpus, epochs=1, device=device), repeats)
        row(name, *(f"{statistics.fmean(each):.1f}" for each in (both, [counts], vectors)))


def nightly(data: Datasets, device: str) -> None:
    """Retail up to a day, and then a day at a time. The tests are all events of the next days."""
    log = events(data.folder, "Retail")
    dates = log.time.str[:10]
    days = sorted(dates[dates >= FIRST_NEW_DAY].unique())
    old = log[dates < FIRST_NEW_DAY]
    task = NextItem.later(log[dates < days[NIGHTS]], log[dates.isin(days[NIGHTS:][:TESTED_DAYS])])
    is_new = np.isin(task.targets, list(set(task.log.item) - set(old.item)))
    models = {
        "Not refreshed": (model := w2v.train(old, session="session", item="item", device=device))
    }
    for day in days[:NIGHTS]:
        model = w2v.train(log[dates == day], init=model, device=device)
    models |= {f"After {NIGHTS} nights": model, "Afresh": Word2Vec(task.corpus(), device=device)}
    heading([f"HR@10, % of {len(is_new):,}", "All", f"The {is_new.sum():,} of new items"])
    for name, model in models.items():
        row(
            name,
            f"{100 * (hits := task.hits(model)).mean():.1f}",
            f"{100 * hits[is_new].mean():.1f}",
        )


def cold(data: Datasets, device: str) -> None:
    """Trained up to a day. A query is an item first sold later, which has only its description."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    log = events(data.folder, "Retail")
    old, names = log[log.time < FIRST_NEW_DAY], log.groupby("item").Description.first()
    is_query = ~log.item.isin(old.item) & (log.session == log.session.shift(-1))
    queries, targets = log.item[is_query].tolist(), log.item.shift(-1)[is_query].tolist()
    features = names.str.lower().str.split().to_dict()
    model = Word2Vec(Corpus.from_events(old, "session", "item"), features=features, device=device)
    wanted, tfidf = model.wv.find_rows(targets), TfidfVectorizer().fit(names)
    is_old = np.isin(targets, old.item.unique())
    likeness = (
        tfidf.transform(names[queries]) @ tfidf.transform(names[list(model.wv)]).T
    ).toarray()
    likeness[np.arange(len(queries)), model.wv.find_rows(queries)] = -1
    learned = np.array(list(map(model.wv.has_learned, queries)))
    by_cosine = np.full((len(queries), 10), -1)
    by_cosine[learned] = model.wv.nearest(np.array(queries, object)[learned], device=device)[0]
    heading(
        [
            f"HR@10 after a new item, % of {len(queries):,}",
            "All",
            f"The {is_old.sum():,} where an old item follows",
            "Where a new one does",
        ]
    )
    for name, rows in {
        "`recommend`": model.recommend([[query] for query in queries])[0],
        "`nearest`": by_cosine,
        "TF-IDF neighbours": np.argsort(-likeness, axis=1, kind="stable")[:, :10],
        "Popularity": np.arange(10)[None],
    }.items():
        hits = (rows == wanted[:, None]).any(axis=1) & (wanted >= 0)
        row(name, *(f"{100 * each.mean():.1f}" for each in (hits, hits[is_old], hits[~is_old])))


def write_events(path: Path, events: int, sessions: int, items: int) -> Path:
    """Items are drawn by Zipf's law, and the rows are in no order."""
    rng = np.random.default_rng(0)
    schema = pa.schema({"user": pa.int64(), "item": pa.int64(), "time": pa.timestamp("ms")})
    with parquet.ParquetWriter(path, schema) as writer:
        for _ in range(events // 10**7):
            drawn = (items ** rng.random(10**7, np.float32)).astype(np.int64)
            times = rng.integers(17 * 10**11, 17 * 10**11 + 10**10, 10**7)
            writer.write_table(
                pa.table([rng.integers(0, sessions, 10**7), drawn, times], schema=schema)
            )
    return path


def shop(data: Datasets, device: str) -> tuple[Path, Word2Vec]:
    """A million sessions of ten events, among 40,000 items."""
    path = write_events(data.scratch / "shop.parquet", 10**7, 10**6, 40_000)
    return path, Word2Vec(Corpus.from_events(path, "user", "item", "time"), epochs=1, device=device)


def query(data: Datasets, device: str) -> None:
    model = shop(data, device)[1]
    histories = np.random.default_rng(0).choice(model.wv.index_to_key, (501, 10)).tolist()
    spent = [seconds(lambda it=it: model.recommend([it], device="cpu")) for it in histories][1:]
    heading([f"One history among {len(model.wv):,} items, on the CPU", "Median", "99th percentile"])
    row("Milliseconds", *(f"{1000 * each:.2f}" for each in np.quantile(spent, [0.5, 0.99])))


def lists(data: Datasets, device: str) -> None:
    path, model = shop(data, device)
    model.save(saved := data.scratch / "shop.w2v")
    heading(["Lists for 1M sessions", "Seconds"])
    model.recommend_table(path)  # compiles
    row("`recommend_table`", f"{seconds(lambda: model.recommend_table(path)):.1f}")
    for suffix in "parquet", "csv":
        command = [sys.executable, "-m", "w2v", "recommend", saved, "--log", path, "-q"]
        command += ["--device", device, "-o", data.scratch / f"lists.{suffix}"]
        spent = seconds(lambda command=command: subprocess.run(command, check=True))
        row(f"The whole command, to {suffix}", f"{spent:.1f}")


def speed(data: Datasets, device: str) -> None:
    path = write_events(data.scratch / "events.parquet", 10**8, 10**7, 10**6)
    heading(HEADINGS)
    sample = parquet.ParquetFile(path).read_row_group(0)
    Word2Vec(Corpus.from_events(sample, "user", "item", "time"), device=device)  # compiles
    report_command(
        "100M events", ["train", path, *COLUMNS, "-o", data.scratch / "m", "--device", device], 1
    )


main = command_of({it.__name__: it for it in (scores, nightly, cold, query, lists, speed)})

if __name__ == "__main__":
    main()
