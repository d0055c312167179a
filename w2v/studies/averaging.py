"""Trains an ensemble's runs, and takes their mean."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from w2v.api.base import Model
from w2v.api.plan import Plan
from w2v.base.matrix import Matrix, mean_length, rotation, unit
from w2v.base.random_streams import substream
from w2v.corpus import Corpus
from w2v.corpus.resampling import Sentences, document_bounds, sentences_in, with_units_together
from w2v.studies.blending import blended
from w2v.studies.runs import many_runs, one_run, side_by_side
from w2v.vectors import KeyedVectors
from w2v.vectors.subwords import Subwords


def averaged(plan: Plan, corpus: Corpus) -> tuple[Model, np.ndarray]:
    """A model whose words, tags and subwords are the mean; and each run's words."""
    each, size = plan.for_runs(), plan.ensemble or 0
    mean = each.untrained(corpus)
    words, tags = mean.wv, mean.network.tags
    if bootstrap := "bootstrap" in plan.uses:
        sentences = Sentences(with_units_together(corpus))
        bounds = document_bounds(sentences.corpus)
    if words.subwords:
        words.subwords.table.write()[:] = 0  # an earlier model's

    def train(number: int) -> tuple[np.ndarray, Subwords | None, float]:
        seed, sample = substream(mean.seed, 0, number), corpus  # seed + 1 must share no run
        if bootstrap:
            drawn = np.random.default_rng(seed).integers(0, len(bounds) - 1, len(bounds) - 1)
            sample = sentences.corpus_of(sentences_in(bounds, drawn))
        run = each.changed(seed=seed)
        with one_run(bar):
            if "blend" in plan.uses:
                model = blended(run, corpus, sample)
            else:
                model = run.train(run.untrained(corpus), sample)
        vectors = np.vstack([_trained_rows(model.wv), _trained_rows(model.network.tags)])
        return unit(vectors), model.wv.subwords, mean_length(vectors[: len(words)])

    total = np.zeros((len(words) + len(tags), mean.vector_size), np.float32)
    runs, casts = np.empty((size, len(words), mean.vector_size), np.float16), []
    identity = np.eye(mean.vector_size, dtype=np.float32)
    with many_runs(size, "runs", plan.runtime) as bar, ThreadPoolExecutor(2) as pool:
        trained = side_by_side(train, range(size), mean)
        for number, (vectors, subwords, length) in enumerate(trained):
            turn = rotation(vectors, total) if number else identity
            total += (aligned := vectors @ turn)
            casts.append(pool.submit(np.copyto, runs[number], aligned[: len(words)]))  # it is slow
            if subwords and words.subwords:
                _add_rows(words.subwords, subwords, turn / (length * size))
        for cast in casts:
            cast.result()
    for keyed, rows in zip((words, tags), np.split(total / size, [len(words)]), strict=True):
        keyed.table = Matrix(rows)
        keyed.mark_untrained(np.flatnonzero(~rows.any(axis=1)))
    return mean, runs


def _add_rows(total: Subwords, run: Subwords, by: np.ndarray) -> None:
    """A sample may lack some subwords, and bring others."""
    rows = total.add_rows(run.ids)
    places = slice(None) if len(rows) == len(total.ids) else rows
    total.table.write()[places] += run.table.read() @ by


def _trained_rows(vectors: KeyedVectors) -> np.ndarray:
    return np.zeros_like(vectors.table.read()) if vectors.refusal else vectors.exported_matrix()
