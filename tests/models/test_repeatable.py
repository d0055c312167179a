"""The same sentences, settings and seed give the same bytes, however the sentences arrive."""

import gzip

import numpy as np
import pytest

from tests.models.planted import MODES, SENTENCES, SHAPE, each, saved, trained, write_lines
from w2v import LineSentence, Word2Vec

NUMBERS = np.array([[int(word, 16) * 10**7 for word in words] for words in SENTENCES])


@each(MODES)
def test_workers_do_not_matter_and_the_seed_does(device, kernel, mode):
    one, three, other = (
        trained(device, workers=workers, seed=seed, epochs=2, sample=0.003, **mode)
        for workers, seed in [(1, 7), (3, 7), (1, 8)]
    )
    assert saved(one) == saved(three)
    assert one.loss_history != other.loss_history


def test_workers_do_not_matter_in_wide_rounds(device):
    corpus = np.random.default_rng(0).zipf(1.3, (4000, 100)) % 5000
    one, three = (Word2Vec(corpus, device=device, workers=count, **SHAPE) for count in (1, 3))
    assert saved(one) == saved(three)


def test_a_drawn_seed_is_kept(device):
    first, second = (trained(device, seed=None) for _ in range(2))
    assert first.seed != second.seed
    assert saved(trained(device, seed=first.seed)) == saved(first)


def test_files_lists_and_generators_give_one_model(device, tmp_path):
    path = write_lines(tmp_path / "text", SENTENCES)
    (tmp_path / "packed").write_bytes(gzip.compress(path.read_bytes()))
    halves = [write_lines(tmp_path / str(at), SENTENCES[at : at + 150]) for at in (0, 150)]
    expected = saved(trained(device))
    for source in [
        {"corpus_file": str(path)},
        {"corpus_file": tmp_path / "packed"},
        {"corpus_file": halves},
        {"sentences": LineSentence(path)},
        {"sentences": (tuple(words) for words in SENTENCES)},
        {"sentences": map(str.split, path.read_text().splitlines())},
        {"sentences": np.array(SENTENCES)},
    ]:
        assert saved(Word2Vec(**source, device=device, **SHAPE)) == expected


def test_a_generator_serves_both_build_vocab_and_train(device):
    model, corpus = Word2Vec(device=device, **SHAPE), iter(SENTENCES)
    model.build_vocab(corpus)
    model.train(corpus, total_examples=model.corpus_count, epochs=model.epochs)
    assert saved(model) == saved(trained(device))


def test_a_list_that_changed_after_build_vocab_is_read_again():
    model, corpus = Word2Vec(device="cpu", **SHAPE), list(SENTENCES)
    model.build_vocab(corpus)
    del corpus[100:]
    assert model.train(corpus, epochs=1) == (2000, 2000)


def test_integers_are_keys_like_any_other(device, tmp_path):
    words = trained(device)
    Word2Vec(NUMBERS, device=device, **SHAPE).save(tmp_path / "m")
    model = Word2Vec.load(tmp_path / "m")
    assert model.wv.index_to_key == [int(word, 16) * 10**7 for word in words.wv]
    assert model.wv.vectors.tobytes() == words.wv.vectors.tobytes()
    assert 0 not in model.wv
    for corpus in (NUMBERS.tolist(), list(NUMBERS), np.asfortranarray(NUMBERS, np.uint32)):
        assert saved(Word2Vec(corpus, device=device, **SHAPE)) == saved(model)


@pytest.mark.gpu
def test_an_array_on_the_card_gives_the_same_model():
    import cupy

    on_host, on_card = (
        Word2Vec(corpus, device="cuda", **SHAPE) for corpus in (NUMBERS, cupy.asarray(NUMBERS))
    )
    assert saved(on_card) == saved(on_host)
    inferred = [on_host.infer_vectors(corpus) for corpus in (NUMBERS, cupy.asarray(NUMBERS))]
    assert inferred[0].tobytes() == inferred[1].tobytes()
