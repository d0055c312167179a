"""More words, more tags and more training, with all that was learned kept in its place."""

import numpy as np
import pytest

from tests.models.planted import (
    HS,
    LEARNED,
    MODES,
    SENTENCES,
    SHAPE,
    WORD_MODES,
    document_purity,
    documents,
    each,
    purity,
    saved,
    sentences,
    trained,
    untrained,
    write_lines,
)
from w2v import Doc2Vec, Word2Vec
from w2v.errors import CorpusError, TrainingError

MORE = sentences(300, topics="axy", seed=1)
STILL = {"epochs": 1, "start_alpha": 1e-9, "end_alpha": 1e-9}  # measures the loss


@each(MODES, "cbow-ns", "skipgram-hs", "cbow-both", "dm")
@pytest.mark.parametrize("optimizer", ["sgd", "adagrad"])
def test_old_vectors_stay_at_their_keys_and_new_words_learn(device, mode, optimizer):
    model = trained(device, optimizer=optimizer, **mode)
    old = list(model.wv)
    before = model.wv[old]
    model.build_vocab(documents(MORE, 300) if "dm" in mode else MORE, update=True)
    assert model.wv.index_to_key[:60] == old
    assert len(model.wv) == 80
    assert model.wv[old].tobytes() == before.tobytes()

    model.train()
    moved = {
        word[0] for word, row in zip(old, before, strict=True) if (model.wv[word] != row).any()
    }
    assert moved == {"a"}
    # A new word may land beside an old one that it was never trained against, as in gensim.
    for topics in ("axy", "abcdef"):
        words = [word for word in model.wv if word[0] in topics]
        assert purity(model.wv[words], [word[0] for word in words]) == 1


def test_counts_add_up_and_limits_apply_to_new_words():
    model = Word2Vec(min_count=2, max_final_vocab=4, device="cpu")
    model.build_vocab([list("aaabb")])
    model.build_vocab([list("bxxyyyyzzzq")], update=True)
    counts = {word: model.wv.get_vecattr(word, "count") for word in model.wv}
    assert counts == {"a": 3, "b": 3, "y": 4, "z": 3}
    assert (model.corpus_count, model.corpus_total_words) == (1, 11)


@each(WORD_MODES, "cbow-hs", "skipgram-hs")
def test_the_hierarchical_loss_does_not_jump(device, mode):
    """The counts change enough to make quite another Huffman tree."""
    model = trained(device, **mode)
    model.train(SENTENCES, **STILL)
    model.build_vocab([*sentences(300, topics="ab"), ["new"] * 50, ["newer"] * 5], update=True)
    model.train(SENTENCES, **STILL)
    first, *_, before, after = model.loss_history
    assert after < 1.03 * before < 0.9 * first


def test_a_second_run_goes_on_from_the_first(device):
    model = trained(device, epochs=1)
    model.train(SENTENCES)
    assert model.loss_history[1] < 0.8 * model.loss_history[0]


def test_the_objective_can_change_between_runs(device):
    model = trained(device)
    model.hs, model.negative, model.sg = 1, 0, 1
    assert not model.syn1.any()
    negatives = model.syn1neg.copy()
    model.train(SENTENCES)
    assert model.loss_history[-1] < 0.8 * untrained_loss(device)
    assert model.syn1neg.tobytes() == negatives.tobytes()


def untrained_loss(device):
    model = untrained(device, sg=1, **HS)
    model.train(**STILL)
    return model.loss_history[0]


def test_a_word_that_was_added_by_hand_trains(device):
    model = trained(device, hs=1)
    model.wv["a10"] = np.zeros(16)
    model.train([[word.replace("a1", "a10") for word in words] for words in SENTENCES])
    assert model.wv.most_similar("a10")[0][0].startswith("a")


def test_a_second_file_of_lines_gets_new_numbers(device, tmp_path):
    first, second = write_lines(tmp_path / "1", SENTENCES), write_lines(tmp_path / "2", MORE)
    model = Doc2Vec(corpus_file=first, dm=0, device=device, **SHAPE)
    before = model.dv.vectors.copy()
    model.build_vocab(corpus_file=second, update=True)
    model.train(corpus_file=second)
    assert model.dv[range(300)].tobytes() == before.tobytes()
    assert document_purity(model.dv[range(300, 600)], MORE) > LEARNED
    model.build_vocab(corpus_file=first, update=True)
    assert len(model.dv) == 600


def test_digits_in_a_file_go_on_training_integer_keys(device, tmp_path):
    walks = np.random.default_rng(0).integers(-5, 20, (60, 10))
    walks[30:] += 5
    from_lists, from_file = (Doc2Vec(documents(walks[:30]), device=device, **SHAPE) for _ in "12")
    from_lists.build_vocab(documents(walks[30:], 20), update=True)
    lines = ([f"{tag}\t", *walk] for tag, walk in enumerate(walks[30:], 20))
    from_file.tagged_lines = True
    from_file.build_vocab(corpus_file=write_lines(tmp_path / "walks", lines), update=True)
    for model in (from_lists, from_file):
        model.train()
    assert saved(from_file) == saved(from_lists)


def test_mistakes_lose_nothing():
    model = trained("cpu")
    before = saved(model)
    with pytest.raises(TrainingError, match="update=True"):
        model.build_vocab(MORE)
    with pytest.raises(CorpusError, match="update=True"):
        model.train([["x1", "y1"]])
    with pytest.raises(CorpusError, match="empty"):
        model.build_vocab([], update=True)
    assert saved(model) == before
