"""What training on a log does beside the vectors: it adds to the counts, and fits the weights."""

import dataclasses
from collections.abc import Iterable

import numpy as np

from w2v.base.job import SENTENCE_START
from w2v.base.resources import in_order
from w2v.model.encoded_corpus import EncodedCorpus
from w2v.model.network import Network
from w2v.model.recommender import USUAL_WEIGHTS, Recommender
from w2v.model.recommending import counting
from w2v.model.recommending.candidates import IS_REPEAT, LONGEST
from w2v.model.recommending.counting import COUNTED, NO_ITEM, ROW, as_events
from w2v.model.recommending.fitting import fit_weights
from w2v.model.recommending.held_out import Masked, hold_out
from w2v.model.recommending.histories import Histories, Lists
from w2v.model.recommending.ranking import Ranker
from w2v.model.recommending.unseen_items import add_unseen_items
from w2v.model.settings import Runtime, Settings

FEWEST_HELD, MOST_HELD = 150, 4000
HELD_SHARE = 1 / 50  # of the log's events
REMEMBERED_LOGS = 1000


class Lesson:
    """Make it before a run, train the vectors on its `encoded`, and then `finish` it."""

    def __init__(
        self, network: Network, settings: Settings, runtime: Runtime, encoded: EncodedCorpus
    ) -> None:
        self._network, self._settings, self._runtime = network, settings, runtime
        corpus, earlier = encoded.corpus, network.recommender
        self._log = corpus.fingerprint()
        is_first = network.knows_nothing(settings)
        if not earlier or (earlier.logs == (self._log,) and earlier.fitted_on):
            is_first, earlier = is_first or bool(earlier), Recommender.empty(settings.vector_size)
        self._earlier, self._is_counted = earlier, self._log in earlier.logs

        # Vectors from before the counts may have seen this very log, which would flatter them.
        is_unseen = (is_first or earlier.logs) and not self._is_counted
        wanted = min(int(HELD_SHARE * corpus.token_count), MOST_HELD)
        is_worth_it = is_unseen and wanted >= max(FEWEST_HELD, 4 * earlier.fitted_on)
        self._held = hold_out(corpus, wanted if is_worth_it else 0, runtime.ranks.count)
        self._rows = np.append(encoded.words, -1).astype(np.uint32) & np.uint32(NO_ITEM)
        self.encoded = encoded
        if len(self._held.places):
            tokens = Masked(corpus.tokens, self._held.places, len(corpus.keys))
            corpus = dataclasses.replace(corpus, tokens=tokens)
            self.encoded = dataclasses.replace(encoded, corpus=corpus)

    def finish(self) -> None:
        """The model has its new counts only once they are whole."""
        network, learned = self._network, self._earlier
        network.fit_tables(self._settings)
        learned = learned.changed(centre=_centre(network))
        if not self._is_counted:
            learned = self._with_log(learned)
        network.recommender = learned
        add_unseen_items(network, self._settings, self._runtime.device)

    def _with_log(self, learned: Recommender) -> Recommender:
        size, ranks = len(self._network.words), self._runtime.ranks
        learned = learned.changed(
            following=learned.following.grown(size),
            nearby=learned.nearby.grown(size),
            logs=(*learned.logs, self._log)[-REMEMBERED_LOGS:],
        )
        store = self.encoded.corpus.tokens
        blocks = in_order(
            lambda start: as_events(store.block(start), self._rows),
            store.block_starts(),
            self._runtime.workers,
        )
        seen = self._count(
            learned, counting.chunks_of(blocks, counting.CHUNK_EVENTS // ranks.count)
        )
        held = as_events(self._held.tokens, self._rows)
        held = np.concatenate(ranks.gather(held | np.uint32(COUNTED) * ~self._held.is_held))
        if len(held):
            learned = self._fitted(learned, held)
            seen += counting.add_pairs(
                learned.following, learned.nearby, held, self._runtime.workers
            )
        return learned.changed(repeats=float(seen[1] / max(seen[0], 1)))

    def _count(self, learned: Recommender, chunks: Iterable[np.ndarray]) -> np.ndarray:
        """Every rank counts every rank's chunks, so that all end with the same counts."""
        chunks, seen, runtime = iter(chunks), np.zeros(2, np.int64), self._runtime
        while found := [it for it in runtime.ranks.gather(next(chunks, None)) if it is not None]:
            for chunk in found:
                seen += counting.add_pairs(
                    learned.following, learned.nearby, chunk, runtime.workers
                )
        return seen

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
        ranker.recommender, ranker.counts = learned, np.maximum(ranker.counts - held_counts, 1)
        candidates, features = ranker.describe(Histories.of_rows(ranker.words, histories))
        is_next, is_new = candidates == rows[places, None], features[..., IS_REPEAT] == 0
        weights = [
            fit_weights(features, (candidates >= 0) & may_come, is_next, usual)
            for may_come, usual in zip((is_new, True), USUAL_WEIGHTS, strict=True)
        ]
        agreed = self._runtime.ranks.gather(np.stack(weights))[0]  # devices round differently
        return learned.changed(weights=agreed, fitted_on=len(places))


def _centre(network: Network) -> np.ndarray:
    """Of some thousands of items, evenly spread."""
    vectors = network.words.table.read()
    return vectors[:: 1 + len(vectors) // 2**14].mean(axis=0, dtype=np.float64).astype(np.float32)
