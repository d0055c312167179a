"""Vectors for new documents, from a network that does not change."""

import reprlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from w2v.base.device import Device
from w2v.base.job import WEIGHT_LIMIT, Documents, FrozenModel
from w2v.base.keys import Key
from w2v.base.matrix import unit
from w2v.base.random_streams import substream
from w2v.corpus import Corpus
from w2v.devices import choose_device
from w2v.errors import CorpusError, TrainingError
from w2v.model.network import Network
from w2v.model.settings import Runtime, Settings
from w2v.vectors.key_index import KEY_TYPES
from w2v.vectors.known_words import Found, Unknown, Words, look_up
from w2v.vectors.ranking import top_rows

BATCH_SIZE = 2**25  # enough to fill a GPU
# A short document's epochs are doubled until it has had this many steps, or this many epochs.
ENOUGH_STEPS, ENOUGH_EPOCHS = 1000, 80


@dataclass
class Inference:
    network: Network
    settings: Settings
    runtime: Runtime
    extends_epochs: bool

    def one(self, words: Iterable[Key]) -> np.ndarray:
        """On the CPU: a document's steps follow one another, and would leave a GPU idle."""
        if isinstance(words, bytes) or not isinstance(words, Iterable):
            raise CorpusError(f"a document must be a text or a list of tokens, not {words!r:.60}")
        tokens: Any = words.tolist() if hasattr(words, "tolist") else list(words)
        if not all(issubclass(kind, KEY_TYPES) for kind in set(map(type, tokens))):
            raise CorpusError(
                "tokens must be strings or integers. For many documents, use infer_vectors"
            )
        found, unknown = look_up(self.network.words, [tokens]), Unknown()
        if not (found.rows >= 0).any():
            raise CorpusError(f"no word of {reprlib.repr(tokens)} is in the model's vocabulary")
        (vector,) = unknown.count(found.rows, self._infer(found, "cpu"))
        unknown.report()
        return vector

    def many(self, corpus: Corpus) -> np.ndarray:
        """A row for each of the corpus's sentences: NaN for one with no known word."""
        batches = list(self.batches(corpus, unknown := Unknown()))
        unknown.report()
        empty = np.empty((0, self.settings.vector_size), np.float32)
        return batches[0] if len(batches) == 1 else np.concatenate([empty, *batches])

    def batches(self, corpus: Corpus, unknown: Unknown) -> Iterator[np.ndarray]:
        words = Words(self.network.words, corpus, self.runtime.workers)
        for found in map(words.found, words.batches(BATCH_SIZE)):
            yield unknown.count(found.rows, self._infer(found, self.runtime.device))
        choose_device(self.runtime.device).release_memory()

    def _infer(self, found: Found, where: str) -> np.ndarray:
        settings = self.settings
        if self.network.knows_nothing(settings):
            raise TrainingError(
                f"the model has not been trained as {settings.objective_name}, so it can infer "
                "nothing. Call train"
            )
        words, offsets = found.rows, found.offsets
        if len(missing := (words < 0).nonzero()[0]):
            words, offsets = words[words >= 0], offsets - np.searchsorted(missing, offsets)
        if len(found.composed):
            unseen = words >= (size := len(self.network.words))
            words[unseen] = self._stand_ins(found.composed, where)[words[unseen] - size]

        lengths, device = offsets[1:] - offsets[:-1], choose_device(where)
        key, workers = substream(settings.seed, 1), self.runtime.workers

        def train(words: np.ndarray, offsets: np.ndarray, epochs: int) -> np.ndarray:
            alphas = np.linspace(settings.alpha, settings.min_alpha, epochs, dtype=np.float32)
            return device.infer(model, Documents(words, offsets, key, alphas), workers)

        with device.in_use():
            model = _freeze(self.network, settings, device)
            if len(lengths) == 1 or not self.extends_epochs:
                vectors = train(words, offsets, self._epochs(len(words)))
            else:
                vectors = np.full((len(lengths), settings.vector_size), np.nan, np.float32)
                by_length = list(map(self._epochs, range(ENOUGH_STEPS + 1)))
                each = np.take(by_length, lengths, mode="clip")
                for epochs in np.unique(each[lengths > 0]).tolist():
                    chosen = each == epochs
                    edges = np.append(0, np.cumsum(lengths[chosen]))
                    vectors[chosen] = train(words[np.repeat(chosen, lengths)], edges, epochs)
        _refuse_exploded(vectors, lengths > 0, settings)
        return vectors

    def _epochs(self, length: int) -> int:
        """Doubling leaves a batch with few different numbers, each of which takes a launch."""
        epochs = self.settings.epochs
        while self.extends_epochs and epochs < ENOUGH_EPOCHS and epochs * length < ENOUGH_STEPS:
            epochs *= 2
        return epochs

    def _stand_ins(self, composed: np.ndarray, device: str) -> np.ndarray:
        """Inference predicts words, and only known ones have the weights for that. So the nearest
        takes an unknown one's place. Double precision keeps the choice apart from the batch."""
        words = self.network.words
        among = words.candidate_rows(None)
        rows, _ = top_rows(words.table, composed, 2, cosine=True, among=among, device=device)
        rows.sort(axis=1)
        cosines = np.vecdot(unit(words.table.read()[rows].astype(np.float64)), composed[:, None])
        return rows[np.arange(len(rows)), cosines.argmax(axis=1)]


def _refuse_exploded(vectors: np.ndarray, inferred: np.ndarray, settings: Settings) -> None:
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors)[inferred])
    if not (longest := lengths.max(initial=0)) < WEIGHT_LIMIT:
        raise TrainingError(
            f"inference exploded: a vector has length {longest:.3g}. "
            f"Lower alpha, which is {settings.alpha:g}"
        )


def _freeze(network: Network, settings: Settings, device: Device) -> FrozenModel:
    objective = settings.objective()
    sampling, longest_path = network.sampling_on(device, settings)
    used = objective.cbow and objective.window.radius, objective.negative, objective.hs
    matrices = network.words.table, network.outputs, network.nodes
    words, outputs, nodes = (
        device.keep(matrix) if is_used else device.xp.empty((0, objective.dim), np.float32)
        for matrix, is_used in zip(matrices, used, strict=True)
    )
    return FrozenModel(objective, sampling, words, outputs, nodes, longest_path)
