"""An answer that repeats one side of an either-or question."""

import pytest

from router.dialogue.choices import echoed
from router.messages import Choice

CHOICES = [Choice(value="company", label="Company"), Choice(value="personal", label="Personal")]


@pytest.mark.parametrize(
    ("answer", "values"),
    [
        ("Just for me", ("personal",)),
        ("for me", ("personal",)),
        ("It's for me, thanks", ("personal",)),
        ("for a company", ("company",)),
        ("not for me", None),
        ("for me?", None),
        ("wait for me", None),
        ("for you", None),
    ],
)
def test_an_echo_picks_its_side(answer, values):
    found = echoed(answer, "Is the invoice for you or for a company?", CHOICES)
    assert (found and found.values) == values
