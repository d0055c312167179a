"""Vectors for new documents, from a network that does not change."""

import reprlib
import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np

from w2v.base.device import Device
from w2v.base.job import WEIGHT_LIMIT, Documents, FrozenModel
from w2v.base.keys import Key
from w2v.base.messages import log
from w2v.base.random_streams import substream
from w2v.corpus import Corpus
from w2v.devices import choose_device
from w2v.errors import CorpusError, TrainingError
from w2v.model.known_words import known_words, rows_of_words
from w2v.model.network import Network
from w2v.model.settings import Runtime, Settings
from w2v.vectors.key_index import KEY_TYPES

BATCH_DOCUMENTS = 2**18


def infer_one(
    network: Network, settings: Settings, runtime: Runtime, words: Iterable[Key]
) -> np.ndarray:
    if isinstance(words, bytes) or not isinstance(words, Iterable):
        raise CorpusError(f"a document must be a text or a list of tokens, not {words!r:.60}")
    tokens: Any = words.tolist() if hasattr(words, "tolist") else list(words)
    if not all(issubclass(kind, KEY_TYPES) for kind in set(map(type, tokens))):
        raise CorpusError(
            "tokens must be strings or integers. For many documents, use infer_vectors"
        )
    rows = rows_of_words(network, tokens)
    if not len(known := rows[rows >= 0]):
        raise CorpusError(f"no word of {reprlib.repr(tokens)} is in the model's vocabulary")
    if len(known) < len(rows):
        _report_unknown(len(known), len(rows))
    return _infer(network, settings, runtime, known, np.array([0, len(known)]))[0]


def infer_many(
    network: Network, settings: Settings, runtime: Runtime, corpus: Corpus
) -> np.ndarray:
    """A row for each of the corpus's sentences: NaN for one with no known word."""
    if corpus.phrases.size > network.words.reading.phrases.size:
        raise CorpusError("the corpus has phrases that the model has not. Leave out with_phrases")
    words, offsets, tokens = known_words(network, corpus)
    _report_unknown(len(words), tokens)
    if unknown := np.count_nonzero(np.diff(offsets) == 0):
        warnings.warn(
            f"{unknown:,} of {len(corpus):,} documents have no word that the model "
            "knows. Their rows are NaN",
            stacklevel=3,
        )
    vectors = _infer(network, settings, runtime, words, offsets)
    choose_device(runtime.device).release_memory()
    return vectors


def _report_unknown(known: int, tokens: int) -> None:
    unknown = tokens - known
    share = 100 * unknown / max(tokens, 1)
    log.info(
        "Unknown, and left out: %s of %s tokens (%.1f%%)", f"{unknown:,}", f"{tokens:,}", share
    )


def _infer(
    network: Network, settings: Settings, runtime: Runtime, words: np.ndarray, offsets: np.ndarray
) -> np.ndarray:
    if network.knows_nothing(settings):
        raise TrainingError(
            f"the model has not been trained as {settings.objective_name}, so it can infer "
            "nothing. Call train"
        )
    device = choose_device(runtime.device)
    alphas = np.linspace(settings.alpha, settings.min_alpha, settings.epochs, dtype=np.float32)
    vectors = np.empty((len(offsets) - 1, settings.vector_size), np.float32)
    with device.in_use():
        model = _freeze(network, settings, device)
        for first in range(0, len(vectors), BATCH_DOCUMENTS):
            edges = offsets[first : first + BATCH_DOCUMENTS + 1]
            batch = Documents(
                words[edges[0] : edges[-1]], edges - edges[0], substream(settings.seed, 1), alphas
            )
            vectors[first : first + BATCH_DOCUMENTS] = device.infer(model, batch, runtime.workers)
    _refuse_exploded(vectors, np.diff(offsets) > 0, settings)
    return vectors


def _refuse_exploded(vectors: np.ndarray, inferred: np.ndarray, settings: Settings) -> None:
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors)[inferred])
    if not (longest := lengths.max(initial=0)) < WEIGHT_LIMIT:
        raise TrainingError(
            f"inference exploded: a vector has length {longest:.3g}. "
            f"Lower alpha, which is {settings.alpha:g}"
        )


def _freeze(network: Network, settings: Settings, device: Device) -> FrozenModel:
    objective, (sampling, longest_path) = (
        settings.objective(),
        network.sampling_on(device, settings),
    )
    used = objective.cbow and objective.window.radius, objective.negative, objective.hs
    matrices = network.words.table, network.outputs, network.nodes
    words, outputs, nodes = (
        device.keep(matrix) if is_used else device.xp.empty((0, objective.dim), np.float32)
        for matrix, is_used in zip(matrices, used, strict=True)
    )
    return FrozenModel(objective, sampling, words, outputs, nodes, longest_path)
