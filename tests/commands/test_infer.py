"""`w2v infer`."""

import io
import subprocess
import sys

import numpy as np
import pytest

from tests.models.planted import sentences, trained, write_lines
from tests.vectors.samples import run

UNSEEN = sentences(12, seed=1)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_lines(tmp_path / "text", UNSEEN)
    return tmp_path


def test_another_process_infers_the_same_bytes_from_a_pipe_into_a_pipe(device, folder):
    model = trained(device, dm=1)
    model.save("m")
    command = [sys.executable, "-m", "w2v", "infer", "m", "-o", "/dev/stdout", "--device", device]
    written = subprocess.check_output(command, input=(folder / "text").read_bytes())
    assert np.load(io.BytesIO(written)).tobytes() == model.infer_vectors(UNSEEN).tobytes()


def test_options_and_the_models_tokenizer_apply(device, folder):
    model = trained(device)
    model.tokenize = "words"
    model.save("m")
    prose = (folder / "text").read_text().upper().replace(" ", ", ")
    (folder / "text").write_text(prose, encoding="utf-16")
    options = "--epochs 7 --alpha 0.02 --min-alpha 0.01 --encoding utf-16 --workers 1 --quiet"
    assert (
        run("infer", "m", "text", "-o", "out.npy", "--device", device, *options.split()).output
        == ""
    )
    assert (np.load("out.npy") == model.infer_vectors(UNSEEN, 0.02, 0.01, 7)).all()


def test_every_line_has_a_row(device, folder):
    trained(device).save("m")
    (folder / "text").write_bytes(b"\r\na1 a2\r\nunknown words\r\n\r\nb1")
    result = run("infer", "m", "text", "-o", "out.npy", "--device", device)
    assert result.exit_code == 0
    assert "3 of 5 documents" in result.stderr
    assert np.isnan(np.load("out.npy")).any(axis=1).tolist() == [True, False, True, True, False]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("missing text", "missing: No such file"),
        ("m missing", "missing"),
        ("m /dev/null", "the input is empty"),
        ("m latin", "--encoding"),
        ("vectors text", "vectors alone are not enough"),
        ("vectors.txt text", "vectors alone are not enough"),
        ("cut text", "truncated"),
        ("m text --epochs 0", "epochs"),
        ("m text --alpha 50", "alpha"),
        ("m text --device cuda:999", "cuda"),
        ("m text -o m", "it is also an input"),
        ("m text -o text", "it is also an input"),
        ("m text -o /dev/full", "No space left"),
    ],
)
def test_an_error_is_one_line_and_loses_nothing(folder, arguments, message):
    model = trained("cpu", epochs=1)
    model.save("m")
    model.wv.save("vectors")
    model.wv.save_word2vec_format("vectors.txt")
    (folder / "cut").write_bytes((folder / "m").read_bytes()[:-1])
    (folder / "latin").write_bytes(b"caf\xe9\n")
    run("infer", "m", "text", "-o", "out.npy", "--device", "cpu")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    result = run("infer", "-o", "out.npy", "--quiet", *arguments.split())
    assert result.exit_code == 1
    (line,) = result.stderr.splitlines()
    assert message in line
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
