"""Whatever the package imports is installed with it."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parents[2]


def normalized(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def imported():
    for path in (*ROOT.glob("router/**/*.py"), *ROOT.glob("agents/**/*.py")):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def test_every_library_that_is_imported_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    declared = set(map(normalized, project["dependencies"] + project["optional-dependencies"]["mcp"]))
    provided = {module for module, names in packages_distributions().items() if declared & set(map(normalized, names))}
    assert set(imported()) - provided - sys.stdlib_module_names == {"router", "agents"}
