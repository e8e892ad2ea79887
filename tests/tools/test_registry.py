import pytest

from router.errors import BadArguments, ContractError, Refusal
from tests.contract.loyalty import LOYALTY
from tests.tools.backend import TEXT, OneTool

PREVIEW = {"http": {"method": "POST", "url": "/things/preview"}, "returns": ["refund"]}


async def test_the_loyalty_contract_reads_and_only_drafts_until_write_is_called(registry_of, backend):
    registry = registry_of(LOYALTY)
    call = OneTool(registry).call
    backend.answers({"points": 500, "voucher": "V-1"})
    assert await registry.read("get_points", call(), {}) == {"points": 500}

    assert await registry.read("redeem_points", call(), {"points": 200}) == {}
    draft = await registry.draft("redeem_points", call(language="zh"), {"points": "200"})
    assert (draft.text, draft.arguments, draft.idempotent) == ("确认兑换 200 积分吗？", {"points": 200}, True)
    assert backend.lines == ["GET /points"]

    assert await registry.write(draft.tool, call(idempotency_key="p-1"), draft.arguments) == {"voucher": "V-1"}
    assert backend.lines == ["GET /points", "POST /redemptions"]
    assert (backend.received[-1].body, backend.last.headers["Idempotency-Key"]) == ({"points": 200}, "p-1")


@pytest.mark.parametrize("arguments", [{}, {"points": 0}, {"points": "many"}, {"points": True}, {"points": 1, "x": 1}])
async def test_bad_arguments_are_neither_drafted_nor_written(registry_of, backend, arguments):
    registry = registry_of(LOYALTY)
    for attempt in (registry.draft, registry.write):
        with pytest.raises(BadArguments):
            await attempt("redeem_points", OneTool(registry).call(idempotency_key="p-1"), arguments)
    assert backend.received == []


async def test_a_draft_is_worded_from_its_preview_and_its_digest_follows_it(tool, backend):
    things, drafts = tool("POST /things", preview=PREVIEW, confirm="Refund {refund}?"), []
    for at, refund in enumerate(["5.00", "5.00", "6.00"]):
        backend.answers({"refund": refund, "at": at})
        drafts.append(await things.draft())
    assert [draft.text for draft in drafts] == ["Refund 5.00?", "Refund 5.00?", "Refund 6.00?"]
    assert drafts[0].preview_digest == drafts[1].preview_digest != drafts[2].preview_digest
    assert set(backend.lines) == {"POST /things/preview"}


async def test_a_guard_stops_a_draft_on_another_customers_record(tool, backend):
    find = {"http": {"url": "/things/{id}"}, "parameters": {"id": TEXT}, "owner": "buyer"}
    things = tool("POST /things/{id}", parameters={"id": TEXT, "note": TEXT}, guard="find", beside={"find": find})
    backend.answers({"buyer": "customer-1"})
    assert (await things.draft({"id": "7", "note": "n"})).text == "Go ahead?"
    with pytest.raises(Refusal):
        await things.draft({"id": "7", "note": "n"}, customer="customer-2")
    assert backend.lines == ["GET /things/7"] * 2


async def test_a_guard_is_skipped_only_when_it_shares_arguments_and_none_was_given(tool, backend):
    find = {"http": {"url": "/things/{id}"}, "parameters": {"id": TEXT}, "owner": "buyer"}
    optional = {"id": TEXT | {"default": None}, "note": TEXT | {"default": None}}
    things = tool("POST /things", parameters=optional, guard="find", beside={"find": find})
    backend.answers({"buyer": "customer-2"})
    for absent in ({}, {"id": None}, {"note": "n"}):
        assert "id" not in (await things.draft(absent)).arguments
    assert backend.received == []
    with pytest.raises(BadArguments):
        await things.draft({"id": ""})

    defaulted = tool("POST /things", parameters={"id": TEXT | {"default": "7"}}, guard="find", beside={"find": find})
    account = {"http": {"url": "/account"}, "owner": "buyer"}
    unshared = tool("POST /things", parameters=optional, guard="account", beside={"account": account})
    for attempt in (things.draft({"id": "8"}), defaulted.draft(), unshared.draft()):
        with pytest.raises(Refusal):
            await attempt
    assert backend.lines == ["GET /things/8", "GET /things/7", "GET /account"]


async def test_limits_on_money_are_judged_on_the_preview_and_fail_closed(tool, backend):
    forbid = [{"when": {"refund": {"above": 500}}, "en": "Too much."}]
    things = tool("POST /things", preview=PREVIEW, approval={"refund": {"above": 100}}, forbid=forbid)
    for refund, needs_approval in (("100.00", False), ("100.01", True)):
        backend.answers({"refund": refund})
        assert (await things.draft()).needs_approval is needs_approval
    for refund in ("500.01", "1,000.00", None):
        backend.answers({"refund": refund})
        with pytest.raises(Refusal):
            await things.draft()


async def test_a_proposal_too_long_to_show_whole_is_not_drafted(tool):
    with pytest.raises(BadArguments) as caught:
        await tool("POST /things", parameters={"note": TEXT}, confirm="Add {note}?").draft({"note": "x" * 4000})
    assert caught.value.parameter == "note"


async def test_a_bad_schema_is_the_contracts_fault(tool):
    with pytest.raises(ContractError, match=r"things\.yaml:\d+: tools\.it: not JSON Schema"):
        tool(parameters={"id": {"type": "text"}})


@pytest.mark.parametrize("line", ["GET /things", "POST /things"])
async def test_a_forbidden_value_never_reaches_the_backend_even_from_inside_an_argument(tool, backend, line):
    parameters = {"to": {"type": "object"}, "count": {"type": "integer", "default": None}}
    forbid = [
        {"when": {"to.country": ["AQ"]}, "en": "Not to {to.country}.", "zh": "不能寄往 {to.country}。"},
        {"when": {"count": {"above": 9}}, "en": "Too many."},
    ]
    things = tool(line, parameters=parameters, forbid=forbid, **({"preview": PREVIEW} if "POST" in line else {}))
    attempt = things.draft if "POST" in line else things.read
    for arguments, text in (({"to": {"country": "aq"}}, "不能寄往 aq。"), ({"to": {}, "count": 10}, "Too many.")):
        with pytest.raises(Refusal) as caught:
            await attempt(arguments)
        assert (caught.value.text["zh"], backend.received) == (text, [])
    backend.answers({"refund": "1.00"})
    await attempt({"to": {"country": "CN"}})
    assert len(backend.received) == 1


async def test_a_forbidding_text_can_name_a_field_of_the_preview_and_nothing_unknown(tool, backend):
    backend.answers({"refund": "5.00"})
    with pytest.raises(Refusal) as caught:
        await tool("POST /things", preview=PREVIEW, forbid=[{"en": "Not even {refund}."}]).draft()
    assert caught.value.text.en == "Not even 5.00."
    with pytest.raises(ContractError, match=r"tools\.it\.forbid: nothing gives \{total\}"):
        tool("POST /things", preview=PREVIEW, forbid=[{"en": "Not even {total}."}])
