import os

import pytest

from router.testing import ScriptedModel


@pytest.fixture
def model(monkeypatch):
    """A scripted endpoint that this process's settings point at."""
    for name in [name for name in os.environ if name.startswith(("SWITCHDESK_", "OPENAI_"))]:
        monkeypatch.delenv(name)
    with ScriptedModel() as scripted:
        for name, value in scripted.environment.items():
            monkeypatch.setenv(name, value)
        yield scripted
