"""`evaluate`: scores saved models on tests of words, or on a later log."""

import os
import warnings
from collections.abc import Sequence
from typing import Any

from w2v.errors import CorpusError, SettingError
from w2v.vectors.scoring import read_tests, score_words


def evaluate(
    *models: Any,
    analogies: Any = None,
    pairs: Any = None,
    log: Any = None,
    repeats: bool = False,
    topn: int = 10,
    device: str = "auto",
    **reading: Any,
) -> list[dict[str, Any]]:
    """What `w2v evaluate --json` prints for each model, set of vectors or path of one.

    All are scored on the lines of `analogies` and `pairs` that all of them know. A `log` is read as
    the first model's was, but for the options of `Corpus.from_events` that are given.
    """
    tests = read_tests(analogies, pairs)
    if log is None and (repeats or topn != 10 or reading):
        raise SettingError(f"{next(iter(reading), 'repeats' if repeats else 'topn')} needs a log")
    if log is None and not tests:
        raise SettingError("give a file of analogies, or of rated pairs, or a log")
    of_words = score_words(models, tests, device) if tests else [{} for _ in models]
    if log is None or not models:
        return of_words
    of_log = _score_log(models, log, bool(repeats), topn, device, reading)
    return [words | {"log": events} for words, events in zip(of_words, of_log, strict=True)]


def _score_log(
    given: Sequence[Any], log: Any, repeats: bool, topn: int, device: str, options: dict[str, Any]
) -> list[dict[str, Any]]:
    from w2v.api.base import Model
    from w2v.api.loading import load_model
    from w2v.model.recommending.histories import Histories
    from w2v.model.recommending.session_lists import read_sessions
    from w2v.model.settings import Runtime
    from w2v.studies.next_item import TESTED, LastItems, Measures

    def plain(measures: Measures) -> dict[str, Any]:
        return {name: estimate._asdict() for name, estimate in measures.items()}

    models: list[Any] = [
        load_model(it, Runtime(device)) if isinstance(it, str | os.PathLike) else it for it in given
    ]
    if not all(isinstance(model, Model) for model in models):
        raise SettingError(
            "only a trained model recommends: vectors alone cannot be scored on a log"
        )
    for model in models:  # which refuses what it can before the reading
        model.ranker(topn, None, repeats, device)
    reader = next((it for it in models if getattr(it.reading, "session", None)), models[0])
    corpus = read_sessions(log, reader.reading, options, reader.workers)
    if not len((last := LastItems(corpus, repeats)).long):
        raise CorpusError(f"the log has no {TESTED}, so there is nothing to score")
    for model in models:
        Histories.of_log(model.wv, corpus).warn_if_unknown()
    counted = [model for model in models if model.network.recommender]
    if corpus.fingerprint() in (log for it in counted for log in it.network.recommender.logs):
        warnings.warn(
            "the scores are too high, since a model was trained on this log", stacklevel=3
        )
    tests = last.tests(last.long, topn, device)
    baselines = {name: plain(it) for name, it in tests.baselines([*counted, *models][0]).items()}
    facts = {"scored": len(last.long), "total": len(corpus), "baselines": baselines}
    return [facts | plain(tests.measures(model)) for model in models]
