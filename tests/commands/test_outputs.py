"""No command destroys a file, mixes its output with another, or trains on what it wrote."""

import os
import shutil
import signal
import stat
import subprocess
import sys
import types

import numpy as np
import pytest
from matplotlib.figure import Figure
from safetensors.numpy import save_file

from tests.models.planted import SENTENCES, saved, trained, write_lines
from tests.vectors.samples import random_vectors, run
from w2v import KeyedVectors, Word2Vec

PROGRAM = [sys.executable, "-m", "w2v"]
QUICK = ["--device", "cpu", "--vector-size", "16", "--epochs", "1"]
WRITERS = {
    "out.w2v": ["train", "c", *QUICK, "-o"],
    "out.txt": ["export", "m"],
    "out.bin.gz": ["export", "m"],
    "out.tsv": ["export", "m"],
    "out.npy": ["infer", "m", "c", "--device", "cpu", "-o"],
    "out.png": ["plot", "m", "a1", "-o"],
    "out.pdf": ["plot", "m", "a1", "-o"],
    "out.svg": ["plot", "m", "a1", "-o"],
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "c").mkdir()
    write_lines(tmp_path / "c" / "text", SENTENCES)
    trained("cpu", epochs=1).save("m")
    return tmp_path


@pytest.mark.parametrize("name", WRITERS)
def test_only_a_file_of_its_own_kind_is_replaced(folder, name):
    for content in (b"my corpus\n", b"2 1\n3 4\n5 6\n", b"1\t2\n", b"%PDF-1.4 a paper"):
        (folder / name).write_bytes(content)
        result = run(*WRITERS[name], name)
        assert (result.exit_code, (folder / name).read_bytes()) == (1, content)
        assert "--force" in result.stderr
    assert run(*WRITERS[name], name, "--force").exit_code == 0
    assert (folder / name).read_bytes() != content
    assert run(*WRITERS[name], name).exit_code == 0


def test_files_that_only_look_alike_are_kept(folder):
    save_file({"weights": np.ones(3)}, "out.w2v")
    np.save("out.npy", np.ones((3, 16), np.float32))
    (folder / "out_metadata.tsv").write_text("my notes\n")
    for name in ("out.png", "out.pdf", "out.svg"):
        Figure(figsize=(1, 1)).savefig(name)
    for name in ("out.w2v", "out.npy", "out.tsv", "out.png", "out.pdf", "out.svg"):
        assert "--force" in run(*WRITERS[name], name).stderr


@pytest.mark.parametrize(
    "files",
    [
        {"out.tsv": "1\t2\t0.5\n2\t3\t1.5\n"},
        {"out.tsv": "0.25\t0.5\n0.75\t1.5\n"},
        {"out.tsv": "1\t2\t0.5\n2\t3\t1.5\n", "out_metadata.tsv": "friend\nfoe\n"},
        {"out.tsv": "0.25\t0.5\n0.75\t1.5\n", "out_metadata.tsv": "my notes\n"},
        {"out.tsv": "0.250\t0.500\n0.750\t1.500\n", "out_metadata.tsv": "a\nb\n"},
        {"out.tsv": "0.25\t0.5\n0.75\t1.5\n", "out_metadata.tsv": "a\tnoun\nb\tverb\n"},
        {"out.txt": "2 2\n0 1 0.5\n1 0 1.5\n"},
        {"out.txt": "0 1\n1 2\n2 3 0.5\n"},
        {"out.txt": "2 1\nchapter 1\nIt cost 2.50\n"},
        {"out.txt": "7 1\nwidth 0.5\nheight 1.5\n"},
        {"out.txt": "2 2\nthe 0.250000 0.500000 \nof 0.750000 1.500000 \n"},
        {"out.txt": "1 1\ncafé crème\x00\x01\n"},
        {"out.csv": '\ufeff"key","w2v_0","my notes"\n"a",0.5,"good"\n'},
    ],
)
def test_a_users_numbers_are_not_taken_for_an_export(folder, files):
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    assert "--force" in run("export", "m", next(iter(files))).stderr
    assert {name: (folder / name).read_text(encoding="utf-8") for name in files} == files


def test_an_array_beside_other_keys_is_kept(folder):
    np.save("out.npy", np.ones((3, 2), np.float32))
    (folder / "out_keys.jsonl").write_text('"a"\n')
    assert "--force" in run("export", "m", "out.npy").stderr


@pytest.mark.parametrize("name", ["v.txt", "v.vec.gz", "v.bin", "v.tsv.xz", "v.npy", "v.csv"])
@pytest.mark.parametrize(("rows", "dim"), [(1, 3), (40, 1), (30, 4096)])
def test_an_export_of_any_shape_replaces_itself(name, rows, dim):
    random_vectors(["é", *range(rows - 1)], dim).save("other")
    assert [run("export", "other", name).exit_code for _ in "12"] == [0, 0]


def test_an_empty_file_may_be_filled_but_an_input_never(folder):
    (folder / "empty").touch()
    assert run(*WRITERS["out.w2v"], "empty").exit_code == 0
    assert "also an input" in run(*WRITERS["out.w2v"], "c/text", "--force").stderr


def test_outputs_in_the_corpus_folder_are_not_read(folder):
    def train():
        command = [*PROGRAM, *WRITERS["out.w2v"], "c/m.w2v", "--checkpoint", "c/p.w2v"]
        with open("c/log", "ab") as log:
            subprocess.run(command, stdout=log, stderr=log, check=True)
        return (folder / "c/m.w2v").read_bytes()

    assert train() == train()
    assert Word2Vec.load("c/m.w2v").corpus_total_words == 6000
    os.remove("c/log")
    assert [run(*WRITERS["out.npy"], "c/v.npy").exit_code for _ in "12"] == [0, 0]
    assert len(np.load("c/v.npy")) == 300


@pytest.mark.parametrize("name", ["/dev/stdout", "-"])
def test_standard_output_gets_the_model_alone_after_what_it_had(folder, name):
    run(*WRITERS["out.w2v"], "expected")
    (folder / "all").write_bytes(b"earlier")
    with open("all", "ab") as output:
        command = [*PROGRAM, *WRITERS["out.w2v"], name]
        report = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, check=True).stderr
    assert (folder / "all").read_bytes() == b"earlier" + (folder / "expected").read_bytes()
    assert b"6,000 tokens" in report


def test_what_comes_of_a_private_model_is_private():
    run(*WRITERS["out.w2v"], "public", "--checkpoint", "checkpoint")
    os.chmod("m", 0o600)
    run(*WRITERS["out.w2v"], "continued", "--init", "m")
    for name in ("out.txt", "out.npy"):
        run(*WRITERS[name], name)
    for name in ("checkpoint", "continued", "out.txt", "out.npy"):
        assert stat.S_IMODE(os.stat(name).st_mode) == 0o600


def test_a_disk_with_no_room_for_the_model_is_refused_before_training(monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: types.SimpleNamespace(total=10**9, free=99))
    monkeypatch.delattr("w2v.api.base.Model.train")
    assert "MB free" in run(*WRITERS["out.w2v"], "new").stderr


def test_every_path_takes_a_tilde(folder, monkeypatch):
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.chdir(folder / "c")
    model = Word2Vec(vector_size=16, device="cpu")
    model.build_vocab(corpus_file="~/c")
    model.train(checkpoint="~/checkpoint")
    model.save("~/new")
    assert saved(Word2Vec.load("~/new")) == saved(model)
    for append in (False, True):
        model.wv.save_word2vec_format("~/v.txt", "~/counts", append=append, write_header=False)
    assert len((folder / "v.txt").read_text().splitlines()) == 120
    with pytest.warns(UserWarning, match="duplicates"):
        assert len(KeyedVectors.load_word2vec_format("~/v.txt", "~/counts")) == 60
    assert run("train", "~/c", *QUICK, "--output=~/out", "--init=~/new").exit_code == 0
    assert run("info", "~/out").exit_code == 0
    assert os.listdir() == ["text"]


@pytest.mark.parametrize("fits", [True, False])
def test_cp_over_a_model_that_is_being_served_gives_no_wrong_answer(folder, fits):
    too_large = "import w2v.base.resources as m; m.free_memory = lambda: 0; " * (not fits)
    command = [
        sys.executable,
        "-c",
        f"{too_large}import w2v.cli; w2v.cli.main()",
        "nearest",
        "m",
        "--json",
    ]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as server:
        print("a1", file=server.stdin, flush=True)
        first = server.stdout.readline()
        (folder / "m").write_bytes(b"something else")
        second, errors = server.communicate("a1\n", timeout=60)
    assert (second, "was overwritten" in errors) == ((first, False) if fits else ("", True))


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_that_a_finaliser_swallows_still_stops_the_command(number):
    script = f"""
import signal, time, w2v.cli
class Garbage:
    def __del__(self):
        signal.raise_signal({int(number)})
def compile_for_long(**_):
    Garbage()
    for _ in range(3000):
        time.sleep(0.01)
w2v.cli.info.callback = compile_for_long
w2v.cli.main()
"""
    assert subprocess.run([sys.executable, "-c", script, "info", "m"]).returncode == 128 + number
