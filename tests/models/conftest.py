import pytest

from w2v.training import tuning


@pytest.fixture(params=["tiles", "windows"])
def kernel(request, monkeypatch):
    """Runs a test through each kernel. Few of the usual settings would reach the second."""
    if request.param == "windows":
        monkeypatch.setattr(tuning, "tiles_suit", lambda *_: False)
    return request.param
