from types import SimpleNamespace

import pytest

from router.cli.operate import show_level


@pytest.mark.parametrize("percent", [99, 100])
def test_level_says_when_a_spent_budget_keeps_turns_at_rules(capsys, percent):
    day = SimpleNamespace(percent=percent)
    answer = SimpleNamespace(level="agent", top="agent", pinned=None, cause=None, signals={}, day=day)
    show_level(SimpleNamespace(request=lambda *_: answer))
    assert ("turns run at `rules`" in capsys.readouterr().out) == (percent == 100)
