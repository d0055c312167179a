import pytest

from tests.training.breaks import shrink_chunks


@pytest.fixture
def small_chunks(monkeypatch):
    shrink_chunks(monkeypatch)
