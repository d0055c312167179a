import pytest

from tests.distributed.team import Team
from tests.training.conftest import small_chunks  # noqa: F401


@pytest.fixture(scope="session")
def team(tmp_path_factory):
    """Three ranks, so that one is neither first nor last and rows do not divide evenly."""
    ranks = Team(3, tmp_path_factory.mktemp("team"))
    yield ranks
    ranks.close()
