import io
import subprocess
import tarfile

import pytest

from tests.release.versions import RELEASE, TODAY, Code


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """The released commit's code, taken from the repository's history."""
    git = ["git", "-C", TODAY.root]
    found = subprocess.run([*git, "cat-file", "-e", f"{RELEASE}^{{commit}}"], capture_output=True, text=True)
    if found.returncode:
        shallow = subprocess.run([*git, "rev-parse", "--is-shallow-repository"], capture_output=True, text=True)
        if shallow.stdout.strip() == "true" or not (TODAY.root / ".git").exists():
            pytest.skip(f"this checkout lacks the released commit {RELEASE[:7]}; clone the whole history")
        pytest.fail(f"git cannot find the released commit {RELEASE[:7]}: {found.stderr}")
    wanted = ["router", "agents", "contracts", "switchdesk.toml", "docs/python.md"]
    archive = subprocess.run([*git, "archive", RELEASE, *wanted], capture_output=True, check=True).stdout
    root = tmp_path_factory.mktemp("released").resolve()
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extraction_filter = getattr(tarfile, "data_filter", None)  # Python 3.11.4 brought the filters
        files.extractall(root)
    return Code(root)
