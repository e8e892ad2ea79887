"""Running one version of Switchdesk, the released one or today's, in a process of its own."""

import json
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from tests.support.desk import ROOT, clean_environment

RELEASE = "b99eabed92549225c44b50968069f4c4b3de00b2"
HERE = Path(__file__).parent


@dataclass(frozen=True)
class Code:
    root: Path

    def python(self, *arguments, cwd=None):
        """Run Python so that `router` is this version's, whichever one is installed."""
        env = clean_environment() | {"PYTHONPATH": str(self.root), "PYTHONUTF8": "1"}
        command = [sys.executable, "-P", *map(str, arguments)]
        return subprocess.run(command, cwd=cwd or self.root, env=env, capture_output=True, encoding="utf-8")

    def run(self, program, *arguments):
        """The JSON that one of `programs/` prints. It names the `router` that it imported, which must be this one."""
        done = self.python(HERE / "programs" / program, *arguments)
        assert done.returncode == 0, done.stderr
        printed = json.loads(done.stdout)
        assert Path(printed.pop("router")).is_relative_to(self.root / "router")
        return printed

    def copy_workspace(self, target):
        """Leaves `router/` behind: a workspace comes first on the path, so its copy could shadow the one under test."""
        for name in ("agents", "contracts"):
            shutil.copytree(self.root / name, target / name)
        shutil.copy(self.root / "switchdesk.toml", target)
        return target


TODAY = Code(ROOT)
