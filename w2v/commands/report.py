"""What `w2v train` says when it is done."""

import dataclasses
import json
from pathlib import Path
from typing import Any

import click

from w2v.api.base import Model
from w2v.corpus import Corpus
from w2v.cuda.shapes import as_card
from w2v.formats.output import is_open_as

NOUNS = {"text": ("lines", "words"), "sessions": ("sessions", "items"), "graph": ("walks", "nodes")}


def print_report(report: dict[str, Any], given: dict[str, Any], plain: str | None = None) -> None:
    output = given["output"]
    if given["as_json"] or not given["quiet"]:
        text = json.dumps(report) if given["as_json"] else plain or _plain_report(report)
        click.echo(text, err=is_open_as(output, 1) and not output.is_char_device())


def describe_corpus(corpus: Corpus) -> dict[str, Any]:
    return {
        "kind": corpus.kind,
        "files": corpus.file_count,
        "tokens": corpus.token_count,
        "sentences": corpus.sentence_count,
        "tokenize": corpus.tokenizer,
        **({"phrases": corpus.phrases.size} if corpus.phrases.passes else {}),
    }


def report_of(
    model: Model, output: Path, extras: dict[str, Any], seconds: dict[str, float]
) -> dict[str, Any]:
    assert model.report is not None
    traffic = model.report.traffic
    return {
        "model": str(output),
        "objective": model.settings.objective_name,
        "device": model.report.device,
        "kernel": model.report.kernel,
        **({"as_card": as_card()} if as_card() and model.device != "cpu" else {}),
        "vocabulary": len(model.wv),
        **extras,
        "loss": model.report.loss,
        "words_per_second": model.report.words_per_second,
        "seconds": seconds,
        **({"ranks": model.rank_count, "traffic": dataclasses.asdict(traffic)} if traffic else {}),
    }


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
    if "loss" in report:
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
