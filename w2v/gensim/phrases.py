"""gensim's `Phrases`: w2v's score and its way of joining, over counts that a script can read.

`Corpus.with_phrases` is far quicker, but keeps only the pairs that it joins.
"""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Self

import numpy as np

from w2v.base.keys import PathLike
from w2v.corpus.phrases import check_phrase_settings, join_once, pair_score
from w2v.errors import CorpusError, NotAModelError, SettingError
from w2v.formats.model_file import decode_keys, encode_keys, read_model_file, write_model_file
from w2v.vectors.keyed_vectors import check_save_keywords

ENGLISH_CONNECTOR_WORDS = frozenset(
    "a an and at by for from in of on or the to with without".split()  # noqa: SIM905
)

Scored = tuple[str, float]


def original_scorer(
    worda_count: int,
    wordb_count: int,
    bigram_count: int,
    len_vocab: int,
    min_count: int,
    corpus_word_count: int,
) -> float:
    if not (worda_count and wordb_count):
        return -math.inf
    return pair_score(worda_count, wordb_count, bigram_count, len_vocab, min_count)


def npmi_scorer(
    worda_count: int,
    wordb_count: int,
    bigram_count: int,
    len_vocab: int,
    min_count: int,
    corpus_word_count: int,
) -> float:
    """Normalised pointwise mutual information (Bouma 2009), from -1 to 1."""
    if bigram_count < min_count:
        return -math.inf
    above_chance = bigram_count * corpus_word_count / (worda_count * wordb_count)
    return math.log(above_chance) / math.log(corpus_word_count / bigram_count)


def _lost_scorer(**_: int) -> float:
    raise SettingError(
        "these phrases were scored by a function, which a file cannot hold. Assign it to .scoring"
    )


SCORERS = {"default": original_scorer, "npmi": npmi_scorer}


class Joiner:
    """What the two forms share. Each gives `_scored` and one table, which a file holds."""

    table: str
    scoring: Callable[..., float]
    connector_words: frozenset[str]
    delimiter: str
    min_count: int
    threshold: float

    def _scored(self, words: Sequence[str]) -> Scored | None:
        """The phrase that these words make, if they do."""
        raise NotImplementedError

    def _phrase(self, words: Sequence[str]) -> str | None:
        return found[0] if (found := self._scored(words)) else None

    def _joined(self, sentence: Iterable[str]) -> list[str]:
        return join_once(_tokens(sentence), self._phrase, self.connector_words)

    def __getitem__(self, given: Any) -> Any:
        """A sentence with its phrases joined, or a corpus that joins them as it is read."""
        first = list(itertools.islice(items := iter(given), 1))
        given = itertools.chain(first, items) if items is given else given
        if not first or isinstance(first[0], str):
            return self._joined(given)
        return JoinedCorpus(self._joined, given)

    def analyze_sentence(self, sentence: Iterable[str]) -> Iterator[tuple[str, float | None]]:
        """Each token or phrase, and the score of a phrase."""
        found = join_once(_tokens(sentence), self._scored, self.connector_words)
        return (each if isinstance(each, tuple) else (each, None) for each in found)

    def find_phrases(self, sentences: Iterable[Iterable[str]]) -> dict[str, float]:
        found = itertools.chain.from_iterable(map(self.analyze_sentence, sentences))
        return {phrase: score for phrase, score in found if score is not None}

    def __repr__(self) -> str:
        size, settings = len(getattr(self, self.table)), f"threshold={self.threshold}"
        return f"{type(self).__name__}<{size} {self.table}, min_count={self.min_count}, {settings}>"

    def save(self, fname_or_handle: Any, **gensim_keywords: Any) -> None:
        """As a model file, which holds neither a function nor attributes of your own."""
        check_save_keywords(gensim_keywords)
        table = getattr(self, self.table)
        settings = {name: np.asarray(it).item() for name, it in vars(self).items() if name in PLAIN}
        settings["connector_words"] = sorted(self.connector_words)
        settings["scoring"] = next((name for name in SCORERS if SCORERS[name] is self.scoring), "")
        tensors = {
            "keys": encode_keys(list(table)),
            "values": np.array(list(table.values()), float),
        }
        meta = {"kind": "Phrases", "phrases": settings, "frozen": self.table == "phrasegrams"}
        write_model_file(fname_or_handle, meta, tensors)

    @classmethod
    def load(cls, fname: PathLike, mmap: str | None = None) -> Self:
        """As the form that was saved, whichever is asked."""
        if "phrases" not in (file := read_model_file(fname)).meta:
            raise NotAModelError(f"{fname} holds no phrases that Phrases.save wrote")
        if (keys := decode_keys(file.tensor("keys", np.uint8, (None,)))) is None:
            raise file.damaged("its keys are not a list")
        values, settings = file.tensor("values", float, (len(keys),)), file.meta["phrases"]
        kind = FrozenPhrases if file.meta["frozen"] else Phrases
        self: Any = object.__new__(cls if issubclass(cls, kind) else kind)
        vars(self).update({name: settings[name] for name in PLAIN if name in settings})
        self.connector_words = frozenset(settings["connector_words"])
        self.scoring = SCORERS.get(settings["scoring"], _lost_scorer)
        numbers = values if file.meta["frozen"] else values.astype(np.int64)
        setattr(self, self.table, dict(zip(keys, numbers.tolist(), strict=True)))
        return self


PLAIN = ("min_count", "threshold", "delimiter", "max_vocab_size", "min_reduce", "corpus_word_count")


class Phrases(Joiner):
    """Counts words and pairs in `vocab`, and joins a pair whose score is above the threshold.

    `connector_words`, such as "of", may stand within a phrase. `scoring` is "default", "npmi" or
    a function like `original_scorer`. Past `max_vocab_size` entries, the rarest are forgotten.
    """

    table = "vocab"

    def __init__(
        self,
        sentences: Iterable[Iterable[str]] | None = None,
        min_count: int = 5,
        threshold: float = 10.0,
        max_vocab_size: int = 40_000_000,
        delimiter: str = "_",
        progress_per: int = 10_000,
        scoring: Any = "default",
        connector_words: Iterable[str] = frozenset(),
    ) -> None:
        if not callable(scorer := SCORERS.get(scoring, scoring)):
            raise SettingError(f"scoring must be default, npmi or a function, not {scoring!r}")
        check_phrase_settings(math.ceil(min_count), threshold if scoring == "default" else 1, 1)
        if scoring == "npmi" and not -1 <= threshold <= 1:
            raise SettingError(f"with npmi, threshold must be from -1 to 1, not {threshold}")
        if not isinstance(delimiter, str):
            raise SettingError(f"delimiter must be a string, not {delimiter!r}")
        self.min_count, self.threshold, self.delimiter = min_count, threshold, delimiter
        self.scoring, self.connector_words = scorer, frozenset(connector_words)
        self.max_vocab_size, self.min_reduce, self.corpus_word_count = max_vocab_size, 1, 0
        self.vocab: dict[str, int] = {}
        if sentences is not None:
            self.add_vocab(sentences)

    def add_vocab(self, sentences: Iterable[Iterable[str]]) -> None:
        """Count these too."""
        counts, total, join = Counter(self.vocab), self.corpus_word_count, self.delimiter.join
        for tokens in map(_tokens, sentences):
            total += len(tokens)
            if self.connector_words:
                places = [at for at, it in enumerate(tokens) if it not in self.connector_words]
                counts.update([tokens[at] for at in places])
                counts.update([join(tokens[a : b + 1]) for a, b in itertools.pairwise(places)])
            else:
                counts.update(itertools.chain(tokens, map(join, itertools.pairwise(tokens))))
            while len(counts) > self.max_vocab_size:
                self.min_reduce += 1
                counts = Counter({key: n for key, n in counts.items() if n >= self.min_reduce})
        self.vocab, self.corpus_word_count = dict(counts), total

    def _scored(self, words: Sequence[str]) -> Scored | None:
        count = self.vocab.get
        if not (together := count(phrase := self.delimiter.join(words))):
            return None
        if not ((first := count(words[0])) and (last := count(words[-1]))):
            return None
        score = self.scoring(
            worda_count=first,
            wordb_count=last,
            bigram_count=together,
            len_vocab=len(self.vocab),
            min_count=self.min_count,
            corpus_word_count=self.corpus_word_count,
        )
        return (phrase, score) if score > self.threshold else None

    def export_phrases(self) -> dict[str, float]:
        """Every phrase and its score. As in gensim, one that holds an earlier phrase is scored by
        its first and last word."""
        runs = (key.split(self.delimiter) for key in self.vocab if self.delimiter in key)
        return dict(filter(None, map(self._scored, runs)))

    def freeze(self) -> "FrozenPhrases":
        return FrozenPhrases(self)


class FrozenPhrases(Joiner):
    """Only the phrases, in `phrasegrams`: smaller and quicker, but it learns no more."""

    table = "phrasegrams"

    def __init__(self, phrases_model: Phrases) -> None:
        for name in ("min_count", "threshold", "delimiter", "scoring", "connector_words"):
            setattr(self, name, getattr(phrases_model, name))
        self.phrasegrams = phrases_model.export_phrases()

    def _scored(self, words: Sequence[str]) -> Scored | None:
        score = self.phrasegrams.get(phrase := self.delimiter.join(words), -math.inf)
        return (phrase, score) if score > self.threshold else None


Phraser = FrozenPhrases


class JoinedCorpus:
    """It can be read, measured and indexed as far as its corpus can."""

    def __init__(self, join: Callable[[Any], list[str]], corpus: Any) -> None:
        self._join, self.corpus = join, corpus

    def __iter__(self) -> Iterator[list[str]]:
        return map(self._join, self.corpus)

    def __len__(self) -> int:
        return len(self.corpus)

    def __getitem__(self, place: Any) -> Any:
        found = self.corpus[place]
        return JoinedCorpus(self._join, found) if isinstance(place, slice) else self._join(found)


def _tokens(sentence: Iterable[str]) -> list[str]:
    if isinstance(sentence, str):
        raise CorpusError(
            f"a sentence must be a list of words, not the string {sentence!r:.60}. Split it first"
        )
    return sentence if type(sentence) is list else list(sentence)
