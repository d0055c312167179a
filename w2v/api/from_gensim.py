"""Takes over a whole model that gensim has loaded."""

from typing import Any

import numpy as np

from w2v.base.matrix import Matrix
from w2v.base.ngrams import NGrams
from w2v.errors import UnsupportedError
from w2v.model.huffman import HuffmanTree
from w2v.model.network import UNTRAINED_WORDS, History, Network
from w2v.model.settings import Settings
from w2v.vectors import KeyedVectors
from w2v.vectors.key_index import plain_key
from w2v.vectors.subwords import Subwords

SETTINGS = (
    *("vector_size", "alpha", "min_alpha", "window", "shrink_windows", "min_count", "sample"),
    *("max_final_vocab", "seed", "sg", "hs", "negative", "ns_exponent", "cbow_mean", "epochs"),
)


def network_from_gensim(model: Any, kind: str) -> tuple[Network, Settings]:
    _check_kind(model, kind)
    documents = kind == "Doc2Vec"
    named = {name: getattr(model, name) for name in SETTINGS if hasattr(model, name)}
    named |= {name: getattr(model.wv, name, 0) for name in NGrams._fields}
    named["min_alpha"] = max(named["min_alpha"], 0)  # a loop that lowers it may pass zero
    settings = Settings(**named, documents=documents, dbow_words=getattr(model, "dbow_words", 0))
    network = Network(settings)
    network.words = _vectors(model.wv, "count")
    if settings.ngrams:
        network.words.subwords = Subwords.from_buckets(
            settings.ngrams, model.wv.vectors_ngrams.copy()
        )
    if not settings.word_window:
        network.words.refusal = UNTRAINED_WORDS
        network.words.mark_untrained(np.arange(len(network.words)))
    if documents:
        network.tags = _vectors(model.dv, "word_count")
        network.tags.are_tags = True
    if settings.negative:
        network.outputs = Matrix(np.array(model.syn1neg, np.float32))
    if settings.hs:  # gensim's table has a last row that no node uses
        network.nodes = Matrix(np.array(model.syn1[: len(model.wv) - 1], np.float32))
        network.tree = _tree(model.wv.expandos["point"], model.wv.expandos["code"])
    seen = 0 if network.knows_nothing(settings) else int(network.counts().sum())
    # A model that gensim did not count a corpus for, such as an old one, has None for both.
    tokens = model.corpus_total_words or network.counts().sum()
    network.history = History(int(model.corpus_count or 0), int(tokens), words_seen=seen)
    network.fit_tables(settings)
    return network, settings


def _check_kind(model: Any, wanted: str) -> None:
    kinds = [kind.__name__ for kind in type(model).__mro__ if kind.__module__.startswith("gensim.")]
    if kinds[:1] != [wanted]:
        raise UnsupportedError(
            f"{wanted}.from_gensim takes gensim's {wanted}, not a {type(model).__name__}"
        )
    if getattr(model, "dm_concat", 0):
        raise UnsupportedError("dm_concat=1 is not supported, so this model cannot be carried over")
    if len(model.wv) < 2:
        raise UnsupportedError("the model has no vocabulary, so there is nothing to carry over")


def _vectors(theirs: Any, count_name: str) -> KeyedVectors:
    keys = list(map(plain_key, theirs.index_to_key))
    table = Matrix(np.array(theirs.vectors, np.float32))
    ours = KeyedVectors.from_table(
        keys, table, np.array(theirs.expandos.get(count_name, np.zeros(len(keys))))
    )
    ours.vectors_lockf = np.resize(
        getattr(theirs, "vectors_lockf", 1), len(keys)
    )  # as gensim wraps
    return ours


def _tree(points: Any, codes: Any) -> HuffmanTree:
    """gensim lists each word's nodes and codes from the root down."""
    nodes = np.concatenate(list(points)).astype(np.int32)
    steps = 2 * nodes + np.concatenate(list(codes)).astype(np.int32)
    ends = np.cumsum([len(path) for path in points])
    node_steps = np.empty(len(points) - 1, np.int32)
    node_steps[nodes[1:]] = steps[:-1]
    node_steps[nodes[0]] = -1
    return HuffmanTree.from_steps(steps[ends - 1], node_steps)
