"""Files, iterables and arrays become a `Corpus`. Importing this needs neither Numba nor CuPy."""

from w2v.corpus.corpus import Corpus
from w2v.corpus.documents import TaggedDocument
from w2v.corpus.text.line_sentence import LineSentence

__all__ = ["Corpus", "LineSentence", "TaggedDocument"]
