"""The model classes, which keep gensim's signatures and only delegate."""

from w2v.models.doc2vec import Doc2Vec
from w2v.models.word2vec import Word2Vec
from w2v.vectors import KeyedVectors

__all__ = ["Doc2Vec", "KeyedVectors", "Word2Vec"]
