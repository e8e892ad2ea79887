"""The argument schemas that a workspace's Python tools get from their signatures."""

import json
import subprocess
import sys
from collections.abc import Iterable
from contextlib import redirect_stdout, suppress
from pathlib import Path

from router.contract.narrowing import Schema
from router.tools.python import PythonHandler, import_from


def signatures(workspace: Path, references: Iterable[str]) -> dict[str, Schema]:
    """By `module:function`. One that cannot be imported is left out."""
    found: dict[str, Schema] = {}
    for reference in references:
        with suppress(ValueError, TypeError, NameError):
            found[reference] = PythonHandler(import_from(workspace, reference)).schema
    return found


def signatures_apart(workspace: Path, references: Iterable[str]) -> dict[str, Schema]:
    """In a child process, since two releases of a workspace give their modules the same names."""
    if not (wanted := sorted(references)):
        return {}
    command = [sys.executable, "-P", "-B", "-m", __name__, str(workspace), *wanted]
    found: dict[str, Schema] = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout or "{}")
    return found


if __name__ == "__main__":
    with redirect_stdout(sys.stderr):
        schemas = signatures(Path(sys.argv[1]), sys.argv[2:])
    print(json.dumps(schemas))
