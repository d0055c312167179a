"""What the studies share: training several models at a time."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from w2v.api.base import Model
from w2v.base.messages import has_display
from w2v.base.resources import in_order
from w2v.devices import choose_device
from w2v.model.settings import Runtime

Item = TypeVar("Item")
Result = TypeVar("Result")

SIDE_BY_SIDE = 4
SMALL_TOKENS, SMALL_WEIGHTS = 10**8, 2**25


@contextlib.contextmanager
def many_runs(count: int, unit: str, runtime: Runtime) -> Iterator[Any]:
    """Yields their progress bar."""
    from tqdm import tqdm

    is_shown = runtime.progress and has_display()
    bar = tqdm(total=count, unit=f" {unit}", leave=False, disable=not is_shown)
    with bar, choose_device(runtime.device).keeping_memory():
        yield bar


def is_small(model: Model) -> bool:
    """Whether several such fit on any card, and each is over too soon to keep Ctrl-C waiting."""
    weights = len(model.wv) * model.vector_size
    is_large = model.corpus_total_words >= SMALL_TOKENS or weights >= SMALL_WEIGHTS
    return not (is_large or model.wv.subwords)


def side_by_side(
    work: Callable[[Item], Result], items: Iterable[Item], like: Model
) -> Iterator[Result]:
    """`map`. A small model leaves a GPU waiting for the host, so a few then run at once."""
    on_gpu = choose_device(like.device).gpu is not None
    return in_order(work, items, SIDE_BY_SIDE if on_gpu and is_small(like) else 1, slow_start=False)
