"""What a model of a log keeps beside its vectors: pruned counts of pairs, and a few weights."""

import dataclasses
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from w2v.formats.model_file import ModelFile
from w2v.vectors.key_index import rows_at

# What a candidate is scored by, with the weights that serve until a log has enough to fit them.
# docs/sessions.md has the formulas.
FEATURES = {
    "input × output": 0.3,
    "cosine": 2.0,
    "popularity": 0.2,
    "times after last": 0.3,
    "chance after last": 0.4,
    "near the history": 0.7,
    "in the history": 1.0,
    "times in history": 0.5,
    "recency": 1.0,
    "is the last": 0.0,
}
USUAL_WEIGHTS = np.array([list(FEATURES.values())] * 2, np.float32)
MOST_FOLLOWING, MOST_NEARBY = 32, 48


class Pairs(NamedTuple):
    """Each item's commonest partners, in no order. Items that were added since have no row."""

    partners: np.ndarray  # int32[items, width], filled up with -1
    counts: np.ndarray  # float32[items, width]

    @classmethod
    def none(cls, width: int) -> Self:
        return cls(np.empty((0, width), np.int32), np.empty((0, width), np.float32))

    def grown(self, size: int) -> "Pairs":
        """A copy, with rows for so many items."""
        shape = size, self.counts.shape[1]
        grown = Pairs(np.full(shape, -1, np.int32), np.zeros(shape, np.float32))
        for new, old in zip(grown, self, strict=True):
            new[: len(old)] = old
        return grown

    def moved(self, rows: np.ndarray) -> "Pairs":
        """For items that used to be at these rows."""
        now = np.full(len(self.counts) + 1, -1, np.int32)
        is_old = (rows >= 0) & (rows < len(self.counts))
        now[rows[is_old]] = np.flatnonzero(is_old)
        partners = now[rows_at(self.partners, rows, -1)]
        return Pairs(partners, rows_at(self.counts, rows) * (partners >= 0))


@dataclass(frozen=True)
class Recommender:
    following: Pairs  # how often the partner came straight after the item
    nearby: Pairs  # the sum of 1 ÷ distance, on both sides
    centre: np.ndarray  # of the input vectors
    weights: np.ndarray  # float32[2, features]: without repeats, and with them
    fitted_on: int = 0  # events
    repeats: float = 0.0  # the share of the latest log's next events
    logs: tuple[str, ...] = ()  # the fingerprints of the latest that were counted

    @classmethod
    def empty(cls, dim: int) -> Self:
        pairs = Pairs.none(MOST_FOLLOWING), Pairs.none(MOST_NEARBY)
        return cls(*pairs, np.zeros(dim, np.float32), USUAL_WEIGHTS)

    def changed(self, **changes: Any) -> Self:
        return dataclasses.replace(self, **changes)

    def moved(self, rows: np.ndarray) -> Self:
        return self.changed(following=self.following.moved(rows), nearby=self.nearby.moved(rows))

    def to_meta(self) -> dict[str, Any]:
        return {"fitted_on": self.fitted_on, "repeats": self.repeats, "logs": self.logs}

    def to_tensors(self) -> dict[str, np.ndarray]:
        tensors = {"centre": self.centre, "weights": self.weights}
        for name in "following", "nearby":
            tensors |= {f"{name}.{part}": it for part, it in getattr(self, name)._asdict().items()}
        return {f"recommender.{name}": tensor for name, tensor in tensors.items()}

    @classmethod
    def from_model_file(cls, file: ModelFile, size: int, dim: int) -> Self:
        def pairs(name: str) -> Pairs:
            partners = file.tensor(f"recommender.{name}.partners", np.int32, (None, None))
            if len(partners) > size:
                raise file.damaged("it has counts for more items than it has vectors")
            counts = file.tensor(f"recommender.{name}.counts", np.float32, partners.shape)
            return Pairs(partners, counts)

        meta = file.meta["recommender"]
        return cls(
            pairs("following"),
            pairs("nearby"),
            file.tensor("recommender.centre", np.float32, (dim,)),
            file.tensor("recommender.weights", np.float32, USUAL_WEIGHTS.shape),
            int(meta["fitted_on"]),
            float(meta["repeats"]),
            tuple(meta["logs"]),
        )
