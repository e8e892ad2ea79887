"""The example in docs/testing.md, run as it is printed."""

import os
import re
import shutil
import sys
from pathlib import Path

from tests.support.desk import CLASSIFIERS, ROOT


def test_the_example_passes(model, tmp_path, monkeypatch):  # `model` clears any settings of the developer's own
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "testing.md").read_text("utf-8"), re.S)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)
    if CLASSIFIERS.is_dir():
        shutil.copytree(CLASSIFIERS, tmp_path / "data" / "cache")
    exec(compile(example, "docs/testing.md", "exec"), names := {})
    names["test_the_agent_loop_tracks_an_order"](tmp_path / "data")
