import asyncio
import csv
import io
import json
import re
import secrets
import subprocess
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from nats.js.errors import APIError

from router.bus import subjects
from router.bus.connection import open_bus
from router.coordinator.auditing import Auditor
from router.core.conversation import Answer
from router.dialogue.state import Memory
from router.gateway.operator_log import details_of
from router.records.audit import AuditRecord, Trail
from router.settings import Settings
from router.store import keys
from router.store.database import open_database
from router.store.leases import Ending
from router.store.proposals import Proposals
from tests.support.customer import proposed
from tests.support.desk import clean_environment, eventually

CANCEL = "Cancel order SO-10088"


def settings_of(desk):
    variables = desk.environment
    return Settings(nats_url=variables["SWITCHDESK_NATS_URL"], redis_url=variables["SWITCHDESK_REDIS_URL"])


def steps(records):
    return [(record["action"], record["outcome"]) for record in records]


@asynccontextmanager
async def refusing_audit(desk, after=0):
    """The limit is set again and again, since a coordinator puts it right every ten seconds."""
    async with open_bus(settings_of(desk), "test") as bus:
        info = await bus.jetstream.stream_info(subjects.AUDIT_STREAM)
        full = {"max_msgs": info.state.messages + after, "discard": "new"} if after else {"max_msg_size": 1}

        async def refuse():
            while True:
                await bus.jetstream.update_stream(info.config.evolve(**full))
                refusing.set()
                await asyncio.sleep(0.01)

        refusing = asyncio.Event()
        holding = asyncio.create_task(refuse())
        try:
            await refusing.wait()
            yield
        finally:
            holding.cancel()
            await asyncio.wait([holding])
            await bus.jetstream.update_stream(info.config)


def test_a_write_is_recorded_from_its_preview_to_its_outcome(writable_desk, trail):
    customer = writable_desk.customer()
    proposal = proposed(customer.say(CANCEL))
    turn = customer.confirm(proposal)

    records = trail(4, proposal_id=proposal["id"])
    assert steps(records) == [("proposed", "ok"), ("confirmed", "ok"), ("write", "ok"), ("receipt", "ok")]
    write, receipt = records[-2:]
    assert float(receipt["details"]["refund"]) == 199
    assert trail(reference=receipt["details"]["refund_id"], conversation_id=customer.conversation) == [receipt]
    assert (write["actor"], write["tool"], write["trace_id"]) == ("customer-1", "cancel_order", turn["trace_id"])
    assert write["tool_version"] and write["details"] == {"order_id": "SO-10088"}
    previews = trail(2, conversation_id=customer.conversation, action="preview")
    assert {(each["specialist"], each["tool_version"]) for each in previews} == {("orders", write["tool_version"])}


def test_a_refund_is_found_by_its_number_its_order_and_its_tool_as_shown(writable_desk, trail):
    customer = writable_desk.customer()
    turn = customer.confirm(proposed(customer.say("Return the mug from SO-10089")))
    number = re.search(r"Your return (\S+) is open", turn["reply"])[1]

    [receipt] = trail(reference=number, conversation_id=customer.conversation)
    assert (receipt["action"], receipt["details"]["order_id"]) == ("receipt", "SO-10089")
    assert f"{float(receipt['details']['refund']):.2f} goes to" in turn["reply"]
    found = trail(4, reference="so-10089", conversation_id=customer.conversation)
    assert {each["action"] for each in found} == {"proposed", "confirmed", "write", "receipt"}
    for tool in (
        "request_return",
        "after_sales.request_return",
        f"after_sales.request_return {receipt['tool_version']}",
    ):
        assert trail(tool=tool, action="receipt", trace_id=turn["trace_id"]) == [receipt]


def test_reads_rejections_and_replacements_are_recorded_without_the_customers_words(desk, trail):
    customer = desk.customer()
    customer.say("Where is order SO-99999? Mail me at zed@example.com")
    first = proposed(customer.say("Return the mug from SO-10089"))
    second = proposed(customer.say("No, the lamp instead"))
    customer.reject(second)

    assert steps(trail(2, proposal_id=first["id"])) == [("proposed", "ok"), ("superseded", "ok")]
    assert steps(trail(2, proposal_id=second["id"])) == [("proposed", "ok"), ("rejected", "ok")]
    [missing] = trail(conversation_id=customer.conversation, action="read", outcome="refused")
    assert missing["details"] == {"http_status": "404"}
    assert "zed" not in json.dumps(trail(conversation_id=customer.conversation))


async def test_a_proposal_that_nobody_answers_is_recorded_as_expired(desk, trail):
    customer, settings = desk.customer(), settings_of(desk)
    rejected = proposed(customer.say(CANCEL))
    customer.reject(rejected)
    ignored = proposed(customer.say(CANCEL))
    past = {"expires_at": datetime.now(UTC) - timedelta(seconds=1)}

    async with open_bus(settings, "test") as bus, open_database(settings) as database:
        stored = [(await Proposals(database, 30).get(each["id"]))[0] for each in (rejected, ignored)]
        auditor = Auditor(bus, database)
        ending = Ending(Answer(), Memory(), [each.model_copy(update=past) for each in stored])
        inbound = SimpleNamespace(actor=stored[0].identity, trace_id=stored[0].trace_id)
        auditor.note(SimpleNamespace(inbound=inbound), ending)
        await auditor.watch_expiries()

    [expiry] = trail(conversation_id=customer.conversation, action="expired")
    assert (expiry["proposal_id"], expiry["actor"]) == (ignored["id"], "desk")


async def test_nothing_is_written_or_resumed_while_the_stream_refuses(writable_desk, operator, trail):
    customer = writable_desk.customer()
    proposal = proposed(customer.say(CANCEL))

    async with refusing_audit(writable_desk):
        turn = await asyncio.to_thread(customer.confirm, proposal)
        path = f"/v1/operator/conversations/{customer.conversation}/resume-writes"
        resumed = await asyncio.to_thread(operator.post, path)

    assert proposed(turn)["id"] == proposal["id"] and writable_desk.refunds("SO-10088") == []
    assert (resumed.status_code, resumed.json()["code"]) == (503, "audit_unavailable")
    customer.confirm(proposal)
    assert len(writable_desk.refunds("SO-10088")) == 1
    assert {("confirmed", "failed"), ("write", "ok")} <= set(steps(trail(4, proposal_id=proposal["id"])))


async def test_an_outcome_that_the_stream_refuses_shows_as_missing_and_then_arrives(writable_desk, operator, trail):
    customer = writable_desk.customer()
    proposal = proposed(customer.say(CANCEL))
    wanted = {"proposal_id": proposal["id"], "action": "write"}

    def found(**query):
        return operator.get("/v1/operator/audit", params=query).raise_for_status().json()["records"]

    # Nothing else may take the stream's last place. A search that is repeated needs none.
    trail(conversation_id=customer.conversation, action="preview")
    assert found(**wanted) == []
    eventually(lambda: not found(actor="auditor", outcome="started"))
    async with refusing_audit(writable_desk, after=1), open_database(settings_of(writable_desk)) as database:
        await asyncio.to_thread(customer.confirm, proposal)
        assert steps(await asyncio.to_thread(found, **wanted)) == [("write", "started")]
        assert await database.redis.zscore(keys.UNSETTLED, proposal["id"])  # so a crash now would not lose it

    assert len(writable_desk.refunds("SO-10088")) == 1
    assert steps(trail(outcome="ok", **wanted)) == steps(trail(**wanted)) == [("write", "ok")]
    assert trail(proposal_id=proposal["id"], action="receipt")[0]["details"]["refund_id"]


def test_what_an_operator_does_and_reads_is_recorded(desk, trail):
    customer, who = desk.customer(), f"op-{secrets.token_hex(4)}"
    http = desk.customer(who, roles=["operator"]).http
    for _ in range(3):
        http.get(f"/v1/operator/conversations/{customer.conversation}").raise_for_status()
        trail(actor=who, outcome="ok")
    http.put("/v1/operator/switches/orders.nothing", json={"on": False})
    http.put("/v1/operator/level", content=b"{}", headers={"Content-Type": "application/json"})
    http.get("/metrics").raise_for_status()
    http.get("/v1/operator/audit/export", params={"actor": who}).raise_for_status()

    trail(actor=who, action="export_audit", outcome="ok")
    read, switch, pin, _ = trail(actor=who)
    assert (read["action"], read["customer"]) == ("read_conversation", "customer-1")
    assert steps([switch, pin]) == [("set_switch", "refused"), ("pin_level", "refused")]
    assert switch["details"] == {"name": "orders.nothing", "on": "false", "code": "no_such_switch"}


def test_an_operators_words_are_not_kept():
    details = details_of({"id": "zed@example.com"}, {"q": "Zed Smith", "text": "Hello", "pinned": None, "on": [1]})
    assert details == {"id": "[EMAIL]", "pinned": "null"}


async def test_pages_and_exports_hold_each_record_once_and_no_formula(desk, operator):
    who, at = f"=SUM({secrets.token_hex(4)})\n客服", datetime.now(UTC)
    ids, long = [f"r{secrets.token_hex(8)}" for _ in range(620)], "1234567890123456789"
    async with open_bus(settings_of(desk), "test") as bus:
        stream = Trail(bus)
        for name in [*ids, ids[-1]]:
            stream.add(AuditRecord(id=name, at=at, actor=who, customer=long, kind="tool", action="read", outcome="ok"))
        await stream.flush()
        with pytest.raises(APIError):
            await bus.jetstream.purge_stream(subjects.AUDIT_STREAM)

    def get(path="", **query):
        return operator.get(f"/v1/operator/audit{path}", params={"actor": who, **query})

    first = get(limit=500).json()
    second = get(limit=500, before=first["next"]).json()
    assert [each["id"] for each in first["records"] + second["records"]] == ids[::-1] and second["next"] is None
    assert [json.loads(line)["id"] for line in get("/export", format="jsonl").text.splitlines()] == ids
    rows = list(csv.DictReader(io.StringIO(get("/export").content.decode("utf-8-sig"))))
    assert [row["id"] for row in rows] == ids and rows[0]["actor"] == "'" + who.replace("\n", " ")
    assert rows[0]["customer"] == f"'{long}"
    assert get(until=at.isoformat()).json()["records"] == [] != get(since=f"{at:%Y-%m-%d}").json()["records"]
    assert {get(**bad).status_code for bad in ({"before": "x"}, {"since": "soon"}, {"acter": "a"})} == {422}

    command = [*desk.command, "audit", "--data-dir", desk.data_dir, "--actor", who, "--csv"]
    printed = await asyncio.to_thread(subprocess.check_output, command, env=clean_environment())
    assert printed == get("/export").content
