"""Gives a row to each item that has features but no events, so that it can be recommended."""

import itertools
from typing import Any

import numpy as np

from w2v.base.keys import Key, as_integer
from w2v.base.matrix import Matrix, lengths
from w2v.model.network import Network
from w2v.model.recommender import Pairs
from w2v.model.settings import Settings
from w2v.vectors import KeyedVectors
from w2v.vectors.key_index import rows_at
from w2v.vectors.ranking import top_rows

LIKE_ITEMS = 10
MOST_COMPARED = 2**14  # of the commonest items, and as many of the newest without events
BORROWED_COUNT = 1e-3  # which its first event outweighs


def add_unseen_items(network: Network, settings: Settings, device: str) -> None:
    """Its vector is that of its features. The items with the likest features stand in for those
    that come near it, and lend it their output vectors."""
    words, learned = network.words, network.recommender
    if not (learned and words.subwords and words.subwords.feature_count):
        return
    keys, vectors, seen = _unseen_and_seen(words, learned.nearby, settings.max_final_vocab)
    if not (keys and len(seen)):
        return
    words.add_vectors(keys, vectors, replace=True)
    network.fit_tables(settings)
    rows = words.find_rows(keys)
    compared = np.append(seen, rows[-MOST_COMPARED:])
    table = Matrix(words.subwords.compose([words.index_to_key[row] for row in compared.tolist()]))

    def likest(**limits: Any) -> np.ndarray:
        places, _ = top_rows(table, vectors, LIKE_ITEMS, cosine=True, device=device, **limits)
        return np.append(compared, -1)[places]

    lenders, outputs = likest(among=np.arange(len(seen))), network.outputs.write()
    outputs[rows] = sum(outputs[each] for each in lenders.T) / lenders.shape[1]
    own = len(compared) + np.arange(-len(rows), 0)
    like = likest(exclude=(np.where(own < len(seen), -1, own), np.ones(len(rows), np.int64)))
    nearby, width = learned.nearby.grown(len(words)), like.shape[1]
    nearby.partners[rows, :width] = like
    nearby.counts[rows, :width] = BORROWED_COUNT * (like >= 0) / np.arange(1, width + 1)
    network.recommender = learned.changed(nearby=nearby)


def _unseen_and_seen(
    words: KeyedVectors, nearby: Pairs, most: int | None
) -> tuple[list[Key], np.ndarray, np.ndarray]:
    """Of the items with features: those that have no events and no lock, as far as there is room,
    with their vectors; and the rows of those that have events."""
    assert words.subwords
    keys, counts = words.subwords.featured_keys(), np.append(words.column("counts"), 0)
    keys = list(map(as_integer, keys)) if isinstance(words.index_to_key[0], int) else keys
    rows = words.find_rows(keys)
    seen = np.sort(rows[counts[rows] > 0])
    seen = seen[np.argsort(-counts[seen], kind="stable")[:MOST_COMPARED]]
    is_unseen = (counts[rows] == 0) & ~np.append(words.locked, False)[rows]
    # Without build_vocab, a run adds to an item's pairs and not to its count.
    is_unseen[is_unseen] = rows_at(nearby.counts, rows[is_unseen]).max(axis=1) < 2 * BORROWED_COUNT
    keys, is_new = list(itertools.compress(keys, is_unseen)), rows[is_unseen] < 0
    is_kept = lengths(vectors := words.subwords.compose(keys)) > 0
    if most:
        is_kept &= ~is_new | (np.cumsum(is_new & is_kept) <= most - len(words))
    return list(itertools.compress(keys, is_kept)), vectors[is_kept], seen
