"""Vectors for new documents, from a network that does not change."""

import reprlib
import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np

from w2v.aliases import Key
from w2v.config import Runtime, Settings
from w2v.corpus import SENTENCE_START, Corpus
from w2v.devices import Device, choose_device
from w2v.errors import CorpusError, TrainingError
from w2v.job import WEIGHT_LIMIT, Documents, Frozen, Lexicon
from w2v.streams import substream
from w2v.table import Table
from w2v.training.jobs import objective_of, working_on
from w2v.training.network import Network
from w2v.vocab import match_vocabulary

BATCH_DOCUMENTS = 2**18


def infer_one(
    network: Network, settings: Settings, runtime: Runtime, words: Iterable[Key]
) -> np.ndarray:
    if isinstance(words, str | bytes) or not isinstance(words, Iterable):
        shown = reprlib.repr(words)
        raise CorpusError(f"a document must be a list of tokens, not {shown}. Write text.split()")
    tokens: Any = words.tolist() if hasattr(words, "tolist") else list(words)
    if not all(isinstance(token, str | int | np.integer) for token in tokens):
        raise CorpusError(
            "tokens must be strings or integers. For many documents, use infer_vectors"
        )
    rows = network.words.find_rows(tokens)
    if not len(rows := rows[rows >= 0]):
        raise CorpusError(f"no word of {reprlib.repr(tokens)} is in the model's vocabulary")
    return _infer(network, settings, runtime, rows, np.array([0, len(rows)]))[0]


def infer_many(
    network: Network, settings: Settings, runtime: Runtime, corpus: Corpus
) -> np.ndarray:
    """A row for each of the corpus's sentences: NaN for one with no known word."""
    words, offsets = _known_words(network, corpus)
    if unknown := np.count_nonzero(np.diff(offsets) == 0):
        warnings.warn(
            f"{unknown:,} of {corpus.sentence_count:,} documents have no word that the model "
            "knows. Their rows are NaN",
            stacklevel=3,
        )
    return _infer(network, settings, runtime, words, offsets)


def _known_words(network: Network, corpus: Corpus) -> tuple[np.ndarray, np.ndarray]:
    """The rows of all known words, and where each sentence's begin."""
    rows = match_vocabulary(network.words, corpus)
    words = np.empty(corpus.counts[rows >= 0].sum(), np.int32)
    starts, filled = [], 0
    for block in corpus.tokens.blocks():
        found = rows.take(block & (SENTENCE_START - 1))
        known = found >= 0
        begins = np.flatnonzero(block >= SENTENCE_START)
        starts.append(filled + begins - np.searchsorted(np.flatnonzero(~known), begins))
        found = found[known]
        words[filled : filled + len(found)] = found
        filled += len(found)
    offsets = np.concatenate([*starts, [filled]])
    # An empty sentence begins where the next one does.
    following = corpus.empty_documents - np.arange(len(corpus.empty_documents))
    return words, np.insert(offsets, following, offsets[following])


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
    with working_on(device):
        model = _freeze(network, settings, device)
        for first in range(0, len(vectors), BATCH_DOCUMENTS):
            edges = offsets[first : first + BATCH_DOCUMENTS + 1]
            batch = Documents(
                words[edges[0] : edges[-1]], edges - edges[0], substream(settings.seed, 1), alphas
            )
            vectors[first : first + BATCH_DOCUMENTS] = _run(model, batch, device, runtime.workers)
    _refuse_exploded(vectors, np.diff(offsets) > 0, settings)
    return vectors


def _refuse_exploded(vectors: np.ndarray, inferred: np.ndarray, settings: Settings) -> None:
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors)[inferred])
    if not (longest := lengths.max(initial=0)) < WEIGHT_LIMIT:
        raise TrainingError(
            f"inference exploded: a vector has length {longest:.3g}. "
            f"Lower alpha, which is {settings.alpha:g}"
        )


def _freeze(network: Network, settings: Settings, device: Device) -> Frozen:
    objective, lexicon = objective_of(settings), network.lexicon(settings)
    unused = Table(np.empty((0, objective.dim), np.float32))
    tables = (
        network.words.table if objective.cbow and objective.window else unused,
        network.outputs if objective.negative else unused,
        network.nodes if objective.hs else unused,
    )
    if device.gpu is None:
        return Frozen(objective, lexicon, *(table.read() for table in tables))
    import cupy

    on_card = [table.derived(("weights", device.gpu), cupy.asarray) for table in tables]
    return Frozen(objective, Lexicon(*map(cupy.asarray, lexicon)), *on_card)


def _run(model: Frozen, batch: Documents, device: Device, workers: int) -> np.ndarray:
    if device.gpu is None:
        from w2v.cpu.infer import infer as infer_on_cpu

        return infer_on_cpu(model, batch, workers)
    from w2v.cuda.infer import infer as infer_on_gpu

    return infer_on_gpu(model, batch)
