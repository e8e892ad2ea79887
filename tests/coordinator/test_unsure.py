from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from router.coordinator.unsure import note_unsure
from router.dialogue.state import Memory
from router.dialogue.steps import Plan, Say, Unsure
from router.settings import Settings


@pytest.mark.parametrize("noted", [False, True])
def test_a_statement_that_was_noted_is_not_kept_for_review(noted):
    settings, background = Settings(keep_unsure=True), Mock(do=Mock(side_effect=lambda keeping: keeping.close()))
    desk = SimpleNamespace(settings=settings, background=background, unsure=Mock())
    turn = SimpleNamespace(desk=desk, wording=settings.wording, language="en")
    unsure = Unsure("my invoice title is acme ltd", (), {})
    note_unsure(turn, Plan((unsure,), Memory()), [Say(settings.wording.noted) if noted else unsure])
    assert background.do.called != noted
