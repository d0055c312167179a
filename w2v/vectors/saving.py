"""Puts a set of vectors into a model file, and takes it out again."""

import os
from typing import Any, TypeVar

import numpy as np

from w2v.base.matrix import Matrix
from w2v.errors import NotAModelError
from w2v.formats.model_file import ModelFile, decode_keys, encode_keys
from w2v.vectors.key_index import COLUMNS
from w2v.vectors.saved_reading import load_reading, phrase_tensors
from w2v.vectors.store import VectorStore
from w2v.vectors.subwords import Subwords

Store = TypeVar("Store", bound=VectorStore)

SAVED_COLUMNS = ("counts", "digests")


def to_tensors(store: VectorStore, prefix: str) -> dict[str, np.ndarray]:
    tensors = {"keys": encode_keys(store.aligned_keys()), "vectors": store.whole_table().read()}
    tensors |= {name: store.column(name) for name in SAVED_COLUMNS if name in store.columns}
    if len(store.untrained_rows):
        tensors["untrained"] = store.untrained_rows
    if store.subwords:
        tensors |= store.subwords.to_tensors("subwords")
    named = {f"{prefix}.{name}": tensor for name, tensor in tensors.items()}
    return named | phrase_tensors(store.reading.phrases)


def to_meta(store: VectorStore) -> dict[str, Any]:
    return {
        "untrained": store.refusal,
        "attributes": store.attribute_lists(),
        "are_tags": store.are_tags,
        "reading": store.reading.to_meta(),
    } | ({"cut_tokens": store.cut_tokens} if store.cut_tokens else {})


def from_model_file(cls: type[Store], file: ModelFile, prefix: str) -> Store:
    """The vectors that `to_tensors(prefix)` and `to_meta`, under `prefix`, put in `file`."""
    if "phrases" in file.meta:
        raise NotAModelError(f"{file.path} holds phrases, and no vectors. Use Phrases.load")
    keys = decode_keys(file.tensor(f"{prefix}.keys", np.uint8, (None,)))
    if keys is None:
        raise file.damaged(f"{prefix}.keys is not a list of keys")
    vectors = file.vectors(f"{prefix}.vectors", (len(keys), None))
    try:
        store, meta = cls.from_table(keys, Matrix(vectors)), file.meta[prefix]
        store.refusal, store.cut_tokens = meta["untrained"], int(meta.get("cut_tokens", 0))
        store.are_tags = meta.get("are_tags", prefix == "tags")
        for attr, values in meta["attributes"].items():
            store.attributes[attr] = dict(zip(keys, values, strict=True))
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise file.damaged(f"its description of the {prefix} cannot be read") from error
    store.source = os.path.abspath(file.path)
    if prefix == "words":
        store.reading = load_reading(file)
    for name in SAVED_COLUMNS:
        if (tensor := f"{prefix}.{name}") in file.tensors:
            store.set_column(name, file.tensor(tensor, COLUMNS[name].dtype, (len(keys),)))
    if f"{prefix}.subwords.ids" in file.tensors:
        store.subwords = Subwords.from_model_file(file, f"{prefix}.subwords", vectors.shape[1])
    if f"{prefix}.untrained" in file.tensors:
        rows = file.tensor(f"{prefix}.untrained", np.int64, (None,))
        if ((rows < 0) | (rows >= len(keys))).any():
            raise file.damaged(f"{prefix}.untrained names rows that it does not have")
        store.mark_untrained(rows)
    elif file.version == 1 and store.refusal:
        store.mark_untrained(np.arange(len(keys)))
    elif file.version == 1 and store.are_tags and store.counts is not None:  # blank documents
        is_start = np.abs(vectors[store.counts == 0]).max(axis=1) <= 1.01 / vectors.shape[1]
        store.mark_untrained(np.flatnonzero(store.counts == 0)[is_start])
    return store
