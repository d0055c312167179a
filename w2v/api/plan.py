"""All that was asked for, resolved and checked before any data is read.

`w2v.train`, the studies and the commands give their keywords to `Plan.of`, and follow the plan.
"""

import dataclasses
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from w2v.api.base import Model, run_classes
from w2v.api.keywords import RUNTIME_NAMES, SETTING_NAMES, check_keywords, take
from w2v.api.loading import CLASSES
from w2v.api.sources import Source
from w2v.api.starting import Start
from w2v.base.combinations import check_combination
from w2v.base.keys import PathLike
from w2v.base.messages import log
from w2v.corpus import Corpus
from w2v.corpus.files.paths import is_paths
from w2v.corpus.files.unpacking import Encoding
from w2v.corpus.phrases import check_phrase_settings
from w2v.corpus.reading import OPTIONS, Reading, TextReading, resolve_reading
from w2v.devices import choose_device
from w2v.errors import CombinationError, EmptyCorpusError, SettingError
from w2v.formats.model_file import is_model_file, read_model_file
from w2v.model.settings import Runtime, Settings, resolve_settings
from w2v.training.checkpoint import CHECKPOINT_SECONDS
from w2v.vectors.saved_reading import load_reading

READING_NAMES = {"graph"}.union(*OPTIONS.values())
STARTING_NAMES = "init", "lock", "lock_init"
MOST_RUNS = 1000
IMPLIES = {"tags": "documents", "lock_init": "lock"}
NEEDS = {  # any one of these
    "bootstrap": ["ensemble"],
    "unit": ["bootstrap", "compare"],
    "dbow_words": ["documents"],
    "lock_init": ["init"],
    "checkpoint_every": ["checkpoint"],
    **{name: ["subwords"] for name in ("min_n", "max_n", "bucket")},
}


@dataclass(frozen=True)
class Plan:
    reading: Reading
    given: dict[str, Any]  # of the settings
    runtime: Runtime
    uses: frozenset[str]  # by the names in `combinations.REFUSED`
    start: Start
    features: Mapping[Any, Any] | None = None
    phrases: dict[str, Any] | None = None  # the keywords of `Corpus.with_phrases`
    checkpoint: PathLike | None = None
    checkpoint_every: float = CHECKPOINT_SECONDS
    ensemble: int | None = None
    keeps_counts: bool = True

    @classmethod
    def of(cls, data: Any, keywords: Mapping[str, Any], *uses: str) -> Self:
        """From the options of `w2v train`, by their names in Python. `data` is not read yet."""
        rest, asked = dict(keywords), {name for name, value in keywords.items() if _is_on(value)}
        asked |= {IMPLIES[name] for name in asked & IMPLIES.keys()} | {*uses}
        options, given = take(rest, READING_NAMES), take(rest, SETTING_NAMES)
        runtime, starting = Runtime(**take(rest, RUNTIME_NAMES)), take(rest, STARTING_NAMES)
        own = take(rest, ["features", "phrases", "checkpoint", "checkpoint_every", "ensemble"])
        take(rest, ["subwords", "bootstrap", "blend"])
        check_keywords(rest)
        if (size := own.get("ensemble")) is not None and size not in range(2, MOST_RUNS + 1):
            raise SettingError(f"an ensemble has from 2 to {MOST_RUNS:,} runs, not {size!r}")

        start = Start.of(runtime, options.get("encoding", "utf-8"), **starting)
        reading = _reading(data, options, asked, start, own.get("checkpoint"))
        all_uses = _uses(asked, reading, start)
        given |= {"documents": "documents" in all_uses} | start.fixed_settings(given)
        settings = resolve_settings(given, all_uses, start.settings)
        check_combination(all_uses | settings.uses)
        start.check_ngrams(settings, "subwords" in all_uses)

        if keywords.get("subwords") is False and "subwords" in all_uses:
            raise SettingError("a blend of text, or the model to go on with, has subwords")
        start.check_phrases(own.get("phrases"))
        own["phrases"] = phrase_settings(own.get("phrases"))
        own["features"] = _features(own.get("features"), options, reading)
        given["seed"] = settings.seed  # None has drawn one
        plan = cls(reading, given, runtime, all_uses, start, **own)
        if plan.checkpoint:  # which refuses what it can before the reading
            run_classes(runtime)[1](plan.checkpoint, plan.checkpoint_every, settings)
        return plan

    @property
    def settings(self) -> Settings:
        return resolve_settings(self.given, self.uses, self.start.settings)

    @property
    def is_one_run(self) -> bool:
        return not (self.ensemble or "blend" in self.uses)

    @property
    def is_refresh(self) -> bool:
        return self.reading.kind == "sessions" and self.start.settings is not None

    @property
    def name(self) -> str:
        return "a blend" if "blend" in self.uses else self.settings.objective_name

    def changed(self, **settings: Any) -> Self:
        return dataclasses.replace(self, given=self.given | settings)

    def for_runs(self, keeps_counts: bool = False) -> Self:
        """For each of a study's many runs, which have one bar between them and no checkpoint."""
        quiet = self.runtime.changed(progress=False)
        return dataclasses.replace(
            self, runtime=quiet, checkpoint=None, ensemble=None, keeps_counts=keeps_counts
        )

    def read(self, data: Any) -> Corpus:
        """Paths, a table of events or edges, lists of tokens or a `Corpus`."""
        runtime, documents = self.runtime, "documents" in self.uses
        choose_device(runtime.ranks.place(runtime.device))  # a missing GPU is reported first
        source = Source(None, data) if is_paths(data) else Source(data)
        corpus = source.read(self.reading, runtime.workers, documents, runtime.ranks)
        if (getattr(self.reading, "tokenize", None), corpus.tokenizer) == ("auto", "words"):
            log.info(
                "This is raw prose, so it is split into lower-case words (--tokenize words). "
                "--tokenize whitespace keeps it as it is"
            )
        return self.with_phrases(corpus)

    def with_phrases(self, corpus: Corpus) -> Corpus:
        """Passes that a model has brought count among those that were asked for."""
        if self.phrases and (missing := self.phrases["passes"] - len(corpus.phrases.passes)) > 0:
            corpus = corpus.with_phrases(**self.phrases | {"passes": missing})
        return corpus

    def untrained(self, corpus: Corpus) -> Model:
        """With the corpus's words, their starting vectors and their locks."""
        settings, is_shared = self.settings, bool(self.uses & {"tune", "ensemble"})
        kind = "Doc2Vec" if settings.documents else "FastText" if settings.ngrams else "Word2Vec"
        model = CLASSES[kind].assemble(settings, self.runtime, self.start.network(is_shared))
        model.keeps_counts = self.keeps_counts
        if isinstance(self.reading, TextReading):
            model.network.history.tagged_lines = self.reading.documents == "tagged"
            if self.reading.tokenize not in (None, "auto"):
                model.tokenize = self.reading.tokenize
        if self.features is not None:
            model.add_features(self.features)
        self.start.build(model, corpus)
        return model

    def train(self, model: Model, corpus: Corpus | None = None) -> Model:
        """On the corpus of its vocabulary, or on a sample of that."""
        saving: dict[str, Any] = {"checkpoint": self.checkpoint}
        saving |= {"checkpoint_every": self.checkpoint_every} if self.checkpoint else {}
        if not model.train(corpus, start_alpha=self.given.get("alpha"), **saving)[0] and not (
            self.is_refresh and self.keeps_counts  # a quiet day must not stop a nightly job
        ):
            raise EmptyCorpusError("the corpus has nothing for this model, so none is written")
        return model


def _is_on(value: Any) -> bool:
    return value is not None and not (isinstance(value, int | tuple | list) and not value)


def _uses(asked: set[str], reading: Reading, start: Start) -> frozenset[str]:
    """Those that were asked for, and those that follow from them or from an earlier model."""
    uses = {*asked - {"optimizer", "graph", "text"}, reading.kind}  # settings and readings say
    uses |= {"subwords"} if {"blend", "text"} <= uses else set()
    uses |= start.inherited_uses(reading, uses)
    if "by" in uses and "compare" not in uses:
        raise CombinationError("by is an option of compare")
    for name, needed in NEEDS.items():
        if name in uses and uses.isdisjoint(needed):
            raise CombinationError(f"--{name.replace('_', '-')} needs --{needed[0]}")
    return frozenset(uses)


def _features(given: Any, options: dict[str, Any], reading: Reading) -> Any:
    """A file of them is read now, with the data's encoding and its column of items."""
    if not isinstance(given, str | os.PathLike):
        return given
    from w2v.corpus.tables.features import read_features

    item = getattr(reading, "item", None) or options.get("item")
    encoding = Encoding(reading.encoding, reading.errors)
    return read_features(given, encoding, item, options.get("header"))


def _reading(
    data: Any, options: dict[str, Any], asked: set[str], start: Start, checkpoint: Any
) -> Reading:
    """Two options serve more than one kind: `documents`, and `item`, which features have too."""
    options = dict(options)
    documents = options.pop("documents", None)
    item = options.pop("item", None) if "features" in asked else None
    reading = _resolved(data, options, start, checkpoint)
    if isinstance(reading, TextReading) and "documents" in asked:
        return reading.changed(documents=documents if isinstance(documents, str) else "rows")
    if documents not in (None, False, True, "rows", "lines"):
        raise CombinationError(f"--documents {documents} is for text. Write --documents rows")
    return reading.changed(item=item) if item and reading.kind == "sessions" else reading


def _resolved(data: Any, options: dict[str, Any], start: Start, checkpoint: Any) -> Reading:
    if isinstance(data, Corpus):
        reading = resolve_reading(options, data.reading)
        for name in options.keys() & vars(reading).keys():
            if getattr(reading, name) != getattr(data.reading, name):
                raise SettingError(f"{name} cannot apply to a Corpus, which has been read already")
        if not start.reading or start.reading.kind != data.kind:
            return data.reading
        own = start.reading if start.settings else data.reading  # a model checks its tokenizer
        return own.changed(phrases=start.reading.phrases)
    earlier = start.reading
    if not earlier and checkpoint and is_model_file(checkpoint):  # the tokenizer that it began with
        saved = load_reading(read_model_file(checkpoint))
        earlier = TextReading(tokenize=getattr(saved, "tokenize", None))
    reading = resolve_reading(options, earlier)
    if reading.kind == "text" and not is_paths(data):
        for name in options.keys() - {"padding", "tokenize", "encoding"}:
            if _is_on(options[name]):
                raise SettingError(f"{name} is for files, and cannot apply to lists of tokens")
    if isinstance(reading, TextReading) and isinstance(start.known, Model):
        return reading.changed(padding=start.known.padding_to_read(reading.padding))
    return reading


def phrase_settings(given: Any) -> dict[str, Any] | None:
    if given is None or given is False:
        return None
    settings = {"min_count": 5, "threshold": 10, "passes": 1}
    if not (given is True or (isinstance(given, Mapping) and given.keys() <= settings.keys())):
        raise SettingError(f"phrases must be True, or a dict with some of {', '.join(settings)}")
    settings |= {} if given is True else given
    check_phrase_settings(**settings)
    return settings
