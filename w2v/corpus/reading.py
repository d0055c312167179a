"""How data is read, as a value: one kind for text, one for logs and one for graphs.

A corpus carries its reading, and a model remembers the part that gives its keys their meaning.
The fields have the names of the library's keywords and of the command's options.
"""

import dataclasses
import datetime
import functools
import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from w2v.base.keys import Key
from w2v.corpus.phrases import Phrases
from w2v.corpus.tables.conditions import Conditions, conditions_of
from w2v.corpus.tokenizers import CUSTOM, Tokenizer, check_tokenizer, tokenize
from w2v.errors import CombinationError, SettingError
from w2v.formats.streams import codec_name

DOCUMENTS = ("rows", "lines", "tagged", "files")  # the first two are the same


@dataclass(frozen=True, kw_only=True)
class Reading:
    kind: ClassVar[str]
    lasting: ClassVar[tuple[str, ...]]  # the other fields only describe the files at hand

    encoding: str = "utf-8"
    errors: str = "strict"
    header: bool | None = None  # whether a table has one; None leaves that to its reader
    where: Conditions = ()  # that its rows must meet
    unit: str | None = None  # the column whose values are drawn or shuffled whole
    by: str | None = None  # the column that gives the two sides of a comparison
    phrases: Phrases = Phrases()  # that have been joined  # noqa: RUF009

    def __post_init__(self) -> None:
        self._settle(**{name: _plain(value) for name, value in vars(self).items()})
        self._settle(unit=_column_name(self.unit), by=_column_name(self.by))
        self._settle(where=conditions_of(self.where))
        codec_name(self.encoding, self.errors)
        if self.errors not in ("strict", "replace", "ignore"):
            raise SettingError(f"errors must be strict or replace, not {self.errors!r}")

    @property
    def labels(self) -> tuple[str, ...]:
        """The columns of which each sentence keeps its cell."""
        return tuple(dict.fromkeys(name for name in (self.unit, self.by) if name is not None))

    def changed(self, **changes: Any) -> Self:
        return dataclasses.replace(self, **changes)

    def remembered(self) -> Self:
        """What a model keeps of it."""
        return type(self)(**{name: getattr(self, name) for name in (*self.lasting, "phrases")})

    def to_meta(self) -> dict[str, Any]:
        """That part for a model file, but for the phrases."""
        values = {name: getattr(self, name) for name in self.lasting}
        plain = {name: CUSTOM if callable(each) else each for name, each in values.items()}
        return {"kind": self.kind, **plain}

    def as_text(self, tokenizer: Tokenizer) -> "TextReading":
        """For text that such a model is given, split in that way."""
        usual = {"usual_text": self.usual_text} if isinstance(self, TextReading) else {}
        return TextReading(tokenize=tokenizer, phrases=self.phrases, **usual)  # type: ignore[arg-type]

    @functools.cached_property
    def phrase_words(self) -> set[str]:
        return set(itertools.chain.from_iterable(itertools.chain(*self.phrases.passes)))

    def tokens_of(self, text: str) -> list[Key]:
        return list(tokenize(text, "whitespace"))

    def _settle(self, **values: Any) -> None:
        vars(self).update(values)


@dataclass(frozen=True, kw_only=True)
class TextReading(Reading):
    kind = "text"
    lasting = ("tokenize", "usual_text")

    tokenize: Tokenizer | None = None  # "auto" lets the text choose; None if it came as tokens
    text: tuple[str, ...] = ()  # columns
    usual_text: tuple[str, ...] = ("text",)  # those of a table for which none is named
    tags: tuple[str, ...] = ()
    documents: str | None = None
    unwrap: bool = False
    padding: Any = ...  # a token that only fills up short rows. None: there is no such token
    longest_sentence: int | None = None  # with this, every text file is plain lines
    unspaced: bool = False  # allow text with no spaces, which may be asked about but not trained on

    def __post_init__(self) -> None:
        super().__post_init__()
        self._settle(text=column_names(self.text, "text"), tags=column_names(self.tags, "tags"))
        are_named = self.text and self.header is not False  # numbers would mean another file's
        self._settle(usual_text=self.text if are_named else tuple(self.usual_text))
        if not (callable(self.tokenize) or self.tokenize in (None, "auto", CUSTOM)):
            check_tokenizer(str(self.tokenize))
        if not (self.padding in (None, ...) or isinstance(self.padding, str | int)):
            raise SettingError(f"padding must be a token such as -1, or None; not {self.padding!r}")
        if self.documents not in (None, *DOCUMENTS):
            raise SettingError(
                f"documents must be one of {', '.join(DOCUMENTS)}, not {self.documents!r}"
            )
        if self.documents == "tagged" and (self.text or self.tags or self.unwrap):
            raise SettingError(
                "--documents tagged reads plain lines. For a table, name its tags with --tag"
            )
        if self.where and self.documents == "tagged":
            raise SettingError("--where needs a table, and --documents tagged reads plain lines")
        if self.labels and self.documents in ("tagged", "files"):
            raise SettingError(
                f"--unit is a column of rows, which --documents {self.documents} has not"
            )
        if self.documents == "files" and self.tags:
            raise SettingError("--documents files tags each file with its name, so leave out --tag")

    @property
    def padding_key(self) -> Key | None:
        return None if self.padding is ... else self.padding

    def tokens_of(self, text: str) -> list[Key]:
        split = self.tokenize or "whitespace"
        return list(split(text) if callable(split) else tokenize(text, split))


@dataclass(frozen=True, kw_only=True)
class LogReading(Reading):
    kind = "sessions"
    lasting = ("session", "item", "time", "time_format", "gap", "header", "where")

    session: str | None = None  # columns
    item: str | None = None
    time: tuple[str, ...] = ()
    time_format: str | None = None
    gap: Any = None  # such as "30m", or a number in the time's own unit

    def __post_init__(self) -> None:
        super().__post_init__()
        self._settle(
            header=self.header is not False,
            session=_column_name(self.session),
            item=_column_name(self.item),
            time=column_names(self.time, "time"),
        )


@dataclass(frozen=True, kw_only=True)
class GraphReading(Reading):
    kind = "graph"
    lasting = (
        *("source", "target", "weight", "header", "where", "directed", "bipartite"),
        *("walks", "walk_length", "p", "q"),
    )

    source: str | None = None  # columns
    target: str | None = None
    weight: str | bool | None = None  # True: the usual column
    directed: bool | None = False  # None where an old model does not say
    bipartite: bool | None = None  # None leaves it to the file
    walks: int = 10
    walk_length: int = 80
    p: float = 1
    q: float = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        self._settle(source=_column_name(self.source), target=_column_name(self.target))
        self._settle(**{name: float(it) for name in "pq" if type(it := getattr(self, name)) is int})
        if not isinstance(self.weight, bool):
            self._settle(weight=_column_name(self.weight))


READINGS: dict[str, type[Reading]] = {
    each.kind: each for each in (TextReading, LogReading, GraphReading)
}
OPTIONS = {kind: {*each.__dataclass_fields__} - {"phrases"} for kind, each in READINGS.items()}
_ASKED_FOR_BY = {"text": "text", "sessions": "--session", "graph": "--graph"}


def resolve_reading(given: Mapping[str, Any], earlier: Reading | None = None) -> Reading:
    """The options that were `given`, and for the rest what a model remembers, or the defaults."""
    if given.get("graph"):
        kind = "graph"
    elif given.get("session") is not None:
        kind = "sessions"
    elif given.keys() & {"tokenize", "text", "tags", "unwrap"} or not earlier:
        kind = "text"
    else:
        kind = earlier.kind
    options = {name: given[name] for name in given.keys() & OPTIONS[kind]}
    for name in sorted(
        name for name in given.keys() - options - {"graph"} if given[name] is not None
    ):
        option = "--" + name.replace("_", "-")
        if kind == "text":
            needed = next(each for each in OPTIONS if name in OPTIONS[each])
            raise CombinationError(f"{option} needs {_ASKED_FOR_BY[needed]}")
        raise CombinationError(f"{option} and {_ASKED_FOR_BY[kind]} cannot be used together")
    if not earlier or earlier.kind != kind:
        earlier = READINGS[kind](phrases=earlier.phrases if earlier else Phrases())
    reading = earlier.changed(**options)
    if isinstance(reading, TextReading) and reading.tokenize is None:
        return reading.changed(tokenize="auto")
    if isinstance(reading, GraphReading) and reading.directed is None and given.get("graph"):
        return reading.changed(directed=False)
    return reading


def _plain(value: Any) -> Any:
    """As JSON can hold it."""
    value = value.astype("m8[us]") if isinstance(value, np.timedelta64) else value
    value = value.item() if isinstance(value, np.generic) else value
    return f"{value.total_seconds():f}s" if isinstance(value, datetime.timedelta) else value


def _column_name(given: object) -> str | None:
    return None if given is None else str(given)


def column_names(given: object, role: str) -> tuple[str, ...]:
    """A column is named, or numbered from 1."""
    names = () if given is None else given if isinstance(given, list | tuple) else (given,)
    if not all(isinstance(name, str | int) for name in names):
        raise SettingError(f"{role} must be a column's name, or a list of names, not {given!r:.60}")
    return tuple(map(str, names))
