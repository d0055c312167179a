"""Trained vectors: lookup, search, evaluation and pictures. None of it needs a GPU or Numba."""

from w2v.formats.keys import Key
from w2v.formats.model_file import is_model_file
from w2v.vectors.keyed_vectors import KeyedVectors
from w2v.vectors.opening import open_vectors

__all__ = ["Key", "KeyedVectors", "is_model_file", "open_vectors"]
