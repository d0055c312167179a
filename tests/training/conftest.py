import pytest

from tests.training.breaks import shrink_chunks
from tests.training.team import Team


@pytest.fixture
def small_chunks(monkeypatch):
    shrink_chunks(monkeypatch)


@pytest.fixture(scope="session")
def team(tmp_path_factory):
    """Three ranks, so that one is neither first nor last and rows do not divide evenly."""
    ranks = Team(3, tmp_path_factory.mktemp("team"))
    yield ranks
    ranks.close()
