"""A list of items for every session of a log."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from w2v.base.keys import Key
from w2v.corpus import Corpus
from w2v.corpus.phrases import Phrases
from w2v.corpus.reading import OPTIONS, LogReading, Reading, resolve_reading
from w2v.errors import SettingError, UnsupportedError
from w2v.model.recommending.histories import Histories, Lists, excluded
from w2v.model.recommending.ranking import Ranker
from w2v.vectors.key_index import KeyIndex
from w2v.vectors.terms import is_key


def read_sessions(log: Any, earlier: Reading, options: dict[str, Any], workers: int) -> Corpus:
    """As a model's own log was read, but for the options. Its phrases are not joined yet."""
    for name in options.keys() - OPTIONS["sessions"]:
        raise UnsupportedError(f"{name} is not a keyword of this call")
    if isinstance(log, Corpus):
        if options or log.kind != "sessions":
            raise SettingError("a Corpus must come from from_events, and takes no more options")
        return log
    own = earlier if isinstance(earlier, LogReading) else LogReading()
    reading = resolve_reading(options, own.changed(phrases=Phrases()))
    if not (getattr(reading, "session", None) and getattr(reading, "item", None)):
        raise SettingError(
            "the model does not say how a log is read. Give --session and --item (session=, "
            "item=), and --time if the rows are not in order"
        )
    return Corpus.read(log, reading, workers)


class SessionLists:
    """Where `gap` has cut one id into stretches, its history is the latest of them."""

    def __init__(self, ranker: Ranker, corpus: Corpus, exclude: Any = None) -> None:
        ids = np.fromiter(iter(corpus.sentence_ids or ()), object)
        if len(ids) != len(corpus):
            raise SettingError("this corpus has lost its sessions' ids. Give the log itself")
        latest = np.flatnonzero(np.append(ids[1:] != ids[:-1], True)[: len(ids)])
        self.ids: list[Key] = ids[latest].tolist()
        self._ranker, self._histories = ranker, Histories.of_log(ranker.words, corpus)
        if len(latest) < len(ids):
            self._histories = self._histories.take(latest)
        self._histories.warn_if_unknown()
        self._exclude = None if exclude is None else self._excluded(exclude)

    def __iter__(self) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Batches of places among the ids, with their rows and scores."""
        return self._ranker.batches(self._histories, self._exclude)

    def _excluded(self, exclude: Any) -> Lists | None:
        """From lists by id, or in the order of the ids."""
        if hasattr(exclude, "items") and not hasattr(exclude, "columns"):
            sessions, by_id = KeyIndex(), dict(exclude.items())
            sessions.index_to_key = self.ids  # so that 7 finds "7"
            lists = dict(zip(sessions.find_rows(by_id).tolist(), by_id.values(), strict=True))
            exclude = [lists.get(place, ()) for place in range(len(self.ids))]
        if any(map(is_key, exclude := list(exclude))):
            raise SettingError(
                "exclude must be a dict such as {session: [item]}. To bar an item from every "
                "list, leave it out of among"
            )
        return excluded(self._ranker.words, exclude, len(self.ids))
