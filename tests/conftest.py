import asyncio
import gc

import pytest

from router.dialogue.catalog import build_catalog
from router.testing import ScriptedModel
from tests.support.collector import collecting
from tests.support.desk import CLASSIFIERS, RunningDesk
from tests.support.routing import bundled_manifests

SLOWEST = (
    "evals/test_bundled.py",
    "up/test_recovery.py",
    "faults/test_short_run.py",
    "up/test_supervisor.py",
    "release/test_upgrade.py",
    "flows/test_versions.py",
    "cli/test_installed.py",
    "gateway/web/test_chat.py",
    "cli/test_authoring.py",
    "flows/test_replicas.py",
    "flows/test_with_models.py",
    "up/test_specialists.py",
    "shop/test_replay.py",
    "deploy/test_compose.py",
    "deploy/test_server_urls.py",
    "flows/test_proposals.py",
    "models/test_manual.py",
    "gateway/web/test_mail.py",
    "gateway/web/test_traces.py",
    "guards/test_misbehaving_model.py",
    "memory/test_remembering.py",
)


def pytest_configure(config):
    gc.set_threshold(50_000)  # thousands of tests stay in memory, and each full collection walks them
    config.option.loadscopereorder = False  # xdist would hand out the files with the most tests first
    if config.option.numprocesses:  # or the first desk of every worker would train it at once
        asyncio.run(build_catalog(bundled_manifests(), CLASSIFIERS))


def pytest_collection_modifyitems(config, items):
    """Files that need a shared desk go last, since an idle one takes a twentieth of a core until the run ends.

    Within each group the slowest go first, so that no worker is left with one at the end.
    """
    if hasattr(config, "workerinput"):
        places = {config.rootpath / "tests" / file: place for place, file in enumerate(SLOWEST)}
        shared = [{item.path for item in items if name in item.fixturenames} for name in ("modelled_desk", "desk")]
        items.sort(key=lambda item: (*(item.path in files for files in shared), places.get(item.path, len(places))))


@pytest.fixture(scope="session")
def desk(tmp_path_factory):
    """Shared by every test that changes nothing in the shop."""
    shop = {"SWITCHDESK_SHOP__ORIGINS": '["http://localhost:*"]', "SWITCHDESK_SHOP__COLOUR": "#7a3fd1"}
    with RunningDesk(tmp_path_factory.mktemp("shared") / "数据 dir", env=shop) as running:
        yield running


@pytest.fixture(autouse=True)
def _strangers(request):
    """A shared desk would otherwise remember what one test's customer said to the next."""
    for name in {"desk", "modelled_desk"}.intersection(request.fixturenames):
        if isinstance(running := request.getfixturevalue(name), RunningDesk):
            with running.customer().http as http:
                http.delete("/v1/memory/facts").raise_for_status()


@pytest.fixture
def writable_desk(desk):
    """The shared desk, put back as it was afterwards."""
    yield desk
    desk.reset()


@pytest.fixture
def battered_desk(writable_desk):
    """The shared desk, for a test that kills, freezes or stops any part of it. It is whole again afterwards."""
    yield writable_desk
    writable_desk.recover()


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
def collector():
    with collecting() as running:
        yield running


@pytest.fixture(scope="session")
def modelled_desk(endpoint, collector, tmp_path_factory):
    """A shared desk whose model is `model`. A test that writes calls its `reset()`."""
    env = endpoint.environment | collector.environment | {"SWITCHDESK_CACHE__ENABLED": "false"}
    with RunningDesk(tmp_path_factory.mktemp("modelled") / "data", env=env) as running:
        yield running
