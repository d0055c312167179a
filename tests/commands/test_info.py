import json

import numpy as np
import pytest

from tests.vectors.samples import random_vectors, royals, run, write_model


@pytest.fixture
def model(tmp_path):
    return write_model(
        tmp_path / "m",
        royals(),
        random_vectors(4, dim=3),
        tensors={"words.locked": np.arange(6) < 2},
        history={"corpus_count": 4, "corpus_total_words": 12345, "loss": [2.5, 1.25]},
        window=5,
    )


def test_json_has_the_sizes_settings_loss_and_locks(model):
    assert json.loads(run("info", model, "--json").stdout) == {
        "kind": "Doc2Vec",
        "format_version": 4,
        "reading": {"kind": "text", "tokenize": None, "usual_text": ["text"]},
        "bytes": model.stat().st_size,
        "vocabulary": 6,
        "vector_size": 3,
        "tags": 4,
        "locked_words": 2,
        "locked_tags": 0,
        "corpus_count": 4,
        "corpus_total_words": 12345,
        "loss": [2.5, 1.25],
        "settings": {"window": 5},
    }


def test_the_plain_form_has_a_fact_a_line(model):
    lines = {" ".join(line.split()) for line in run("info", model).stdout.splitlines()}
    assert {"kind Doc2Vec", "corpus total words 12,345", "loss 2.5000 1.2500", "window 5"} <= lines


def test_a_word2vec_file_has_only_its_sizes(tmp_path):
    royals().save_word2vec_format(tmp_path / "v")
    facts = json.loads(run("info", tmp_path / "v", "--json").stdout)
    assert facts == {"kind": "word2vec file", "vocabulary": 6, "vector_size": 3}
