"""How a model takes in a corpus: in its own tokens, and read only once where it can be."""

import dataclasses
import warnings
from typing import Any

from w2v.api.sources import Source, with_integers
from w2v.api.state import ModelState
from w2v.corpus import Corpus
from w2v.corpus.given import check_split_alike
from w2v.corpus.reading import TextReading
from w2v.model.encoded_corpus import EncodedCorpus, encode
from w2v.model.settings import resolve_settings


class CorpusReader(ModelState):
    def _has_users_corpus(self, given: Any) -> bool:
        """A `Corpus` of the user's keeps its ids on the card, for the next model."""
        earlier = self._latest and self._latest[0].iterable
        return isinstance(given, Corpus) or isinstance(earlier, Corpus)

    def _encoded(self, source: Source) -> EncodedCorpus:
        if self._latest and source.stands_for(self._latest[0]):
            return self._latest[1]
        corpus, earlier = self._read(source), self._latest and self._latest[1]
        if earlier and earlier.corpus.keys is corpus.keys and not corpus.tags:  # a sample of it
            return dataclasses.replace(earlier, corpus=corpus)
        return encode(self.network, corpus)

    def _text_reading(self, **options: Any) -> TextReading:
        """For `corpus_file` and `LineSentence`, which are text as they are in gensim."""
        return self.reading.as_text(self.tokenize).changed(encoding=self.encoding, **options)

    def _read(self, source: Source, is_first: bool = False) -> Corpus:
        documents = bool(self.settings.documents)
        reading = self._text_reading(
            documents=("tagged" if self.runtime.tagged_lines else "lines") if documents else None,
            padding=self.padding_to_read(self.padding),
        )
        corpus = source.read(reading, self.workers, documents, self.runtime.ranks)
        if is_first:
            self._adopt(corpus)
        check_split_alike(corpus, self.tokenize)
        return with_integers(corpus, self.network)

    def padding_to_read(self, given: Any) -> Any:
        """A model that has trained -1 need not ask whether it is padding."""
        return None if given is ... and self.wv.has_index_for(-1) else given

    def _adopt(self, corpus: Corpus) -> None:
        """The first corpus brings its defaults, and its way of splitting all later text."""
        if self.tokenize not in ("whitespace", corpus.tokenizer):
            warnings.warn(
                f"tokenize={self.tokenize!r} is unused, as the corpus is split already. For raw "
                "text, use Corpus.from_texts",
                stacklevel=5,
            )
        self.tokenize = corpus.tokenizer or "whitespace"
        self.settings = resolve_settings(self.given, {*self.settings.uses, corpus.kind})
