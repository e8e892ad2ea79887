"""The package as a user gets it: in an environment of its own, run from an empty directory."""

import subprocess
import sys

import pytest

from tests.support.desk import ROOT, RunningDesk

UV = (sys.executable, "-m", "uv", "--system-certs")


def run(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=400)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    """Both installs use it in turn, so the dependencies are fetched once."""
    path = tmp_path_factory.mktemp("installed") / "venv"
    run(sys.executable, "-m", "venv", "--without-pip", path)
    return path


def built_wheel(directory):
    run(*UV, "build", "--wheel", "--out-dir", directory, ROOT)
    return next(directory.glob("*.whl"))


@pytest.mark.parametrize("source", [built_wheel, lambda _: f"git+{ROOT.as_uri()}"], ids=["wheel", "git"])
def test_up_serves_the_starter_workspace(venv, tmp_path, source):
    into = ("--python", venv / "bin/python")
    run(*UV, "pip", "uninstall", *into, "switchdesk")
    run(*UV, "pip", "install", *into, "-c", ROOT / "constraints.txt", source(tmp_path / "dist"))
    assert not list(venv.glob("lib/*/site-packages/switchdesk.toml"))
    empty = tmp_path / "empty"
    empty.mkdir()

    script = "from importlib.util import find_spec; print(find_spec('agents'), find_spec('contracts'))"
    assert run(venv / "bin/python", "-c", script, cwd=empty) == "None None\n"

    (empty / "yaml.py").write_text("raise SystemExit('a module was imported from the working directory')")
    with RunningDesk(empty / "data", command=[venv / "bin/switchdesk"]) as desk:
        assert desk.state["workspace"].startswith(str(venv.resolve()))
        assert "SF1029384756" in desk.customer().say("我的订单 SO-10086 发货了吗")["reply"]

    for shop in ("medusa", "shopify") if source is built_wheel else ():
        run(venv / "bin/switchdesk", "init", tmp_path / shop, "--shop", shop, cwd=empty)
        assert "0 errors, 0 warnings" in run(venv / "bin/switchdesk", "check", cwd=tmp_path / shop)
