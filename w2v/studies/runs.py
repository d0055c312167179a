"""What the three studies share: making a model, and training several at a time."""

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from w2v.api.fasttext import FastText
from w2v.api.word2vec import Word2Vec
from w2v.base.messages import has_display
from w2v.base.resources import in_order
from w2v.corpus import Corpus
from w2v.devices import choose_device
from w2v.errors import UnsupportedError

Item = TypeVar("Item")
Result = TypeVar("Result")

SIDE_BY_SIDE = 4
SMALL_TOKENS, SMALL_WEIGHTS = 10**8, 2**25


def as_corpus(given: Any) -> Corpus:
    if isinstance(given, str | os.PathLike):
        return Corpus.from_files(given)
    return given if isinstance(given, Corpus) else Corpus.from_tokens(given)


def untrained(corpus: Corpus, **settings: Any) -> Word2Vec:
    if settings.get("distributed"):
        raise UnsupportedError("tune, Ensemble and compare train in one process")
    model = (FastText if settings.pop("subwords", False) else Word2Vec)(**settings)
    model.build_vocab(corpus)
    return model


@contextlib.contextmanager
def many_runs(count: int, unit: str, progress: bool, device: str) -> Iterator[Any]:
    """Yields their progress bar."""
    from tqdm import tqdm

    bar = tqdm(total=count, unit=f" {unit}", leave=False, disable=not (progress and has_display()))
    with bar, choose_device(device).keeping_memory():
        yield bar


def refuse_subwords(model: Word2Vec, study: str) -> None:
    if model.wv.subwords:
        raise UnsupportedError(f"{study} takes neither subwords nor features")


def is_small(model: Word2Vec) -> bool:
    """Whether several such fit on any card, and each is over too soon to keep Ctrl-C waiting."""
    weights = len(model.wv) * model.vector_size
    return (
        model.corpus_total_words < SMALL_TOKENS
        and weights < SMALL_WEIGHTS
        and not model.wv.subwords
    )


def side_by_side(
    work: Callable[[Item], Result], items: Iterable[Item], like: Word2Vec
) -> Iterator[Result]:
    """`map`. A small model leaves a GPU waiting for the host, so a few then run at once."""
    on_gpu = choose_device(like.device).gpu is not None
    return in_order(work, items, SIDE_BY_SIDE if on_gpu and is_small(like) else 1, slow_start=False)
