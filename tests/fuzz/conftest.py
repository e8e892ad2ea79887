"""`pytest tests/fuzz --fuzz 20` tries twenty times as much, and ends with a table of what it covered."""

from collections import Counter

import pytest

from tests.fuzz.effort import Effort

_COVERED = pytest.StashKey[Counter]()


def pytest_addoption(parser):
    parser.addoption("--fuzz", type=int, default=1, metavar="TIMES", help="how many times the quick run's inputs")
    parser.addoption("--fuzz-seed", type=int, default=0, metavar="SEED")


@pytest.fixture(scope="session")
def effort(pytestconfig):
    covered = pytestconfig.stash.setdefault(_COVERED, Counter())
    return Effort(pytestconfig.getoption("fuzz", 1), pytestconfig.getoption("fuzz_seed", 0), covered)


def pytest_terminal_summary(terminalreporter, config):
    if config.getoption("fuzz", 1) > 1:
        rows = [f"| {what} | {count:,} |" for what, count in sorted(config.stash.get(_COVERED, {}).items())]
        terminalreporter.write_line("\n".join(["", "| covered | count |", "| --- | --- |", *rows]))
