"""`tune`: searches the settings that were not given, with Optuna."""

import contextlib
import functools
import math
import numbers
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from w2v.api.base import Model
from w2v.api.keywords import take
from w2v.api.plan import Plan
from w2v.base.messages import interrupt_heard, log
from w2v.base.resources import in_order
from w2v.corpus import Corpus
from w2v.devices import choose_device
from w2v.errors import (
    CombinationError,
    EmptyCorpusError,
    SettingError,
    Terminated,
    TrainingError,
    W2VError,
)
from w2v.studies.hidden_links import HiddenLinks
from w2v.studies.holdouts import Holdout, with_walks
from w2v.studies.next_item import NextItem
from w2v.studies.runs import is_small, many_runs
from w2v.studies.training import trained
from w2v.studies.word_tests import WordTests
from w2v.vectors.intervals import Estimate
from w2v.vectors.scoring import WordTest, read_tests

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
RATE_SPAN = 4  # times the default, either way
COMPILING = 8  # threads
FIRST_BATCH, BATCH = 20, 4  # trials that are chosen at once. The first are drawn at random


Scores = dict[str, dict[str, Estimate]]  # by model or baseline, and then by measure


class Trial(NamedTuple):
    settings: dict[str, Any]  # those that were searched; none for the defaults
    score: float | None  # on the search's half of the tests; None if training exploded


@dataclass
class Tuning:
    model: Any  # with the best settings, trained on all the data
    settings: dict[str, Any]  # those that were given, and the best of those that were searched
    trials: list[Trial]
    _scores: Scores
    _holdout: Holdout

    @functools.cached_property
    def scores(self) -> Scores:
        """Of the defaults, the best and the baselines, on tests that the search never saw. The
        baselines are worked out only now, so that the model can be saved first."""
        try:
            return self._scores | self._holdout.baselines()
        except MemoryError:
            log.warning("There is not enough memory for the baselines")
            return self._scores


def tune(
    corpus: Any,
    trials: int = 100,
    pairs: Any = None,
    analogies: Any = None,
    *,
    progress: bool = True,
    **options: Any,
) -> Tuning:
    """Sessions are scored on their held-out last items, graphs on hidden edges, and text on files
    of rated `pairs` or of `analogies`. The other options are those of `w2v.train`.

    Ctrl-C ends the search, and keeps the best so far.
    """
    optuna = _require_optuna(trials)
    if isinstance(corpus, Corpus) and corpus.kind == "graph":
        corpus = with_walks(corpus, **_apart(options)[1])
    plan = Plan.of(corpus, options | {"progress": progress}, "tune")
    tests = read_tests(analogies, pairs)
    if plan.reading.kind == "text" and not tests:
        raise SettingError(
            "text can be tuned only against a test of yours, since the training loss misleads. "
            "Give pairs (--pairs), a file of two words and a rating on each line, or analogies "
            "(--analogies)"
        )
    if "init" in plan.uses and not tests:
        if plan.reading.kind == "graph":
            raise CombinationError(
                "the model of --init has seen the edges that would be hidden. Tune without it, or "
                "against --pairs"
            )
        warnings.warn("the scores are too high if --init was trained on these events", stacklevel=2)
    corpus, each = plan.read(corpus), plan.for_runs(keeps_counts=True)
    template = each.untrained(corpus)
    holdout = _holdout(corpus, template, tests)
    space = _space(optuna, corpus, template, {*options})

    def attempt(searched: dict[str, Any]) -> tuple[Trial, Model | None]:
        settings, walking = _apart(searched)
        data, trial = holdout.training_corpus(**walking), each.changed(**settings)
        with contextlib.suppress(TrainingError, EmptyCorpusError):
            if not math.isnan(score := holdout.score(model := trial.train(trial.untrained(data)))):
                return Trial(searched, score), model
        return Trial(searched, None), None

    best, best_model = attempt({})
    done, scores = [best], {"defaults": holdout.report(best_model)} if best_model else {}
    with (
        _until_ctrl_c("The search is stopped, and the best so far is kept"),
        many_runs(trials, "trials", plan.runtime) as bar,
    ):
        bar.update()
        for trial, model in _search(optuna, space, attempt, trials - 1, template):
            done.append(trial)
            if _merit(trial) > _merit(best):
                best, best_model = trial, model
                bar.set_postfix_str(f"best {best.score:.4f}", refresh=False)
            bar.update()
    if not best_model:
        raise TrainingError(f"all {len(done)} trials exploded. Lower alpha, or leave it out")
    scores["best"] = holdout.report(best_model)

    settings, walking = _apart(best.settings)
    final: Any = best_model
    if holdout.corpus is not corpus or plan.ensemble or plan.checkpoint:
        with _until_ctrl_c("The last training did not finish, so the model is the best trial's"):
            final = trained(plan.changed(**settings), with_walks(corpus, **walking))
    return Tuning(final, options | {"seed": template.seed} | best.settings, done, scores, holdout)


@contextlib.contextmanager
def _until_ctrl_c(warning: str) -> Iterator[None]:
    """SIGTERM does not mean that this is enough, so it ends the whole run."""
    try:
        yield
    except Terminated:
        raise
    except (KeyboardInterrupt, TrainingError) as error:
        interrupt_heard.set()
        log.warning(f"{warning}. {error}".strip(". "))


def _apart(searched: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The model's settings, and those of the walks."""
    settings = dict(searched)
    return settings, take(settings, WALKING)


def _require_optuna(trials: int) -> Any:
    if not (isinstance(trials, numbers.Integral) and trials >= 1):
        raise SettingError(f"trials must be at least 1, not {trials!r}")
    try:
        import optuna
    except ImportError as error:
        raise W2VError("tuning needs Optuna. Run pip install optuna") from error
    return optuna


def _merit(trial: Trial) -> float:
    return -1.0 if trial.score is None else trial.score


def _holdout(corpus: Corpus, template: Model, tests: list[WordTest]) -> Holdout:
    rng = np.random.default_rng(template.seed)
    if tests:
        return WordTests(corpus, rng, tests)
    if corpus.kind == "sessions" and not template.negative:
        raise SettingError("the next item is ranked by output vectors, which need negative > 0")
    return (NextItem if corpus.kind == "sessions" else HiddenLinks)(corpus, rng)


def _space(optuna: Any, corpus: Corpus, template: Model, left_out: set[str]) -> dict[str, Any]:
    kinds, rate = optuna.distributions, template.settings.default_alpha(template.optimizer)
    space = {name: kinds.CategoricalDistribution(it) for name, it in SPACES[corpus.kind].items()}
    space["alpha"] = kinds.FloatDistribution(rate / RATE_SPAN, min(rate * RATE_SPAN, 10), log=True)
    space["ns_exponent"] = kinds.FloatDistribution(0, 1)
    if not template.negative:
        left_out |= {"ns_exponent"}
    if template.settings.documents:  # PV-DBOW would have no words to score
        left_out |= {"sg"}
    if left_out & {*WALKING} or any(getattr(corpus.reading, name, 1) != 1 for name in WALKING):
        left_out |= {*WALKING}
    if not (space := {name: each for name, each in space.items() if name not in left_out}):
        raise SettingError("every setting that tune searches was given, so use train")
    return space


def _search(
    optuna: Any, space: dict[str, Any], attempt: Any, trials: int, template: Model
) -> Iterator[tuple[Trial, Model | None]]:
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
        results = in_order(attempt, batch, threads, slow_start=False)
        for each, (trial, model) in zip(asked, results, strict=True):
            study.tell(each, _merit(trial))
            yield trial, model
        seen, trials = seen | new, trials - len(asked)


def _rounded(value: Any) -> Any:
    """So that it is short to type."""
    return float(f"{value:.2g}") if isinstance(value, float) else value
