import os

import pytest


@pytest.fixture(autouse=True)
def own_environment(monkeypatch):
    """Opening a workspace exports its `.env`, and a developer's own key must not turn models on."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("SWITCHDESK_", "OPENAI_"))}
    monkeypatch.setattr(os, "environ", kept)
