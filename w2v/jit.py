"""The one way in which w2v compiles Python with Numba."""

import contextlib
import functools
import hashlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

OPTIONS = {"nogil": True, "error_model": "numpy"}
ROOT = Path(__file__).parents[1]


def jit(function: Callable[..., Any], **options: Any) -> Any:
    """Compile at the first call, release the GIL while running, and cache on disk."""
    compiled = numba.njit(**(OPTIONS | options))(function)
    with contextlib.suppress(RuntimeError):  # Numba found no folder that it may write to
        compiled._cache = _Cache(function)
    return compiled


class _Cache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # Numba watches the function's own file alone, but compiles in callees and constants too.
        index = self._cache_file
        index._source_stamp = (index._source_stamp, source_digest(function.__module__))

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first import its whole compiler, and SciPy: half a second that finished
        machine code has no need of."""
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def inner(function: Callable[..., Any]) -> Any:
    """For a function that only compiled code calls: it is cached as a part of its callers.

    It counts no references, so it cannot allocate.
    """
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return numba.njit(**OPTIONS, **options)(function)


@functools.cache
def source_digest(module: str) -> str:
    """A hash of a w2v module's source, with that of each one that it imports, at any depth."""
    modules = [module]
    for name in modules:
        modules += [other for other in _imports(name) if other not in modules]
    return hashlib.sha256(b"".join(map(_source, modules))).hexdigest()


@functools.cache
def _source(module: str) -> bytes:
    """Empty for a name that is not one of w2v's modules."""
    path = ROOT.joinpath(*module.split("."))
    file = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    return file.read_bytes() if file.is_file() else b""


@functools.cache
def _imports(module: str) -> tuple[str, ...]:
    found = []
    pattern = r"^from (w2v[\w.]*) import (\([^)]*\)|.*)"
    for parent, names in re.findall(pattern, _source(module).decode(), re.MULTILINE):
        found.append(parent)
        if ROOT.joinpath(*parent.split(".")).is_dir():  # then the names may be modules too
            found += [f"{parent}.{name}" for name in re.findall(r"\w+", names)]
    return tuple(dict.fromkeys(found))
