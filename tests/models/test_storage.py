"""A model that was saved, pickled or copied trains on as if nothing had happened."""

import copy
import pickle

import numpy as np
import pytest

from tests.models.planted import MODES, SENTENCES, SHAPE, corpus_for, each, saved, trained
from w2v import Doc2Vec, KeyedVectors, Word2Vec
from w2v.base.job import OPTIMIZERS
from w2v.errors import FormatError
from w2v.formats.model_file import read_model_file, write_model_file


@each(MODES, "cbow-both", "dbow")
@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_saving_and_loading_does_not_change_further_training(device, mode, optimizer, tmp_path):
    model = trained(device, optimizer=optimizer, epochs=1, **mode)
    model.save(tmp_path / "m")
    loaded = type(model).load(tmp_path / "m", device=device)
    assert saved(loaded) == saved(model)
    for each_model in (model, loaded):
        each_model.train(corpus_for(mode))
    assert saved(loaded) == saved(model) != (tmp_path / "m").read_bytes()


@pytest.mark.parametrize("optimizer", [name for name in OPTIMIZERS if name != "sgd"])
def test_the_optimizers_state_carries_over(device, optimizer):
    kept, reset = (trained(device, optimizer=optimizer, sg=1, epochs=1) for _ in range(2))
    for state in reset.network.state.values():
        state[:] = 0
    for model in (kept, reset):
        model.train(SENTENCES)
    assert (kept.wv.vectors != reset.wv.vectors).any()


@each(MODES, "cbow-both", "dm")
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
def test_a_copy_is_whole_and_its_own(device, mode, clone):
    model = trained(device, **mode)
    model.lock(["a1"])
    vector = model.infer_vector(SENTENCES[0])
    twin, before = clone(model), saved(model)
    assert (twin.infer_vector(SENTENCES[0]) == vector).all()
    twin.train(corpus_for(mode))
    assert saved(model) == before
    model.train(corpus_for(mode))
    assert saved(model) == saved(twin)


def test_training_a_mapped_model_leaves_its_file_alone(device, tmp_path):
    model = trained(device, hs=1, optimizer="adagrad")
    model.save(tmp_path / "m")
    mapped = Word2Vec.load(tmp_path / "m", mmap="r", device=device)
    mapped.train(SENTENCES)
    assert (tmp_path / "m").read_bytes() == saved(model) != saved(mapped)


def test_a_model_can_be_saved_before_it_has_words(device, tmp_path):
    Word2Vec(**SHAPE, hs=1).save(tmp_path / "m")
    model = Word2Vec.load(tmp_path / "m", device=device)
    model.build_vocab(SENTENCES)
    model.train()
    assert saved(model) == saved(trained(device, hs=1))


def test_each_kind_of_file_names_the_class_that_opens_it(tmp_path):
    model = trained("cpu", dm=1)
    model.save(tmp_path / "documents")
    model.wv.save(tmp_path / "vectors")
    trained("cpu").save(tmp_path / "words")
    (tmp_path / "pickle").write_bytes(pickle.dumps(model))
    for kind, name, message in [
        (Word2Vec, "documents", "Doc2Vec.load"),
        (Doc2Vec, "words", "Word2Vec.load"),
        (Word2Vec, "vectors", "KeyedVectors.load"),
        (Doc2Vec, "pickle", "pickle"),
    ]:
        with pytest.raises(FormatError, match=message):
            kind.load(tmp_path / name)
    assert (KeyedVectors.load(tmp_path / "documents").vectors == model.wv.vectors).all()


@pytest.mark.parametrize(
    "damage",
    [
        lambda meta, tensors: tensors.pop("syn1"),
        lambda meta, tensors: tensors.update(syn1neg=tensors["syn1neg"][1:]),
        lambda meta, tensors: tensors.update({"tree.leaf_steps": np.full(60, 999, np.int32)}),
        lambda meta, tensors: tensors.update({"tree.node_steps": np.zeros(59, np.int32)}),
        lambda meta, tensors: meta["settings"].update(vector_size=4096),
        lambda meta, tensors: meta["settings"].update(window=-1),
        lambda meta, tensors: meta["settings"].update(optimizer="adagrad"),
        lambda meta, tensors: meta.pop("history"),
    ],
)
def test_parts_that_do_not_fit_never_reach_a_kernel(damage, tmp_path):
    trained("cpu", hs=1, epochs=1).save(tmp_path / "m")
    file = read_model_file(tmp_path / "m")
    meta, tensors = file.meta, dict(file.tensors)
    damage(meta, tensors)
    write_model_file(tmp_path / "m", meta, tensors)
    with pytest.raises(FormatError, match="damaged"):
        Word2Vec.load(tmp_path / "m")
