"""What `up --scale` accepts."""

import shutil

import pytest

from router.errors import SetupError
from router.settings import Settings
from router.up.specialists import read_scale
from tests.contract.loyalty import LOYALTY


@pytest.fixture
def settings(tmp_path):
    (tmp_path / "contracts").mkdir()
    shutil.copy(LOYALTY, tmp_path / "contracts/points.yaml")
    return Settings(workspace=tmp_path, data_dir=tmp_path / "data")


def test_a_specialist_is_named_as_its_contract_names_it(settings):
    assert read_scale(["loyalty=3"], settings) == {"loyalty": 3}


@pytest.mark.parametrize(
    ("wishes", "cause"),
    [
        (["loyalty"], "as NAME=3"),
        (["loyalty=many"], "as NAME=3"),
        (["loyalty=0"], "from 1 to 64"),
        (["loyalty=65"], "from 1 to 64"),
        (["loyalty=2", "loyalty=3"], "twice"),
        (["points=2"], "no specialist called points. The workspace has: loyalty"),
    ],
)
def test_a_wrong_wish_is_refused_with_its_cause(settings, wishes, cause):
    with pytest.raises(SetupError, match=cause):
        read_scale(wishes, settings)
