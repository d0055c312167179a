"""Files of each version of the format, which every later w2v must open whole and train on.

`python -m tests.models.test_saved_versions` writes those of a new version. Never write them again.
"""

import json
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
from safetensors import safe_open

from tests.models.planted import LEARNED, SENTENCES, corpus_for, document_purity, trained, untrained
from tests.training.breaks import at_step, signal_self
from w2v import Doc2Vec, Word2Vec
from w2v.formats.model_file import FORMAT_VERSION
from w2v.training import trainer

RECIPES = {
    Word2Vec: {"sg": 1, "hs": 1, "optimizer": "adagrad", "alpha": 0.2, "seed": 7},
    Doc2Vec: {"dm": 0, "dbow_words": 1, "alpha": 0.05, "seed": 7},
}
INTERRUPTED = {"sg": 1, "seed": 7}

# Version 2 was never released.
pytestmark = pytest.mark.parametrize("version", [1, *range(3, FORMAT_VERSION + 1)])


def folder(version):
    return Path(__file__).with_name(f"version{version}")


def path_of(kind, version):
    return folder(version) / f"{kind.__name__.lower()}.w2v"


def write_files(version=FORMAT_VERSION):
    folder(version).mkdir()
    for kind, recipe in RECIPES.items():
        model = trained("cpu", **recipe)
        model.lock(["a1", "b2"])
        if kind is Doc2Vec:
            model.lock_tags([3])
        model.save(path_of(kind, version))
    trainer.POLL_SECONDS = 0  # a round at a time
    with at_step(400, signal_self(signal.SIGINT)), pytest.raises(KeyboardInterrupt):
        untrained("cpu", **INTERRUPTED).train(checkpoint=folder(version) / "checkpoint.w2v")


@pytest.mark.parametrize("kind", RECIPES)
def test_every_part_is_read(kind, version):
    model = kind.load(path_of(kind, version))
    network = model.network
    found = {"syn1neg": model.syn1neg} | {f"state.{name}": v for name, v in network.state.items()}
    for name, vectors in [("words", model.wv), ("tags", network.tags)][: 1 + (kind is Doc2Vec)]:
        found |= {
            f"{name}.{part}": getattr(vectors, part) for part in ("vectors", "counts", "locked")
        }
        found[f"{name}.keys"] = vectors.index_to_key
    if model.hs:
        found["syn1"] = model.syn1
        found |= {
            f"tree.{part}": getattr(network.tree, part) for part in ("leaf_steps", "node_steps")
        }

    with safe_open(path_of(kind, version), "numpy") as file:
        header = json.loads(file.metadata()["w2v"])
        assert found.keys() == set(file.keys())
        for name, value in found.items():
            stored = file.get_tensor(name)
            assert np.array_equal(value, json.loads(bytes(stored)) if "keys" in name else stored)
    assert header["version"] == version
    assert model.loss_history == header["meta"]["history"]["loss"]
    assert (
        header["meta"]["settings"].items()
        <= (vars(model.settings) | {"tokenize": model.tokenize}).items()
    )
    assert all(getattr(model, name) == value for name, value in RECIPES[kind].items())
    assert sorted(model.locked_words) == ["a1", "b2"]


@pytest.mark.parametrize("kind", RECIPES)
def test_training_goes_on_from_where_it_was(device, kind, version):
    model = kind.load(path_of(kind, version), device=device)
    locked, free = model.wv[["a1", "b2"]], model.wv[["a2", "b1"]]
    model.train(corpus_for(RECIPES[kind]), epochs=1, start_alpha=model.alpha / 10)
    assert model.loss_history[-1] == pytest.approx(model.loss_history[-2], rel=0.05)
    assert (model.wv[["a1", "b2"]] == locked).all()
    assert (model.wv[["a2", "b1"]] != free).any(axis=1).all()
    assert document_purity(model.infer_vectors(SENTENCES)) > LEARNED


def test_a_checkpoint_resumes(tmp_path, version):
    path = shutil.copy(folder(version) / "checkpoint.w2v", tmp_path)
    done = Word2Vec.load(path).loss_history
    model = untrained("cpu", **INTERRUPTED)
    model.train(checkpoint=path)
    assert 0 < len(done) < len(model.loss_history) == model.epochs
    assert model.loss_history[: len(done)] == done
    assert model.loss_history[-1] < done[-1]
    assert document_purity(model.infer_vectors(SENTENCES)) > LEARNED


if __name__ == "__main__":
    write_files()
