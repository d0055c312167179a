"""Every setting, validated once. The names and meanings are gensim's."""

import dataclasses
import numbers
import secrets
from collections.abc import Mapping, Set
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from w2v.base.job import OPTIMIZERS, Objective, Window
from w2v.base.ngrams import NGrams
from w2v.corpus.reading import TextReading
from w2v.devices.choice import requested_gpu
from w2v.devices.ranks import ALONE, Ranks, join
from w2v.errors import SettingError

WHOLE_RANGES = {
    "vector_size": (1, 4096),
    "window": (0, 10**9),
    "negative": (0, 1000),
    "epochs": (1, 10**9),
    "min_count": (0, 2**63 - 1),
    "max_final_vocab": (2, 2**63 - 1),
    "seed": (0, 2**64 - 1),
    "workers": (1, 4096),
    "min_n": (0, 100),
    "max_n": (0, 100),
    "bucket": (0, 2**31 - 1),
}
REAL_RANGES = {
    "alpha": (1e-12, 10.0),
    "min_alpha": (0.0, 10.0),
    "sample": (0.0, 2.0**63),
    "ns_exponent": (-10.0, 10.0),
    "rho": (0.0, 0.9999),
    "momentum": (0.0, 0.99),
}
# What differs from Settings' own defaults where all of some uses meet. Later rows win, and docs/
# has the measurements.
DEFAULTS: list[tuple[set[str], dict[str, Any]]] = [
    ({"subwords"}, {"min_n": 3, "max_n": 6, "bucket": 2_000_000}),
    ({"subwords", "text"}, {"sg": 1, "sample": 3e-4, "negative": 10, "ns_exponent": 0.5}),
    ({"documents", "text"}, {"sg": 0, "epochs": 10}),
    ({"sessions"}, {"sg": 1, "min_count": 1, "sample": 0, "negative": 15, "epochs": 10}),
    ({"documents", "sessions"}, {"dbow_words": 1}),
    ({"graph"}, {"sg": 1, "min_count": 1, "sample": 0, "epochs": 1, "window": 10}),
    ({"graph", "sgd"}, {"alpha": 0.025}),
    ({"compare"}, {"sg": 1, "window": 2, "negative": 15}),  # a wide window would see topics
]
OPTIMIZERS_USING = {"rho": ("rmsprop", "adadelta"), "momentum": ("nesterov",)}
CONTEXTS = ("both", "before", "after")
DECIDE_ALPHA = {"optimizer", "sg", "hs"}
FLAGS = {
    "sg",
    "hs",
    "cbow_mean",
    "shrink_windows",
    "dm",
    "dm_mean",
    "dbow_words",
    "documents",
    "tagged_lines",
    "progress",
    "distributed",
}


def checked(name: str, value: Any) -> Any:
    """`value` as a plain Python number, if it lies in the range of the setting `name`."""
    is_number = isinstance(value, numbers.Real | np.bool_)  # NaN fails each comparison below
    if name in FLAGS:
        if not (is_number and value in (0, 1)):
            raise SettingError(f"{name} must be 0 or 1, not {value!r}")
        return int(value)
    if name in WHOLE_RANGES:
        least, most = WHOLE_RANGES[name]
        if not (is_number and least <= value <= most and value == int(value)):
            bound = f"of at least {least}" if most == 2**63 - 1 else f"from {least} to {most:,}"
            raise SettingError(f"{name} must be a whole number {bound}, not {value!r}")
        return int(value)
    low, high = REAL_RANGES[name]
    if not (is_number and low <= value <= high):
        raise SettingError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}")
    return float(value)


class _Checked:
    def _check_fields(self) -> None:
        for name, value in vars(self).items():
            ranged = name in FLAGS or name in WHOLE_RANGES or name in REAL_RANGES
            if ranged and not (name == "max_final_vocab" and value is None):
                object.__setattr__(self, name, checked(name, value))


@dataclass(frozen=True)
class Settings(_Checked):
    """What decides the result. These are saved with the model."""

    vector_size: int = 100
    alpha: float = None  # type: ignore[assignment]  # None chooses by mode and optimizer
    min_alpha: float = 1e-4
    window: int = 5
    shrink_windows: int = 1
    min_count: int = 5
    max_final_vocab: int | None = None
    sample: float = 1e-3
    seed: int = 1
    sg: int = 0
    hs: int = 0
    negative: int = 5
    ns_exponent: float = 0.75
    cbow_mean: int = 1
    epochs: int = 5
    optimizer: str = "sgd"
    rho: float = 0.95
    momentum: float = 0.5
    documents: int = 0
    dbow_words: int = 0
    context: str = "both"
    min_n: int = 0
    max_n: int = 0
    bucket: int = 0

    def __post_init__(self) -> None:
        if not isinstance(self.optimizer, str) or self.optimizer not in OPTIMIZERS:
            names = ", ".join(OPTIMIZERS)
            raise SettingError(f"optimizer must be one of {names}, not {self.optimizer!r}")
        if self.alpha is None:
            for name in ("sg", "hs"):  # the default depends on them
                checked(name, getattr(self, name))
            object.__setattr__(self, "alpha", self.default_alpha(self.optimizer))
        if self.seed is None:
            object.__setattr__(self, "seed", secrets.randbits(32))
        if self.sample is None:
            object.__setattr__(self, "sample", 0)
        self._check_fields()
        for name in ("alpha", "min_alpha"):
            if (rate := getattr(self, name)) > 1 and self.optimizer in ("sgd", "nesterov"):
                raise SettingError(f"{name} must be at most 1 for {self.optimizer}, not {rate:g}")
        if not self.negative and not self.hs:
            raise SettingError("with negative=0 and hs=0 nothing is trained. Raise one of them")
        if self.context not in CONTEXTS:
            raise SettingError(f"context must be both, before or after, not {self.context!r}")
        if self.bucket and 0 < self.max_n < self.min_n:
            raise SettingError(f"max_n must be at least min_n, {self.min_n}; or 0 for no n-grams")
        if not self.window and not self.documents:
            raise SettingError("window must be at least 1. Only paragraph vectors can do without")

    def changed(self, **changes: Any) -> Self:
        """A rate suits one mode and one optimizer, so another brings its default unless given."""
        if any(
            np.any(changes[name] != getattr(self, name)) for name in changes.keys() & DECIDE_ALPHA
        ):
            changes.setdefault("alpha", None)
        return dataclasses.replace(self, **changes)

    def for_run(self, alpha: float | None, min_alpha: float | None, epochs: int | None) -> Self:
        given = {"alpha": alpha, "min_alpha": min_alpha, "epochs": epochs}
        changes = {name: value for name, value in given.items() if value is not None}
        return self.changed(**changes) if changes else self

    def default_alpha(self, optimizer: str) -> float:
        """Measured: see docs/settings.md."""
        if optimizer in ("sgd", "nesterov"):
            rate = (0.05 if self.hs else 0.075) if self.sg else (0.025 if self.hs else 0.05)
            return rate / 2 if optimizer == "nesterov" else rate
        return {"adagrad": 0.2, "rmsprop": 0.02, "adadelta": 6.0}[optimizer]

    @property
    def sgd_alpha(self) -> float:
        """The rate at which plain SGD would learn about as quickly."""
        if self.optimizer == "nesterov":
            return self.alpha / (1 - self.momentum)
        return self.alpha * self.default_alpha("sgd") / self.default_alpha(self.optimizer)

    def for_inference(
        self, alpha: float | None, min_alpha: float | None, epochs: int | None
    ) -> Self:
        """Inference is always plain SGD, for which another optimizer's rate would be wrong."""
        if alpha is None and self.optimizer != "sgd":
            alpha = self.default_alpha("sgd")
        return self.for_run(alpha, min_alpha, epochs)

    @property
    def ngrams(self) -> NGrams:
        return NGrams(self.min_n, self.max_n, self.bucket)

    @property
    def uses(self) -> set[str]:
        """By the names in `combinations.REFUSED`."""
        found = {"documents": self.documents, "subwords": self.ngrams}
        found |= {"optimizer": self.optimizer != "sgd", "PV-DBOW": not self.word_window}
        return {name for name, is_used in found.items() if is_used}

    @property
    def word_window(self) -> int:
        """How far words reach as inputs. Plain PV-DBOW predicts from tags alone."""
        return 0 if self.documents and self.sg and not self.dbow_words else self.window

    def objective(self, tags: int = 0) -> Objective:
        """For documents of up to so many tags."""
        radius = self.word_window
        before, after = (radius * (self.context != other) for other in ("after", "before"))
        window = Window(radius, before, after, bool(self.shrink_windows))
        mean = bool(self.cbow_mean or self.sg)
        return Objective(
            self.vector_size, not self.sg, mean, window, self.negative, bool(self.hs), tags
        )

    @property
    def objective_name(self) -> str:
        inputs = "skip-gram" if self.sg else "CBOW"
        if self.documents:
            inputs = "PV-DM" if not self.sg else "PV-DBOW" + " and skip-gram" * self.dbow_words
        outputs = ["hierarchical softmax"] * self.hs + ["negative sampling"] * bool(self.negative)
        return f"{inputs} with {' and '.join(outputs + ['subwords'] * bool(self.ngrams))}"


@dataclass(frozen=True)
class Runtime(_Checked):
    """Where and how the work is done. These are not saved."""

    device: str = "auto"
    workers: int = None  # type: ignore[assignment]  # None means every core
    encoding: str = "utf-8"
    tagged_lines: int = 0  # each line of a file of documents is its tags, a tab and its text
    padding: Any = ...  # a token that only fills up short rows. None: there is no such token
    progress: int = 0
    distributed: int = 0  # train together with the other processes that mpiexec started

    def changed(self, **changes: Any) -> Self:
        return dataclasses.replace(self, **changes)

    @property
    def ranks(self) -> Ranks:
        return join() if checked("distributed", self.distributed) else ALONE

    def __post_init__(self) -> None:
        if self.workers is None:
            object.__setattr__(self, "workers", self.ranks.cores)
        self._check_fields()
        requested_gpu(self.device)
        TextReading(encoding=self.encoding, padding=self.padding)


def resolve_settings(
    given: Mapping[str, Any], uses: Set[str] = frozenset(), earlier: Settings | None = None
) -> Settings:
    """What was `given`; and for the rest an `earlier` model's, or the defaults for these uses."""
    given = {name: value for name, value in given.items() if name != "alpha" or value is not None}
    if earlier:
        settings = earlier.changed(**given)
    else:
        uses = {*uses, str(given.get("optimizer", "sgd"))}
        defaults = {name: row[name] for needed, row in DEFAULTS if needed <= uses for name in row}
        settings = Settings(**defaults | given)
    for name, optimizers in OPTIMIZERS_USING.items():
        is_unusual = name in given and given[name] != getattr(Settings, name)
        if is_unusual and settings.optimizer not in optimizers:
            raise SettingError(f"{name} needs optimizer {' or '.join(optimizers)}")
    return settings
