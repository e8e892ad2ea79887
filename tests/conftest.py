import pytest

from router.testing import ScriptedModel
from tests.support.desk import RunningDesk


@pytest.fixture(scope="session")
def desk(tmp_path_factory):
    """Shared by every test that changes nothing in the shop."""
    with RunningDesk(tmp_path_factory.mktemp("shared") / "data") as running:
        yield running


@pytest.fixture
def writable_desk(desk):
    """The shared desk, put back as it was afterwards."""
    yield desk
    desk.reset()


@pytest.fixture
def own_desk(tmp_path):
    """For a test that stops something."""
    with RunningDesk(tmp_path / "data") as running:
        yield running


@pytest.fixture(scope="session")
def endpoint():
    with ScriptedModel() as scripted:
        yield scripted


@pytest.fixture
def model(endpoint):
    endpoint.play([])
    yield endpoint
    endpoint.check()


@pytest.fixture(scope="session")
def modelled_desk(endpoint, tmp_path_factory):
    """A shared desk whose model is `model`. A test that writes calls its `reset()`."""
    with RunningDesk(tmp_path_factory.mktemp("modelled") / "data", env=endpoint.environment) as running:
        yield running
