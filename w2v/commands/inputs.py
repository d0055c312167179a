"""From a command's options to the library's keywords, and to the corpus."""

from typing import Any

from w2v.api.base import Model
from w2v.api.keywords import SETTING_NAMES
from w2v.commands.features_file import read_features
from w2v.corpus import Corpus
from w2v.corpus.phrases import check_phrase_settings
from w2v.corpus.unpacking import Encoding
from w2v.messages import log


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
    return "graph" if given["graph"] else "sessions" if given["session"] else "text"


def read_corpus(
    given: dict[str, Any], model: Model, tokenizer: str, partition: tuple[int, int] = (0, 1)
) -> Corpus:
    usual = {
        "encoding": given["encoding"],
        "errors": given["encoding_errors"],
        "workers": model.workers,
    }
    if given.get("graph"):
        names = "directed", "weight", "walks", "walk_length", "p", "q"
        walking = {name: given[name] for name in names if given[name] is not None}
        return Corpus.from_graph(given["corpus"], **walking, **usual)
    if given["session"]:
        columns = (given[name] for name in ("session", "item", "time", "gap"))
        return Corpus.from_events(given["corpus"], *columns, partition=partition, **usual)
    return _read_text(given, model, tokenizer, partition=partition, **usual)


def _read_text(given: dict[str, Any], model: Model, tokenizer: str, **usual: Any) -> Corpus:
    phrases = phrase_settings(given)
    corpus = Corpus.from_files(
        given["corpus"],
        text=given["text"],
        tags=given.get("tag"),
        documents=given.get("documents"),
        tokenize=tokenizer,
        unwrap=given["unwrap"],
        padding=model.padding_to_read,
        **usual,
    )
    if (tokenizer, corpus.tokenizer) == ("auto", "words"):
        log.info(
            "This is raw prose, so it is split into lower-case words (--tokenize words). "
            "--tokenize whitespace keeps it as it is"
        )
    corpus = corpus.joined(model.network.phrases)
    if given["phrases"] and (missing := phrases["passes"] - len(corpus.phrases.passes)) > 0:
        corpus = corpus.with_phrases(threshold=phrases["threshold"], passes=missing)
    return corpus
