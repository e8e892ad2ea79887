"""When `up` cannot start, it names the cause and the cure."""

import json
import os
import subprocess
import sys

import pytest

from router.errors import SetupError
from router.up import servers
from router.up.plan import listen


def test_a_taken_port(switchdesk):
    with listen("127.0.0.1", 0) as taken:
        port = taken.getsockname()[1]
        done = switchdesk("up", "--port", port)

    assert done.returncode == 1
    assert f"Port {port} on 127.0.0.1 is already in use" in done.stderr
    assert "--port" in done.stderr


@pytest.mark.parametrize(
    ("kind", "platform", "cure"),
    [(servers.NATS, "linux", "apt-get install nats-server"), (servers.REDIS, "darwin", "brew install redis")],
    ids=["nats", "redis"],
)
def test_a_missing_server(monkeypatch, tmp_path, kind, platform, cure):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(servers, "_OFF_PATH", ())
    monkeypatch.setattr(sys, "platform", platform)
    with pytest.raises(SetupError, match=f"{kind.name}-server is not installed.*`(sudo )?{cure}`.*{kind.variable}"):
        servers.LocalServer(kind, tmp_path, 1, "password").configure()


def test_a_server_that_will_not_start(switchdesk, tmp_path):
    fake = tmp_path / "redis-server"
    fake.write_text("#!/bin/sh\necho 'Bad file format reading the append only file'\nexit 1\n")
    fake.chmod(0o755)
    done = switchdesk("up", "--port", 0, env={"PATH": f"{tmp_path}:{os.environ['PATH']}"})

    assert (done.returncode, done.stdout) == (1, "")
    assert "redis exited with status 1 while starting" in done.stderr
    assert "Bad file format" in done.stderr
    assert json.loads((tmp_path / ".switchdesk/desk.json").read_text())["pids"] == {}


def test_a_backend_that_will_not_start(switchdesk):
    done = switchdesk("up", "--port", 0, env={"SHOP_SMTP_URL": "not a URL"})

    assert (done.returncode, done.stdout) == (1, "")
    assert "The backend `shop` cannot start: SHOP_SMTP_URL must be" in done.stderr


def test_a_second_up_on_one_data_directory(switchdesk, desk):
    before = desk.state
    done = switchdesk("up", "--port", 0, "--data-dir", desk.data_dir)

    assert done.returncode == 1
    assert f"already running on {desk.data_dir}, at {desk.url}" in done.stderr
    assert desk.state == before


@pytest.mark.parametrize(("saved", "cure"), [('{"format": 2}', "Upgrade Switchdesk"), ('{"form', "is damaged")])
def test_a_state_file_that_cannot_be_read_is_left_alone(switchdesk, tmp_path, saved, cure):
    (tmp_path / "desk.json").write_text(saved)
    done = switchdesk("up", "--port", 0, "--data-dir", tmp_path)

    assert done.returncode == 1
    assert cure in done.stderr
    assert (tmp_path / "desk.json").read_text() == saved


def test_help_imports_none_of_the_desk():
    script = "import sys, router.cli.main; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()

    assert not {"pydantic", "numpy", "nats", "redis", "fastapi"} & set(modules)
