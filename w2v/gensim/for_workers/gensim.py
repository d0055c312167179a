"""Imported as gensim, it leaves the replaced package under that name."""

import importlib
import sys

from w2v.gensim import replace_gensim

if __name__ == "gensim":
    del sys.modules[__name__]
    replace_gensim()
    importlib.import_module(__name__)
