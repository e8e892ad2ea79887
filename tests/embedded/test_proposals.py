from datetime import datetime, timedelta

from router import open_specialist
from router.embedded import proposals

CONTRACT = """
contract: 1
name: refunds
version: 1.0.0
description: Refunds.
tools:
  refund: {version: 1.0.0, permission: write, python: "till:refund", confirm: "Refund it?", approval: {}}
intents:
  refund:
    examples: [refund my order, refund it, I want my money back, give me a refund, 我要退款]
    tool: refund
    reply: Refunded.
"""


class Tomorrow(datetime):
    @classmethod
    def now(cls, tz=None):
        return datetime.now(tz) + timedelta(days=1)


async def refund() -> dict:
    """Refund the order."""
    return {}


async def test_only_a_proposal_that_was_confirmed_in_time_waits_for_staff(tmp_path, monkeypatch):
    (tmp_path / "refunds.yaml").write_text(CONTRACT, "utf-8")
    async with open_specialist(tmp_path / "refunds.yaml", tools=[refund]) as refunds:
        confirmed, ignored = [(await refunds.ask("refund", customer="a", intent="refund")).proposals[0] for _ in "12"]
        assert (await refunds.confirm(confirmed.id, customer="a")).status == "needs_approval"

        monkeypatch.setattr(proposals, "datetime", Tomorrow)
        assert (await refunds.confirm(confirmed.id, customer="a", approved=True)).status == "done"
        assert (await refunds.confirm(ignored.id, customer="a", approved=True)).status == "refused"


async def test_a_write_that_waits_for_staff_is_not_proposed_again(tmp_path):
    (tmp_path / "refunds.yaml").write_text(CONTRACT, "utf-8")
    async with open_specialist(tmp_path / "refunds.yaml", tools=[refund]) as refunds:
        (first,) = (await refunds.ask("refund", customer="a", intent="refund")).proposals
        await refunds.confirm(first.id, customer="a")

        again = await refunds.ask("refund", customer="a", intent="refund")
        assert (again.status, again.proposals) == ("needs_approval", (first,))
        assert (await refunds.ask("refund", customer="b", intent="refund")).status == "proposed"
