import subprocess
import sys

import pytest

from tests.support.desk import clean_environment


@pytest.fixture
def switchdesk(tmp_path):
    """Runs a command to its end, in an empty directory. Whatever happens, it shows no traceback."""

    def run(*arguments, stdin="", env=None):
        done = subprocess.run(
            [sys.executable, "-m", "router.cli", *map(str, arguments)],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            cwd=tmp_path,
            env=clean_environment() | (env or {}),
            timeout=90,
        )
        assert "Traceback" not in done.stderr
        return done

    return run
