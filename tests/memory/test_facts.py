"""Which facts go with a proposal that the customer declines."""

from datetime import UTC, datetime

import pytest

from router.memory.facts import RECALLED, Fact, taught_by
from router.messages import Draft, FactCard, Text

LABEL, NOW = Text(en="Title"), datetime.now(UTC)
CARDS = {"title": FactCard(title=LABEL)}
FACTS = [Fact(name="title", label=LABEL, value="Acme Ltd", at=NOW, expires_at=NOW)]


@pytest.mark.parametrize(
    ("slots", "request_", "taught"),
    [
        pytest.param({"title": "Acme Ltd"}, "an invoice", ["title"], id="given to a skill"),
        pytest.param({"title": "Acme Ltd", RECALLED: ["title"]}, "an invoice", [], id="recalled by a skill"),
        pytest.param({"_ticket": False}, "an invoice for Acme Ltd", ["title"], id="given to a model"),
        pytest.param({"_ticket": False}, "an invoice", [], id="recalled by a model"),
    ],
)
def test_a_draft_taught_only_what_the_customer_gave_for_it(slots, request_, taught):
    arguments = {"title": "Acme Ltd"}
    draft = Draft(tool="issue", tool_version="1.0.0", arguments=arguments, text="Issue?", intent="issue", slots=slots)
    assert taught_by(draft, request_, FACTS, CARDS) == taught
