"""What `w2v train` does with its options."""

import contextlib
import dataclasses
import json
import sys
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from w2v.aliases import Key
from w2v.commands.outputs import check_output, is_model, keep_private
from w2v.config import Runtime, Settings
from w2v.corpus import input_files, read_files
from w2v.devices import choose_device
from w2v.errors import EmptyCorpusError, SettingError, W2VError
from w2v.formats.model_file import is_model_file, read_model_file
from w2v.formats.output import check_room, check_writable, is_open_as
from w2v.messages import log, remarks_on_stderr
from w2v.models import Doc2Vec, Word2Vec
from w2v.models.base import Model
from w2v.models.keywords import OPTIMIZERS_USING
from w2v.models.sources import restore_integers
from w2v.ranks import ALONE, Ranks, join
from w2v.training.checkpoint import CHECKPOINT_SECONDS, Checkpoint
from w2v.training.storage import load_network
from w2v.vectors import KeyedVectors, open_vectors

DECIDE_ALPHA = {"optimizer", "sg", "hs"}  # with another of these, a model's rate no longer suits


def run(given: dict[str, Any]) -> None:
    ranks = join() if given["distributed"] else ALONE
    every = CHECKPOINT_SECONDS if given["checkpoint_every"] is None else given["checkpoint_every"]
    with remarks_on_stderr(not given["quiet"]) if ranks.rank == 0 else _silence():
        with ranks.together():
            if ranks.rank == 0:
                _check_files(given)
            model, starting_vectors = _make_model(given)
            if given["checkpoint"]:  # it is refused before the reading
                Checkpoint(given["checkpoint"], every, model.settings, ranks)
            _settle_device(model, ranks)
            started = time.perf_counter()
            extras = _read(model, starting_vectors, given)

            if ranks.rank == 0:
                tables = model.network.tables()
                check_room(given["output"], sum(table.read().nbytes for *_, table in tables))

        read = time.perf_counter()
        model.train(
            start_alpha=given["alpha"], checkpoint=given["checkpoint"], checkpoint_every=every
        )
        trained = time.perf_counter()
        if ranks.rank:
            return
        assert model.report is not None
        if not model.report.kept:
            raise EmptyCorpusError("the corpus has nothing for this model, so none is written")
        model.save(given["output"])
        seconds = {
            "read": read - started,
            "prepare": trained - read - model.report.seconds,
            "train": model.report.seconds,
            "save": time.perf_counter() - trained,
        }
        report = _report(model, given["output"], extras, seconds)
        model_is_on_stdout = is_open_as(given["output"], 1) and not given["output"].is_char_device()
        if given["as_json"]:
            click.echo(json.dumps(report), err=model_is_on_stdout)
        elif not given["quiet"]:
            click.echo(_plain_report(report), err=model_is_on_stdout)


@contextlib.contextmanager
def _silence() -> Iterator[None]:
    """For the ranks after the first, which hears of their errors and speaks for all."""
    log.disabled = True
    warnings.simplefilter("ignore")
    try:
        yield
    except (W2VError, OSError, MemoryError, click.UsageError, KeyboardInterrupt):
        sys.exit(0)  # mpiexec would mix its status with that of rank 0


def _settle_device(model: Model, ranks: Ranks) -> None:
    device = choose_device(ranks.place(model.device))
    model.device = str(device)
    where = device.model or f"{model.workers} thread{'s' * (model.workers > 1)}"
    places = ", ".join(dict.fromkeys(ranks.gather(f"{device} ({where})")))
    team = f", with {ranks.count} rank{'s' * (ranks.count > 1)}" if model.distributed else ""
    log.info("Training %s on %s%s", model.settings.objective_name, places, team)


def _check_files(given: dict[str, Any]) -> None:
    inputs = input_files(given["corpus"]) + [
        given[name] for name in ("init", "lock") if given[name]
    ]
    check_output(given["output"], is_model, inputs, given["force"])
    if given["init"]:
        keep_private(given["init"])
    if checkpoint := given["checkpoint"]:
        check_writable(checkpoint, inputs)
        if checkpoint.resolve() == given["output"].resolve():
            raise SettingError("--checkpoint and --output must be different files")


def _chosen_settings(given: dict[str, Any]) -> dict[str, Any]:
    """Only those that were typed."""
    names = {field.name for field in dataclasses.fields(Settings)} - {"documents"}
    chosen = {
        name: given[name]
        for name in names & given.keys()
        if given[name] is not None and given[name] is not False
    }
    if given["skipgram"] or given["cbow"] or given["dbow_words"]:
        chosen["sg"] = not given["cbow"]
    if given["hs"]:
        chosen.setdefault("negative", 0)
    return chosen | {"documents": bool(given["documents"])}


def _make_model(given: dict[str, Any]) -> tuple[Model, KeyedVectors | None]:
    """A new model or the --init one, and any bare vectors to start from."""
    inherited: dict[str, Any] = {"epochs": 10} if given["documents"] else {}
    chosen, init, network, vectors = _chosen_settings(given), given["init"], None, None
    if init and is_model_file(init) and "settings" in read_model_file(init).meta:
        network, old = load_network(read_model_file(init, mapped=False))
        inherited = dataclasses.asdict(old)
        if any(chosen[name] != inherited[name] for name in chosen.keys() & DECIDE_ALPHA):
            del inherited["alpha"]
        if old.documents and not given["documents"]:
            raise SettingError(f"{init} holds paragraph vectors. Add --documents to train it on")
    elif init:
        vectors = open_vectors(init)
        inherited["vector_size"] = vectors.vector_size
    settings = Settings(**inherited | chosen)
    if init and settings.vector_size != inherited["vector_size"]:
        raise SettingError(f"--vector-size must be {inherited['vector_size']}, as it is in {init}")
    for name, users in OPTIMIZERS_USING.items():
        if name in chosen and settings.optimizer not in users:
            raise click.UsageError(f"--{name} needs --optimizer {' or '.join(users)}")

    runtime = Runtime(
        device=given["device"],
        workers=given["workers"],
        encoding=given["encoding"],
        tagged_lines=given["documents"] == "tagged",
        padding={None: ..., "none": None}.get(given["padding"], given["padding"]),
        progress=not given["quiet"],
        distributed=given["distributed"],
    )
    kind = Doc2Vec if settings.documents else Word2Vec
    return kind.assemble(settings, runtime, network), vectors


def _read(model: Model, vectors: KeyedVectors | None, given: dict[str, Any]) -> dict[str, int]:
    """Builds the vocabulary and sets the locks. Returns what the report should say of that."""
    to_lock = _listed_words(given["lock"], model) if given["lock"] else []
    if given["lock_init"] and vectors is None:
        model.lock(model.wv)
        if isinstance(model, Doc2Vec):
            model.lock_tags(model.dv)
    found = len(model.wv)
    model.build_vocab(corpus_file=given["corpus"], update=True)
    if vectors is not None:
        found = model.init_vectors(vectors, lock=given["lock_init"])

    known = [word for word in to_lock if word in model.wv]
    if given["lock"] and not known:
        raise SettingError(
            f"no word in {given['lock']} is in the vocabulary, so none can be locked"
        )
    if missing := len(to_lock) - len(known):
        log.warning("Warning: %s words in %s are not in the vocabulary", missing, given["lock"])
    model.lock(known)

    extras = {"tags": len(model.dv)} if isinstance(model, Doc2Vec) else {}
    if given["init"]:
        extras["found"] = found
    if given["init"] or given["lock"]:
        extras["locked"] = len(model.locked_words)
    return extras


def _listed_words(path: Path, model: Model) -> list[Key]:
    listed = read_files([path], workers=1, tokenizer=model.tokenize, encoding=model.encoding)
    restore_integers(listed, model.network)
    return [key for batch in listed.keys.batches() for key in batch]


def _report(
    model: Model, output: Path, extras: dict[str, int], seconds: dict[str, float]
) -> dict[str, Any]:
    assert model.report is not None
    traffic = model.report.traffic
    return {
        "model": str(output),
        "objective": model.settings.objective_name,
        "device": model.report.device,
        "kernel": model.report.kernel,
        "vocabulary": len(model.wv),
        **extras,
        "tokens": model.corpus_total_words,
        "sentences": model.corpus_count,
        "loss": model.report.loss,
        "words_per_second": model.report.words_per_second,
        "seconds": seconds,
        **({"ranks": model.rank_count, "traffic": dataclasses.asdict(traffic)} if traffic else {}),
    }


def _plain_report(report: dict[str, Any]) -> str:
    losses = ["none" if loss is None else f"{loss:.4f}" for loss in report["loss"]]
    counted = {"tags": "vectors", "found": "words", "locked": "words"}
    rows: dict[str, str] = {
        "model": click.format_filename(report["model"]),
        "corpus": f"{report['tokens']:,} tokens in {report['sentences']:,} lines",
        "vocabulary": f"{report['vocabulary']:,} words",
        **{name: f"{report[name]:,} {unit}" for name, unit in counted.items() if name in report},
        "loss": " ".join(losses if len(losses) <= 10 else [*losses[:5], "...", *losses[-4:]]),
        "speed": f"{report['words_per_second'] / 1e6:,.1f}M words/s on {report['device']}, "
        f"in {report['kernel']}",
        "seconds": ", ".join(f"{name} {value:.2f}" for name, value in report["seconds"].items()),
    }
    if traffic := report.get("traffic"):
        rows["ranks"] = (
            f"{report['ranks']}; each sent {traffic['bytes_sent'] / 1e6:,.0f} MB through "
            f"{traffic['link']}, in {traffic['seconds']:.2f} s"
        )
    return "\n".join(f"{name:<12}{value}" for name, value in rows.items())
