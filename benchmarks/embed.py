"""Vectors for new text: how well they search and classify, and how quickly they are made.

python -m benchmarks.embed --data DIR search classify speed gensim
"""

import itertools
import subprocess
import sys
import timeit
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import click
import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from benchmarks.datasets import Datasets, data_option
from benchmarks.harness import announce, device_option, heading, row, seconds
from benchmarks.tasks import Search, review_paragraphs, speeches
from w2v import Corpus, Doc2Vec, FastText, Word2Vec
from w2v.base.matrix import unit
from w2v.sklearn import TextVectorizer
from w2v.vectors.text_search import TextSearch

FOR_SEARCH = {"window": 20, "epochs": 10, "min_count": 1, "vector_size": 300}
NOUNS = 0.698  # of WordNet's lines, and they come first


def search(data: Datasets, **runtime: Any) -> None:
    tasks = speeches(data.folder), review_paragraphs(data.reviews[1][::4])
    sizes = [f"{len(task.queries):,} in {len(task.documents):,}" for task in tasks]
    heading(["Recall@10", "Speeches", "Film reviews"])
    row("Queries and paragraphs", *sizes)
    for results in zip(*(searches(task, **runtime) for task in tasks), strict=True):
        recalls = (task.recall(scores) for task, (_, scores) in zip(tasks, results, strict=True))
        row(results[0][0], *(f"{recall:.3f}" for recall in recalls))


def searches(task: Search, **runtime: Any) -> Iterator[tuple[str, np.ndarray]]:
    """Each method's name, and its score for every query and document."""
    documents, queries = map(Corpus.from_texts, (task.documents, task.queries))

    def cosines(asked: np.ndarray, known: np.ndarray) -> np.ndarray:
        return unit(asked) @ unit(known).T

    counter = TfidfVectorizer(sublinear_tf=True).fit(task.documents)
    asked, known = map(counter.transform, (task.queries, task.documents))
    yield "TF-IDF", (asked @ known.T).toarray()
    for name, dm in (("PV-DM", 1), ("PV-DBOW", 0)):
        model = Doc2Vec(documents, dm=dm, **runtime)
        yield f"Doc2Vec, {name}", cosines(model.infer_vectors(queries), model.dv.vectors)
        asked = model.infer_vectors(queries, epochs=model.epochs)
        yield "The same at the model's epochs", cosines(asked, model.dv.vectors)
    for name, kind, settings in (
        ("Word2Vec's defaults", Word2Vec, {}),
        ("FastText's defaults", FastText, {}),
        ("the advised settings", FastText, FOR_SEARCH),
    ):
        model = kind(documents, **settings, **runtime)
        yield f"embed, {name}", cosines(model.embed(queries), model.embed(documents))
    yield "infer, the same", cosines(model.infer_vectors(queries), model.infer_vectors(documents))
    index = TextSearch(model.wv, documents, workers=1)  # too small to gain by threads
    yield "search, the same", np.array(list(map(index.scores, task.queries)))
    yield "Its BM25 alone", np.array([index.shared_words(words) for words in queries])


def classify(data: Datasets, **runtime: Any) -> None:
    labels, reviews = data.reviews
    glosses = data.wordnet.read_text(encoding="utf-8").splitlines()
    sets = [
        (list(map(" ".join, reviews)), labels),
        (glosses, (np.arange(len(glosses)) < NOUNS * len(glosses)).astype(int)),
    ]
    splits = [train_test_split(*each, test_size=0.5, random_state=0) for each in sets]

    def by_tags(seen: list[str], labels: np.ndarray, unseen: list[str]) -> np.ndarray:
        model = Doc2Vec(Corpus.from_texts(seen, tags=labels), dm=0, **runtime)
        rows, _ = model.dv.nearest(model.infer_vectors(unseen), topn=1)
        return np.array(model.dv.index_to_key)[rows[:, 0]]

    def by(*steps: Any) -> Callable[..., np.ndarray]:
        return lambda seen, labels, unseen: make_pipeline(*steps).fit(seen, labels).predict(unseen)

    linear = StandardScaler(), LogisticRegression(max_iter=1000)
    methods = {
        "TF-IDF and a linear SVM": by(TfidfVectorizer(sublinear_tf=True), LinearSVC()),
        **{
            f"TextVectorizer, {name}": by(TextVectorizer(name, **runtime), *linear)
            for name in ("mean", "weighted", "doc2vec")
        },
        "The same by PV-DM": by(TextVectorizer("doc2vec", dm=1, **runtime), *linear),
        "Labels as tags": by_tags,
    }
    heading(["Accuracy", "Film reviews", "Definitions"])
    for name, predict in methods.items():
        right = (
            predict(seen, labels, unseen) == answers for seen, unseen, labels, answers in splits
        )
        row(name, *(f"{np.mean(each):.3f}" for each in right))


def speed(data: Datasets, **runtime: Any) -> None:
    model = Word2Vec(corpus_file=data.wiki, vector_size=128, **runtime)
    model.save(path := data.scratch / "wiki.w2v")
    lines = len(model.embed(corpus_file=data.wiki))
    heading(["wiki18m, medians of 5", "Seconds", "Lines a second"])

    def report(name: str, action: Callable[[], object]) -> None:
        action()
        spent = np.median([seconds(action) for _ in range(5)])
        row(name, f"{spent:.2f}", f"{lines / spent:,.0f}")

    report("embed, from the file", partial(model.embed, corpus_file=data.wiki))
    for name, options in (
        ("embed", ["-o", data.scratch / "wiki.npy", "--quiet"]),
        ("search", ["-q", "the fall of the roman empire"]),
    ):
        command = [sys.executable, "-m", "w2v", name, path, data.wiki, *options]
        report(f"w2v {name}, the whole process", partial(subprocess.check_output, command))


def gensim(data: Datasets, **runtime: Any) -> None:
    """The two take turns, since a host's speed drifts."""
    ours = Word2Vec(corpus_file=data.wiki, vector_size=128, epochs=1, **runtime).wv
    theirs = ours.to_gensim()
    with data.wiki.open(encoding="utf-8") as file:
        sentences = [words[:20] for words in map(str.split, itertools.islice(file, 200)) if words]

    def their_loop() -> None:
        with data.wiki.open(encoding="utf-8") as file:
            np.array([theirs.get_mean_vector(line.split() or ["the"]) for line in file])

    heading(["Call", "embed", "get_mean_vector"])
    one_by_one = (
        lambda: [ours.embed([words]) for words in sentences],
        lambda: [theirs.get_mean_vector(words) for words in sentences],
    )
    turns = [[timeit.timeit(loop, number=1) for loop in one_by_one] for _ in range(25)]
    row("Up to 20 words", *(f"{1e6 * best / len(sentences):.0f} µs" for best in np.min(turns, 0)))
    whole = partial(ours.embed, corpus_file=data.wiki), their_loop
    turns = [list(map(seconds, whole)) for _ in range(2)]
    row("wiki18m, from the file", *(f"{best:.2f} s" for best in np.min(turns, 0)))


PARTS = {part.__name__: part for part in (search, classify, speed, gensim)}


@click.command()
@data_option
@device_option
@click.option("--workers", type=int)
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
def main(data: Datasets, device: str, workers: int | None, parts: tuple[str, ...]) -> None:
    announce(device)
    warnings.filterwarnings("ignore", ".* have no word that the model knows")
    for name in parts or PARTS:
        PARTS[name](data, device=device, workers=workers)
        click.echo()


if __name__ == "__main__":
    main()
