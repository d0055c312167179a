"""The mean of several runs, which changes far less from seed to seed than one run does."""

import dataclasses
import itertools
import warnings
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, BinaryIO, Self

import numpy as np

from w2v.base.keys import Key, PathLike
from w2v.base.matrix import Matrix, unit
from w2v.errors import FormatError, SettingError, UnknownKeyError, UnsupportedError
from w2v.formats.model_file import ModelFile, read_model_file, wants_mapping, write_model_file
from w2v.vectors import KeyedVectors
from w2v.vectors.intervals import Estimate
from w2v.vectors.key_index import KEY_TYPES

if TYPE_CHECKING:  # a query has no use for them
    from w2v.api.plan import Plan
    from w2v.corpus import Corpus


class RunVectors(KeyedVectors):
    def get_mean_vector(self, keys: Any, *arguments: Any, **keywords: Any) -> np.ndarray:
        """A mean of no words would pass for a vector of zeros, and count in an interval."""
        keys = keys if isinstance(keys, str) else list(keys)
        if not (mean := super().get_mean_vector(keys, *arguments, **keywords)).any():
            self.get_indices(key for key in keys if not isinstance(key, np.ndarray))
        return mean


class Runs(Sequence[KeyedVectors]):
    """Each is made when it is asked for. It lacks the words that it did not train."""

    def __init__(self, mean: KeyedVectors, tables: np.ndarray) -> None:
        self._mean, self._tables = mean, tables

    def __len__(self) -> int:
        return len(self._tables)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return Runs(self._mean, self._tables[index])
        self._mean.trained_table()  # PV-DBOW has none
        table, counts = self._tables[index].astype(np.float32), self._mean.counts
        has = table.any(axis=1)
        keys = list(itertools.compress(self._mean.index_to_key, has))
        run = RunVectors.from_table(
            keys, Matrix(table[has]), counts if counts is None else counts[has]
        )
        run.reading = self._mean.reading
        return run


class Ensemble:
    """`size` runs with other seeds, or with `bootstrap` on other samples of the documents. Each has
    its vectors scaled to length 1, and is rotated on to those before it. `.wv` is their mean."""

    wv: KeyedVectors
    dv: KeyedVectors  # only with documents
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

        if "ensemble" in settings:
            raise UnsupportedError("ensemble is not a keyword of Ensemble. Write size")
        options = {"ensemble": size, "bootstrap": bootstrap, "progress": progress}
        plan = Plan.of(corpus, settings | options)
        vars(self).update(vars(self.of(plan, plan.read(corpus))))

    @classmethod
    def of(cls, plan: "Plan", corpus: "Corpus") -> Self:
        from w2v.studies.averaging import averaged

        self = cls.__new__(cls)
        mean, self._runs = averaged(plan, corpus)
        self.wv, self.settings = mean.wv, dataclasses.asdict(mean.settings)
        self.bootstrap = "bootstrap" in plan.uses
        if mean.settings.documents:
            self.dv = mean.network.tags
        return self

    def __len__(self) -> int:
        return len(self._runs)

    @property
    def runs(self) -> Sequence[KeyedVectors]:
        """Each run's word vectors, at length 1 and aligned with `.wv`."""
        return Runs(self.wv, self._runs)

    def interval(self, statistic: Callable[[KeyedVectors], Any]) -> tuple[Any, Any, Any]:
        """The mean of a number or an array over the runs, and the ends of its 95% interval.

        A run is left out if it lacks a word that `statistic` asks for, or where that gives NaN.
        """
        values, lacks = [], []
        for run in self.runs:
            try:
                values.append(np.asarray(statistic(run), np.float64))
            except UnknownKeyError as error:
                lacks.append(error.with_traceback(None))  # which would keep the run
        if len(values) < 2:
            raise UnknownKeyError(
                f"an interval needs two runs, and {len(lacks)} of the {len(self)} lack a word: "
                f"{lacks[0]}"
            )
        if len({value.shape for value in values}) > 1:
            raise SettingError(
                "the statistic has other shapes in other runs. Give NaN for a word that a run lacks"
            )
        if lacks:
            warnings.warn(
                f"{len(lacks)} of the {len(self)} runs are left out: {lacks[0]}", stacklevel=2
            )
        found = np.ma.masked_invalid(values)
        count, mean = found.count(axis=0), found.mean(axis=0)
        half = self._half_width(found.var(axis=0) / np.ma.masked_less(count - 1, 1), count)
        ends = np.ma.filled(np.ma.stack([mean, mean - half, mean + half]), np.nan)
        return Estimate(*(ends if ends.ndim > 1 else ends.tolist()))

    def _half_width(self, variance: Any, count: Any) -> Any:
        """From the variance of the mean of so many runs. More seeds narrow the interval, but more
        samples of one text do not."""
        from scipy.special import stdtrit

        return stdtrit(count - 1, 0.975) * (variance * (count if self.bootstrap else 1)) ** 0.5

    def embed(self, texts: Any = None, corpus_file: Any = None) -> np.ndarray:
        """`wv.embed`: the weighted sum of each text's word vectors."""
        return self.wv.embed(texts, corpus_file)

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
        """By the jackknife."""
        keys = [other, *added, *subtracted]
        for key in itertools.filterfalse(self.wv.has_index_for, keys):
            raise UnknownKeyError(f"{key!r} has no interval, as only its subwords were trained")
        runs = self._runs[:, self.wv.get_indices(keys)].astype(np.float64)
        without_one = unit(runs.sum(axis=0) - runs)
        signs = np.repeat([0, 1, -1], [1, len(added), len(subtracted)])
        cosines = np.vecdot(unit(signs @ without_one), without_one[:, 0])
        half = float(self._half_width((len(self) - 1) * cosines.var(), len(self)))
        return Estimate(value, max(value - half, -1), min(value + half, 1))

    def save(self, path: PathLike | BinaryIO) -> None:
        """A file of vectors that also holds each run, in half precision, for the intervals."""
        facts = {"size": len(self), "bootstrap": self.bootstrap, "settings": self.settings}
        meta = {"kind": "Ensemble", "words": self.wv.to_meta(), "ensemble": facts}
        tensors = self.wv.to_tensors("words") | {"runs": self._runs}
        if hasattr(self, "dv"):
            meta["tags"], tensors = self.dv.to_meta(), tensors | self.dv.to_tensors("tags")
        write_model_file(path, meta, tensors)

    @classmethod
    def load(cls, path: PathLike, mmap: str | None = None) -> Self:
        return cls.from_model_file(read_model_file(path, wants_mapping(mmap)))

    @classmethod
    def from_model_file(cls, file: ModelFile) -> Self:
        if not isinstance(facts := file.meta.get("ensemble"), dict):
            raise FormatError(
                f"{file.path} has no intervals: only the whole file that train --ensemble "
                "writes holds its runs"
            )
        ensemble = cls.__new__(cls)
        ensemble.wv = KeyedVectors.from_model_file(file, "words")
        if "tags" in file.meta:
            ensemble.dv = KeyedVectors.from_model_file(file, "tags")
        ensemble._runs = file.tensor("runs", np.float16, (None, *ensemble.wv.table.read().shape))
        ensemble.bootstrap, ensemble.settings = bool(facts.get("bootstrap")), facts["settings"]
        return ensemble


def _listed(keys: Any) -> list[Any]:
    return [keys] if isinstance(keys, KEY_TYPES) else [] if keys is None else list(keys)
