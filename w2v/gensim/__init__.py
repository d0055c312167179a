"""Stands in for gensim, for scripts and packages that import it themselves."""

import contextlib
import importlib
import sys
import warnings

from w2v.base.gensims import FOLDER, replacements


def replace_gensim() -> contextlib.ExitStack:
    """Make gensim's models and `KeyedVectors` w2v's, however they are or have been imported. Where
    gensim is not installed, supply its word2vec modules.

    Used in a `with` statement, it is undone when the block ends.
    """
    undo = contextlib.ExitStack()
    if replacements:
        return undo
    _leave_path()
    if _gensim_works():
        from w2v.gensim.swapping import swap_classes

        replacements.append(swap_classes(undo))
    else:
        from w2v.gensim.supplying import supply_modules

        supply_modules(undo)
        replacements.append({})
    undo.callback(replacements.clear)
    sys.path.insert(1, FOLDER)  # scripts look for their own folder in the first place
    undo.callback(_leave_path)
    return undo


def _leave_path() -> None:
    sys.path[:] = [entry for entry in sys.path if entry != FOLDER]


def _gensim_works() -> bool:
    try:
        importlib.import_module("gensim.models")
    except (ImportError, ValueError) as error:  # the latter where it was built for another NumPy
        if getattr(error, "name", None) not in ("gensim", "gensim.models"):
            warnings.warn(f"gensim cannot be imported, so w2v stands in: {error}", stacklevel=3)
        for name in [name for name in sys.modules if name.partition(".")[0] == "gensim"]:
            del sys.modules[name]
        return False
    return True
