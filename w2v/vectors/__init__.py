"""Trained vectors: lookup, search, evaluation and pictures. None of it needs a GPU or Numba."""

from w2v.vectors.keyed_vectors import KeyedVectors
from w2v.vectors.opening import open_vectors

__all__ = ["KeyedVectors", "open_vectors"]
