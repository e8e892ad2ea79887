"""The example in docs/testing.md, run as it is printed."""

import os
import re
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_example_passes(model, tmp_path, monkeypatch):  # `model` clears any settings of the developer's own
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "testing.md").read_text("utf-8"), re.S)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)
    exec(compile(example, "docs/testing.md", "exec"), names := {})
    names["test_the_agent_loop_tracks_an_order"](tmp_path / "data")
