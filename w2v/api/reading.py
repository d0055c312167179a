"""How a model reads text and corpora: with its own tokenizer and phrases, on every rank."""

import dataclasses
import warnings
from typing import Any

from w2v.api.sources import Source, with_integers
from w2v.api.state import ModelState
from w2v.base.keys import Key
from w2v.corpus import Corpus
from w2v.corpus.text.tokenizers import CUSTOM, tokenize
from w2v.errors import CorpusError
from w2v.model.encoded_corpus import EncodedCorpus, encode


class CorpusReader(ModelState):
    def split(self, text: str) -> list[Key]:
        """Raw text as this model's tokens, with its phrases joined."""
        if not isinstance(text, str):
            raise CorpusError(f"split takes one string, not {text!r:.60}")
        tokens = self.tokenize(text) if callable(self.tokenize) else tokenize(text, self.tokenize)
        return self.network.phrases.join(tokens)

    def _has_users_corpus(self, given: Any) -> bool:
        """A `Corpus` of the user's keeps its ids on the card, for the next model."""
        return isinstance(given, Corpus) or bool(
            self._latest and isinstance(self._latest[0].iterable, Corpus)
        )

    def _encoded(self, source: Source) -> EncodedCorpus:
        if self._latest and source.stands_for(self._latest[0]):
            return self._latest[1]
        corpus, earlier = self._read(source), self._latest and self._latest[1]
        if earlier and earlier.corpus.keys is corpus.keys and not corpus.tags:  # a sample of it
            return dataclasses.replace(earlier, corpus=corpus)
        return encode(self.network, corpus)

    def _read(self, source: Source, is_first: bool = False) -> Corpus:
        def read(partition: tuple[int, int] = (0, 1)) -> Corpus:
            documents = bool(self.settings.documents)
            corpus = source.read(
                self.tokenize, self.runtime, self.padding_to_read, documents, partition
            )
            if is_first:
                self._adopt_tokenizer(corpus)
                self.adopt_defaults(corpus.kind)
            return self._in_own_tokens(corpus)

        if self.rank_count == 1:
            return with_integers(read(), self.network)
        from w2v.training.distributed.partition import read_together

        return with_integers(read_together(source.paths, read, self.runtime.ranks), self.network)

    @property
    def padding_to_read(self) -> Any:
        """A model that has trained -1 need not ask whether it is padding."""
        return None if self.padding is ... and self.wv.has_index_for(-1) else self.padding

    def _adopt_tokenizer(self, corpus: Corpus) -> None:
        """A model splits all later text as its first corpus was split."""
        if self.tokenize not in ("whitespace", corpus.tokenizer):
            warnings.warn(
                f"tokenize={self.tokenize!r} is unused, as the corpus is split already. For raw "
                "text, use Corpus.from_texts",
                stacklevel=5,
            )
        self.tokenize = corpus.tokenizer or "whitespace"

    def _in_own_tokens(self, corpus: Corpus) -> Corpus:
        theirs = CUSTOM if callable(corpus.tokenizer) else corpus.tokenizer
        if theirs not in (None, self.settings.tokenize):
            raise CorpusError(
                f"the corpus was split by the {theirs} tokenizer, and the model's is "
                f"{self.settings.tokenize}. Read it with tokenize=model.tokenize"
            )
        return corpus.joined(self.network.phrases)
