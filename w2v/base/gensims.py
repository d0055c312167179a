"""What w2v has put in gensim's place, and the way to gensim's own classes."""

import importlib
import os
import sys
from typing import Any

from w2v.errors import W2VError

replacements: list[dict[Any, Any]] = []  # one while gensim is replaced: its own, by w2v's
# Workers inherit sys.path. With this folder on it, importing gensim replaces it there too.
FOLDER = os.path.join(os.path.dirname(os.path.dirname(__file__)), "gensim", "for_workers")


def is_replaced() -> bool:
    return bool(replacements) or FOLDER in sys.path


def gensims_own(name: str) -> Any:
    """A class of `gensim.models`, whether or not it has been replaced."""
    try:
        found = getattr(importlib.import_module("gensim.models"), name)
        return replacements[0][found] if replacements else found
    except (ImportError, KeyError):
        raise W2VError("this needs gensim itself. Run pip install gensim") from None
