"""From a command's options to the library's keywords, and to the corpus."""

import dataclasses
from typing import Any

from w2v.api.base import Model
from w2v.api.keywords import SETTING_NAMES
from w2v.base.messages import log
from w2v.corpus import Corpus
from w2v.corpus.files.unpacking import Encoding
from w2v.corpus.phrases import check_phrase_settings
from w2v.corpus.reading import GraphReading, LogReading, TextReading
from w2v.corpus.tables.features import read_features


def keywords_of(given: dict[str, Any]) -> dict[str, Any]:
    """The options that were typed, as the library's keywords."""
    keywords = {
        name: given[name]
        for name in SETTING_NAMES & given.keys()
        if given[name] is not None and given[name] is not False
    }
    if given["skipgram"] or given["cbow"] or given.get("dbow_words"):
        keywords["sg"] = not given["cbow"]
    if given["hs"]:
        keywords.setdefault("negative", 0)
    if given["padding"] == "none":
        keywords["padding"] = None
    return keywords | {"progress": not given["quiet"]}


def features_of(given: dict[str, Any]) -> dict[str, list[str]]:
    encoding = Encoding(given["encoding"], given["encoding_errors"])
    return read_features(given["features"], encoding, given["item"])


def phrase_settings(given: dict[str, Any]) -> dict[str, Any]:
    defaults = {"threshold": 10, "passes": 1}
    chosen = {name: given[f"phrase_{name}"] for name in defaults}
    settings = defaults | {name: value for name, value in chosen.items() if value is not None}
    check_phrase_settings(1, **settings)
    return settings


def corpus_kind(given: dict[str, Any]) -> str:
    return "graph" if given.get("graph") else "sessions" if given["session"] else "text"


def read_corpus(
    given: dict[str, Any], model: Model, tokenizer: str, partition: tuple[int, int] = (0, 1)
) -> Corpus:
    kind = {"text": TextReading, "sessions": LogReading, "graph": GraphReading}[corpus_kind(given)]
    typed = given | {"errors": given["encoding_errors"], "tags": given.get("tag"), "phrases": None}
    typed |= {"tokenize": tokenizer, "padding": None}
    names = (field.name for field in dataclasses.fields(kind))
    reading = kind(**{name: typed[name] for name in names if typed.get(name) is not None})
    if isinstance(reading, TextReading):
        reading = reading.changed(padding=model.padding_to_read)
    corpus = Corpus.read(given["corpus"], reading, model.workers, partition)
    phrases = phrase_settings(given)
    if (tokenizer, corpus.tokenizer) == ("auto", "words"):
        log.info(
            "This is raw prose, so it is split into lower-case words (--tokenize words). "
            "--tokenize whitespace keeps it as it is"
        )
    corpus = corpus.joined(model.network.phrases)
    if given["phrases"] and (missing := phrases["passes"] - len(corpus.phrases.passes)) > 0:
        corpus = corpus.with_phrases(threshold=phrases["threshold"], passes=missing)
    return corpus
