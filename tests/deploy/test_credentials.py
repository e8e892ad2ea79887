import shutil
import stat

import pytest
from dotenv import dotenv_values

from router.bus.accounts import accounts_config
from router.cli.workspace import ACCOUNTS, write_credentials
from router.errors import SetupError
from tests.deploy.servers import settings
from tests.support.desk import ROOT


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "contracts").mkdir()
    shutil.copy(ROOT / "tests/contract/loyalty.yaml", tmp_path / "contracts")
    return settings(workspace=tmp_path)


def test_the_shipped_accounts_are_the_generated_ones():
    names = sorted(path.stem for path in (ROOT / "contracts").glob("*.yaml"))

    assert (ROOT / ACCOUNTS).read_text() == accounts_config(names), "run: switchdesk credentials"


def test_secrets_are_private_distinct_and_kept(workspace, tmp_path):
    env = tmp_path / ".env"
    env.write_bytes("\ufeff# 密钥\r\nREDIS_PASSWORD=mine\r\nJWT_SECRET=\r\nOTHER=1".encode())

    assert write_credentials(workspace, []) == ["JWT_SECRET", "NATS_PASSWORD_DESK", "NATS_PASSWORD_LOYALTY"]
    first = dotenv_values(env)
    assert write_credentials(workspace, ["gift-cards"]) == ["NATS_PASSWORD_GIFT_CARDS"]

    assert first.items() < dotenv_values(env).items()
    assert (first["REDIS_PASSWORD"], first["OTHER"]) == ("mine", "1")
    assert len(set(first.values())) == 5 and len(first["JWT_SECRET"]) >= 32
    assert stat.S_IMODE(env.stat().st_mode) == 0o600
    assert (tmp_path / ACCOUNTS).read_text() == accounts_config(["gift-cards", "loyalty"])


@pytest.mark.parametrize(
    ("names", "cause"),
    [(["a.>"], "not a specialist's name"), (["desk"], "the desk uses that name"), (["a-b", "a_b"], "would share")],
)
def test_a_name_that_would_break_the_fence_is_refused(workspace, tmp_path, names, cause):
    with pytest.raises(SetupError, match=cause):
        write_credentials(workspace, names)

    assert not (tmp_path / ".env").exists()
