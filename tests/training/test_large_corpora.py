"""Corpora that are spilled to disk and trained in many chunks."""

import numpy as np
import pytest

from tests.models import planted
from tests.models.planted import MODES, SHAPE, each, saved
from w2v import Word2Vec
from w2v.base import token_store
from w2v.training import heuristics
from w2v.training.schedule import Schedule

pytestmark = pytest.mark.usefixtures("small_chunks")


@each(MODES, "skipgram-ns", "cbow-hs", "dm")
def test_a_spilled_run_gives_the_bytes_of_a_resident_one(device, mode, monkeypatch, tmp_path):
    def run():
        model = planted.trained(device, **mode, epochs=2, sample=0.01, workers=1)
        corpus = model._latest[1].corpus
        assert len(corpus.segments) > 16  # three chunks
        return corpus.tokens.on_disk, saved(model)

    on_disk, resident = run()
    assert not on_disk
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(token_store, "SPILL_BYTES", 400)
    assert run() == (True, resident)


def test_a_corpus_sorted_by_topic_is_mixed_across_chunks(device, monkeypatch):
    """The word "bank" is used with one topic in the first half, and with another in the second.
    Taken in order, the second half would make the model forget the first."""
    monkeypatch.setattr(heuristics, "round_tiles", lambda *_: 3)  # a large corpus has wide rounds
    rng = np.random.default_rng(0)
    texts = [
        rng.choice([f"{topic}{word}" for word in range(8)] + ["bank"], 20).tolist()
        for topic in "ab"
        for _ in range(1000)
    ]

    def first_topics_share():
        model = Word2Vec(texts, sg=1, epochs=1, device=device, workers=1, **SHAPE)
        predicted = dict(model.predict_output_word(["bank"], topn=17))
        a, b = (sum(predicted[f"{topic}{word}"] for word in range(8)) for topic in "ab")
        return a / (a + b)

    def in_order(schedule, epoch):
        parts = np.array_split(np.arange(len(schedule.segments)), schedule.chunk_count)
        return [schedule._chunk(part) for part in parts]

    assert 0.25 < first_topics_share() < 0.75
    monkeypatch.setattr(Schedule, "chunks", in_order)
    assert first_topics_share() < 0.1
