"""What training on a log does beside the vectors: it adds to the counts, and fits the weights."""

import contextlib
import dataclasses
import functools
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from w2v.base.job import SENTENCE_START
from w2v.base.resources import in_order
from w2v.devices import choose_device
from w2v.model.encoded_corpus import EncodedCorpus
from w2v.model.network import Network
from w2v.model.recommender import USUAL_WEIGHTS, Recommender
from w2v.model.recommending.candidates import IS_REPEAT, LONGEST, POPULARITY, PRODUCT
from w2v.model.recommending.counting import COUNTED, NO_ITEM, ROW, add_pairs, as_events, chunks_of
from w2v.model.recommending.fitting import fit_weights
from w2v.model.recommending.held_out import Masked, hold_out
from w2v.model.recommending.histories import Histories, Lists
from w2v.model.recommending.ranking import Ranker
from w2v.model.recommending.unseen_items import add_unseen_items
from w2v.model.settings import Runtime, Settings
from w2v.vectors.key_index import former_rows

FEWEST_HELD, MOST_HELD = 150, 4000
HELD_SHARE = 1 / 50  # of the log's events
REFIT = 4  # times the events of the last fit: a later log may overlap what has been counted
TRUSTED_SHARE = 1 / 4  # of all events: counts of fewer weigh less, beside older vectors
REMEMBERED_LOGS = 1000
CHUNK_EVENTS = 2**25


class Lesson:
    """Made before a run, which trains on its `encoded` within `begun`. Then comes `finish`."""

    def __init__(
        self, network: Network, settings: Settings, runtime: Runtime, encoded: EncodedCorpus
    ) -> None:
        self._network, self._settings, self._runtime = network, settings, runtime
        self._corpus, earlier = encoded.corpus, network.recommender
        # Vectors from before the counts may have seen this very log, which would flatter them.
        may_fit = bool(earlier) or not network.history.words_seen
        if not earlier or (earlier.fitted_on and earlier.logs == (self._log,)):
            earlier = Recommender.empty(settings.vector_size)  # longer training gets its own fit
        if not may_fit:
            earlier = earlier.changed(weights=_weights_of_vectors(settings))
        self._earlier, self._is_new = earlier, not (earlier.logs and self._log in earlier.logs)

        wanted = min(int(HELD_SHARE * self._corpus.token_count), MOST_HELD)
        fits = may_fit and self._is_new and wanted >= max(FEWEST_HELD, REFIT * earlier.fitted_on)
        self._held = hold_out(self._corpus, wanted if fits else 0, runtime.ranks.count)
        self._keys, self._size = network.words.aligned_keys(), len(network.words)
        rows = np.append(encoded.words, -1)
        self._rows = np.where((rows >= 0) & (rows < self._size), rows, NO_ITEM).astype(np.uint32)
        self._ahead: Future | None = None
        self._is_stopped, self.encoded = False, encoded
        if len(self._held.places):
            tokens = Masked(self._corpus.tokens, self._held.places, len(self._corpus.keys))
            corpus = dataclasses.replace(self._corpus, tokens=tokens)
            self.encoded = dataclasses.replace(encoded, corpus=corpus)

    @contextlib.contextmanager
    def begun(self) -> Iterator[None]:
        """While a GPU trains, the CPU is free to count."""
        is_alone, device = self._runtime.ranks.count == 1, self._runtime.device
        with ThreadPoolExecutor(1) as pool:
            if self._is_new and is_alone and choose_device(device).gpu is not None:
                self._ahead = pool.submit(self._count)
            try:
                yield
            except BaseException:
                self._is_stopped = True
                raise
            finally:
                if self.encoded.corpus is not self._corpus:
                    self.encoded.corpus.tokens.on_cards.clear()

    def finish(self) -> None:
        """The model gets its new counts only once they are whole."""
        network = self._network
        network.fit_tables(self._settings)
        keys = network.words.aligned_keys()
        are_in_place = keys is self._keys  # a callback may have cut or sorted them
        learned = self._with_log(are_in_place) if self._is_new else self._earlier
        learned = learned if are_in_place else learned.moved(former_rows(self._keys, keys))
        network.recommender = learned.changed(centre=_centre(network))
        add_unseen_items(network, self._settings, self._runtime.device)

    def _with_log(self, may_fit: bool) -> Recommender:
        learned, tally = self._ahead.result() if self._ahead else self._count()
        if not learned.fitted_on:
            share = min(tally[0] / self._network.counts().sum() / TRUSTED_SHARE, 1)
            gain = np.float32(share) * (USUAL_WEIGHTS - learned.weights)
            learned = learned.changed(weights=learned.weights + gain)
        held = as_events(self._held.tokens, self._rows)
        held[~self._held.is_held] |= np.uint32(COUNTED)
        if len(held := np.concatenate(self._runtime.ranks.gather(held))):
            learned = self._fitted(learned, held) if may_fit else learned
            tally += add_pairs(learned.following, learned.nearby, held, self._runtime.workers)
        return learned.changed(repeats=float(tally[1] / max(tally[0], 1)))

    @functools.cached_property
    def _log(self) -> str:
        return self._corpus.fingerprint()

    def _count(self) -> tuple[Recommender, np.ndarray]:
        """All but the events that are held out. Every rank counts every rank's, to the same end."""
        earlier, size, ranks = self._earlier, self._size, self._runtime.ranks
        following, nearby = earlier.following.grown(size), earlier.nearby.grown(size)
        logs, tally = (*earlier.logs, self._log)[-REMEMBERED_LOGS:], np.zeros(2, np.int64)
        store, workers = self.encoded.corpus.tokens, self._runtime.workers
        blocks = in_order(
            lambda start: as_events(store.block(start), self._rows), store.block_starts(), workers
        )
        chunks = chunks_of(blocks, CHUNK_EVENTS // ranks.count)
        while found := [each for each in ranks.gather(next(chunks, None)) if each is not None]:
            for chunk in found:
                tally += add_pairs(following, nearby, chunk, workers)
            if self._is_stopped:
                break
        return earlier.changed(following=following, nearby=nearby, logs=logs), tally

    def _fitted(self, learned: Recommender, events: np.ndarray) -> Recommender:
        """On the events that have not been counted."""
        rows = np.where(events & ROW == NO_ITEM, -1, (events & ROW).astype(np.int32))
        sessions = Lists(rows, np.flatnonzero(events >= SENTENCE_START))
        places = np.flatnonzero((events < COUNTED) & (rows >= 0))
        if len(places) < FEWEST_HELD // 3:
            return learned
        starts = sessions.offsets[np.searchsorted(sessions.offsets, places) - 1]
        histories = sessions.between(np.maximum(starts, places - LONGEST), places)

        ranker = Ranker(self._network, self._settings, self._runtime, 1, repeats=True)
        held_counts = np.bincount(rows[places], minlength=len(ranker.counts))
        ranker.recommender = learned.changed(centre=_centre(self._network))
        ranker.counts = np.maximum(ranker.counts - held_counts, 1)
        candidates, features = ranker.describe(Histories.of_rows(ranker.words, histories))
        is_next, is_new = candidates == rows[places, None], features[..., IS_REPEAT] == 0
        weights = [
            fit_weights(features, (candidates >= 0) & may_come, is_next, usual)
            for may_come, usual in zip((is_new, True), USUAL_WEIGHTS, strict=True)
        ]
        agreed = self._runtime.ranks.gather(np.stack(weights))[0]  # devices round differently
        return learned.changed(weights=agreed, fitted_on=len(places))


def _weights_of_vectors(settings: Settings) -> np.ndarray:
    """Those that rank new items as a model with no counts does."""
    weights = USUAL_WEIGHTS * (np.arange(USUAL_WEIGHTS.shape[1]) >= IS_REPEAT)
    weights[:, PRODUCT] = 1
    weights[:, POPULARITY] = 1 if settings.context == "after" else settings.ns_exponent
    return weights


def _centre(network: Network) -> np.ndarray:
    """Of some thousands of items, evenly spread."""
    vectors = network.words.table.read()
    return vectors[:: 1 + len(vectors) // 2**14].mean(axis=0, dtype=np.float64).astype(np.float32)
