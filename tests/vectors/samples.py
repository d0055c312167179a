"""Small sets of vectors, and model files of them, for the tests of queries and formats."""

import numpy as np
from click.testing import CliRunner

from w2v.base.matrix import Matrix
from w2v.cli import cli
from w2v.corpus.reading import TextReading
from w2v.formats.model_file import write_model_file
from w2v.vectors import KeyedVectors

AWKWARD_KEYS = [
    *("new york", "line\nbreak", "tab\tbed", "nul\0", "", " ", "\ud800", "\ud83d\ude00", "😀"),
    *('"', "\\", "7", 7, -3, 10**9, 2**64, 10**1000, "café", "cafe\u0301"),
]


def random_vectors(keys, dim=12, seed=0, counts=None):
    """`keys` is a list, or how many to make up. The rows' lengths differ widely."""
    keys = [f"w{row}" for row in range(keys)] if isinstance(keys, int) else keys
    rng = np.random.default_rng(seed)
    weights = rng.normal(size=(len(keys), dim)) * rng.uniform(0.2, 3, (len(keys), 1))
    return KeyedVectors.from_table(keys, Matrix(weights.astype(np.float32)), counts)


def vectors_of(rows):
    return KeyedVectors.from_table(list(rows), Matrix(np.array(list(rows.values()), np.float32)))


def royals():
    """The columns are rank, sex and fruitiness."""
    return vectors_of(
        {
            "king": [4, 3, 0],
            "queen": [4, -3, 0],
            "man": [0, 1, 0],
            "woman": [0, -1, 0],
            "prince": [3, 4, 0],
            "apple": [0, 0, 2],
        }
    )


def write_model(path, words, tags=None, tensors=(), history=(), tokenize=None, **settings):
    """A file laid out as a trained model's."""
    words.reading = TextReading(tokenize=tokenize)
    meta = {"kind": "Word2Vec", "words": words.to_meta()}
    meta |= {"settings": settings, "history": dict(history)}
    tensors = dict(tensors) | words.to_tensors("words")
    if tags is not None:
        meta |= {"kind": "Doc2Vec", "tags": tags.to_meta()}
        tensors |= tags.to_tensors("tags")
    write_model_file(path, meta, tensors)
    return path


def run(*arguments, stdin=None):
    return CliRunner().invoke(cli, list(map(str, arguments)), stdin, catch_exceptions=False)


def assert_same(found, expected):
    assert found.index_to_key == expected.index_to_key
    assert found.vectors.tobytes() == expected.vectors.tobytes()
