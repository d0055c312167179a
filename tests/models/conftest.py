import pytest

from tests.kernels.jobs import use_tiles


@pytest.fixture(params=["tiles", "windows"])
def kernel(request, monkeypatch):
    """Runs a test through each kernel. Few of the usual settings would reach the second."""
    if request.param == "windows":
        use_tiles(monkeypatch, False)
    return request.param
