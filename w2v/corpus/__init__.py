"""Files, iterables and arrays become token ids. Importing this needs neither Numba nor CuPy."""

from w2v.corpus.corpus import Corpus
from w2v.corpus.documents import TaggedDocument, Tags
from w2v.corpus.keys import Keys
from w2v.corpus.line_sentence import LineSentence
from w2v.corpus.paths import input_files
from w2v.corpus.reading import read_corpus, read_files
from w2v.corpus.segments import Segments
from w2v.corpus.shares import share_corpus, share_files
from w2v.corpus.store import SENTENCE_START, TokenStore
from w2v.corpus.tokenizers import TOKENIZERS, tokenize

__all__ = [
    "SENTENCE_START",
    "TOKENIZERS",
    "Corpus",
    "Keys",
    "LineSentence",
    "Segments",
    "TaggedDocument",
    "Tags",
    "TokenStore",
    "input_files",
    "read_corpus",
    "read_files",
    "share_corpus",
    "share_files",
    "tokenize",
]
