"""Sessions: how often the next item is in the top ten, for old items and for new; and a large log.

python -m benchmarks.sessions --data DIR scores cold speed
"""

import statistics
from pathlib import Path

import click
import numpy as np
import pyarrow as pa
from pyarrow import parquet

from benchmarks.datasets import Datasets, data_option
from benchmarks.harness import announce, device_option, heading, row
from benchmarks.process import HEADINGS, report_command
from benchmarks.tasks import LOGS, events, next_item
from w2v import Corpus, Word2Vec

RECIPES = {
    "The defaults for sessions": {},
    '`context="before"`': {"context": "before"},
    "`window=2`": {"window": 2},
    "For clicks": {"context": "before", "window": 2, "alpha": 0.25, "epochs": 20},
    "`window=999999`": {"window": 999_999},
    "The defaults for text, with skip-gram": {"sample": 1e-3, "negative": 5, "epochs": 5},
}
FIRST_NEW_DAY = "2011-09-01"
EVENTS, SESSIONS, ITEMS = 10**8, 10**7, 10**6


def scores(data: Datasets, device: str) -> None:
    tasks = [(task := next_item(data.folder, name), task.corpus()) for name in LOGS]
    heading(["HR@10, %", *LOGS])
    for name, settings in RECIPES.items():
        rates = (
            [
                task.hit_rate(Word2Vec(corpus, seed=seed, device=device, **settings))
                for seed in (1, 2, 3)
            ]
            for task, corpus in tasks
        )
        row(name, *(f"{statistics.fmean(each):.1f}" for each in rates))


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
    likeness = (
        tfidf.transform(names[queries]) @ tfidf.transform(names[list(model.wv)]).T
    ).toarray()
    learned = np.array(list(map(model.wv.has_learned, queries)))
    by_cosine = np.full((len(queries), 10), -1)
    by_cosine[learned] = model.wv.nearest(np.array(queries, object)[learned], device=device)[0]
    heading(
        [
            f"HR@10 after a new item, % of {len(queries):,}",
            "All",
            f"The {(wanted >= 0).sum():,} where an old item follows",
        ]
    )
    for name, rows in {
        "`recommend`": model.recommend([[query] for query in queries])[0],
        "`nearest`": by_cosine,
        "TF-IDF neighbours": np.argsort(-likeness, axis=1, kind="stable")[:, :10],
        "Popularity": np.arange(10)[None],
    }.items():
        hits = (rows == wanted[:, None]).any(axis=1) & (wanted >= 0)
        row(name, f"{100 * hits.mean():.1f}", f"{100 * hits[wanted >= 0].mean():.1f}")


def write_events(path: Path) -> Path:
    """Items are drawn by Zipf's law, and the rows are in no order."""
    rng = np.random.default_rng(0)
    schema = pa.schema({"user": pa.int64(), "item": pa.int64(), "time": pa.timestamp("ms")})
    with parquet.ParquetWriter(path, schema) as writer:
        for _ in range(EVENTS // 10**7):
            items = (ITEMS ** rng.random(10**7, np.float32)).astype(np.int64)
            times = rng.integers(17 * 10**11, 17 * 10**11 + 10**10, 10**7)
            writer.write_table(
                pa.table([rng.integers(0, SESSIONS, 10**7), items, times], schema=schema)
            )
    return path


def speed(data: Datasets, device: str) -> None:
    path = write_events(data.scratch / "events.parquet")
    heading(HEADINGS)
    columns = ["--session", "user", "--item", "item", "--time", "time"]
    sample = parquet.ParquetFile(path).read_row_group(0)
    Word2Vec(Corpus.from_events(sample, "user", "item", "time"), device=device)  # compiles
    report_command(
        "100M events", ["train", path, *columns, "-o", data.scratch / "m", "--device", device], 1
    )


@click.command()
@data_option
@device_option
@click.argument("parts", nargs=-1, type=click.Choice(["scores", "cold", "speed"]), required=True)
def main(data: Datasets, device: str, parts: tuple[str, ...]) -> None:
    announce(device)
    for part in parts:
        {"scores": scores, "cold": cold, "speed": speed}[part](data, device)


if __name__ == "__main__":
    main()
