"""From a command's options to the corpus that a model is to be trained on."""

from typing import Any

from w2v.api.base import Model
from w2v.corpus import Corpus
from w2v.corpus.phrases import check_phrase_settings
from w2v.messages import log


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
    if given["graph"]:
        names = "directed", "weight", "walks", "walk_length", "p", "q"
        walking = {name: given[name] for name in names if given[name] is not None}
        return Corpus.from_graph(given["corpus"], **walking, **usual)
    if given["session"]:
        columns = (given[name] for name in ("session", "item", "time", "gap"))
        return Corpus.from_events(given["corpus"], *columns, partition=partition, **usual)
    return _read_text(given, model, tokenizer, partition=partition, **usual)


def _read_text(given: dict[str, Any], model: Model, tokenizer: str, **usual: Any) -> Corpus:
    threshold, passes = (
        default if given[name] is None else given[name]
        for name, default in (("phrase_threshold", 10), ("phrase_passes", 1))
    )
    check_phrase_settings(1, threshold, passes)
    corpus = Corpus.from_files(
        given["corpus"],
        text=given["text"],
        tags=given["tag"],
        documents=given["documents"],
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
    if given["phrases"] and (missing := passes - len(corpus.phrases.passes)) > 0:
        corpus = corpus.with_phrases(threshold=threshold, passes=missing)
    return corpus
