"""The mean of several runs, which changes far less from seed to seed than one run does."""

import dataclasses
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, BinaryIO, Self

import numpy as np

from w2v.base.keys import Key, PathLike
from w2v.base.matrix import Matrix, rotation, unit
from w2v.base.random_streams import substream
from w2v.errors import FormatError
from w2v.formats.model_file import ModelFile, read_model_file, wants_mapping, write_model_file
from w2v.vectors import KeyedVectors
from w2v.vectors.intervals import Estimate
from w2v.vectors.key_index import KEY_TYPES

if TYPE_CHECKING:  # a query has no use for them
    from w2v.api.plan import Plan
    from w2v.corpus import Corpus


class Ensemble:
    """`size` runs with other seeds, or with `bootstrap` on other samples of the documents. Each has
    its vectors scaled to length 1, and is rotated on to those before it. `.wv` is their mean."""

    wv: KeyedVectors
    bootstrap: bool
    settings: dict[str, Any]
    _runs: np.ndarray

    def __init__(
        self,
        corpus: Any,
        size: int = 16,
        bootstrap: bool = False,
        *,
        progress: bool = True,
        **settings: Any,
    ) -> None:
        from w2v.api.plan import Plan

        options = {"ensemble": size, "bootstrap": bootstrap, "progress": progress}
        plan = Plan.of(corpus, settings | options)
        vars(self).update(vars(self.of(plan, plan.read(corpus))))

    @classmethod
    def of(cls, plan: "Plan", corpus: "Corpus") -> Self:
        from w2v.corpus.resampling import Sentences, document_bounds, sentences_in
        from w2v.studies.runs import many_runs, side_by_side

        self, size, bootstrap = cls.__new__(cls), plan.ensemble or 0, "bootstrap" in plan.uses
        each = plan.for_runs()
        first = each.untrained(corpus)
        if bootstrap:
            sentences, bounds = Sentences(corpus), document_bounds(corpus)

        def train(number: int) -> np.ndarray:
            seed, sample = substream(first.seed, 0, number), corpus  # seed + 1 must share no run
            if bootstrap:
                drawn = np.random.default_rng(seed).integers(0, len(bounds) - 1, len(bounds) - 1)
                sample = sentences.corpus_of(sentences_in(bounds, drawn))
            model = each.train(each.changed(seed=seed).untrained(corpus), sample)
            return unit(model.wv.exported_matrix())

        total = np.zeros_like(first.wv.table.read())
        self._runs = np.empty((size, *total.shape), np.float16)
        with many_runs(size, "runs", plan.runtime) as bar, ThreadPoolExecutor(2) as pool:
            for number, vectors in enumerate(side_by_side(train, range(size), first)):
                aligned = vectors @ rotation(vectors, total) if number else vectors
                pool.submit(np.copyto, self._runs[number], aligned)  # a slow cast
                total += aligned
                bar.update()
        self.wv = KeyedVectors.from_table(
            first.wv.index_to_key, Matrix(total / size), first.wv.counts
        )
        self.wv.mark_untrained(np.flatnonzero(~total.any(axis=1)))
        self.bootstrap, self.settings = bool(bootstrap), dataclasses.asdict(first.settings)
        self.wv.reading = first.reading
        return self

    def __len__(self) -> int:
        return len(self._runs)

    def similarity(self, first: Key, second: Key) -> Estimate:
        """Their cosine in `.wv`, and its 95% interval."""
        return self._estimate(float(self.wv.similarity(first, second)), [first], [], second)

    def most_similar(
        self, positive: Any = None, negative: Any = None, topn: int = 10
    ) -> list[tuple[Key, float, float, float]]:
        """As in `.wv`, for keys; with the low and the high end of each cosine's interval."""
        added, subtracted = _listed(positive), _listed(negative)
        ranking = self.wv.most_similar(added, subtracted, topn)
        return [(key, *self._estimate(score, added, subtracted, key)) for key, score in ranking]

    def _estimate(self, value: float, added: list, subtracted: list, other: Key) -> Estimate:
        """By the jackknife. More seeds narrow the interval, but more samples of one text do not."""
        from scipy.special import stdtrit

        runs = self._runs[:, self.wv.get_indices([other, *added, *subtracted])].astype(np.float64)
        without_one = unit(runs.sum(axis=0) - runs)
        signs = np.repeat([0, 1, -1], [1, len(added), len(subtracted)])
        cosines = np.vecdot(unit(signs @ without_one), without_one[:, 0])
        variance = (len(self) - 1) * cosines.var() * (len(self) if self.bootstrap else 1)
        half = float(stdtrit(len(self) - 1, 0.975) * np.sqrt(variance))
        return Estimate(value, max(value - half, -1), min(value + half, 1))

    def save(self, path: PathLike | BinaryIO) -> None:
        """A file of vectors that also holds each run, in half precision, for the intervals."""
        facts = {"size": len(self), "bootstrap": self.bootstrap, "settings": self.settings}
        meta = {"kind": "Ensemble", "words": self.wv.to_meta(), "ensemble": facts}
        tensors = self.wv.to_tensors("words") | {"runs": self._runs}
        write_model_file(path, meta, tensors)

    @classmethod
    def load(cls, path: PathLike, mmap: str | None = None) -> Self:
        return cls.from_model_file(read_model_file(path, wants_mapping(mmap)))

    @classmethod
    def from_model_file(cls, file: ModelFile) -> Self:
        if not isinstance(facts := file.meta.get("ensemble"), dict):
            raise FormatError(
                f"{file.path} is one run, so it has no intervals. Train with --ensemble"
            )
        ensemble = cls.__new__(cls)
        ensemble.wv = KeyedVectors.from_model_file(file, "words")
        ensemble._runs = file.tensor("runs", np.float16, (None, *ensemble.wv.table.read().shape))
        ensemble.bootstrap, ensemble.settings = bool(facts.get("bootstrap")), facts["settings"]
        return ensemble


def _listed(keys: Any) -> list[Any]:
    return [keys] if isinstance(keys, KEY_TYPES) else [] if keys is None else list(keys)
