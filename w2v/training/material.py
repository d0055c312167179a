"""A corpus, matched to a network's words and tags."""

from dataclasses import dataclass

import numpy as np

from w2v.aliases import Key
from w2v.config import Settings
from w2v.corpus import SENTENCE_START, Corpus
from w2v.errors import CorpusError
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
        counts[rows[rows >= 0]] = found[rows >= 0]
        return counts


def learn_vocabulary(
    network: Network, corpus: Corpus, numbered: bool, settings: Settings, workers: int
) -> Material:
    """Add the corpus's new words and tags to the network. `numbered` tags are line numbers."""
    words = network.add_words(corpus, settings, workers)
    keys = _tag_keys(network, corpus, numbered, may_add=True)
    if corpus.tags:
        network.add_tags(keys, corpus.tags.counts, settings.seed, workers)
    network.conform(settings)
    network.history.corpus_count = corpus.sentence_count
    network.history.corpus_total_words = corpus.token_count
    return Material(corpus, words, network.tag_rows(keys))


def match(network: Network, corpus: Corpus, numbered: bool) -> Material:
    """Unknown words are left out, as they are below min_count. An unknown tag is an error."""
    words = match_vocabulary(network.words.key_to_index, corpus)
    keys = _tag_keys(network, corpus, numbered, may_add=False)
    tags = network.tag_rows(keys)
    if (tags < 0).any():
        raise CorpusError(
            f"{np.count_nonzero(tags < 0):,} tags have no vector, such as {keys[tags.argmin()]!r}. "
            "Add them first with build_vocab(..., update=True)"
        )
    return Material(corpus, words, tags)


def _tag_keys(network: Network, corpus: Corpus, numbered: bool, may_add: bool) -> list[Key]:
    """Lines are tagged by number. Those of a second file go on from the highest number so far,
    or they would train over the first file's vectors."""
    if corpus.tags is None or not numbered:
        return corpus.tags.keys if corpus.tags else []
    known = network.history.first_line_tags
    if (first := known.get(fingerprint := corpus.fingerprint())) is None:
        first = 1 + max((tag for tag in network.tags if isinstance(tag, int)), default=-1)
    if may_add:
        known[fingerprint] = first
    return list(range(first, first + len(corpus.tags.keys)))


def check_trainable(material: Material) -> None:
    corpus = material.corpus
    if not corpus.token_count:
        raise CorpusError("the corpus is empty (a generator or a pipe can be read only once)")
    known = int(corpus.counts[material.words >= 0].sum())
    if not known:
        raise CorpusError(
            "no word of the corpus is in the model. Add them with build_vocab(..., update=True)"
        )
    if corpus.tags is not None and not corpus.tags.counts.any():
        raise CorpusError("no document has both a tag and a word")
    may_lack_pairs = corpus.tags is None and known <= corpus.sentence_count
    if may_lack_pairs and not any(corpus.ranks.gather(_has_pair(material))):
        raise CorpusError(
            "no sentence has two words of the vocabulary, so no word has a context. Give a whole "
            "sentence on each line (or in each list), or lower min_count"
        )


def _has_pair(material: Material) -> bool:
    words, begun, latest = material.own_words, 0, 0
    for block in material.corpus.tokens.blocks():
        sentences = begun + np.cumsum(block >= SENTENCE_START)
        of_known = np.append(latest, sentences[words[block % SENTENCE_START] >= 0])
        if (np.diff(of_known) == 0).any():
            return True
        begun, latest = sentences[-1], of_known[-1]
    return False
