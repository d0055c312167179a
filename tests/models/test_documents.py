"""Paragraph vectors, with every form of tag."""

import lzma

import numpy as np
import pytest

from tests.models.planted import (
    DOCUMENT_MODES,
    DOCUMENTS,
    LEARNED,
    SENTENCES,
    SHAPE,
    document_purity,
    documents,
    each,
    sentences,
    trained,
    write_lines,
)
from w2v import Doc2Vec, KeyedVectors, TaggedDocument
from w2v.errors import CorpusError, UnknownKeyError, W2VError


@each(DOCUMENT_MODES, "dm", "dbow")
@pytest.mark.parametrize("extra_tags", [0, 4])  # too many for a tile
def test_a_shared_tag_stands_for_all_its_documents(device, mode, extra_tags):
    shared = [[f"{words[0][0]}-{k}" for k in range(1 + extra_tags)] for words in SENTENCES]
    corpus = [TaggedDocument(words, [i, *shared[i]]) for i, words in enumerate(SENTENCES)]
    model = Doc2Vec(corpus, device=device, **SHAPE, **mode)
    topics = [f"{topic}-0" for topic in "abcdef"]
    rows, _ = model.dv.nearest(model.infer_vectors(sentences(6, seed=1)), 1, among=topics)
    assert [model.dv.index_to_key[row] for (row,) in rows] == topics
    assert len(model.dv) == 300 + 6 * (1 + extra_tags)


def test_integer_tags_from_zero_are_their_own_rows_in_any_order(device):
    shuffled = [DOCUMENTS[i] for i in np.random.default_rng(0).permutation(300)]
    model = Doc2Vec([TaggedDocument(["a1"], ["first"]), *shuffled], device=device, **SHAPE)
    assert model.dv.index_to_key == [*range(300), "first"]
    assert document_purity(model.dv.vectors[:300]) > LEARNED


def test_an_export_keeps_documents_in_their_order(tmp_path):
    model = Doc2Vec(device="cpu", **SHAPE)
    model.build_vocab(documents(SENTENCES[0][:length] for length in (3, 20, 9)))
    model.save(tmp_path / "model")
    model.dv.save(tmp_path / "tags")
    loaded = Doc2Vec.load(tmp_path / "model").dv, KeyedVectors.load(tmp_path / "tags")
    for tags in (model.dv, *loaded):
        tags.save_word2vec_format(tmp_path / "tags.txt")
        assert list(KeyedVectors.load_word2vec_format(tmp_path / "tags.txt")) == ["0", "1", "2"]


def test_a_huge_integer_tag_takes_one_row_and_stays_an_integer(device, tmp_path):
    Doc2Vec(documents(SENTENCES, 10**9), device=device, **SHAPE).save(tmp_path / "m")
    model = Doc2Vec.load(tmp_path / "m")
    assert model.dv.vectors.tobytes() == trained(device, dm=1).dv.vectors.tobytes()
    assert (model[10**9] == model.dv.vectors[0]).all()
    with pytest.raises(UnknownKeyError):
        model.dv[0]


def test_files_give_the_same_model_as_lists(device, tmp_path):
    expected = trained(device, dm=1).dv.vectors.tobytes()
    plain = Doc2Vec(corpus_file=write_lines(tmp_path / "plain", SENTENCES), device=device, **SHAPE)
    assert plain.dv[range(300)].tobytes() == expected
    tagged = write_lines(tmp_path / "tagged", ([f"d{i}\t", *words] for words, (i,) in DOCUMENTS))
    model = Doc2Vec(corpus_file=tagged, tagged_lines=True, device=device, **SHAPE)
    assert model.dv[[f"d{i}" for i in range(300)]].tobytes() == expected


@pytest.mark.parametrize("mode", [{"dm": 0}, {"dm": 0, "window": 0}])
def test_words_that_were_never_trained_cannot_be_queried(device, mode, tmp_path):
    trained(device, **mode).save(tmp_path / "m")
    model = Doc2Vec.load(tmp_path / "m", device=device)
    assert document_purity(model.dv.vectors) > LEARNED
    for query in (model.wv.most_similar, model.wv.__getitem__, model.predict_output_word):
        with pytest.raises(W2VError, match="dbow_words=1"):
            query(["a1"])
    model.dbow_words, model.window = 1, 5
    model.train(DOCUMENTS)
    assert model.wv.most_similar("a1")[0][0].startswith("a")


@each(DOCUMENT_MODES, "dm", "dbow-words-hs")
def test_new_tags_train_alone_against_frozen_tables(device, kernel, mode):
    model = trained(device, **mode)
    outputs = "syn1" if model.hs else "syn1neg"
    before = [
        table.copy() for table in (model.wv.vectors, getattr(model, outputs), model.dv.vectors)
    ]
    texts = sentences(60, seed=1)
    model.build_vocab(documents(texts, 300), update=True)
    model.train(train_words=False, train_outputs=False)
    after = model.wv.vectors, getattr(model, outputs), model.dv.vectors[:300]
    assert [table.tobytes() for table in after] == [table.tobytes() for table in before]
    assert document_purity(model.dv.vectors[300:], texts) > LEARNED


def test_unseen_documents_are_compared_by_their_inferred_vectors(device):
    model, texts = trained(device, dm=0), sentences(7, seed=1)
    assert model.similarity_unseen_docs(texts[0], texts[0]) == pytest.approx(1)
    assert model.similarity_unseen_docs(texts[0], texts[6], epochs=20) > 0.8
    assert model.similarity_unseen_docs(texts[0], texts[1], epochs=20) < 0.6


def test_a_tag_that_has_no_vector_is_not_dropped():
    with pytest.raises(CorpusError, match=r"such as 300.*update=True"):
        trained("cpu", dm=1).train(documents(SENTENCES, 1))


@pytest.mark.parametrize(
    ("corpus", "fix"),
    [
        (SENTENCES, r"TaggedDocument\(words, \[i\]\)"),
        ([TaggedDocument(["a", "b"], "doc1")], r"TaggedDocument\(words, \['doc1'\]\)"),
        ([TaggedDocument("a b", ["doc1"])], r"split\(\)"),
        ([TaggedDocument(["a", "b"], [])], "no document has both a tag and a word"),
    ],
)
def test_misshapen_documents_are_refused_with_the_fix(corpus, fix):
    with pytest.raises(CorpusError, match=fix):
        Doc2Vec(corpus, min_count=1, device="cpu")


@each(DOCUMENT_MODES, "dm", "dbow")
def test_reviews_that_are_inferred_again_find_themselves(device, mode, shared):
    with lzma.open(shared("data/eval/polarity.tsv.xz"), "rt", encoding="utf-8") as file:
        texts = [next(file).split()[1:] for _ in range(100)]
    model = Doc2Vec(documents(texts), min_count=2, epochs=20, device=device, **mode)
    rows, _ = model.dv.nearest(model.infer_vectors(texts), 1)
    assert np.mean(rows[:, 0] == np.arange(100)) >= 0.98
