"""Makes gensim's word2vec modules out of w2v's, where gensim is not installed."""

import contextlib
import functools
import importlib
import importlib.metadata
import re
import sys
from collections.abc import Iterator
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

VERSION = "4.4.0"  # of the gensim that w2v is tested against
CONSTANTS = {"__version__": VERSION, "FAST_VERSION": 0, "MAX_WORDS_IN_BATCH": 10_000}

# Each of gensim's modules, and the names in it.
MODULES = {
    "gensim": "__version__",
    "gensim.models": "Word2Vec Doc2Vec FastText KeyedVectors Phrases FAST_VERSION",
    "gensim.models.word2vec": "Word2Vec KeyedVectors LineSentence PathLineSentences Text8Corpus "
    "FAST_VERSION MAX_WORDS_IN_BATCH",
    "gensim.models.doc2vec": "Doc2Vec Word2Vec KeyedVectors TaggedDocument TaggedLineDocument "
    "FAST_VERSION",
    "gensim.models.fasttext": "FastText FastTextKeyedVectors KeyedVectors load_facebook_model "
    "load_facebook_vectors save_facebook_model MAX_WORDS_IN_BATCH",
    "gensim.models.keyedvectors": "KeyedVectors",
    "gensim.models.phrases": "Phrases FrozenPhrases Phraser ENGLISH_CONNECTOR_WORDS "
    "original_scorer npmi_scorer",
    "gensim.models.callbacks": "CallbackAny2Vec",
    "gensim.utils": "simple_preprocess tokenize deaccent to_unicode save_as_line_sentence",
    "gensim.matutils": "unitvec",
    "gensim.test": "",
    "gensim.test.utils": "common_texts get_tmpfile",
}
# Where they are looked for, in this order.
SOURCES = (
    *("w2v", "w2v.gensim.utils", "w2v.gensim.phrases"),
    *("w2v.corpus.text.line_sentence", "w2v.vectors.fasttext_vectors"),
)
# As attributes these raise ImportError. Any other name must not, or hasattr would fail.
OTHER_PARTS = re.compile(
    r"gensim\.(corpora|downloader|parsing|similarities|models\.[a-z]\w*(model|multicore))", re.I
)


def supply_modules(undo: contextlib.ExitStack) -> None:
    def forget() -> None:
        sys.meta_path.remove(supplier)
        for name in MODULES:
            sys.modules.pop(name, None)

    sys.meta_path.insert(0, supplier := Supplier())
    undo.callback(forget)


class Supplier:
    """A finder and a loader. Each module is a package, so that `from it import missing` comes
    here, and a name is imported when it is first used."""

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        if name in MODULES:
            return ModuleSpec(name, self, origin="w2v", is_package=True)  # type: ignore[arg-type]
        if name.startswith("gensim."):
            raise ImportError(_not_covered(name))
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        names = MODULES[module.__name__].split()
        vars(module).update(
            __all__=[name for name in names if name != "__version__"],
            __getattr__=functools.partial(_attribute, module),
        )

    def find_distributions(self, context: Any) -> Iterator[importlib.metadata.Distribution]:
        """node2vec asks which version is installed. A list of all packages does not have it."""
        if context.name == "gensim":
            yield _Distribution()


class _Distribution(importlib.metadata.Distribution):
    def read_text(self, filename: str) -> str | None:
        return f"Name: gensim\nVersion: {VERSION}\n" if filename == "METADATA" else None

    def locate_file(self, path: Any) -> Path:
        return Path(__file__).parent / path


def _attribute(module: ModuleType, name: str) -> Any:
    if (whole := f"{module.__name__}.{name}") in MODULES or OTHER_PARTS.fullmatch(whole):
        return importlib.import_module(whole)
    if name not in MODULES[module.__name__].split():
        raise AttributeError(_not_covered(whole))
    sources = map(importlib.import_module, SOURCES)
    found = CONSTANTS.get(name)
    if found is None:
        found = next(getattr(source, name) for source in sources if hasattr(source, name))
    return vars(module).setdefault(name, found)


def _not_covered(name: str) -> str:
    return (
        f"gensim is not installed, and w2v does not cover {name}. It stands in only for Word2Vec, "
        "Doc2Vec, FastText, KeyedVectors, Phrases and their helpers: see docs/gensim.md"
    )
