"""A corpus, matched to a network's words and tags."""

from dataclasses import dataclass

import numpy as np

from w2v.config import Settings
from w2v.corpus import SENTENCE_START, Corpus
from w2v.errors import CorpusError
from w2v.training.line_numbers import LineNumbers
from w2v.training.network import Network
from w2v.vocab import match_vocabulary


@dataclass
class Material:
    corpus: Corpus
    words: np.ndarray  # int32: the row for each of the corpus's keys, or -1
    tags: np.ndarray  # int32: the row for each of its tags

    @property
    def own_words(self) -> np.ndarray:
        """The row for each id in this rank's tokens, or -1."""
        return self.words[self.corpus.share.keys] if self.corpus.share else self.words

    def word_counts(self, size: int, own: bool = False) -> np.ndarray:
        """How often each of the network's words occurs in the corpus, or in this rank's share."""
        rows, found = self.words, self.corpus.counts
        if own and self.corpus.share:
            rows, found = self.own_words, self.corpus.share.counts
        counts = np.zeros(size, np.int64)
        np.add.at(counts, rows[rows >= 0], found[rows >= 0])
        return counts


def learn_vocabulary(
    network: Network, corpus: Corpus, numbered: bool, settings: Settings, workers: int
) -> Material:
    """Add the corpus's new words and tags to the network. `numbered` tags are line numbers."""
    lines = LineNumbers(network, corpus) if numbered and corpus.tags else None
    keys = lines.tags if lines else corpus.tags.keys if corpus.tags else []
    words = network.add_words(corpus, settings, workers)
    if corpus.tags:
        network.add_tags(keys, corpus.tags.counts, settings.seed, workers)
    network.conform(settings)
    network.history.corpus_count = corpus.sentence_count
    network.history.corpus_total_words = corpus.token_count
    tags = network.tags.find_rows(keys)
    if lines:
        lines.record(tags)
    return Material(corpus, words, tags)


def match(network: Network, corpus: Corpus, numbered: bool) -> Material:
    """Unknown words are left out, as they are below min_count. An unknown tag is an error."""
    lines = LineNumbers(network, corpus) if numbered and corpus.tags else None
    keys = lines.tags if lines else corpus.tags.keys if corpus.tags else []
    tags = network.tags.find_rows(keys)
    if (tags < 0).any():
        raise CorpusError(
            f"{np.count_nonzero(tags < 0):,} tags have no vector, such as {keys[tags.argmin()]!r}. "
            "Add them first with build_vocab(..., update=True)"
        )
    if lines:
        lines.record(tags)
    return Material(corpus, match_vocabulary(network.words, corpus), tags)


def why_nothing_to_train(material: Material) -> str | None:
    corpus = material.corpus
    if not corpus.token_count:
        return "the corpus is empty (a generator or a pipe can be read only once)"
    known = int(corpus.counts[material.words >= 0].sum())
    if not known:
        return "no word of the corpus is in the model. Add them with build_vocab(..., update=True)"
    if corpus.tags is not None and not corpus.tags.counts.any():
        return "no document has both a tag and a word"
    may_lack_pairs = corpus.tags is None and known <= corpus.sentence_count
    if may_lack_pairs and not any(corpus.ranks.gather(_has_pair(material))):
        return (
            "no sentence has two words of the vocabulary, so no word has a context. Give a whole "
            "sentence on each line (or in each list), or lower min_count"
        )
    return None


def _has_pair(material: Material) -> bool:
    words, begun, latest = material.own_words, 0, 0
    for block in material.corpus.tokens.blocks():
        sentences = begun + np.cumsum(block >= SENTENCE_START)
        of_known = np.append(latest, sentences[words[block % SENTENCE_START] >= 0])
        if (np.diff(of_known) == 0).any():
            return True
        begun, latest = sentences[-1], of_known[-1]
    return False
