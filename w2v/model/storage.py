"""Puts a network and its settings into a model file, and takes them out again."""

import dataclasses
from collections.abc import Iterable
from typing import Any, BinaryIO

import numpy as np

from w2v.base.job import OPTIMIZERS
from w2v.base.keys import PathLike
from w2v.base.matrix import Matrix
from w2v.errors import FormatError, NotAModelError
from w2v.formats.model_file import ModelFile, write_model_file
from w2v.model.huffman import HuffmanTree
from w2v.model.network import History, Network
from w2v.model.recommender import Recommender
from w2v.model.settings import Settings
from w2v.vectors import KeyedVectors


def network_tensors(network: Network, settings: Settings) -> dict[str, np.ndarray]:
    network.fit_tables(settings)
    tensors = {f"state.{name}": state for name, state in network.state.items()}
    for name, vectors in _keyed(network, settings).items():
        tensors |= vectors.to_tensors(name) | {f"{name}.locked": vectors.locked}
    if len(network.outputs):
        tensors["syn1neg"] = network.outputs.read()
    if len(network.own_rows):
        tensors["own_rows"] = network.own_rows
    if network.tree:
        tensors["syn1"] = network.nodes.read()
        tensors["tree.leaf_steps"] = network.tree.leaf_steps
        tensors["tree.node_steps"] = network.tree.node_steps
    return tensors


def save_network(
    path: PathLike | BinaryIO, network: Network, settings: Settings, mode: int = 0o666, **extra: Any
) -> None:
    meta = {
        "kind": "Doc2Vec" if settings.documents else "FastText" if settings.ngrams else "Word2Vec",
        "settings": dataclasses.asdict(settings),
        "history": dataclasses.asdict(network.history),
        **{name: vectors.to_meta() for name, vectors in _keyed(network, settings).items()},
        **extra,
    }
    tensors = network_tensors(network, settings)
    if network.recommender:
        meta["recommender"] = network.recommender.to_meta()
        tensors |= network.recommender.to_tensors()
    write_model_file(path, meta, tensors, mode)


def load_network(file: ModelFile) -> tuple[Network, Settings]:
    if "settings" not in file.meta:
        raise NotAModelError(f"{file.path} holds only vectors. Open it with KeyedVectors.load")
    try:
        settings = Settings(**_without(file.meta["settings"], "tokenize"))
        network = Network(settings)
        network.history = History(**_without(file.meta["history"], "kind"))
        _load_tables(file, network, settings)
        network.fit_tables(settings)
        if file.version == 1:
            _upgrade_version_1(network)
    except FormatError:
        raise
    except (TypeError, ValueError, KeyError) as error:
        raise file.damaged(str(error)) from error
    return network, settings


def _without(fields: dict[str, Any], moved: str) -> dict[str, Any]:
    """Since version 4, that one is a part of the words' reading."""
    return {name: value for name, value in dict(fields).items() if name != moved}


def _upgrade_version_1(network: Network) -> None:
    history = network.history
    history.words_seen = int(network.counts().sum()) if history.loss else 0
    history.tagged_lines = not history.first_line_tags and set(map(type, network.tags)) == {str}


def _load_tables(file: ModelFile, network: Network, settings: Settings) -> None:
    for name in _keyed(network, settings):
        vectors = KeyedVectors.from_model_file(file, name)
        setattr(network, name, vectors)
        vectors.vectors_lockf = ~file.tensor(f"{name}.locked", bool, (len(vectors),))
    size, dim = len(network.words), settings.vector_size
    if "own_rows" in file.tensors:
        network.own_rows = file.tensor("own_rows", np.float32, (None, dim))
    if size and (settings.negative or "syn1neg" in file.tensors):
        network.outputs = Matrix(file.tensor("syn1neg", np.float32, (size, dim)))
    if size and (settings.hs or "syn1" in file.tensors):
        network.nodes = Matrix(file.tensor("syn1", np.float32, (size - 1, dim)))
        network.tree = HuffmanTree.from_steps(
            file.tensor("tree.leaf_steps", np.int32, (size,)),
            file.tensor("tree.node_steps", np.int32, (size - 1,)),
        )
    if "recommender" in file.meta:
        network.recommender = Recommender.from_model_file(file, size, dim)
    if states := OPTIMIZERS[settings.optimizer]:
        for name, _, matrix, _ in network.tables():
            if len(matrix):
                shape = states, len(matrix), dim
                network.state[name] = file.tensor(f"state.{name}", np.float32, shape)


def _keyed(network: Network, settings: Settings) -> dict[str, KeyedVectors]:
    return {"words": network.words} | ({"tags": network.tags} if settings.documents else {})


def model_checksums(network: Network, settings: Settings) -> dict[str, list[int]]:
    """What tells one run's starting point from another's."""
    from w2v.corpus.hashing import checksum

    tensors = network_tensors(network, settings)
    for name in [name for name in tensors if name.endswith((".untrained", ".digests"))]:
        del tensors[name]  # they follow from the rest, and a version 1 checkpoint had none

    def checksums(names: Iterable[str]) -> list[int]:
        return [checksum(tensors.pop(name)) for name in sorted(names)]

    return {
        "vocabulary": checksums(name for name in tensors if name.endswith((".keys", ".counts"))),
        "starting weights": checksums(name for name in tensors if not name.endswith(".locked")),
        "locked rows": checksums(tensors),
    }
