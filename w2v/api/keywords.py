"""Sorts keywords into settings, gensim's options that change nothing here, and errors."""

from collections.abc import Iterable
from dataclasses import fields
from typing import Any

from w2v.base import fasttext_flags
from w2v.errors import UnsupportedError
from w2v.model.settings import Runtime, Settings

SETTING_NAMES = {field.name for field in fields(Settings)}
RUNTIME_NAMES = {field.name for field in fields(Runtime)}
OF_ONE_CLASS = {
    **dict.fromkeys(["documents", "dbow_words", "tagged_lines"], "Doc2Vec"),
    **dict.fromkeys(["min_n", "max_n", "bucket"], "FastText"),
}
DEFAULT: Any = type("Default", (), {"__repr__": lambda _: "default"})()  # None has other meanings

WITHOUT_EFFECT = {
    "batch_words",
    "comment",
    "compute_loss",
    "hashfxn",
    "progress_per",
    "queue_factor",
    "report_delay",
}
# name: (the one value that means what w2v does, what to do instead)
FIXED: dict[str, tuple[Any, str]] = {
    "dm_concat": (0, "use dm_mean"),
    "dm_tag_count": (1, "it belongs to dm_concat"),
    "dv": (None, "the model makes its own"),
    "dv_mapfile": (None, "the vectors are kept in memory"),
    "keep_raw_vocab": (False, "only the counts of the words in .wv are kept"),
    "max_vocab_size": (None, "counting is exact, so use max_final_vocab"),
    "null_word": (0, "it belongs to dm_concat"),
    "sorted_vocab": (1, "words are always sorted by count"),
    "trim_rule": (None, "filter the sentences, or use min_count"),
    "word_ngrams": (1, "only character n-grams are used"),
    "word_count": (0, "use start_alpha"),
}
RENAMED = {
    "size": "vector_size",
    "iter": "epochs",
    "steps": "epochs",
    "sentences": "corpus_iterable",
}


def take(keywords: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    """Removes those of the names that are there, and returns them."""
    return {name: keywords.pop(name) for name in names if name in keywords}


def check_keywords(keywords: dict[str, Any]) -> None:
    for name, value in keywords.items():
        if name in FIXED and value != FIXED[name][0]:
            raise UnsupportedError(f"{name}={value!r} is not supported: {FIXED[name][1]}")
        if name in RENAMED:
            raise UnsupportedError(f"{name} is gensim 3's name. Write {RENAMED[name]}")
        if name not in FIXED and name not in WITHOUT_EFFECT:
            ours = fasttext_flags.OURS.get(f"-{name}", "").strip("`-").replace("-", "_")
            is_theirs = ours != name and ours in SETTING_NAMES | RUNTIME_NAMES
            advice = f". For fastText's {name}, w2v has {ours}" * is_theirs
            raise UnsupportedError(f"{name} is not a keyword of this call{advice}")
