import asyncio
import subprocess
import sys
from dataclasses import replace

import pytest
import yaml

from router.contract.loading import contract_paths, load_contract, manifest_of
from router.dialogue.catalog import build_catalog
from router.evals.cases import CaseTurn
from router.messages import Text
from router.records.eval_case import as_case
from router.replay.running import replay
from router.settings import Settings
from router.testing import Reply
from tests.support.customer import proposed
from tests.support.desk import CLASSIFIERS, ROOT
from tests.support.forms import REDIRECT
from tests.support.traces import trace_of

SETTINGS = Settings(workspace=ROOT)


@pytest.fixture(scope="module")
def files():
    return [load_contract(path) for path in contract_paths(ROOT)]


@pytest.fixture(scope="module")
def catalog(files):
    return asyncio.run(build_catalog([manifest_of(file.contract) for file in files], CLASSIFIERS))


@pytest.fixture
def again(files, catalog):
    return lambda trace, files=files, settings=SETTINGS: asyncio.run(replay(trace, settings, files, catalog))


def with_orders(files, **changes):
    return [
        replace(file, contract=file.contract.model_copy(update=changes)) if file.contract.name == "orders" else file
        for file in files
    ]


def changed(trace, old, new):
    """As if it had been recorded so."""
    return trace.model_validate_json(trace.model_dump_json().replace(old, new))


def test_a_conversation_replays_as_it_went_and_writes_nothing(writable_desk, again):
    customer = writable_desk.customer()
    said = [
        "Where is SO-10086? Also show me the invoice for SO-10087",
        "Where is SO-99999?",
        "Resend the invoice for SO-10087 to books.kept@example.net",
        "yes",
        "What is your returns policy?",
        "Change the address of SO-10088 to 41 Quince Street, Leeds, LS1 4AB",
        "我要退货 SO-10089",
        "Cancel SO-10088",
    ]
    turns = [customer.say(text) for text in said]
    turns.append(customer.confirm(proposed(turns[-1])))
    traces = [trace_of(writable_desk, turn) for turn in turns]
    assert [trace.head.outcome for trace in traces].count("done") == 2 and "[EMAIL_" in traces[2].head.text
    writable_desk.reset()

    for trace in traces:
        result = again(trace)
        assert (result.impossible, result.departures, result.unrecorded) == ("", (), ()), trace.head.text
    assert result.reply == turns[-1]["reply"] and writable_desk.refunds("SO-10088") == []


def test_an_address_replays_in_its_fields_and_so_does_a_form(desk, again):
    customer = desk.customer()
    turns = [customer.say(REDIRECT)]
    turns.append(customer.edit(proposed(turns[0])))
    turns.append(customer.submit(turns[1], {"new_address.zip": "62704"}))
    turns.append(desk.customer().say("把 SO-10088 的地址改成江苏省苏州市姑苏区人民路5号"))
    traces = [trace_of(desk, turn) for turn in turns]

    for trace in traces:
        result = again(trace)
        assert (result.impossible, result.departures, result.unrecorded) == ("", (), ()), trace.head.text
    (case,) = yaml.safe_load(as_case(traces[:3]))["cases"].values()
    _, edit, fill = map(CaseTurn.model_validate, case["turns"])
    assert edit.press == "edit" and fill.fill["new_address.zip"].startswith("[ADDRESS_")


def test_a_case_presses_the_card_that_the_customer_pressed(desk):
    customer = desk.customer()
    both = customer.say("Cancel SO-10088 and return the mug from SO-10089")
    first, _ = both["proposals"]
    pressed, shown = (trace_of(desk, turn) for turn in (customer.reject(first), both))

    (case,) = yaml.safe_load(as_case([shown, pressed]))["cases"].values()
    assert case["turns"][-1]["proposal"] == "cancel_order"


def test_it_shows_where_todays_code_departs(desk, again, files):
    missing, found = (trace_of(desk, desk.customer().say(f"Where is SO-{n}?")) for n in (99999, 10086))

    (reworded,) = again(missing, with_orders(files, errors={"404": Text(en="No such order.")})).departures
    assert (reworded.what, reworded.replayed) == ("reply", "No such order.")

    other_order = again(changed(found, "Where is SO-10086", "Where is SO-10087"))
    assert [each.what for each in other_order.departures] == ["arguments", "reply"]
    assert other_order.unrecorded == ('orders.get_order {"order_id": "SO-10087"}',)

    rerouted = again(changed(found, "Where is SO-10086", "Show me the invoice for SO-10086")).departures
    assert (rerouted[0].what, rerouted[0].recorded, rerouted[1].what) == ("route", "orders: status", "tool")

    assert "no text" in again(changed(found, '"withheld":false', '"withheld":true')).impossible


def test_the_agent_loop_replays_with_no_model(modelled_desk, model, again):
    model.play([Reply.call("get_order", order_id="SO-10086"), "It has 87 keys, and travels as SF1029384756."])
    turn = modelled_desk.customer().say("Where is my order SO-10086, the one with how many keys?")
    trace, asked = trace_of(modelled_desk, turn), len(model.requests)

    result = again(trace)
    assert (result.departures, result.unrecorded, result.reply) == ((), (), turn["reply"])
    assert asked == len(model.requests) == 2


def test_a_replay_cannot_open_a_connection(desk):
    script = (
        "import socket, sys; from router.replay.running import seal; seal();"
        "socket.socket().connect(('127.0.0.1', int(sys.argv[1])))"
    )
    ran = subprocess.run([sys.executable, "-c", script, desk.url.rpartition(":")[2]], capture_output=True, text=True)
    assert "a replay may not use socket.connect" in ran.stderr
