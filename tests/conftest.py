"""Fixtures for every test: the two devices, and data that is not shipped with the project."""

import functools
import signal
from pathlib import Path

import pytest

from w2v.devices import choose_device
from w2v.errors import DeviceError


def pytest_addoption(parser):
    parser.addoption(
        "--shared",
        type=Path,
        default=Path(__file__).parents[2] / "shared",
        help="a folder with data/ (corpora, evaluation sets) and conformance/ (other tools' files)",
    )


def pytest_configure():
    """A shell starts a background job with Ctrl-C ignored, and the tests' own processes would
    inherit that. Those that are stopped by it would then run for ever."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@functools.cache
def why_no_gpu():
    try:
        choose_device("cuda")
    except DeviceError as error:
        return str(error).split(". ")[0]
    return None


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and why_no_gpu():
        pytest.skip(why_no_gpu())


@pytest.fixture(scope="session", params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def device(request):
    return request.param


@pytest.fixture(scope="session")
def shared(request):
    """`shared("data/graphs/cora.edges")` is that file's path; the test skips if it is absent."""

    def find(name):
        path = request.config.getoption("--shared") / name
        if not path.exists():
            pytest.skip(f"{name} was not found; name its folder with --shared")
        return path

    return find
