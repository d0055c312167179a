"""Puts the way that a model reads its data into its file, and takes it out again."""

import itertools
from typing import Any

import numpy as np

from w2v.corpus.phrases import Pairs, Phrases, pairs_of
from w2v.corpus.reading import READINGS, Reading
from w2v.formats.model_file import ModelFile, decode_keys, encode_keys


def phrase_tensors(phrases: Phrases) -> dict[str, np.ndarray]:
    return {
        f"phrases.{number}": encode_keys(list(itertools.chain(*pairs)))
        for number, pairs in enumerate(phrases.passes)
    }


def load_reading(file: ModelFile) -> Reading:
    passes: list[Pairs] = []
    while (name := f"phrases.{len(passes)}") in file.tensors:
        words = decode_keys(file.tensor(name, np.uint8, (None,)))
        if words is None or len(words) % 2:
            raise file.damaged(f"{name} is not a list of pairs")
        passes.append(pairs_of(words))
    try:
        options = dict(file.meta["words"]["reading"] if file.version > 3 else _before_4(file.meta))
        return READINGS[options.pop("kind")](**options, phrases=Phrases(tuple(passes)))
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise file.damaged("its description of the data cannot be read") from error


def _before_4(meta: dict[str, Any]) -> dict[str, Any]:
    """Those versions kept the tokenizer among the settings, and of a log or a graph only that it
    was one."""
    kind = meta.get("history", {}).get("kind", "text")
    if kind != "text":
        return {"kind": kind} | ({"directed": None} if kind == "graph" else {})
    settings = meta.get("ensemble", meta).get("settings")
    return {"kind": kind, "tokenize": settings and settings.get("tokenize", "whitespace")}
