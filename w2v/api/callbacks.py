"""Hooks into training."""

from collections.abc import Iterable
from typing import Any

from w2v.errors import SettingError

HOOKS = ("on_train_begin", "on_epoch_begin", "on_epoch_end", "on_train_end")


class CallbackAny2Vec:
    """Override any of these. In each, the model's weights are current, and edits take effect."""

    def on_train_begin(self, model: Any) -> None:
        """Before the first epoch."""

    def on_epoch_begin(self, model: Any) -> None:
        """Before each epoch."""

    def on_epoch_end(self, model: Any) -> None:
        """After each epoch."""

    def on_train_end(self, model: Any) -> None:
        """After the last epoch."""


def check_callbacks(callbacks: Iterable[Any] | None) -> list[Any]:
    """Any object with one of the hooks will do, gensim's callbacks among them."""
    if callbacks is not None and not isinstance(callbacks, Iterable):
        raise SettingError("callbacks must be a list: write callbacks=[callback]")
    listed = list(callbacks or ())
    for callback in listed:
        if isinstance(callback, type):
            raise SettingError(f"a callback must be an instance: write {callback.__name__}()")
        if not any(hasattr(callback, hook) for hook in HOOKS):
            raise SettingError(f"the callback {callback!r} has none of {', '.join(HOOKS)}")
    return listed
