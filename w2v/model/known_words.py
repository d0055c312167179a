"""Finds a model's words in new documents.

A token that is unknown as it stands may be raw prose, such as "Berlin," for a model of prepared
text. It is split, and its document's phrases are joined again. `rows_of_words` is the definition,
and `known_words` must agree with it.
"""

import itertools
from collections.abc import Iterable

import numpy as np

from w2v.base.job import SENTENCE_START
from w2v.base.keys import Key
from w2v.corpus import Corpus
from w2v.corpus.key_lists import ArrayKeys
from w2v.corpus.tokenizers import DOTTED_I, normal_form, spelled_words
from w2v.model.network import Network
from w2v.model.vocabulary import match_vocabulary
from w2v.vectors import KeyedVectors

BATCH_DOCUMENTS = 2**14

Pieces = dict[int, list[Key]]  # what the token at each of these places is split into


def rows_of_words(network: Network, tokens: Iterable[Key]) -> np.ndarray:
    """For one document: the row of each word, or -1."""
    tokens = network.words.reading.phrases.join(tokens)
    rows, pieces = _find(network, tokens)
    if not pieces:
        return rows
    words = (word for place, token in enumerate(tokens) for word in pieces.get(place, [token]))
    return network.words.find_rows(network.words.reading.phrases.join(words))


def known_words(network: Network, corpus: Corpus) -> tuple[np.ndarray, np.ndarray, int]:
    """The rows of all known words, where each document's begin, and the number of all words."""
    rows, pieces, first = np.empty(len(corpus.keys), np.int32), Pieces(), 0
    for keys in corpus.keys.batches():
        rows[first : first + len(keys)], more = _find(network, keys, first)
        pieces |= more
        first += len(keys)
    if not pieces:
        return *_look_up(corpus, rows), corpus.token_count

    ids, offsets = _look_up(corpus, np.arange(len(rows), dtype=np.int32))
    is_split = np.zeros(len(rows), bool)
    is_split[list(pieces)] = True
    lengths = np.diff(offsets)
    is_raw = lengths > 0
    is_raw[is_raw] = np.logical_or.reduceat(is_split[ids], offsets[:-1][is_raw])
    in_raw = np.repeat(is_raw, lengths)
    raw = _split_up(corpus, pieces, ids[in_raw], lengths[is_raw]).joined(
        network.words.reading.phrases
    )

    # The other documents stay as they are: a second joining might find them other phrases.
    raw_words, raw_offsets = _look_up(raw, match_vocabulary(network.words, raw))
    plain = rows[ids[~in_raw]]
    ends = np.cumsum(lengths[~is_raw])
    lengths[~is_raw] -= np.diff(np.searchsorted(np.flatnonzero(plain < 0), ends), prepend=0)
    lengths[is_raw] = np.diff(raw_offsets)
    words, in_raw = np.empty(lengths.sum(), np.int32), np.repeat(is_raw, lengths)
    words[in_raw], words[~in_raw] = raw_words, plain[plain >= 0]
    return words, np.append(0, np.cumsum(lengths)), len(plain) + raw.token_count


def _find(network: Network, tokens: list[Key], first: int = 0) -> tuple[np.ndarray, Pieces]:
    """Each token's row, and the unknown ones that are other words as raw prose."""
    words, pieces = network.words, Pieces()
    rows = np.fromiter(map(words.key_to_index.get, tokens, itertools.repeat(-1)), np.int32)
    doubtful = [  # most unknown tokens are rare words, which can be read in no other way
        place
        for place in (rows < 0).nonzero()[0].tolist()
        if not (type(t := tokens[place]) is str and t.isalpha() and t.islower() and t.isascii())
        or t[0] == "i"
    ]
    if not doubtful:
        return rows, pieces
    rows[doubtful] = found = words.find_rows(map(tokens.__getitem__, doubtful))
    if network.words.reading.kind != "text":  # items and nodes are never split
        return rows, pieces
    for place in itertools.compress(doubtful, (found < 0).tolist()):
        if not isinstance(token := tokens[place], str):
            continue
        if token.isalnum() and (token.islower() or token.isdigit()):
            split = [_dotted(words, token)]
        else:
            split = [_as_known(words, spelling) for spelling in spelled_words(token)]
        if split != [token]:
            pieces[first + place] = split
    return rows, pieces


def _as_known(words: KeyedVectors, spelling: str) -> Key:
    """A vocabulary may keep its case."""
    if words.has_index_for(spelling):
        return spelling
    word = normal_form(spelling, "words")
    return word if words.has_index_for(word) else _dotted(words, word)


def _dotted(words: KeyedVectors, word: str) -> Key:
    """A vocabulary may have İstanbul as `str.lower` leaves it."""
    is_dotted = word[0] == "i" and DOTTED_I + word[1:] in words.key_to_index
    return DOTTED_I + word[1:] if is_dotted else word


def _split_up(corpus: Corpus, pieces: Pieces, ids: np.ndarray, lengths: np.ndarray) -> Corpus:
    """Documents of these lengths, with the pieces in place of their keys."""
    from w2v.corpus.builder import CorpusBuilder

    is_used = np.zeros(len(corpus.keys), bool)
    is_used[ids] = True
    used = np.flatnonzero(is_used)
    split = list(map(pieces.get, used.tolist(), ([key] for key in corpus.keys.take(used))))
    sizes = np.zeros(len(corpus.keys), np.int64)
    sizes[used] = list(map(len, split))
    stops = np.cumsum(sizes)
    numbers: dict[Key, int] = {}
    words = itertools.chain.from_iterable(split)
    new_ids = np.fromiter((numbers.setdefault(word, len(numbers)) for word in words), np.uint32)

    builder, offsets = CorpusBuilder(), np.append(0, np.cumsum(lengths))
    for first in range(0, len(lengths), BATCH_DOCUMENTS):
        edges = offsets[first : first + BATCH_DOCUMENTS + 1]
        batch = ids[edges[0] : edges[-1]]
        ends = np.cumsum(counts := sizes[batch])
        places = np.repeat(stops[batch] - ends, counts) + np.arange(ends[-1])
        builder.add(new_ids[places], ends[edges[1:] - edges[0] - 1])
    return Corpus(**vars(builder.finish(ArrayKeys(np.array(list(numbers), object)), workers=1)))


def _look_up(corpus: Corpus, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows of the tokens whose keys have one, and where each document's begin."""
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
    following = corpus.empty_sentences - np.arange(len(corpus.empty_sentences))
    return words, np.insert(offsets, following, offsets[following])
