"""What `w2v train` says when it is done."""

import dataclasses
import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from w2v.api.plan import Plan
from w2v.corpus import Corpus
from w2v.cuda.shapes import as_card
from w2v.formats.output import is_open_as

NOUNS = {"text": ("lines", "words"), "sessions": ("sessions", "items"), "graph": ("walks", "nodes")}
MANY = 0.1  # repeats


class Report:
    def __init__(self, plan: Plan, output: Path) -> None:
        self._plan, self._output, self._since = plan, output, time.perf_counter()
        self._facts: dict[str, Any] = {"model": str(output)}
        self._seconds: dict[str, float] = {}

    def lap(self, name: str) -> None:
        now = time.perf_counter()
        self._seconds[name], self._since = now - self._since, now

    def add_corpus(self, corpus: Corpus) -> None:
        self._facts |= {
            "kind": corpus.kind,
            "files": corpus.file_count,
            "tokenize": corpus.tokenizer,
        }
        self._facts |= {"tokens": corpus.token_count, "sentences": corpus.sentence_count}
        if corpus.phrases.passes:
            self._facts["phrases"] = corpus.phrases.size
        if self._plan.start.known is not None:
            self._facts["found"] = self._plan.start.found_in(corpus)

    def add_result(self, result: Any) -> None:
        facts, words, uses = self._facts, result.wv, self._plan.uses
        facts |= {"objective": self._plan.name, "vocabulary": len(words)}
        if hasattr(result, "dv"):
            facts["tags"] = len(result.dv)
        if "features" in uses and words.subwords:
            facts["with_features"] = sum(map(words.subwords.has_features, words))
        if uses & {"init", "lock"}:
            facts["locked"] = int(words.locked.sum())
        is_counted = self._plan.is_one_run and result.network.recommender and result.report.kept
        if is_counted:
            facts["repeats"] = result.network.recommender.repeats
        if self._plan.ensemble:
            facts["runs"] = len(result)
        elif self._plan.is_one_run and (run := result.report):
            facts |= {name: getattr(run, name) for name in ("device", "kernel", "loss")}
            facts["words_per_second"] = run.words_per_second
            if as_card() and run.device != "cpu":
                facts["as_card"] = as_card()
            if run.traffic:
                facts |= {"ranks": result.rank_count, "traffic": dataclasses.asdict(run.traffic)}
            read, whole, save = self._seconds.values()
            self._seconds = {
                "read": read,
                "prepare": whole - run.seconds,
                "train": run.seconds,
                "save": save,
            }
        facts["seconds"] = self._seconds

    def show(self, as_json: bool, quiet: bool) -> None:
        show_report(self._facts, _plain_report, self._output, as_json, quiet)


def show_report(
    facts: dict[str, Any],
    plain: Callable[[dict[str, Any]], str],
    output: Path,
    as_json: bool,
    quiet: bool,
) -> None:
    if as_json or not quiet:
        is_taken = is_open_as(output, 1) and not output.is_char_device()  # by the model
        click.echo(json.dumps(facts) if as_json else plain(facts), err=is_taken)


def _plain_report(report: dict[str, Any]) -> str:
    counted = {
        "phrases": "pairs",
        "tags": "vectors",
        "with_features": "words",
        "found": "words",
        "locked": "words",
        "runs": "in the mean",
    }
    lines, words = NOUNS[report["kind"]]
    files = f"{report['files']:,} file" + "s" * (report["files"] != 1)
    rows: dict[str, str] = {
        "model": click.format_filename(report["model"]),
        "corpus": f"{report['tokens']:,} tokens in {report['sentences']:,} {lines}, from {files}",
        "vocabulary": f"{report['vocabulary']:,} {words}",
        **{
            name.removeprefix("with_"): f"{report[name]:,} {unit}"
            for name, unit in counted.items()
            if name in report
        },
    }
    if "repeats" in report:
        advice = "; recommend leaves those out unless --repeats" * (report["repeats"] >= MANY)
        rows["repeats"] = f"{report['repeats']:.1%} of next events{advice}"
    if report.get("loss"):
        losses = ["none" if loss is None else f"{loss:.4f}" for loss in report["loss"]]
        rows["loss"] = " ".join(losses if len(losses) <= 10 else [*losses[:5], "...", *losses[-4:]])
        speed = f"{report['words_per_second'] / 1e6:,.1f}M words/s"
        rows["speed"] = f"{speed} on {report['device']}, in {report['kernel']}"
    rows["seconds"] = ", ".join(f"{name} {value:.2f}" for name, value in report["seconds"].items())
    if traffic := report.get("traffic"):
        rows["ranks"] = (
            f"{report['ranks']}; each sent {traffic['bytes_sent'] / 1e6:,.0f} MB through "
            f"{traffic['link']}, in {traffic['seconds']:.2f} s"
        )
    return "\n".join(f"{name:<12}{value}" for name, value in rows.items())
