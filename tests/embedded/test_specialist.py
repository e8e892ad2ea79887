import asyncio
import os
from contextlib import AsyncExitStack
from dataclasses import dataclass, field

import pytest
import yaml
from pydantic import BaseModel

from router import Call, Refusal, SetupError, open_specialist
from router.embedded import specialist
from router.errors import BackendStatus
from router.messages import PermitRequest, RateLimit
from router.settings.wording import Wording
from router.testing import Reply, ScriptedModel
from tests.contract.loyalty import LOYALTY

CONTRACT = r"""
contract: 1
name: refunds
version: 1.0.0
description: Refunds.
entities:
  order_id: {pattern: 'A-\d+', remember: true}
tools:
  find: {version: 1.0.0, permission: read, python: "till:find", owner: buyer}
  refund:
    version: 1.0.0
    permission: write
    python: till:refund
    guard: find
    preview: {python: "till:quote", returns: [amount]}
    confirm: {en: "Refund {amount} for {order_id}?", zh: "确认为 {order_id} 退款 {amount} 吗？"}
intents:
  status:
    examples: [where is my order, where is A-1, has my order shipped, track my parcel, 我的订单到哪了]
    slots: {order_id: {entity: order_id}}
    tool: find
    reply: "{order_id} is {state}."
  refund:
    examples: [refund my order, refund A-1, I want my money back, give me a refund, 我要退款]
    slots:
      order_id: {entity: order_id}
      method: {ask: "To where?", options: {card: {en: My card}, credit: {en: Shop credit, words: [credit]}}}
    tool: refund
    reply: {en: "Refunded.", zh: "已退款。"}
"""
ME = {"customer": "customer-1"}
WORDING = Wording()


@dataclass
class Till:
    amount: str | Exception = "20.00"
    written: list = field(default_factory=list)
    stalls: bool = False
    reached: asyncio.Event = field(default_factory=asyncio.Event)

    async def find(self, order_id: str) -> dict:
        return {"buyer": "customer-1", "state": "delivered"}

    async def quote(self, order_id: str, method: str) -> dict:
        if isinstance(self.amount, Exception):
            raise self.amount
        return {"amount": self.amount}

    async def refund(self, call: Call, order_id: str, method: str) -> dict:
        self.written.append((call.idempotency_key, order_id, method))
        self.reached.set()
        await asyncio.sleep(60 if self.stalls else 0)
        return {}


class State(BaseModel):
    delivered: bool


@pytest.fixture
def till():
    return Till()


@pytest.fixture
async def opened(till, tmp_path):
    """Call it with further keys of the write tool."""

    async def build(*more_tools, **keys):
        document = yaml.safe_load(CONTRACT)
        document["tools"]["refund"] |= keys
        path = tmp_path / "contracts" / "refunds.yaml"
        path.parent.mkdir(exist_ok=True)
        path.write_text(yaml.safe_dump(document, sort_keys=False), "utf-8")
        tools = [till.find, till.quote, till.refund, *more_tools]
        return await stack.enter_async_context(open_specialist(path, tools=tools))

    async with AsyncExitStack() as stack:
        yield build


async def request(refunds, **who):
    return await refunds.ask("refund A-1, shop credit", intent="refund", **ME | who)


async def proposed(refunds):
    return (await request(refunds)).proposals[0]


async def test_a_conversation_ends_in_a_proposal_that_no_typed_word_confirms(opened, till):
    refunds = await opened()
    answer = await refunds.ask("where is a-7?", **ME)
    assert (answer.status, answer.text) == ("done", "A-7 is delivered.")
    answer = await refunds.ask("我要退款", after=answer, **ME)
    assert (answer.status, answer.choices) == ("needs_input", ("My card", "Shop credit"))
    answer = await refunds.ask("第二个", after=answer, **ME)
    assert (answer.status, answer.text) == ("proposed", "确认为 A-7 退款 20.00 吗？")
    assert answer.proposals[0].arguments == {"order_id": "A-7", "method": "credit"}
    assert not (await refunds.ask("yes", after=answer, **ME)).proposals
    assert till.written == []
    assert (await refunds.confirm(answer.proposals[0].id, **ME)).text == "已退款。"

    for text, status, said in [
        ("Hello", "done", "I can help with refunds."),
        ("Don't refund A-1", "done", WORDING.left_alone.en),
        ("What will the weather be tomorrow?", "unclear", "I didn't understand"),
        ("Where is A-1? And refund A-2.", "unclear", "I haven't done it"),
        ("I want to talk to a person", "handoff", ""),
    ]:
        answer = await refunds.ask(text, **ME)
        assert (answer.status, said in answer.text) == (status, True), text


async def test_a_proposal_is_written_once_as_proposed_and_only_for_its_customer(opened, till):
    refunds = await opened()
    proposal = await proposed(refunds)
    proposal.arguments["order_id"] = "A-2"
    for proposal_id, customer in ((proposal.id, "customer-2"), ("made-up", "customer-1")):
        with pytest.raises(LookupError):
            await refunds.confirm(proposal_id, customer=customer)
    answers = await asyncio.gather(*(refunds.confirm(proposal.id, **ME) for _ in range(3)))
    assert [(answer.status, answer.text) for answer in answers] == [("done", "Refunded.")] * 3
    assert till.written == [(proposal.id, "A-1", "credit")]


async def test_the_preview_is_run_again_on_confirmation(opened, till):
    refunds = await opened()
    old = await proposed(refunds)
    till.amount = RuntimeError()
    assert (await refunds.confirm(old.id, **ME)).proposals == (old,)
    till.amount = "15.00"
    (new,) = (await refunds.confirm(old.id, **ME)).proposals
    assert (new.text, (await refunds.confirm(old.id, **ME)).proposals) == ("Refund 15.00 for A-1?", (new,))
    till.amount = Refusal("Too late.")
    answer = await refunds.confirm(new.id, **ME)
    assert (answer.status, answer.text, till.written) == ("refused", "Too late.", [])


async def test_an_expired_proposal_is_not_written(opened, till):
    os.environ["SWITCHDESK_PROPOSAL_SECONDS"] = "0.000001"
    refunds = await opened()
    answer = await refunds.confirm((await proposed(refunds)).id, **ME)
    assert (answer.status, answer.text, till.written) == ("refused", WORDING.expired.en, [])


async def test_a_large_write_waits_for_approval(opened, till):
    refunds = await opened(approval={"amount": {"above": 10}})
    proposal = await proposed(refunds)
    assert proposal.needs_approval
    assert ((await refunds.confirm(proposal.id, **ME)).status, till.written) == ("needs_approval", [])
    assert (await refunds.confirm(proposal.id, approved=True, **ME)).status == "done"


@pytest.mark.parametrize(("idempotent", "status", "attempts"), [(True, "done", 2), (False, "unknown", 1)])
async def test_a_write_that_was_cut_off_is_repeated_only_if_idempotent(opened, till, idempotent, status, attempts):
    refunds = await opened(idempotent=idempotent)
    proposal, till.stalls = await proposed(refunds), True
    confirming = asyncio.create_task(refunds.confirm(proposal.id, **ME))
    await till.reached.wait()
    confirming.cancel()
    till.stalls, till.amount = False, Refusal("Already refunded.")
    assert (await refunds.confirm(proposal.id, **ME)).status == status
    assert till.written == [(proposal.id, "A-1", "credit")] * attempts


async def test_a_write_counts_once_towards_its_rate_limit(opened):
    refunds = await opened(rate_limit={"calls": 1, "per": "customer"})
    assert (await refunds.confirm((await proposed(refunds)).id, **ME)).status == "done"
    assert (await request(refunds)).text == WORDING.too_often.en


@pytest.mark.parametrize(("per", "other_is_served"), [("desk", False), ("customer", True)])
async def test_a_rate_limit_has_its_scope_and_its_window(monkeypatch, per, other_is_served):
    granted = specialist.LocalPermits()

    async def call(customer, at):
        monkeypatch.setattr(specialist, "monotonic", lambda: at)
        return await granted(PermitRequest(tool="it", customer=customer, rate_limit=RateLimit(calls=2, per=per)))

    assert [await call("a", 0), await call("a", 30), await call("a", 59)] == [True, True, False]
    assert (await call("b", 59), await call("a", 60)) == (other_is_served, True)


async def test_roles_owner_and_a_read_only_workspace_hold(opened, tmp_path):
    refunds = await opened(roles=["member"])
    assert (await request(refunds)).text == WORDING.not_allowed.en
    assert (await request(refunds, roles=["member"])).status == "proposed"
    assert (await request(refunds, roles=["member"], customer="customer-2")).text == WORDING.not_found.en
    (tmp_path / "switchdesk.toml").write_text("read_only = true")
    assert (await request(await opened())).text == WORDING.switched_off.en


async def test_an_output_type_is_repaired_and_never_stands_for_a_write(opened, till):
    find, final = Reply.call("find", order_id="A-1"), Reply.call("final_answer", delivered=True)
    with ScriptedModel([find, Reply.call("final_answer", delivered="perhaps"), final]) as model:
        os.environ.update(model.environment)
        refunds = await opened()
        answer = await refunds.ask("Has A-1 come?", output=State, **ME)
        assert (answer.output, answer.usage.model_calls) == (State(delivered=True), 3)

        model.play([Reply.call("refund", order_id="A-1", method="card"), final])
        answer = await refunds.ask("Refund A-1", output=State, **ME)
        assert (answer.status, answer.output, till.written) == ("proposed", None, [])

        model.play(["It has.", "It has."])
        answer = await refunds.ask("Has A-1 come?", output=State, **ME)
        assert (answer.status, answer.output, answer.text) == ("failed", None, WORDING.failed.en)


async def test_a_callers_mistake_is_named(opened, tmp_path):
    refunds = await opened()
    mine = await request(refunds)
    for error, cause, text, given in [
        (ValueError, "from 1 to 8,000", " ", {}),
        (ValueError, "from 1 to 8,000", "x" * 8_001, {}),
        (ValueError, "use one of: status, refund", "hi", {"intent": "cancel"}),
        (ValueError, "another customer", "hi", {"after": mine, "customer": "customer-2"}),
        (ValueError, "roles", "hi", {"roles": "member"}),
        (SetupError, "SWITCHDESK_MODEL", "hi", {"output": State}),
    ]:
        with pytest.raises(error, match=cause):
            await refunds.ask(text, **ME | given)
    with pytest.raises(SetupError, match="no Python function `request`"):
        await opened(request)
    with pytest.raises(SetupError, match=r"refunds\.yaml:\d+: tools\.refund\.approval: `metod` is neither"):
        await opened(approval={"metod": "card"})
    with pytest.raises(SetupError, match=r"absent\.yaml"):
        await open_specialist(tmp_path / "absent.yaml").__aenter__()
    os.environ["SWITCHDESK_TURN_SECONDS"] = "soon"
    with pytest.raises(SetupError, match="turn_seconds"):
        await open_specialist(LOYALTY).__aenter__()


async def test_a_number_that_was_asked_for_needs_no_lead_in_and_a_limit_is_named(tmp_path):
    async def book(people: int) -> dict:
        return {}

    path = tmp_path / "tables.yaml"
    path.write_text(r"""
contract: 1
name: tables
version: 1.0.0
description: Tables.
tools:
  book:
    {version: 1.0.0, permission: write, python: "till:book", confirm: "Book for {people}?",
     parameters: {people: {type: integer, minimum: 1, maximum: 12}}}
intents:
  book:
    examples: [book a table]
    slots: {people: {pattern: 'for (\d+)', ask: "How many?"}}
    tool: book
    reply: Booked.
""")
    async with open_specialist(path, tools=[book]) as tables:
        answer = await tables.ask("book a table for 40", intent="book", **ME)
        assert answer.text.endswith("How many? The most is 12.")
        assert (await tables.ask("3", after=answer, **ME)).text == "Book for 3?"


async def test_a_confirmed_ticket_is_handed_to_the_caller_and_writes_nothing(till, tmp_path):
    document = yaml.safe_load(CONTRACT)
    text = {"type": "string"}
    document["tools"]["refund"] = {
        **{"version": "1.0.0", "description": "Ask staff.", "permission": "write", "ticket": True, "guard": "find"},
        **{"parameters": {"order_id": text, "wish": text}, "confirm": "Ask about a {find.state} order: {wish}?"},
    }
    document["intents"]["refund"] |= {"with": {"wish": "{said}"}, "reply": []}
    (path := tmp_path / "refunds.yaml").write_text(yaml.safe_dump(document, sort_keys=False), "utf-8")
    async with open_specialist(path, tools=[till.find]) as refunds:
        proposal = await proposed(refunds)
        answer = await refunds.confirm(proposal.id, **ME)
    assert proposal.text == "Ask about a delivered order: refund A-1, shop credit?"
    assert (answer.status, answer.text, answer.proposals) == ("handoff", WORDING.passed_to_staff.en, (proposal,))


async def test_a_write_that_the_backend_stops_supporting_is_proposed_again_as_a_ticket(opened, till):
    refunds = await opened(ticket={"unsupported": "Ask our staff to refund {order_id}?"})
    write = await proposed(refunds)
    till.amount = BackendStatus(422, "unsupported")
    [ticket] = (await refunds.confirm(write.id, **ME)).proposals
    assert ticket.text == "Ask our staff to refund A-1?"
    assert ((await refunds.confirm(ticket.id, **ME)).status, till.written) == ("handoff", [])
    till.amount = BackendStatus(422, "other")
    assert (await request(refunds)).status == "failed"
