"""Hooks into training."""

from typing import Any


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
