"""A locked row is the same to the bit afterwards."""

import numpy as np
import pytest

from tests.models.planted import MODES, SENTENCES, SHAPE, each, trained, untrained, word_purity
from tests.vectors.samples import random_vectors
from w2v import Word2Vec
from w2v.base.job import OPTIMIZERS
from w2v.errors import SettingError, UnknownKeyError

LOCKED = ["a0", "a1", "c5"]
# Rounding to a grid, adding zero or a trip through half precision would each change these.
DELICATE = np.array([-0.0, 1e-42, 1e-9, 1 / 3] * 4, np.float32)


def unchanged_by_training(model, vectors, **arguments):
    before = {key: vectors[key].tobytes() for key in vectors}
    model.train(**arguments)
    return sorted(key for key in vectors if vectors[key].tobytes() == before[key])


@each(MODES, *(name for name in MODES if name != "dbow"))
def test_locked_words_keep_every_bit_and_the_others_train(device, kernel, mode):
    model = untrained(device, **mode)
    model.wv["a0"] = DELICATE
    model.lock(LOCKED)
    assert unchanged_by_training(model, model.wv) == LOCKED
    assert model.hs or model.syn1neg[model.wv.get_indices(LOCKED)].any(axis=1).all()


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_no_optimizer_moves_a_row_that_was_locked_in_motion(device, kernel, optimizer):
    model = trained(device, sg=1, optimizer=optimizer, epochs=1)
    model.wv["a0"] = DELICATE
    model.lock(LOCKED)
    assert unchanged_by_training(model, model.wv) == LOCKED


@each(MODES, "dm", "dbow")
def test_tags_lock_too(device, kernel, mode):
    model = untrained(device, **mode)
    model.dv[7] = DELICATE
    model.lock_tags([7, 8, 9])
    model.unlock_tags([8])
    assert unchanged_by_training(model, model.dv) == model.locked_tags == [7, 9]


def test_locks_are_saved_and_outlive_new_words(device, tmp_path):
    model = untrained(device)
    model.lock([*LOCKED, "f9"])
    model.unlock(["f9"])
    model.save(tmp_path / "m")
    model = Word2Vec.load(tmp_path / "m", device=device)
    model.build_vocab([*SENTENCES, ["new", "a0"]], update=True)
    assert unchanged_by_training(model, model.wv) == sorted(model.locked_words) == LOCKED


def test_gensims_lock_factors_are_the_same_locks(device):
    model = untrained(device)
    factors = model.wv.vectors_lockf = np.ones(len(model.wv), np.float32)
    factors[model.wv.get_index("a0")] = 0
    model.wv.vectors_lockf[model.wv.get_index("a1")] = 0
    model.lock(["c5"])
    assert unchanged_by_training(model, model.wv) == sorted(model.locked_words) == LOCKED
    model.wv.vectors_lockf = np.ones(1)
    assert model.locked_words == []


def test_lock_factors_that_w2v_cannot_honour_are_refused():
    model = untrained("cpu")
    with pytest.raises(SettingError, match="one for each key"):
        model.wv.vectors_lockf = np.ones(7)
    model.wv.vectors_lockf[0] = 0.5
    with pytest.raises(SettingError, match="only 0 and 1"):
        model.train()


def test_a_mistaken_call_locks_nothing():
    model = untrained("cpu")
    with pytest.raises(UnknownKeyError, match=r"'a11'.*'a1'"):
        model.lock(["a0", "a11"])
    with pytest.raises(SettingError, match=r"write \['a0'\]"):
        model.lock("a0")
    assert model.locked_words == []


@pytest.mark.parametrize("from_gensim", [False, True])
def test_new_words_settle_among_locked_starting_vectors(device, from_gensim):
    known = trained(device, sg=1).wv
    known = known.vectors_for_all(word for word in known if word[1] < "7")
    known["elsewhere"] = DELICATE
    model = untrained(device, sg=1, seed=2)
    assert model.init_vectors(known.to_gensim() if from_gensim else known, lock=1) == 42
    model.train()
    assert sorted(model.locked_words) == sorted(set(known) - {"elsewhere"})
    assert model.wv[model.locked_words].tobytes() == known[model.locked_words].tobytes()
    assert word_purity(model) == 1


def test_starting_vectors_are_free_unless_locked(device):
    model, start = untrained(device), random_vectors(LOCKED, dim=16)
    model.init_vectors(start)
    assert model.wv[LOCKED].tobytes() == start.vectors.tobytes()
    assert unchanged_by_training(model, model.wv) == []


@pytest.mark.parametrize(("ours", "theirs"), [(7, "7"), ("7", 7)])
def test_an_integer_and_its_digits_are_one_word_to_starting_vectors(ours, theirs):
    model, start = Word2Vec(**SHAPE), random_vectors([theirs], dim=16)
    model.build_vocab([["a", ours]])
    assert model.init_vectors(start) == 1
    assert (model.wv[ours] == start[theirs]).all()


def test_unusable_starting_vectors_change_nothing():
    model, ruined = untrained("cpu"), random_vectors(LOCKED, dim=16)
    ruined.vectors[2, 0] = np.nan
    before = model.wv.vectors.copy()
    for start, message in [
        (random_vectors(LOCKED, dim=12), "12 columns"),
        (random_vectors(["x"], dim=16), "no word in common"),
        (ruined, "'c5' has a value that is not a number"),
        (model, r"model's \.wv"),
    ]:
        with pytest.raises(SettingError, match=message):
            model.init_vectors(start, lock=True)
    assert (model.wv.vectors == before).all()
    assert model.locked_words == []
