"""What tells one run from another. Ranks must agree on it, and so must a checkpoint."""

import dataclasses
from collections.abc import Iterable
from typing import Any

from w2v.config import Settings
from w2v.ranks import Ranks
from w2v.training.network import Network
from w2v.training.storage import network_tensors


def model_checksums(network: Network, settings: Settings) -> dict[str, list[int]]:
    from w2v.corpus.checksum import checksum

    tensors = network_tensors(network, settings)
    for name in [name for name in tensors if name.endswith((".untrained", ".digests"))]:
        del tensors[name]  # they follow from the rest, and a version 1 checkpoint had none

    def checksums(names: Iterable[str]) -> list[int]:
        return [checksum(tensors.pop(name)) for name in sorted(names)]

    return {
        "vocabulary": checksums(name for name in tensors if name.endswith((".keys", ".counts"))),
        "starting weights": checksums(name for name in tensors if not name.endswith(".locked")),
        "locked rows": checksums(tensors),
    }


def require_same_settings(ranks: Ranks, settings: Settings, **others: Any) -> None:
    for name, value in (dataclasses.asdict(settings) | others).items():
        ranks.require_same(name, value, "Give every rank the same value, and not None for the seed")


def require_same_model(ranks: Ranks, network: Network, settings: Settings) -> None:
    for name, value in model_checksums(network, settings).items():
        ranks.require_same(f"their {name}", value, "Make every change to the model on all ranks")
