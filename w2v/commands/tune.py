"""`w2v tune`."""

import shlex
from pathlib import Path
from typing import Any

import click

from w2v.base.messages import remarks_on_stderr
from w2v.commands import options, training_options
from w2v.commands.train import check_files
from w2v.devices.choice import wake_gpu


@click.command(
    cls=options.GroupedCommand, short_help="Search the settings, and save the best model."
)
@options.group(
    "The search",
    click.option("--trials", type=int, default=100, show_default=True, help="Models to try."),
    options.pairs,
    options.analogies,
)
@training_options.of_train
def tune(data: tuple[str, ...], output: Path, force: bool, as_json: bool, **parsed: Any) -> None:
    """Search the settings that are not given, and save the best model, trained on all the data.

    Sessions are scored on their held-out last items, graphs on hidden edges, and text on --pairs or
    --analogies. Ctrl-C ends the search, and keeps the best so far.
    """
    keywords = training_options.keywords(parsed)
    wake_gpu(parsed["device"])
    from w2v.commands.report import show_report
    from w2v.studies import tuner

    with remarks_on_stderr(not parsed["quiet"]):
        check_files(data, output, force, keywords, *parsed["pairs"], *parsed["analogies"])
        result = tuner.tune(data, **keywords)
        result.model.save(output)
        searched = sorted(result.settings.keys() & result.trials[-1].settings.keys())
        settings = {name: result.settings[name] for name in searched}
        report = {
            "model": str(output),
            "trials": len(result.trials),
            "exploded": sum(trial.score is None for trial in result.trials),
            "settings": settings,
            "scores": {
                name: {measure: each._asdict() for measure, each in scores.items()}
                for name, scores in result.scores.items()
            },
            "command": shlex.join(
                ["w2v", "train", *data, *_options(parsed, settings), "-o", str(output)]
            ),
        }
    show_report(report, _plain, output, as_json, parsed["quiet"])


def _options(parsed: dict[str, Any], searched: dict[str, Any]) -> list[str]:
    """Those that were typed, and those that were found."""
    words, own = [], ("trials", "pairs", "analogies", "quiet")
    for option in click.get_current_context().command.params:
        if (name := str(option.name)) in parsed and name not in own and options.was_typed(name):
            values = options.as_typed(parsed[name]) if name == "where" else parsed[name]
            for value in values if option.multiple else [values]:
                flags = {True: option.opts[:1], False: option.secondary_opts}
                words += flags[value] if isinstance(value, bool) else [f"{option.opts[0]}={value}"]
    for name, value in searched.items():
        option_name = "--" + name.replace("_", "-")
        words.append(["--cbow", "--skipgram"][value] if name == "sg" else f"{option_name}={value}")
    return words


def _plain(report: dict[str, Any]) -> str:
    lines = [f"Tried {report['trials']} models, of which {report['exploded']} exploded."]
    for measure in report["scores"]["best"]:
        lines += ["", f"{measure}, on tests that the search never saw, with 95% intervals:"]
        for name, scores in report["scores"].items():
            lines.append(
                "  {:<26}{:.3f}   {:.3f} to {:.3f}".format(name, *scores[measure].values())
            )
    return "\n".join([*lines, "", "The best is saved. To train it again:", report["command"]])
