"""What a user waits for: whole `w2v train` processes, from the raw files to the model file.

python -m benchmarks.process --data DIR
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import click
import pyarrow as pa
from pyarrow import csv, parquet
from xopen import xopen

from benchmarks.datasets import Datasets, data_option
from benchmarks.harness import device_option, heading, row, seconds

OPTIONS = ["--skipgram", "--vector-size", "128", "--alpha", "0.025"]
HEADINGS = ["Input", "Seconds", "Peak MB", "Start and exit", "Read", "Prepare", "Train", "Save"]
# A child's peak memory starts from its parent's, so a small process comes between.
MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run([sys.executable, *sys.argv[1:]], check=True)
print(time.perf_counter() - started)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def run_command(*arguments: object, caches: Path | None = None) -> tuple[float, float, dict]:
    """(seconds, peak bytes of host memory, the report)"""
    folders = {"NUMBA_CACHE_DIR": str(caches), "CUPY_CACHE_DIR": str(caches)} if caches else {}
    command = [sys.executable, "-c", MEASURE, "-m", "w2v", *map(str, arguments), "-q", "--json"]
    printed = subprocess.check_output(command, env=os.environ | folders, text=True)
    *report, spent, kilobytes = printed.splitlines()
    return float(spent), 1024 * int(kilobytes), json.loads("".join(report))


def report_command(name: str, command: list, count: int, caches: Path | None = None) -> None:
    """A row for the median of so many runs."""
    runs = [run_command(*command, caches=caches) for _ in range(count)]
    spent, memory, facts = sorted(runs, key=lambda run: run[0])[count // 2]
    phases = [spent - sum(facts["seconds"].values()), *facts["seconds"].values()]
    row(name, f"{spent:.2f}", f"{memory / 1e6:,.0f}", *(f"{phase:.2f}" for phase in phases))


def write_forms(data: Datasets) -> dict[str, list[Path]]:
    """wiki18m, and ten copies of it, in each form."""
    text, folder = data.wiki.read_bytes(), data.scratch
    table = pa.table({"text": text.decode().splitlines()})
    with (folder / "ten.txt").open("wb") as file:
        file.writelines([text] * 10)
    for suffix in ("gz", "zst"):
        with xopen(folder / f"one.{suffix}", "wb") as file:
            file.write(text)
    parquet.write_table(table, folder / "one.parquet")
    csv.write_csv(table, folder / "one.csv")
    os.sync()  # or the first save would wait for these
    return {
        "Plain text": [data.wiki],
        "Parquet": [folder / "one.parquet"],
        "CSV": [folder / "one.csv"],
        "Ten copies: plain text": [folder / "ten.txt"],
        "Ten gzip shards": [folder / "one.gz"] * 10,
        "Ten zstd shards": [folder / "one.zst"] * 10,
        "Ten Parquet files": [folder / "one.parquet"] * 10,
    }


def gensim_phrases(text: Path) -> None:
    from gensim.models.phrases import Phrases
    from gensim.models.word2vec import LineSentence

    for _ in Phrases(LineSentence(text)).freeze()[LineSentence(text)]:
        pass


@click.command()
@data_option
@device_option
@click.option("--repeats", default=3, show_default=True, help="The median is shown.")
@click.option("--gensim", is_flag=True, help="Also time gensim's Phrases.")
def main(data: Datasets, device: str, repeats: int, gensim: bool) -> None:
    def report(name: str, arguments: list, count: int) -> None:
        command = ["train", *arguments, "-o", data.scratch / "m", *OPTIONS, "--device", device]
        report_command(name, command, count, data.scratch / "caches")

    forms = write_forms(data)
    heading(HEADINGS)
    report("Plain text, empty compile caches", [data.wiki], 1)
    for name, arguments in [("With `--phrases`", [data.wiki, "--phrases"]), *forms.items()]:
        report(name, arguments, repeats)
    if gensim:
        row("gensim's Phrases alone", f"{seconds(lambda: gensim_phrases(data.wiki)):.1f}")


if __name__ == "__main__":
    main()
