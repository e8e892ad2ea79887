"""docs/reference/python.md, run as a reader would run it."""

import os
import re
import subprocess
import sys
from pathlib import Path

import router
import router.testing
from router.testing import Reply, ScriptedModel

PAGE = (Path(__file__).parents[2] / "docs" / "reference" / "python.md").read_text("utf-8")
CONTRACT, TOOLS, PLAIN, TYPED, _STORE = re.findall(r"```\w+\n(.*?)```", PAGE, re.S)


def printed(program, directory, **variables):
    for name, text in (("points.yaml", CONTRACT), ("points.py", TOOLS), ("main.py", program)):
        (directory / name).write_text(text, "utf-8")
    ran = subprocess.run(
        [sys.executable, "main.py"], cwd=directory, env=os.environ | variables, capture_output=True, encoding="utf-8"
    )
    assert (ran.returncode, ran.stderr) == (0, "")
    return ran.stdout.splitlines()


def promised(program):
    return re.findall(r"print\(.*\)  # (.*)", program)


def test_the_first_program_prints_what_its_comments_say(tmp_path):
    assert printed(PLAIN, tmp_path) == promised(PLAIN)


def test_the_output_type_is_filled_in(tmp_path):
    with ScriptedModel([Reply.call("get_points"), Reply.call("final_answer", points=500, enough=True)]) as model:
        assert printed(TYPED, tmp_path, **model.environment) == promised(TYPED)
    assert model.requests[1].results == [{"points": 500}]


def test_the_page_names_exactly_the_public_surface():
    for module in (router, router.testing):
        cells = re.findall(rf"^\| `{module.__name__}` \| (.*?) \|", PAGE, re.M)
        assert sorted(re.findall(r"`(\w+)`", " ".join(cells))) == sorted(module.__all__)
        assert all(getattr(module, name) for name in module.__all__)


def test_importing_the_package_imports_nothing_else(tmp_path):
    program = "import sys, router; print([name for name in sys.modules if name.startswith(('router.', 'pydantic'))])"
    assert printed(program, tmp_path) == ["[]"]
