"""What the studies share: training several models at a time."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from w2v.api.base import Model
from w2v.base.messages import has_display
from w2v.base.resources import in_order
from w2v.devices import choose_device
from w2v.model.settings import Runtime
from w2v.training.monitor import listener

Item = TypeVar("Item")
Result = TypeVar("Result")

SIDE_BY_SIDE = 4
SMALL_TOKENS, SMALL_WEIGHTS = 10**8, 2**25
LAYOUT = "{percentage:3.0f}% |{bar}| of {total} {unit}{postfix}, {remaining} left"
STEPS = 64  # of the bar in a run: a power of two, so that they add up exactly


@contextlib.contextmanager
def many_runs(count: int, unit: str, runtime: Runtime) -> Iterator[Any]:
    """Yields their progress bar."""
    from tqdm import tqdm

    is_shown = runtime.progress and has_display()
    bar = tqdm(total=count, unit=unit, bar_format=LAYOUT, leave=False, disable=not is_shown)
    with bar, choose_device(runtime.device).keeping_memory():
        yield bar


@contextlib.contextmanager
def one_run(bar: Any) -> Iterator[None]:
    """The bar moves on by one, in step with what this thread trains."""
    shown = 0

    def show(fraction: float) -> None:
        nonlocal shown
        steps = int(fraction * STEPS)
        bar.update((steps - shown) / STEPS)
        shown = steps

    token = listener.set(show)
    try:
        yield
    finally:
        listener.reset(token)
    show(1)


def is_small(model: Model) -> bool:
    """Whether several such fit on any card, and each is over too soon to keep Ctrl-C waiting."""
    weights = len(model.wv) * model.vector_size * (3 if model.wv.subwords else 1)
    return model.corpus_total_words < SMALL_TOKENS and weights < SMALL_WEIGHTS


def side_by_side(
    work: Callable[[Item], Result], items: Iterable[Item], like: Model, at_once: int = SIDE_BY_SIDE
) -> Iterator[Result]:
    """`map`. A small model leaves a GPU waiting for the host, so a few then run at once."""
    on_gpu = choose_device(like.device).gpu is not None
    return in_order(work, items, at_once if on_gpu and is_small(like) else 1, slow_start=False)
