"""What a corpus should be, worked out from its sentences in plain Python."""

import itertools
import random
from collections import Counter

import numpy as np

from w2v import Corpus
from w2v.base import token_store
from w2v.base.job import SENTENCE_START
from w2v.corpus.reading import TextReading


def random_sentences(seed, count=80, words=60, longest=12):
    """Sentences of skewed words, long and short, with empty and very long sentences among them."""
    rng = random.Random(seed)
    vocabulary = [rng.choice(["w", "é", "a_long_shared_prefix_"]) + str(i) for i in range(words)]
    weights = [1 / rank for rank in range(1, words + 1)]
    lengths = [rng.choice([0, 1, rng.randrange(longest), 5 * longest]) for _ in range(count)]
    return [rng.choices(vocabulary, weights, k=length) for length in lengths]


def text_of(sentences):
    return "".join(" ".join(sentence) + "\n" for sentence in sentences)


def keys_of(corpus):
    return corpus.keys.take(np.arange(len(corpus.keys)))


def tokens_of(corpus):
    tokens = np.empty(len(corpus.tokens), np.uint32)
    corpus.tokens.read_into(0, tokens)
    return tokens.tolist()


def sentences_of(corpus):
    """The non-empty sentences."""
    keys, sentences = keys_of(corpus), []
    for token in tokens_of(corpus):
        if token & SENTENCE_START:
            sentences.append([])
        sentences[-1].append(keys[token % SENTENCE_START])
    return sentences


def expected_segments(lengths):
    sentence_at = [i for i, length in enumerate(filter(None, lengths)) for _ in range(length)]
    sentence_starts = set(itertools.accumulate(lengths, initial=0))
    starts = []
    for first in range(0, len(sentence_at), token_store.STRIPE):
        stripe = range(first, min(first + token_store.STRIPE, len(sentence_at)))
        if inside := sentence_starts.intersection(stripe):
            starts.append(min(inside))
        elif len(stripe) == token_store.STRIPE:
            starts.append(first)
    return [*starts, len(sentence_at)], [sentence_at[start] for start in starts]


def assert_holds(corpus, sentences):
    counts = Counter(itertools.chain(*sentences))
    assert sentences_of(corpus) == [list(sentence) for sentence in sentences if len(sentence)]
    assert [(type(key), key) for key in keys_of(corpus)] == [(type(key), key) for key in counts]
    assert corpus.counts.dtype == np.int64
    assert corpus.counts.tolist() == list(counts.values())
    assert len(corpus) == len(sentences)
    found = corpus.segments.starts.tolist(), corpus.segments.first_sentence.tolist()
    assert found == expected_segments([len(sentence) for sentence in sentences])


def share_of(paths, index, count, tokenize="auto"):
    return Corpus.read(paths, TextReading(tokenize=tokenize), 1, (index, count))
