"""`tune`: searches the settings that were not given, with Optuna."""

import contextlib
import math
import numbers
import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

import numpy as np

from w2v.api.word2vec import Word2Vec
from w2v.base.messages import interrupt_heard, log
from w2v.base.resources import in_order
from w2v.corpus import Corpus
from w2v.corpus.graphs.walks import WalkStore
from w2v.devices import choose_device
from w2v.errors import EmptyCorpusError, SettingError, TrainingError, W2VError
from w2v.studies.hidden_links import HiddenLinks, with_walks
from w2v.studies.holdouts import Holdout
from w2v.studies.next_item import NextItem
from w2v.studies.runs import as_corpus, is_small, many_runs, untrained
from w2v.studies.word_tests import WordTests
from w2v.vectors.intervals import Estimate

# Beside these, alpha and ns_exponent are searched. A GPU compiles a kernel for each combination
# of SHAPING, so those have few values.
BIASES = [0.25, 0.5, 1.0, 2.0, 4.0]
SPACES: dict[str, dict[str, Any]] = {
    "text": {
        "sg": [0, 1],
        "window": [2, 5, 10, 15],
        "negative": [5, 15],
        "sample": [1e-5, 3e-5, 1e-4, 3e-4, 1e-3],
        "epochs": [5, 10, 20],
    },
    "sessions": {
        "context": ["both", "before"],
        "window": [1, 2, 3, 5, 10],
        "negative": [5, 20],
        "sample": [0.0, 1e-2, 1e-3],
        "epochs": [5, 10, 20, 40],
    },
    "graph": {
        "window": [1, 2, 5, 10],
        "negative": [5, 15],
        "sample": [0.0, 1e-3, 1e-4],
        "epochs": [1, 2, 4],
        "p": BIASES,
        "q": BIASES,
    },
}
SHAPING = ("sg", "context", "window", "negative")
WALKING = ("p", "q")
RATE_RANGE = 4  # times the default, either way
COMPILING = 8  # threads
FIRST_BATCH, BATCH = 20, 4  # trials that are chosen at once. The first are drawn at random


class Trial(NamedTuple):
    settings: dict[str, Any]  # those that were searched; none for the defaults
    score: float | None  # on the search's half of the tests; None if training exploded


@dataclass
class Tuning:
    model: Word2Vec  # with the best settings, trained on all the data
    settings: dict[str, Any]  # those that were given, and the best of those that were searched
    trials: list[Trial]
    scores: dict[
        str, dict[str, Estimate]
    ]  # of the defaults, the best and baselines, on unseen tests


def tune(
    corpus: Any,
    trials: int = 100,
    pairs: Any = None,
    analogies: Any = None,
    *,
    progress: bool = True,
    **fixed: Any,
) -> Tuning:
    """Sessions are scored on their held-out last items, graphs on hidden edges, and text on files
    of rated `pairs` or of `analogies`. Ctrl-C ends the search, and keeps the best so far."""
    optuna = require_optuna(trials)
    corpus = as_corpus(corpus)
    walking = {
        name: fixed.pop(name) for name in WALKING if name in fixed and corpus.kind == "graph"
    }
    fixed["seed"] = (template := untrained(corpus, **fixed)).seed
    holdout = _holdout(corpus, template, _paths(pairs), _paths(analogies))
    space = _space(optuna, corpus, template, fixed | walking)

    def train(searched: dict[str, Any], on_all: bool = False) -> Word2Vec:
        biases = walking | {name: searched[name] for name in WALKING if name in searched}
        data = with_walks(corpus, **biases) if on_all else holdout.training_corpus(**biases)
        model = untrained(
            data, **fixed, **{name: searched[name] for name in searched.keys() - biases}
        )
        model.train(data)
        return model

    def attempt(searched: dict[str, Any]) -> tuple[Trial, Word2Vec | None]:
        with contextlib.suppress(TrainingError, EmptyCorpusError):
            if not math.isnan(score := holdout.score(model := train(searched))):
                return Trial(searched, score), model
        return Trial(searched, None), None

    default, best_model = attempt({})
    scores = {"defaults": holdout.report(best_model)} if best_model else {}
    done, best = [default], default
    try:
        with many_runs(trials, "trials", progress, template.device) as bar:
            bar.update()
            for trial, model in _search(optuna, space, attempt, trials - 1, template):
                done.append(trial)
                if _merit(trial) > _merit(best):
                    best, best_model = trial, model
                    bar.set_postfix_str(f"best {best.score:.4f}", refresh=False)
                bar.update()
    except KeyboardInterrupt:
        interrupt_heard.set()
        log.warning("Stopped after %s trials. The best so far is kept", len(done))
    if not best_model:
        raise TrainingError(f"all {len(done)} trials exploded. Lower alpha, or leave it out")
    scores |= {"best": holdout.report(best_model), **holdout.baselines()}
    try:
        best_model = best_model if holdout.corpus is corpus else train(best.settings, on_all=True)
    except (KeyboardInterrupt, TrainingError):
        interrupt_heard.set()
        log.warning("Training on all the data did not finish, so the model lacks what was held out")
    return Tuning(best_model, fixed | walking | best.settings, done, scores)


def require_optuna(trials: int) -> Any:
    if not (isinstance(trials, numbers.Integral) and trials >= 1):
        raise SettingError(f"trials must be at least 1, not {trials!r}")
    try:
        import optuna
    except ImportError as error:
        raise W2VError("tuning needs Optuna. Run pip install optuna") from error
    return optuna


def _merit(trial: Trial) -> float:
    return -1.0 if trial.score is None else trial.score


def _paths(given: Any) -> list:
    return [given] if isinstance(given, str | os.PathLike) else list(given or ())


def check_tests(kind: str, has_files: bool) -> None:
    if kind == "text" and not has_files:
        raise SettingError(
            "text can be tuned only against a test of yours, since the training loss misleads. "
            "Give pairs (--pairs), a file of two words and a rating on each line, or analogies "
            "(--analogies)"
        )


def _holdout(corpus: Corpus, template: Word2Vec, pairs: list, analogies: list) -> Holdout:
    check_tests(corpus.kind, bool(pairs or analogies))
    rng = np.random.default_rng(template.seed)
    if pairs or analogies:
        return WordTests(corpus, rng, pairs, analogies)
    if corpus.kind == "sessions" and not template.negative:
        raise SettingError("the next item is ranked by output vectors, which need negative > 0")
    return (NextItem if corpus.kind == "sessions" else HiddenLinks)(corpus, rng)


def _space(
    optuna: Any, corpus: Corpus, template: Word2Vec, fixed: dict[str, Any]
) -> dict[str, Any]:
    kinds, rate = optuna.distributions, template.settings.default_alpha(template.optimizer)
    space = {
        name: kinds.CategoricalDistribution(each) for name, each in SPACES[corpus.kind].items()
    }
    space["alpha"] = kinds.FloatDistribution(
        rate / RATE_RANGE, min(rate * RATE_RANGE, 10), log=True
    )
    space["ns_exponent"] = kinds.FloatDistribution(0, 1)
    left_out = set(fixed)
    if not template.negative:
        left_out |= {"ns_exponent"}
    if corpus.kind == "graph" and (
        len(set(cast(WalkStore, corpus.tokens).rule[1:])) > 1 or left_out & set(WALKING)
    ):
        left_out |= set(WALKING)
    if not (space := {name: each for name, each in space.items() if name not in left_out}):
        raise SettingError("every setting that tune searches was given, so use train")
    return space


def _search(
    optuna: Any, space: dict[str, Any], attempt: Any, trials: int, template: Word2Vec
) -> Iterator[tuple[Trial, Word2Vec | None]]:
    verbosity, seen = optuna.logging.get_verbosity(), set[tuple]()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    sampler = optuna.samplers.TPESampler(n_startup_trials=FIRST_BATCH, seed=template.seed % 2**32)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    optuna.logging.set_verbosity(verbosity)
    on_gpu = choose_device(template.device).gpu is not None
    while trials > 0:
        asked = [study.ask(space) for _ in range(min(trials, BATCH if seen else FIRST_BATCH))]
        batch = [{name: _rounded(each.params[name]) for name in space} for each in asked]
        new = {tuple(map(settings.get, SHAPING)) for settings in batch} - seen
        # Trials with new shapes run side by side, so that their kernels compile at the same time.
        threads = min(len(new), template.workers, COMPILING) if on_gpu and is_small(template) else 1
        for each, (trial, model) in zip(
            asked, in_order(attempt, batch, threads, slow_start=False), strict=True
        ):
            study.tell(each, _merit(trial))
            yield trial, model
        seen, trials = seen | new, trials - len(asked)


def _rounded(value: Any) -> Any:
    """So that it is short to type."""
    return float(f"{value:.2g}") if isinstance(value, float) else value
