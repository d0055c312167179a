"""A row that training never reached keeps its key, is never a neighbour, and says why."""

import numpy as np
import pytest

from tests.models.planted import SENTENCES, SHAPE, documents, trained, untrained, write_lines
from tests.vectors.samples import run
from w2v import Doc2Vec, KeyedVectors, Word2Vec
from w2v.errors import UntrainedError


def assert_untrained(vectors, key, other):
    assert key in vectors
    for rank in (vectors.most_similar, vectors.most_similar_cosmul):
        assert key not in dict(rank(other, topn=len(vectors)))
    assert vectors.get_index(key) not in vectors.nearest([other], len(vectors))[0]
    assert key not in vectors.closer_than(other, vectors.most_similar(other, topn=999)[-1][0])
    for query in (lambda: vectors.most_similar(key), lambda: vectors.similarity(other, key)):
        with pytest.raises(UntrainedError, match="never trained"):
            query()
    with pytest.warns(UserWarning, match="1 of the queries"):
        assert (vectors.nearest([key, other])[0] >= 0).all(axis=1).tolist() == [False, True]


def test_a_token_that_stands_alone_until_it_gets_company(device, tmp_path):
    Word2Vec([*SENTENCES, *[["alone"]] * 9], device=device, **SHAPE).save(tmp_path / "m")
    model = Word2Vec.load(tmp_path / "m", device=device)
    assert_untrained(model.wv, "alone", "a1")
    assert not model.wv["alone"].any()
    assert "alone" not in dict(model.predict_output_word(["a1"], topn=99))
    assert "never trained" in run("nearest", tmp_path / "m", "alone").stderr
    model.train([[word.replace("a1", "alone") for word in words] for words in SENTENCES])
    assert model.wv.most_similar("alone")[0][0].startswith("a")


@pytest.mark.parametrize("dm", [0, 1])
def test_blank_documents(device, dm):
    model = Doc2Vec(
        documents([[], ["rare"], *SENTENCES]), dm=dm, device=device, **SHAPE | {"min_count": 2}
    )
    assert model.dv.untrained_rows.tolist() == [0, 1]
    for tag in (0, 1):
        assert_untrained(model.dv, tag, 5)


def test_pv_dbows_words_when_they_are_locked_from_their_start(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trained("cpu", dm=0).save("old")
    write_lines(tmp_path / "text", [[*words, "new", "newer"] for words in SENTENCES])
    run(
        "train",
        "text",
        "-o",
        "m",
        "--documents",
        "lines",
        "--dbow-words",
        "--init",
        "old",
        "--lock-init",
    )
    assert_untrained(KeyedVectors.load("m"), "a1", "new")
    run("export", "m", "v.txt")
    assert not KeyedVectors.load_word2vec_format("v.txt")["a1"].any()


def test_a_vector_that_is_put_in_by_hand_counts_as_trained(device):
    model = untrained(device)
    with pytest.raises(UntrainedError):
        model.wv.most_similar("a1")
    model.wv.vectors[:2] = np.eye(2, 16) + 1
    model.wv.vectors_lockf[:3] = 0
    model.train()
    assert model.wv.untrained_rows.tolist() == [2]
