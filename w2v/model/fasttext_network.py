"""Turns fastText's .bin file into a network, and back."""

from collections.abc import Iterator
from typing import IO

import numpy as np

from w2v.base.matrix import Matrix
from w2v.errors import FormatError
from w2v.formats import fasttext_file
from w2v.formats.fasttext_file import FastTextFile, Header, write_fasttext
from w2v.formats.word2vec_writer import encode_words
from w2v.model.huffman import HuffmanTree
from w2v.model.network import History, Network
from w2v.model.settings import Settings
from w2v.vectors import KeyedVectors
from w2v.vectors.fasttext_vectors import vectors_of
from w2v.vectors.key_index import rows_at

BLOCK_ROWS = 2**15
# fastText's -t is always a share: 1 keeps every word, and 0 none. gensim takes 1 for a count, as we
# would, so the number just below it stands for our sample=0.
KEEP_ALL = float(np.nextafter(1, 0))


def network_from_fasttext(file: FastTextFile) -> tuple[Network, Settings]:
    header = file.header
    hs = header.loss == fasttext_file.HIERARCHICAL_SOFTMAX
    settings = Settings(
        vector_size=header.dim,
        window=header.ws,
        epochs=header.epoch,
        min_count=header.min_count,
        sample=header.t if header.t < KEEP_ALL else 0,
        sg=header.model == fasttext_file.SKIPGRAM,
        hs=hs,
        negative=0 if hs else header.neg or 5,
        ns_exponent=0.5,
        alpha=0.05,  # which the file does not hold
        min_n=header.minn,
        max_n=header.maxn * (header.maxn >= header.minn),
        bucket=header.bucket,
    )
    network = Network(settings)
    network.words = vectors_of(file)
    network.words.tokenize = "whitespace"
    if hs:
        network.nodes, network.tree = Matrix(file.outputs[:-1]), _tree(file.counts.tolist())
    else:
        network.outputs = Matrix(file.outputs)
    network.history = History(corpus_total_words=file.tokens, words_seen=int(file.counts.sum()))
    network.fit_tables(settings)
    return network, settings


def _tree(counts: list[int]) -> HuffmanTree:
    """The file holds no tree, so ties must fall as they do in fastText. Its words come by falling
    count, and it predicts the heavier child."""
    size = len(counts)
    weights: list[float] = [*counts, *[np.inf] * (size - 1)]
    steps, leaf, node = np.full(len(weights), -1), size - 1, size
    for parent in range(size, len(weights)):
        total = 0.0
        for code in (1, 0):
            if leaf >= 0 and weights[leaf] < weights[node]:
                child, leaf = leaf, leaf - 1
            else:
                child, node = node, node + 1
            steps[child], total = 2 * (parent - size) + code, total + weights[child]
        weights[parent] = total
    return HuffmanTree.from_steps(steps[:size], steps[size:])


def write_as_fasttext(
    file: IO[bytes], network: Network, settings: Settings, lr_update_rate: int = 100
) -> None:
    network.fit_tables(settings)
    words, is_ns = network.words, bool(settings.negative)
    if not len(words):
        raise FormatError("the model has no vocabulary, so there is nothing to write")
    tokens = max(network.history.corpus_total_words, int(network.counts().sum()))
    header = Header(
        dim=settings.vector_size,
        ws=settings.window,
        epoch=settings.epochs,
        min_count=min(settings.min_count, 2**31 - 1),
        neg=settings.negative,
        word_ngrams=1,
        loss=fasttext_file.NEGATIVE_SAMPLING if is_ns else fasttext_file.HIERARCHICAL_SOFTMAX,
        model=fasttext_file.SKIPGRAM if settings.sg else fasttext_file.CBOW,
        bucket=words.bucket if settings.ngrams else 0,
        minn=words.min_n if settings.ngrams else 0,
        maxn=words.max_n if settings.ngrams else 0,
        lr_update_rate=lr_update_rate,
        t=_threshold(settings.sample, tokens),
    )
    outputs = network.outputs.read() if is_ns else _node_rows(network)
    names = encode_words("a fastText file", list(map(str, words)))
    inputs = _input_blocks(words, header.bucket)
    write_fasttext(file, header, names, network.counts(), tokens, inputs, outputs)


def _threshold(sample: float, tokens: int) -> float:
    """From 1 up, `sample` is a count: see `keep_thresholds`."""
    share = sample if sample < 1 else sample * (3 + 5**0.5) / 2 / tokens
    return min(share, KEEP_ALL) or KEEP_ALL


def _node_rows(network: Network) -> np.ndarray:
    """A reader builds its own tree from the counts. Where that has our shape, only signs differ."""
    assert network.tree
    ours, theirs = (
        np.append(tree.leaf_steps, tree.node_steps)
        for tree in (network.tree, _tree(network.counts().tolist()))
    )
    rows = np.pad(network.nodes.read(), ((0, 1), (0, 0)))
    rows[np.unique(ours[ours ^ theirs == 1] >> 1)] *= -1
    return rows


def _input_blocks(words: KeyedVectors, bucket: int) -> Iterator[np.ndarray]:
    yield words.vectors_vocab
    for first in range(0, bucket, BLOCK_ROWS):
        assert words.subwords
        rows = words.subwords.rows_of(np.arange(first, min(first + BLOCK_ROWS, bucket)))
        yield rows_at(words.subwords.table.read(), rows)
