"""`w2v train`: its options reach the model, its report is true, and its errors lose nothing."""

import gzip
import json
import os
import pty
import re
import signal
import subprocess
import sys
import termios
import unicodedata

import pytest

from tests.models.planted import SENTENCES, saved, trained, word_purity, write_lines
from tests.vectors.samples import run
from w2v import Doc2Vec, Word2Vec

SHAPE = ["--vector-size", 16, "--min-count", 1, "--sample", 0]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_lines(tmp_path / "text", SENTENCES)
    return tmp_path


def train(device, *options, corpus="text", stdin=None):
    return run("train", corpus, "-o", "m", "--device", device, *SHAPE, *options, stdin=stdin)


def test_the_report_says_what_was_done(device):
    result = train(device, "--json", "--epochs", 3)
    report, model = json.loads(result.stdout), Word2Vec.load("m")
    assert f"Training CBOW with negative sampling on {device}" in result.stderr.splitlines()[0]
    assert report["device"].startswith(device)
    assert (report["vocabulary"], report["tokens"]) == (60, 6000)
    assert report["loss"] == model.loss_history
    assert report["words_per_second"] == pytest.approx(18_000 / report["seconds"]["train"])
    assert min(report["seconds"][step] for step in ("read", "train", "save")) > 0
    assert word_purity(model) == 1

    plain = train(device, "--epochs", 3)
    assert "6,000 tokens in 300 lines" in plain.stdout
    assert f"{model.loss_history[-1]:.4f}" in plain.stdout
    assert "\r" not in plain.stderr
    assert train(device, "--quiet").output == ""


@pytest.mark.parametrize(
    ("options", "settings"),
    [
        ("--cbow --seed 9 --epochs 2 --workers 3", {"seed": 9, "epochs": 2}),
        ("--skipgram --hs", {"sg": 1, "hs": 1, "negative": 0}),
        ("--hs --negative 5 --ns-exponent 0", {"hs": 1, "ns_exponent": 0}),
        (
            "--alpha 0.03 --min-alpha 0 --sample 0.003",
            {"alpha": 0.03, "min_alpha": 0, "sample": 0.003},
        ),
        ("--window 15 --max-final-vocab 50", {"window": 15, "max_final_vocab": 50}),
        ("--skipgram --optimizer rmsprop --rho 0.9", {"sg": 1, "optimizer": "rmsprop", "rho": 0.9}),
    ],
)
def test_the_file_is_the_one_that_the_library_makes(device, folder, options, settings):
    assert train(device, *options.split()).exit_code == 0
    assert (folder / "m").read_bytes() == saved(trained(device, **settings))


@pytest.mark.parametrize(
    ("options", "mode"),
    [
        ("", {"dm": 1}),
        ("--skipgram --window 0", {"dm": 0, "window": 0}),
        ("--dbow-words --hs", {"dm": 0, "dbow_words": 1, "hs": 1, "negative": 0}),
    ],
)
def test_documents_are_numbered_or_tagged(device, folder, options, mode):
    expected = trained(device, **mode).dv.vectors.tobytes()
    train(device, "--documents", "lines", *options.split())
    assert Doc2Vec.load("m").dv[range(300)].tobytes() == expected

    write_lines(folder / "tagged", ([f"d{i}\t", *words] for i, words in enumerate(SENTENCES)))
    train(device, "--documents", "tagged", *options.split(), corpus="tagged")
    assert Doc2Vec.load("m").dv[[f"d{i}" for i in range(300)]].tobytes() == expected
    assert run("nearest", "m", "d0", "--documents").stdout.startswith("d")


def test_messy_copies_give_the_same_file(device, folder):
    clean = (folder / "text").read_text().replace("a", "á")
    (folder / "text").write_text(clean, encoding="utf-8")
    train(device)
    expected = (folder / "m").read_bytes()
    spaced = clean.replace(" b", "\tb").replace(" c", "\xa0c").replace(" d", "\u3000 d")
    ends = clean.replace("\nb", "\r\nb").replace("\nc", "\rc").replace("\nd", "\n\n \nd").rstrip()
    for content, options in [
        (spaced.encode("utf-8-sig"), []),
        (unicodedata.normalize("NFD", ends).encode(), []),
        (gzip.compress(clean.encode()), []),
        (clean.encode("latin-1"), ["--encoding", "latin-1"]),
        (clean.encode("utf-16"), ["--encoding", "utf-16"]),
    ]:
        (folder / "messy").write_bytes(content)
        assert train(device, *options, corpus="messy").exit_code == 0
        assert (folder / "m").read_bytes() == expected


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (b"", "", "the corpus is empty"),
        (b"a a a\n", "", "only one distinct word"),
        (b"a\nb\n", "", "no sentence has two words"),
        (b"caf\xe9 noir\n", "", "--encoding"),
        ("a b".encode("utf-16"), "", "--encoding"),
        (gzip.compress(b"a b c\n" * 99)[:-9], "", "truncated"),
        (None, "--min-count 9999", "--min-count"),
        (None, "--documents tagged", "there is no tab"),
        (None, "--negative 0", "negative=0"),
        (None, "--workers -1", "workers"),
        (None, "--epochs 0", "epochs"),
        (None, "--rho 0.5", "rho needs optimizer"),
        (None, "--sample nan", "sample"),
        (None, "--alpha 50", "alpha"),
        (None, "--alpha 10 --optimizer rmsprop", "Lower alpha"),
        (None, "--device cuda:999", "cuda"),
        (None, "--init missing", "missing"),
        (None, "--lock missing", "missing"),
        (None, "-o text", "it is also an input"),
        (None, "-o nowhere/m", "there is no folder"),
        (None, "-o /dev/full", "No space left"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_error_is_one_line_and_loses_nothing(folder, content, options, message):
    if content is not None:
        (folder / "text").write_bytes(content)
    Word2Vec().save("m")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    result = train("cpu", *options.split())
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr.splitlines()[-1]
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.parametrize(
    "options", ["--skipgram --cbow", "--dbow-words", "--lock-init", "--window five"]
)
def test_wrong_usage_has_its_own_status(options):
    result = train("cpu", *options.split())
    assert result.exit_code == 2
    assert options.split()[0] in result.stderr


def test_a_pipe_in_another_process_gives_the_same_file(device, folder):
    command = [sys.executable, "-m", "w2v", "train", "-", "-o", "m", "--device", device]
    subprocess.run([*command, *map(str, SHAPE)], input=(folder / "text").read_bytes(), check=True)
    assert (folder / "m").read_bytes() == saved(trained(device))


def test_a_terminal_gets_a_bar_and_ctrl_c_leaves_the_old_model(device, folder):
    Word2Vec().save("m")
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    command = [sys.executable, "-m", "w2v", "train", "text", "-o", "m", "--device", device]
    with subprocess.Popen(
        [*command, *map(str, SHAPE), "--epochs=10000000"], stderr=terminal
    ) as process:
        os.close(terminal)
        try:
            shown = b""
            while not re.search(
                rb"epoch \d+: +\d+% \|.*\d[kMG]? words/s, loss \d\.\d+, [\d:]+ left", shown
            ):
                shown += os.read(screen, 4096)
                assert len(shown) < 5000, shown
        finally:
            process.send_signal(signal.SIGINT)
    os.close(screen)
    assert process.returncode == 130
    assert (folder / "m").read_bytes() == saved(Word2Vec())


def test_a_corpus_that_comes_through_standard_input_is_not_overwritten(folder):
    before = (folder / "text").read_bytes()
    command = [sys.executable, "-m", "w2v", "train", "-", "-o", "text", "--device", "cpu"]
    with open("text", "rb") as corpus:
        result = subprocess.run(command, stdin=corpus, capture_output=True, text=True)
    assert "it is also an input" in result.stderr
    assert (result.returncode, (folder / "text").read_bytes()) == (1, before)
