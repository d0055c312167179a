"""What `w2v tune`, `w2v compare` and `w2v train --ensemble` do with their options."""

import json
import shlex
import time
from typing import Any

import click
from click.core import ParameterSource

from w2v.api.keywords import SUBWORD_NAMES
from w2v.api.word2vec import Word2Vec
from w2v.base.keys import one_line
from w2v.base.messages import log, remarks_on_stderr
from w2v.commands.inputs import corpus_kind, features_of, keywords_of, phrase_settings, read_corpus
from w2v.commands.overwriting import check_output, is_model
from w2v.commands.report import describe_corpus, print_report
from w2v.corpus import Corpus
from w2v.corpus.files.paths import input_files
from w2v.devices import choose_device
from w2v.studies.ensemble import Ensemble, check_size

OF_TUNE_ALONE = {"trials", "pairs", "analogies", "as_json", "quiet", "force", "output", "corpus"}


def _keywords(given: dict[str, Any]) -> dict[str, Any]:
    """Without those that only say how to read."""
    keywords = keywords_of(given)
    return {name: keywords[name] for name in keywords.keys() - {"tokenize", "padding", "encoding"}}


def _read(given: dict[str, Any]) -> Corpus:
    """All that can be refused is refused first."""
    settings = keywords_of(given)
    reader = Word2Vec(**{name: settings[name] for name in settings.keys() - SUBWORD_NAMES})
    choose_device(reader.device)
    if "output" in given:
        others = [given.get("features"), *given.get("pairs", ()), *given.get("analogies", ())]
        inputs = input_files(given["corpus"]) + [path for path in others if path]
        check_output(given["output"], is_model, inputs, given["force"])
    return read_corpus(given, reader, given["tokenize"] or "auto")


def train_ensemble(given: dict[str, Any]) -> None:
    check_size(given["ensemble"])
    with remarks_on_stderr(not given["quiet"]):
        times = [time.perf_counter()]
        corpus = _read(given)
        times.append(time.perf_counter())
        ensemble = Ensemble(corpus, given["ensemble"], given["bootstrap"], **_keywords(given))
        times.append(time.perf_counter())
        ensemble.save(given["output"])
        times.append(time.perf_counter())
    report = {
        "model": str(given["output"]),
        "runs": len(ensemble),
        "vocabulary": len(ensemble.wv),
        **describe_corpus(corpus),
        "seconds": {
            name: times[at + 1] - times[at] for at, name in enumerate(("read", "train", "save"))
        },
    }
    print_report(report, given)


def run_tuning(given: dict[str, Any]) -> None:
    from w2v.studies.tuner import check_tests, require_optuna, tune

    require_optuna(given["trials"])
    check_tests(corpus_kind(given), bool(given["pairs"] or given["analogies"]))
    fixed = _keywords(given) | {name: given[name] for name in ("p", "q") if given[name] is not None}
    with remarks_on_stderr(not given["quiet"]):
        fixed |= {"features": features_of(given)} if given["features"] else {}
        tests = given["pairs"], given["analogies"]
        result = tune(_read(given), given["trials"], *tests, subwords=given["subwords"], **fixed)
        result.model.save(given["output"])
    searched = {
        name: result.settings[name] for name in result.trials[-1].settings.keys() & result.settings
    }
    report: dict[str, Any] = {
        "model": str(given["output"]),
        "trials": len(result.trials),
        "exploded": sum(trial.score is None for trial in result.trials),
        "settings": dict(sorted(searched.items())),
        "scores": {
            name: {measure: each._asdict() for measure, each in scores.items()}
            for name, scores in result.scores.items()
        },
    }
    report["command"] = _train_command(given, report["settings"])
    print_report(report, given, _plain_tuning(report))


def _train_command(given: dict[str, Any], searched: dict[str, Any]) -> str:
    context, words = click.get_current_context(), ["w2v", "train", *given["corpus"]]
    for option in context.command.params:
        name = str(option.name)
        if (
            name not in OF_TUNE_ALONE
            and context.get_parameter_source(name) == ParameterSource.COMMANDLINE
        ):
            values = given[name] if isinstance(given[name], tuple) else [given[name]]
            words += [
                option.opts[0] if each is True else f"{option.opts[0]}={each}" for each in values
            ]
    for name, value in searched.items():
        words += [
            ["--cbow", "--skipgram"][value]
            if name == "sg"
            else f"--{name.replace('_', '-')}={value}"
        ]
    return shlex.join([*words, "-o", str(given["output"])])


def _plain_tuning(report: dict[str, Any]) -> str:
    lines = [f"Tried {report['trials']} models, of which {report['exploded']} exploded."]
    for measure in report["scores"]["best"]:
        lines += ["", f"{measure}, on tests that the search never saw, with 95% intervals:"]
        for name, scores in report["scores"].items():
            lines.append(
                "  {:<26}{:.3f}   {:.3f} to {:.3f}".format(name, *scores[measure].values())
            )
    return "\n".join([*lines, "", "The best is saved. To train it again:", report["command"]])


def run_comparison(given: dict[str, Any]) -> None:
    from w2v.studies.comparison import check_shuffles, compare

    check_shuffles(given["shuffles"], given["min_uses"])
    phrases = phrase_settings(given) if given["phrases"] else None
    with remarks_on_stderr(not given["quiet"]):
        input_files([given["a"], given["b"]])

        def read(side: str, tokenizer: str | None) -> Corpus:
            return _read(given | {"corpus": [given[side]], "phrases": False, "tokenize": tokenizer})

        first = read("a", given["tokenize"])
        second = read("b", "words" if first.tokenizer == "words" else given["tokenize"])
        if first.tokenizer != second.tokenizer:  # only the second is raw prose
            first = read("a", "words")
        limits = {name: given[name] for name in ("shuffles", "min_uses", "by_lines")}
        changes = compare(first, second, phrases=phrases, **limits, **_keywords(given))
        listed = [change for change in changes if change.q <= given["fdr"]]
        listed.sort(key=lambda change: -change.shift)  # the surest are often merely frequent
        log.info(
            "%s of %s shared words differ, at a false discovery rate of %s",
            *(f"{len(listed):,}", f"{len(changes):,}", given["fdr"]),
        )
    if given["as_json"]:
        click.echo(json.dumps([change._asdict() for change in changes]))
        return
    click.echo("word\tshift\tq\tneighbours in A\tneighbours in B\n" * bool(listed), nl=False)
    for word, shift, q, *sides in listed:
        neighbours = (" ".join(map(one_line, side)) for side in sides)
        click.echo("\t".join([one_line(word), f"{shift:.2f}", f"{q:.3f}", *neighbours]))
