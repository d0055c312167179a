"""A corpus, matched to a network's words and tags."""

from dataclasses import dataclass

import numpy as np

from w2v.corpus import Corpus
from w2v.errors import CorpusError
from w2v.model.line_numbers import LineNumbers
from w2v.model.network import Network
from w2v.model.settings import Settings
from w2v.model.vocabulary import match_vocabulary


@dataclass
class EncodedCorpus:
    corpus: Corpus
    words: np.ndarray  # int32: the row for each of the corpus's keys, or -1
    tags: np.ndarray  # int32: the row for each of its tags

    def word_counts(self, size: int, key_counts: np.ndarray | None = None) -> np.ndarray:
        """How often each of the network's words occurs, by the corpus's counts or by these."""
        counts = np.zeros(size + 1, np.int64)  # the last is for row -1
        np.add.at(counts, self.words, self.corpus.counts if key_counts is None else key_counts)
        return counts[:-1]


def learn_vocabulary(
    network: Network, corpus: Corpus, settings: Settings, workers: int
) -> EncodedCorpus:
    """Add the corpus's new words and tags to the network."""
    lines = LineNumbers(network, corpus) if corpus.tags and corpus.tags.numbered else None
    keys = lines.tags if lines else corpus.tags.keys if corpus.tags else []
    words = network.add_words(corpus, settings, workers)
    if corpus.tags:
        network.add_tags(keys, corpus.tags.counts, settings.seed, workers)
    network.fit_tables(settings)
    came_as_tokens = corpus.kind == "text" and not corpus.tokenizer
    reading = network.words.reading if came_as_tokens else corpus.reading.remembered()
    network.words.reading = reading.changed(phrases=corpus.phrases)
    network.history.corpus_count = corpus.sentence_count
    network.history.corpus_total_words = corpus.token_count
    tags = network.tags.find_rows(keys)
    if lines:
        lines.record(tags)
    return EncodedCorpus(corpus, words, tags)


def encode(network: Network, corpus: Corpus) -> EncodedCorpus:
    """Unknown words are left out, as they are below min_count. An unknown tag is an error."""
    if corpus.phrases.size > network.words.reading.phrases.size:
        raise CorpusError("the corpus has new phrases. Add them with build_vocab(..., update=True)")
    lines = LineNumbers(network, corpus) if corpus.tags and corpus.tags.numbered else None
    keys = lines.tags if lines else corpus.tags.keys if corpus.tags else []
    tags = network.tags.find_rows(keys)
    if (tags < 0).any():
        raise CorpusError(
            f"{np.count_nonzero(tags < 0):,} tags have no vector, such as {keys[tags.argmin()]!r}. "
            "Add them first with build_vocab(..., update=True)"
        )
    if lines:
        lines.record(tags)
    return EncodedCorpus(corpus, match_vocabulary(network.words, corpus), tags)


def why_nothing_to_train(encoded: EncodedCorpus) -> str | None:
    corpus = encoded.corpus
    known, is_log = int(corpus.counts[encoded.words >= 0].sum()), corpus.kind == "sessions"
    if not corpus.token_count:
        empty = "the corpus is empty (a generator or a pipe can be read only once)"
        return "the log has no events" if is_log else empty
    if not known:
        return "no word of the corpus is in the model. Add them with build_vocab(..., update=True)"
    if corpus.tags is not None and not corpus.tags.counts.any():
        return "no document has both a tag and a word"
    may_lack_pairs = corpus.tags is None and known <= corpus.sentence_count
    if may_lack_pairs and not corpus.has_pair(encoded.words >= 0):
        if is_log:
            return "no session of the log has two known items"
        return (
            "no sentence has two words of the vocabulary, so no word has a context. Give a whole "
            "sentence on each line (or in each list), or lower min_count. For a log or a list of "
            "edges, give --session or --graph"
        )
    return None
