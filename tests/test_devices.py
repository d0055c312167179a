"""Choosing a device, on machines that are acted out by a stand-in driver."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from tests.optional import require
from w2v import Word2Vec
from w2v.cpu.device import CPU
from w2v.devices import choice as devices
from w2v.errors import DeviceError


@pytest.fixture
def machine(monkeypatch):
    def answer(value):
        return lambda reference: setattr(reference._obj, "value", value) or 0

    def set_up(gpus=1, status=0, version=13000, capability=None, cupy="14.10.0rc1"):
        """With no capability, CuPy is missing."""
        driver = SimpleNamespace(
            cuInit=lambda _: status,
            cuDeviceGetCount=answer(gpus),
            cuDriverGetVersion=answer(version),
        )
        major, minor = divmod(capability or 0, 10)
        runtime = SimpleNamespace(
            getDeviceProperties=lambda _: {"name": b"Card", "major": major, "minor": minor}
        )
        cuda = SimpleNamespace(runtime=runtime, nvrtc=SimpleNamespace(getVersion=lambda: (13, 0)))
        monkeypatch.setitem(
            sys.modules, "w2v.cuda.device", SimpleNamespace(Gpu=lambda index, _: f"cuda:{index}")
        )
        monkeypatch.setattr(devices, "_driver", lambda: driver)
        monkeypatch.setitem(
            sys.modules, "cupy", capability and SimpleNamespace(cuda=cuda, __version__=cupy)
        )

    devices._open_gpu.cache_clear()
    yield set_up
    devices._open_gpu.cache_clear()


def test_auto_takes_the_first_gpu_and_others_can_be_named(machine):
    machine(gpus=2, capability=75)
    chosen = [str(devices.choose_device(name)) for name in ("auto", "cuda", "cuda:1", "cpu")]
    assert chosen == ["cuda:0", "cuda:0", "cuda:1", "cpu"]
    with pytest.raises(DeviceError, match="the last one is cuda:1"):
        devices.choose_device("cuda:2")


@pytest.mark.filterwarnings("error")
def test_with_no_gpu_auto_is_silent_and_cuda_fails_before_the_reading(machine):
    machine(status=100)
    assert devices.choose_device("auto") == CPU
    with pytest.raises(DeviceError, match=r"no NVIDIA GPU.*pip install"):
        Word2Vec(corpus_file="missing.txt", device="cuda")


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"version": 12040}, r'CuPy does not work.*pip install "\.\[cuda12\]"'),
        ({"version": 13000}, r'CuPy does not work.*pip install "\.\[cuda13\]"'),
        ({"capability": 90, "cupy": "14.1.1"}, r"it is 14\.1\.1, and w2v needs 14\.2.*pip install"),
        ({"capability": 70}, "Card is sm_70"),
        ({"status": 803}, "CUDA error 803"),
    ],
)
def test_a_gpu_that_cannot_be_used_is_explained(machine, fault, message):
    machine(**fault)
    with pytest.raises(DeviceError, match=message):
        devices.choose_device("cuda")
    with pytest.warns(UserWarning, match=f"using the CPU.*{message}"):
        assert devices.choose_device("auto") == CPU


def test_the_oldest_cupy_is_the_one_that_is_declared():
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    wanted = [each for extra in project["optional-dependencies"].values() for each in extra]
    floors = {each.split(";")[0].split(">=")[1] for each in wanted if each.startswith("cupy")}
    assert floors == {".".join(map(str, devices.OLDEST_CUPY))}


@pytest.mark.parametrize("stage", ["compiling", "loading"])
def test_a_kernel_that_cannot_be_built_is_one_line_with_the_cause(monkeypatch, stage):
    require("cupy")
    import cupy

    from w2v.cuda import compiler

    def fail(**_):
        if stage == "loading":
            raise RuntimeError("CUDA is not found.")
        cupy.cuda.compiler._NVRTCProgram('#warning first\n#include "is not found"').compile()

    monkeypatch.setattr(cupy, "RawModule", lambda **_: SimpleNamespace(compile=fail))
    with pytest.raises(DeviceError, match=r"^CuPy .* largest\.cu .*is not found.*device cpu$"):
        compiler._module("largest.cu", ARCH=0)


def test_cupy_starts_for_a_user_with_no_home_and_leaves_nothing(tmp_path):
    require("cupy")
    homeless = {**os.environ, "HOME": os.devnull, "TMPDIR": str(tmp_path)}
    homeless.pop("CUPY_CACHE_DIR", None)
    code = "import w2v.devices.choice; w2v.devices.choice.ensure_kernel_cache(); import cupy"
    subprocess.run([sys.executable, "-c", code], env=homeless, check=True)
    assert not list(tmp_path.iterdir())


@pytest.mark.gpu
def test_a_model_too_large_for_the_card_is_refused_with_the_sizes(monkeypatch):
    monkeypatch.setattr("w2v.cuda.backend.free_memory", lambda: 2**29)
    with pytest.raises(
        DeviceError, match=r"GiB on the GPU \(20 rows of 16\) and 0\.5 GiB are free"
    ):
        Word2Vec(np.arange(100).reshape(10, 10) % 10, vector_size=16, device="cuda")


def test_cupy_does_not_write_to_a_full_cache(tmp_path):
    code = (
        "import os, resource as r, w2v.devices.choice; r.setrlimit(r.RLIMIT_FSIZE, (3000, 3000))\n"
        "w2v.devices.choice.ensure_kernel_cache(); print(os.environ['CUPY_CACHE_IN_MEMORY'])"
    )
    environment = os.environ | {"CUPY_CACHE_DIR": str(tmp_path)}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment) == b"1\n"
