import asyncio

import pytest

from router.dialogue.catalog import build_catalog
from router.lessons.trial import Classroom
from router.settings.wording import Wording
from tests.levels.conftest import bare_redis, database  # noqa: F401
from tests.support.desk import CLASSIFIERS
from tests.support.routing import bundled_manifests


@pytest.fixture(scope="session")
def classroom():
    return Classroom(asyncio.run(build_catalog(bundled_manifests(), CLASSIFIERS)), Wording())
