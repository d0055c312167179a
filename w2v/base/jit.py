"""The one way in which w2v compiles Python with Numba."""

import contextlib
import functools
import hashlib
import os
import pickle
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core import serialize
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.runtime import rtsys

OPTIONS = {"nogil": True, "error_model": "numpy"}
ROOT = Path(__file__).parents[2]


def jit(function: Callable[..., Any], **options: Any) -> Any:
    """Compile at the first call, release the GIL while running, and cache on disk."""
    compiled = numba.njit(**(OPTIONS | options))(function)
    with contextlib.suppress(RuntimeError):  # Numba found no folder that it may write to
        compiled._cache = _Cache(function, options.get("_nrt", True))
    return compiled


def lean(function: Callable[..., Any]) -> Any:
    """`jit` for a function that allocates nothing, and calls only `inner` ones. It loads without
    Numba's runtime, which every process that needs it must compile anew."""
    return jit(function, _nrt=False)


class _Cache(FunctionCache):
    """Numba has no public means to check its cache or to survive a fault in it, which is why
    pyproject.toml caps its version."""

    def __init__(self, function: Callable[..., Any], needs_runtime: bool) -> None:
        super().__init__(function)
        self._needs_runtime = needs_runtime
        # Numba watches the function's own file alone, but compiles in callees and constants too.
        sources = self._impl.locator.get_source_stamp(), source_digest(function.__module__)
        stem = Path(self.cache_path, self._impl.filename_base)
        self._cache_file = _Entries(stem, repr((sources, numba.__version__)).encode())

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first import its whole compiler, and SciPy: half a second that finished
        machine code has no need of."""
        if self._needs_runtime:
            rtsys.initialize(context)
        return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(OSError):
            self._save_overload(signature, compiled)


class _Entries:
    """A file for each signature, sealed by a hash of its content and of its sources. So one that
    is stale, cut short or damaged is a miss."""

    def __init__(self, stem: Path, sources: bytes) -> None:
        self._stem, self._sources = stem, sources

    def load(self, key: Any) -> Any:
        with contextlib.suppress(OSError):
            seal, _, content = self._path(key).read_bytes().partition(b"\n")
            if seal == self._seal(content):
                return pickle.loads(content)
        return None

    def save(self, key: Any, code: Any) -> None:
        content, draft = serialize.dumps(code), Path(f"{self._stem}.{os.urandom(8).hex()}.tmp")
        try:
            draft.write_bytes(self._seal(content) + b"\n" + content)
            draft.replace(self._path(key))
        finally:
            draft.unlink(missing_ok=True)

    def _path(self, key: Any) -> Path:
        signature, target, _ = key
        name = hashlib.sha256(repr((signature, target)).encode()).hexdigest()[:16]
        return Path(f"{self._stem}.{name}.code")

    def _seal(self, content: bytes) -> bytes:
        return hashlib.sha256(self._sources + content).hexdigest().encode()


def inner(function: Callable[..., Any], **options: Any) -> Any:
    """For a function that only compiled code calls: it is cached as a part of its callers.

    It counts no references, so it cannot allocate.
    """
    options |= {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return numba.njit(**OPTIONS, **options, pipeline_class=_InnerCompiler)(function)


class _InnerLibrary(JITCodeLibrary):
    """Only its callers are optimised and become machine code. Numba would do both for each function
    again at every level of the calls above it, which took a third of the time."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _InnerCompiler(Compiler):
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        context = self.state.targetctx  # a copy, for this function alone
        context.get_executable = lambda *_: [].clear  # never called: any new builtin is a key
        self.state.library = _InnerLibrary(context.codegen(), function.__qualname__)
        return super().compile_extra(function)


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
