"""Every test on a running desk uses one. These hold what it keeps away from."""

import pytest

from router.errors import SetupError
from router.settings import load_settings
from router.testing import ThrowawayDesk


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "contracts").mkdir()
    (tmp_path / "switchdesk.toml").write_text('[backends.depot]\napp = "depot:app"\n')
    return tmp_path


def test_only_env_points_it_at_a_real_service(workspace, monkeypatch):
    hidden = ["SWITCHDESK_REDIS_URL", "DEPOT_URL", "OPENAI_API_KEY"]
    (workspace / ".env").write_text("".join(f"{name}=real\n" for name in [*hidden, "DEPOT_TOKEN"]))
    monkeypatch.setenv("SWITCHDESK_NATS_URL", "real")
    env = ThrowawayDesk(workspace, {"DEPOT_TOKEN": "given"}).env
    assert [env[name] for name in hidden] == ["", "", ""]
    assert "SWITCHDESK_NATS_URL" not in env and env["DEPOT_TOKEN"] == "given"


def test_its_own_tokens_serve_whatever_claims_the_workspace_names(workspace, monkeypatch):
    (workspace / "switchdesk.toml").write_text('jwt_customer_claim = "uid"\njwt_roles_claim = "realm.roles"\n')
    for name, value in ThrowawayDesk(workspace).env.items():
        monkeypatch.setenv(name, value)
    settings = load_settings(workspace)
    assert (settings.jwt_customer_claim, settings.jwt_roles_claim) == ("sub", "roles")


def test_a_server_in_the_settings_file_is_refused(workspace):
    (workspace / "switchdesk.toml").write_text('redis_url = "redis://real.example"\n')
    with pytest.raises(SetupError, match="Move it to SWITCHDESK_REDIS_URL"):
        ThrowawayDesk(workspace)


def test_a_failed_start_says_why_and_leaves_nothing(workspace):
    desk = ThrowawayDesk(workspace, {"SWITCHDESK_SLOTS": "0"})
    with pytest.raises(SetupError, match=r"exited:\nBad setting.*slots"), desk:
        pass
    assert not desk.data_dir.parent.exists()
