"""A Corpus is read once, and any number of models train on it."""

import pickle

import numpy as np
import pytest

from tests.corpus.checks import random_sentences, text_of
from tests.models.planted import DOCUMENTS, SENTENCES, SHAPE, trained, write_lines
from w2v import CallbackAny2Vec, Corpus, Doc2Vec, Word2Vec


def test_it_gives_back_its_sentences(tmp_path, any_block_size):
    sentences = random_sentences(0)
    (tmp_path / "text").write_text(text_of(sentences), encoding="utf-8")
    for corpus in (Corpus.from_files(tmp_path / "text"), Corpus.from_tokens(iter(sentences))):
        assert list(corpus) == list(pickle.loads(pickle.dumps(corpus))) == sentences
        assert len(corpus) == len(sentences)
    assert list(Corpus.from_tokens(np.array([[3, -1], [-1, -1], [4, 5]]), padding=-1)) == [
        [3],
        [],
        [4, 5],
    ]


@pytest.mark.parametrize("given", [SENTENCES, DOCUMENTS], ids=["sentences", "documents"])
def test_models_that_share_it_are_those_of_their_own_reading(device, given):
    corpus = Corpus.from_tokens(iter(given))
    for kind, mode in ((Word2Vec, {"sg": 1}), (Doc2Vec, {"dm": 0}), (Word2Vec, {"hs": 1})):
        model = kind(corpus, device=device, **SHAPE, **mode)
        for mine, theirs in zip(
            model.network.tables(), trained(device, **mode).network.tables(), strict=True
        ):
            assert mine.matrix.read().tobytes() == theirs.matrix.read().tobytes()
    assert (model.infer_vectors(corpus) == model.infer_vectors(SENTENCES)).all()


def test_digits_for_a_model_with_integers_leave_the_corpus_as_it_was(tmp_path):
    corpus = Corpus.from_files(write_lines(tmp_path / "text", [[1, 2, 3]] * 9))
    model = Word2Vec([[1, 2]] * 9, device="cpu", **SHAPE)
    model.build_vocab(corpus, update=True)
    assert (list(model.wv), next(iter(corpus))) == ([1, 2, 3], ["1", "2", "3"])


@pytest.mark.gpu
def test_its_ids_go_to_the_card_once(monkeypatch):
    from w2v.cuda import tokens

    copies, copy = [], tokens._copy_to_card
    monkeypatch.setattr(tokens, "_copy_to_card", lambda store: copies.append(1) or copy(store))
    corpus = Corpus.from_tokens(SENTENCES)
    for given in (corpus, corpus, SENTENCES):
        Word2Vec(given, device="cuda", callbacks=[CallbackAny2Vec()], **SHAPE)
    assert len(copies) == 2
